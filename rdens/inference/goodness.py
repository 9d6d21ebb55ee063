"""A test that the data come from the fitted class, calibrated by refitting to draws from the fit."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.choice.problems import solve_problem
from rdens.choice.ties import read_ties
from rdens.inference.bootstrap import EM_SHORTFALL
from rdens.inference.kuiper import LIMIT
from rdens.inference.misfit import misfit_of
from rdens.inference.null_draws import Recorder, recorder
from rdens.inference.resampling import Plan, repeat, upper_pvalue
from rdens.io.document import Record, Saveable
from rdens.laws.law import Law, UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.problem.statement import Statement
from rdens.solvers.options import Options

NIL = 1e-4  # a statistic below this is only the solver's tolerance, where the fit meets every count


@dataclass(frozen=True, eq=False)
class FitTestResult(Saveable):
    """The `statistic`, its `pvalue`, and its values on the resamples, as scipy's Monte Carlo tests give them.

    A small `pvalue` says that no density of the fitted class gave the data.

    >>> from rdens import KDEConvex
    >>> res = KDEConvex(np.random.default_rng(0).normal(size=200), alpha=1).fit()
    >>> res.test_fit(99, random_state=0).pvalue > 0.05
    True
    """

    statistic: float
    pvalue: float
    null_distribution: Floats = field(repr=False)

    def _record(self) -> Record:
        return {"kind": "test", **asdict(self)}


def goodness_of_fit(found: Estimate, plan: Plan) -> FitTestResult:
    """It works on the convex problem's own scale: atoms fit exactly, and a scale changes no probability."""
    found = _as_recorded(found)
    if found.statement.data.exact:
        problem = replace(found.problem, regularizer=found.regularizer)
        statistic, measure = _statistic((problem, found.fit)), cast(Any, _statistic)
        refit: Any = partial(_refit, problem, found.fit, recorder(problem.sample, _null_law(found)))
    else:
        statistic, measure = _censored_statistic(found), _censored_statistic
        record = recorder(found.statement.scaled, found.scaled_law)
        refit = partial(_censored_refit, found, found.statement.problem(), record)
    values = repeat(refit, measure, found.problem.sample, plan, "Test")
    null = np.array([value for value in values if value is not None])
    return FitTestResult(statistic, upper_pvalue(statistic, null), null)


def _as_recorded(found: Estimate) -> Estimate:
    """Values on a lattice are tested on it, even if the fit took them as exact."""
    statement = found.statement
    if statement.reading.lattice or statement.data.ndim > 1:
        return found
    reading = read_ties(statement.data, None, statement.atoms)
    if reading.lattice is None:
        return found
    return estimate(replace(statement, regularizer=found.regularizer, grid=None, reading=reading), Options())


def _null_law(found: Estimate) -> Law:
    """Under counting measure, it is the smooth fit without its table."""
    if not found.problem.counting:
        return found.scaled_law
    smooth = replace(found.statement, reading=replace(found.statement.reading, discrete=True, prior=math.inf))
    return cast(UnivariateLaw, smooth.restoration.applied_to(found.scaled_law)).without_atoms()


def _refit(problem: Problem, fit: Fit, record: Recorder, rng: np.random.Generator) -> tuple[Problem, Fit]:
    sample = record(rng)
    sample = sample.mapped(problem.counting.scale.forward) if problem.counting else sample
    if sample.ndim == 1:
        sample.check()
    drawn = replace(problem, sample=sample)
    return drawn, solve_problem(drawn, Options(start=fit, progress=False))


def _censored_refit(found: Estimate, stated: Problem, record: Recorder, rng: np.random.Generator) -> Estimate:
    data = record(rng)
    statement = Statement(data, stated.family, found.regularizer, stated.bounds, stated.grid)
    return estimate(
        statement, Options(tol=EM_SHORTFALL / data.effective_size, start=found.fit, progress=False)
    )


def _censored_statistic(found: Estimate) -> float:
    return LIMIT * found.misfit.distance / found.misfit.limit


def _statistic(solved: tuple[Problem, Fit]) -> float:
    """The misfit, over the root of the chance that two points share a piece of the fit, times sqrt(n).

    A shape on the line follows the data at its knots, and strays between them like the root of the piece's
    mass. Dividing by that makes the statistic about the same for every density of the class. Otherwise the
    test would reject flat and exponential densities twice as often as it should, and normal ones half.
    """
    problem, fit = solved
    law, shared, size = fit.law(), 1.0, problem.sample.effective_size
    if problem.counting:
        grid = cast(Grid, fit.space).discretise(problem)
        errors = np.append(0.0, grid.weights - grid.masses(fit)).cumsum()
        return max(float(np.ptp(errors)) * math.sqrt(size), NIL)
    if law.ndim == 1 and (problem.regularizer.concave or problem.regularizer.monotone):
        masses = np.diff(law.cdf(fit.space.bends(problem, fit)))
        shared = float(masses @ masses) or 1.0
    return misfit_of(problem.sample, law).distance * math.sqrt(size / shared)
