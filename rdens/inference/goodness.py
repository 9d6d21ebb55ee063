"""A test that the data come from the fitted class, calibrated by refitting to draws from the fit."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.problems import solve_problem
from rdens.data.sample import Sample
from rdens.inference.misfit import misfit_of
from rdens.inference.resampling import Plan, repeat, upper_pvalue
from rdens.io.document import Record, Saveable
from rdens.laws.law import Law, UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.solvers.options import Options

# The statistic's null distribution hardly moves with the sample size, so larger resamples would only be slow.
MOST_DRAWS = 100_000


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
    """It works on the convex problem's own points: atoms fit exactly, and a scale changes no probability."""
    problem = replace(found.problem, regularizer=found.regularizer)
    statistic = _statistic((problem, found.fit))
    law = found.scaled_law
    if problem.counting:  # the smooth fit, without its table, gives the draws
        smooth = replace(
            found.statement, reading=replace(found.statement.reading, discrete=True, prior=math.inf)
        )
        law = cast(UnivariateLaw, smooth.restoration.applied_to(law)).without_atoms()
    refit = partial(_refit, problem, found.fit, law)
    values = repeat(refit, _statistic, problem.sample, plan, "Test")
    null = np.array([value for value in values if value is not None])
    return FitTestResult(statistic, upper_pvalue(statistic, null), null)


def _refit(problem: Problem, fit: Fit, law: Law, rng: np.random.Generator) -> tuple[Problem, Fit]:
    size = min(max(round(problem.sample.effective_size), law.ndim + 1), MOST_DRAWS)
    draws = law.sample(size, rng)
    drawn = replace(
        problem, sample=Sample(problem.counting.scale.forward(draws) if problem.counting else draws)
    )
    return drawn, solve_problem(drawn, Options(start=fit, progress=False))


def _statistic(solved: tuple[Problem, Fit]) -> float:
    """The misfit, over the root of the chance that two points share a piece of the fit, times sqrt(n).

    A shape on the line follows the data at its knots, and strays between them like the root of the piece's
    mass. Dividing by that makes the statistic about the same for every density of the class. Otherwise the
    test would reject flat and exponential densities twice as often as it should, and normal ones half.
    """
    problem, fit = solved
    law, shared = fit.law(), 1.0
    if problem.counting:
        grid = cast(Grid, fit.space).discretise(problem)
        return float(np.ptp((grid.weights - grid.masses(fit)).cumsum())) * math.sqrt(
            problem.sample.effective_size
        )
    if law.ndim == 1 and (problem.regularizer.concave or problem.regularizer.monotone):
        levels = law.cdf(fit.space.bends(problem, fit))
        masses = levels[1:] - levels[:-1]
        shared = float(masses @ masses) or 1.0
    return misfit_of(problem.sample, law, forgiven=1.0).distance * math.sqrt(
        problem.sample.effective_size / shared
    )
