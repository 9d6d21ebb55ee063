"""Choosing lam for a one-dimensional penalty, on the evidence and along a path."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from rdens.choice import path as paths
from rdens.choice.evidence import Evidence, evidence_of
from rdens.choice.path import RATE, Path, Step, density_floor, lag_of
from rdens.choice.quick_fits import SPLINE_RATIO, SplineFits, StringFits, lam_unit
from rdens.errors import ConvergenceError
from rdens.numerics.arrays import Floats
from rdens.numerics.line.binning import bin_linearly
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import price_factor
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.solvers.options import Options
from rdens.solvers.spline.fits import MOST_NODES, knot_count, takes_splines
from rdens.solvers.table import solve
from rdens.solvers.taut_string import least_lam

SMOOTH_COST = 1.6  # for each degree of freedom where p > 1; Akaike's 1 too often leaves small false bumps
STIFFER, MOST_STIFFER = 6, 10  # steps by which a first lam that is too small is raised, and how often
WALL = 0.95  # of lam: a loose solve leaves h this near the wall of its tube at a knot


class Tuned(NamedTuple):
    """The chosen `lam`, the `path` of rows that led to it, and maybe a fit to `start` from."""

    lam: float
    path: Floats
    start: Fit | None = None


def choose_lam(problem: Problem, space: Grid | None) -> Tuned:
    """Lone peaks would draw lam down without end, so it is chosen for the rest of the data."""
    evidence, start = evidence_of(problem.sample), None
    path = None
    if space is None:
        path = StringFits(problem, evidence).path()
    elif takes_splines(problem) and space.nodes.size <= MOST_NODES:
        with suppress(ConvergenceError):
            path = SplineFits(problem, evidence, space).path()
    if path is None:
        assert space is not None
        path = SolvedFits(problem, evidence, space).path()
        start = path.best.fit
    table = path.table * [evidence.rest, 1, 1]
    lam = path.best.lam * evidence.rest
    return Tuned(lam if space is not None else max(lam, least_lam(problem)), table, start)


class SolvedFits:
    """The path of any penalty on a grid, through the ordinary solvers."""

    def __init__(self, problem: Problem, evidence: Evidence, space: Grid) -> None:
        self.floor, self.evidence, self.space = density_floor(problem, evidence.size), evidence, space
        self.problem = replace(problem, sample=evidence.sample)
        (self.term,) = problem.regularizer.terms()
        self.p, self.grid = self.term.p or 1, space.discretise(self.problem)
        self.scored = bin_linearly(space.nodes, evidence.places, evidence.shares)

    def path(self) -> Path:
        order, unit = self.term.order, self.grid.peak.width
        ratio = SPLINE_RATIO ** (order * self.p)
        lam_unit(unit, order * self.p - 1 + self.problem.family.rho * (self.p - 1))
        typical = float(self.grid.operator(self.term, unit).typical_h.max())
        first = self._step(typical / price_factor(order, self.p, self.problem.family, unit, unit), None)
        for _ in range(MOST_STIFFER):
            if first.freedom < order - 0.5:
                break
            first = self._step(first.lam * ratio**STIFFER, None)
        if self.p == 1:  # the fit is the same down to the largest h
            top = max(float(np.abs(first.fit.multipliers).max()), 1e-9 * first.lam)
            first = first._replace(lam=min(first.lam, ratio * top))
        return paths.follow_path(self._attempt, first, 0.0, ratio, self.evidence.observations, self._lags)

    def _lags(self, fit: Fit) -> bool:
        return lag_of(self.grid.masses(fit), (self.scored, self.grid.weights), self.evidence.size)

    def _attempt(self, lam: float, start: Fit) -> Step | None:
        try:
            return self._step(lam, start)
        except ConvergenceError:  # cvxpy gave up; the final fit is certified on its own
            return None

    def _step(self, lam: float, start: Fit | None) -> Step:
        size = self.evidence.size
        fit = solve(self.problem, Options(tol=min(1e-2, 10 / size), start=start), self.space, lam)
        freedom, cost = freedom_of(self.problem, fit)
        mean_log = float(self.scored @ np.logaddexp(fit.log_density(), math.log(self.floor)))
        return Step(lam, freedom, cost * freedom - size * mean_log, fit)


def freedom_of(problem: Problem, fit: Fit) -> tuple[float, float]:
    """The degrees of freedom of a penalized fit on a grid or in steps, and the cost of each."""
    (term,) = problem.regularizer.terms()
    if fit.multipliers is None:
        return fit.u.size - 1.0, RATE
    if term.p != 1:
        return _trace(problem, fit, term.order, term.p or 1), SMOOTH_COST
    walls = np.sign(fit.multipliers) * (np.abs(fit.multipliers) > WALL * (fit.lam or 0.0))
    return term.order - 1.0 + knot_count(walls), RATE


def _trace(problem: Problem, fit: Fit, order: int, p: float) -> float:
    """The trace of the smoother, from its local bandwidth (Psi'' / J'')^(-1 / (2 order))."""
    unit = fit.unit
    price = (fit.lam or 0.0) * price_factor(order, p, problem.family, unit, unit)
    operator = cast(Grid, fit.space).discretise(problem).operator(problem.regularizer.terms()[0], unit)
    spans = operator.spans
    slopes = np.maximum(np.abs(operator.apply(fit.u)[0] / spans), 1e-30)
    f = np.exp(fit.log_density() + math.log(unit))[order // 2 :][: spans.size]
    curvature = np.power(f, 1 - fit.rho, where=f > 0, out=np.zeros(f.size))
    modes = spans * (curvature * slopes ** (2 - p) / (price * p * (p - 1))) ** (0.5 / order)
    modes /= 2 * order * math.sin(math.pi / (2 * order))
    return max(float(np.minimum(modes, 1.0).sum()) + order / 2 - 1, order - 1.0)
