"""Fitting intervals: the grid and lam are chosen on points that stand for them, and EM does the rest."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.completion import Completion, closed_bounds, completion_on
from rdens.data.interval_sample import IntervalSample
from rdens.fitting.em import run_em
from rdens.fitting.problems import solve_problem
from rdens.numerics.auto_grid import GROWTH
from rdens.numerics.family import RenyiFamily
from rdens.problem import Problem
from rdens.regularizers.shapes import Concave
from rdens.solvers.options import Options
from rdens.solvers.table import pick
from rdens.spaces.base import Fit
from rdens.spaces.grid import Grid

PILOT_STEPS = 12  # of EM, for a fit that only has to spread the intervals about right
TUNING_ROUNDS = 2  # the first sees the intervals as a log-concave pilot spreads them; a third changes little


def solve_censored(
    data: IntervalSample, stated: Problem, options: Options
) -> tuple[Completion, Problem, Fit]:
    """The E-step, the last convex problem and its fit. The sample of `stated` is only a stand-in."""
    model = _closed(data, stated)
    law: Any = options.start and options.start.law()
    if model.regularizer.automatic:
        return _tune(data, model, options)
    completion = completion_on(data, model, Grid(*model.given_nodes()) if model.grid else None)
    if model.grid is None and pick(model, options).on_grid:
        on_points = solve_problem(completion.problem(completion.first(law)), replace(options, maxiter=None))
        completion = completion_on(data, model, on_points.space)
    return completion, *run_em(completion, options, None, law)


def pilot_law(data: IntervalSample) -> Any:
    """A rough log-concave fit."""
    model = _closed(data, Problem(data.points(), RenyiFamily(1), Concave(), ((None, None),)))
    return run_em(Completion(data, model), Options(maxiter=PILOT_STEPS))[1].law()


def _tune(data: IntervalSample, model: Problem, options: Options) -> tuple[Completion, Problem, Fit]:
    law = pilot_law(data)
    for remaining in reversed(range(TUNING_ROUNDS)):
        imputed = replace(model, sample=data.imputed(law))
        tuned = solve_problem(imputed, replace(options, maxiter=None, start=None))
        completion = completion_on(data, model, tuned.space)
        effort = replace(options, maxiter=PILOT_STEPS) if remaining else options
        problem, fit = run_em(completion, effort, tuned.lam, law)
        law = fit.law()
    return completion, problem, replace(fit, path=tuned.path)


def _closed(data: IntervalSample, stated: Problem) -> Problem:
    """The problem on a domain that runs far past the data where they are censored."""
    bounds = closed_bounds(data, stated)
    closed = replace(stated, bounds=(bounds,))
    if stated.grid is None or not isinstance(stated.grid[0], int):
        return closed
    # A count of nodes is spent where the data are; the tails get further ones.
    ends = zip(stated.bounds[0], data.sketch.extent, strict=True)
    low, high = (extreme if end is None or math.isinf(end) else end for end, extreme in ends)
    (nodes,) = replace(stated, bounds=((low, high),)).given_nodes()
    step, (first, last) = nodes[1] - nodes[0], closed.domain[0]
    nodes = np.concatenate(
        (low - _widening(step, low - first)[::-1], nodes, high + _widening(step, last - high))
    )
    return replace(stated, bounds=((float(nodes[0]), float(nodes[-1])),), grid=(nodes,))


def _widening(step: float, reach: float) -> Floats:
    """Distances from an end, in cells that start at `step` and grow until they pass `reach`."""
    count = math.ceil(math.log1p(GROWTH * max(reach, 0.0) / step) / math.log1p(GROWTH))
    return step * np.cumsum((1 + GROWTH) ** np.arange(count))
