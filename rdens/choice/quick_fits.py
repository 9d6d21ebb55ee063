"""Quick one-dimensional fits to the evidence and to its folds. They are not certified."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import numpy as np

from rdens.choice.evidence import Evidence, Training
from rdens.choice.path import FLOOR, RATE, Path, Step, density_floor, follow_path, lag_of
from rdens.errors import ConvergenceError
from rdens.laws.predictive import LAST
from rdens.laws.tails import log_tail
from rdens.numerics.algebra.fixed_point import Iterate, find_fixed_point
from rdens.numerics.arrays import Floats
from rdens.numerics.family import log_drops
from rdens.numerics.line.binning import bin_linearly
from rdens.problem.convex import Problem
from rdens.problem.spaces.grid import Grid
from rdens.solvers.active_set.rounds import concave_knots
from rdens.solvers.spline.fits import NO_KNOTS, Splines, knot_count
from rdens.solvers.spline.newton import HIGHEST, SIGNS, WIDTHS, Accuracy, H, U
from rdens.solvers.taut_string import rough_string

SPLINE_RATIO = 1.22  # per order, between the lams on a path: each narrows the features that fit by as much
STRING_RATIO = 1.3
NEWTON_GOAL, OVERSHOOT = 0.05, 0.02  # in units of log-likelihood, and of lam: far below what decides a choice
CONCAVE_GOAL = 1e-6
FARTHEST = 3.0  # lengths of the last few points
EM_GOAL, EM_STEPS = 0.05, 12  # in log-likelihood, about what the last step gains; and a cap on the steps


class QuickFits(ABC):
    """The `problem` gives the model and the domain, and the `evidence` the data, both on one scale.

    A fit is a `state`, in whatever form its maker can start from.
    """

    def __init__(self, problem: Problem, evidence: Evidence) -> None:
        self.problem, self.evidence = problem, evidence
        self.floor = density_floor(problem, evidence.size)

    @abstractmethod
    def path(self) -> Path:
        """The fits to all the evidence. A ConvergenceError says that they failed."""

    @abstractmethod
    def log_density(self, state: Any, y: Floats) -> Floats: ...

    @abstractmethod
    def _solve(self, lam: float, weights: Floats, start: Any) -> Any:
        """The fit to these weights at the points."""

    @abstractmethod
    def _freedom(self, state: Any) -> float: ...

    def fit(self, lam: float, start: Any, training: Training | None = None) -> Any:
        """For intervals, by a few steps of EM."""
        evidence, training = self.evidence, training or self.evidence.whole
        if evidence.intervals is None:
            return self._solve(lam, training.points, start)

        def completed(state: Any) -> Floats:
            return evidence.completed(training, self.log_density(state, evidence.nodes))

        def apply(weights: Floats, earlier: Any) -> Iterate:
            state = self._solve(
                lam, evidence.filled(training, weights), start if earlier is None else earlier
            )
            return Iterate(weights, completed(state), math.nan, state)

        def is_done(last: Iterate, count: int) -> bool:
            return evidence.size * last.size**2 < EM_GOAL or count >= EM_STEPS

        first = completed(self._solve(lam, evidence.weights, None) if start is None else start)
        return find_fixed_point(apply, first, is_done)[0].state

    def _mean_log(self, state: Any) -> Any:
        """Over the places."""
        f = np.exp(self.log_density(state, self.evidence.places))
        return self.evidence.shares @ np.log(f + self.floor)

    def _step(self, lam: float, state: Any) -> Step:
        evidence, freedom, mean_log = self.evidence, self._freedom(state), self._mean_log(state)
        if evidence.intervals is not None:
            log_chances, log_seen = evidence.chances(self.log_density(state, evidence.nodes))
            mean_log += evidence.intervals.weights @ log_chances - log_seen
        return Step(lam, freedom, RATE * freedom - evidence.size * float(mean_log), state)

    def _attempt(self, lam: float, start: Any) -> Step | None:
        with suppress(ConvergenceError):
            return self._step(lam, self.fit(lam, start))
        return None


class ConcaveFits(QuickFits):
    """For alpha > 0. With no lam, the path has one step. A state is the knots, u there, and the unit."""

    def __init__(self, problem: Problem, evidence: Evidence) -> None:
        super().__init__(problem, evidence)
        self.firsts = np.flatnonzero(np.append(True, evidence.points[1:] > evidence.points[:-1]))
        share = min(LAST / evidence.size, 0.5)
        self.inner = evidence.sample.quantiles([share, 1 - share])

    def path(self) -> Path:
        step = self._step(math.nan, self.fit(math.nan, None))
        return Path(step, np.array([step[:3]]))

    def log_density(self, state: Any, y: Floats) -> Floats:
        """Beyond the data, where a fold's tests can lie, the end pieces run on, but no higher than a tail."""
        (knots, u, unit), rho = state, self.problem.family.rho
        piece, slopes = knots[1:-1].searchsorted(y), np.diff(u) / np.diff(knots)
        line = u[piece] + slopes[piece] * (y - knots[piece])
        # How wild an outlier is says nothing of which model is better, so its distance counts only so far.
        edge, inner = y.clip(knots[0], knots[-1]), y.clip(*self.inner)
        beyond = np.minimum(np.abs(y - edge), FARTHEST * np.abs(edge - inner))
        log_edge = -log_drops(np.interp(y, knots, u), rho)
        tail = log_tail(beyond / unit, log_edge, 1 / (self.evidence.size + 1))
        return np.fmin(-log_drops(line, rho), tail) - math.log(unit)

    def _solve(self, lam: float, weights: Floats, start: Any) -> Any:
        weights, rho = np.add.reduceat(weights, self.firsts), self.problem.family.rho
        kept = self.firsts[weights > 0]
        if kept.size < 2:
            raise ValueError("On this scale the data round to a single value.")
        return concave_knots(self.evidence.points[kept], weights[weights > 0], rho, CONCAVE_GOAL)[:3]

    def _freedom(self, state: Any) -> float:
        return state[0].size - 1.0


