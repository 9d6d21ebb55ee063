"""Fitting intervals: the domain, the grid and lam are settled first, and EM does the rest."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rdens.censoring.completion import Completion, closed_bounds, completion_on
from rdens.censoring.em import run_em
from rdens.choice.grid_choice import penalty_grid
from rdens.choice.interval_tuning import tune
from rdens.choice.problems import solve_problem
from rdens.data.interval_sample import IntervalSample
from rdens.errors import NoSolutionError
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.numerics.line.auto_grid import GROWTH
from rdens.problem.convex import Problem
from rdens.problem.regularizers.shapes import Concave
from rdens.problem.spaces.base import Fit, Space
from rdens.problem.spaces.grid import Grid
from rdens.solvers.options import Options
from rdens.solvers.table import is_gridless, pick

PILOT_STEPS = 12  # of EM, for a fit that only has to spread the intervals about right


def solve_censored(
    data: IntervalSample, stated: Problem, options: Options
) -> tuple[Completion, Problem, Fit]:
    """The E-step, the last convex problem and its fit. The sample of `stated` is only a stand-in."""
    model, lam, path = closed(data, stated), None, None
    law: Any = options.start and options.start.law()
    if model.regularizer.automatic:
        completion, (best, path) = tune(data, model, pilot_law(data))
        lam, law = best.lam, best.fit
    else:
        completion = completion_on(data, model, Grid(*model.given_nodes()) if model.grid else None)
    if completion.space is None and pick(model, options).on_grid:
        completion = completion_on(data, model, _grid(completion, options, lam))
    larger = [] if path is None else path[: path[:, 0].tolist().index(lam), 0].tolist()
    while True:
        try:
            problem, fit = run_em(completion, options, lam, law)
            return completion, problem, replace(fit, path=path)
        except NoSolutionError:  # a full run may find the atom that the short one in tuning did not
            if not larger:
                raise
            lam = larger.pop()


def pilot_law(data: IntervalSample) -> Any:
    """A rough log-concave fit."""
    model = closed(data, Problem(data.points(), RenyiFamily(1), Concave(), ((None, None),)))
    return run_em(Completion(data, model), Options(maxiter=PILOT_STEPS))[1].law()


def _grid(gridless: Completion, options: Options, lam: float | None) -> Space:
    """The grid that points like these would get. It does not depend on where EM starts."""
    data, model = gridless.data, gridless.model
    if all(model.regularizer.holds_ends) and not is_gridless(model):
        return penalty_grid(replace(model, sample=data.imputed(pilot_law(data))))
    problem = gridless.problem(gridless.first())
    settled = replace(problem, regularizer=model.regularizer.settled(lam))
    return solve_problem(settled, replace(options, maxiter=None, start=None)).space


def closed(data: IntervalSample, stated: Problem) -> Problem:
    """The problem on a domain that runs far past the data where they are censored."""
    bounds = closed_bounds(data, stated)
    model = replace(stated, bounds=(bounds,))
    if stated.grid is None or not isinstance(stated.grid[0], int):
        return model
    # A count of nodes is spent where the data are; the tails get further ones.
    ends = zip(stated.bounds[0], data.sketch.extent, strict=True)
    low, high = (extreme if end is None or math.isinf(end) else end for end, extreme in ends)
    (nodes,) = replace(stated, bounds=((low, high),)).given_nodes()
    step, (first, last) = nodes[1] - nodes[0], model.domain[0]
    nodes = np.concatenate(
        (low - _widening(step, low - first)[::-1], nodes, high + _widening(step, last - high))
    )
    return replace(stated, bounds=((float(nodes[0]), float(nodes[-1])),), grid=(nodes,))


def _widening(step: float, reach: float) -> Floats:
    """Distances from an end, in cells that start at `step` and grow until they pass `reach`."""
    count = math.ceil(math.log1p(GROWTH * max(reach, 0.0) / step) / math.log1p(GROWTH))
    return step * np.cumsum((1 + GROWTH) ** np.arange(count))