class StringFits(QuickFits):
    """Total variation of order 1. A state is the knots and the heights."""

    def path(self) -> Path:
        # From a lam of 1/2 the tube holds the uniform density, unless one value has more weight than that.
        lumps = self.evidence.lumps
        least = float(max(lumps.max() / 2, lumps[0], lumps[-1]))
        first = self._step(max(0.5, least), self.fit(max(0.5, least), None))
        return follow_path(self._attempt, first, least, STRING_RATIO, self.evidence.observations)

    def log_density(self, state: Any, y: Floats) -> Floats:
        knots, heights = state
        with np.errstate(divide="ignore"):
            return np.log(heights)[knots[1:-1].searchsorted(y)]

    def _solve(self, lam: float, weights: Floats, start: Any) -> Any:
        evidence, kept = self.evidence, weights > 0
        lumps = np.minimum(evidence.lumps, weights)[kept]
        return rough_string(evidence.points[kept], weights[kept], lumps, self.problem.domain[0], lam)

    def _freedom(self, state: Any) -> float:
        return state[1].size - 1.0


class SplineFits(QuickFits):
    """Total variation of order 2 or 3 at alpha = 1, on a grid."""

    def __init__(self, problem: Problem, evidence: Evidence, space: Grid) -> None:
        super().__init__(problem, evidence)
        self.nodes, self.order = space.nodes, problem.regularizer.terms()[0].order
        self.unit = float(evidence.points[-1] - evidence.points[0])
        self.price = lam_unit(self.unit, self.order - 1)
        binned = bin_linearly(self.nodes, evidence.points, evidence.weights)
        self.splines = Splines(self.nodes, binned, problem.widths(self.nodes), self.order, self.unit)
        self.scored = bin_linearly(self.nodes, evidence.places, evidence.shares)

    def path(self) -> Path:
        state, ratio = self.fit(math.inf, None), SPLINE_RATIO**self.order
        # A lattice's counts can be met in full: by the stiffest fit, or once lam moves no cell by FLOOR rows.
        slight = FLOOR / self.evidence.size * bool(self.problem.counting)
        first = self._step(max(np.abs(state[H]).max(), slight, 1e-100) * self.price * (1 + OVERSHOOT), state)
        least = slight and slight * np.diff(self.nodes).min() ** (self.order - 1)
        path = follow_path(self._attempt, first, least, ratio, self.evidence.observations, self._lags)
        if self.splines.failed and self._lags(path.best.fit):
            raise ConvergenceError("The path ended before it reached the data.")
        return path

    def log_density(self, state: Any, y: Floats) -> Floats:
        f = np.interp(y, self.nodes, np.exp(np.minimum(-state[U], HIGHEST)))
        with np.errstate(divide="ignore"):
            return np.log(f) - math.log(self.unit)

    def _solve(self, lam: float, weights: Floats, start: Any) -> Any:
        is_whole, goal = weights is self.evidence.weights, NEWTON_GOAL / self.evidence.size
        state = self.splines.at(
            min(lam / self.price, NO_KNOTS),
            self.splines.start if start is None else start,
            Accuracy(goal if lam < math.inf else goal / 100, OVERSHOOT),
            None if is_whole else bin_linearly(self.nodes, self.evidence.points, weights),
        )
        if state is None:
            raise ConvergenceError("The active set of knots did not settle.")
        return state

    def _freedom(self, state: Any) -> float:
        return self.order - 1.0 + knot_count(state[SIGNS])

    def _mean_log(self, state: Any) -> Any:
        log_f = -np.minimum(state[U], -math.log(self.floor * self.unit))
        return self.scored @ log_f - self.evidence.shares.sum() * math.log(self.unit)

    def _lags(self, state: Floats) -> bool:
        masses = self.splines.line.table[WIDTHS] * np.exp(-state[U])
        binned = self.scored, self.splines.weights
        return self.evidence.intervals is None and lag_of(masses, binned, self.evidence.size)


def lam_unit(length: float, power: float) -> float:
    """length ** power, the unit of a lam, where floating point can hold it with room to spare."""
    if abs(power * math.log10(length)) > 250:
        raise ValueError("At this scale of the data, lam lies beyond floating point; rescale them.")
    return length**power
