"""Quick one-dimensional fits to the evidence and to its folds. They are not certified."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from rdens.choice.evidence import Evidence
from rdens.choice.path import Path, Step, density_floor, follow_path, lag_of
from rdens.numerics.arrays import Floats
from rdens.numerics.family import log_drops
from rdens.numerics.line.binning import bin_linearly, trapezoid_widths
from rdens.problem.convex import Problem
from rdens.problem.spaces.grid import Grid
from rdens.problem.spaces.open_grid import kept_nodes
from rdens.solvers.active_set.rounds import concave_knots
from rdens.solvers.spline.fits import Splines, knot_count
from rdens.solvers.spline.newton import HIGHEST, SIGNS, WIDTHS, Accuracy, U
from rdens.solvers.taut_string import rough_string

# A knot costs about twice Akaike's 1, since its place is free as well as its size. From 1.6 to 2.5 the error
# on the test densities is level, at every sample size.
KNOT_COST = 2.2
SPLINE_RATIO = (
    1.22  # per order, between the lams on a path: each step narrows the features that fit by as much
)
STRING_RATIO = 1.3
NEWTON_GOAL, OVERSHOOT = 0.05, 0.02  # in units of log-likelihood, and of lam: far below what decides a choice
CONCAVE_GOAL = 1e-6

LogDensity = Callable[[Floats], Floats]
Span = tuple[float, float]


class QuickFits(ABC):
    """The `problem` gives the model and the domain, and the `evidence` the data, both on one scale."""

    def __init__(self, problem: Problem, evidence: Evidence) -> None:
        self.problem, self.evidence = problem, evidence
        self.floor = density_floor(problem, evidence.size)

    @abstractmethod
    def path(self) -> Path | None:
        """The fits to all the evidence; None if they fail."""

    @abstractmethod
    def refit(self, step: Step, weights: Floats, ends: Span) -> LogDensity | None:
        """The fit at that step's lam to other `weights`, given that it lies between `ends`."""

    @abstractmethod
    def outline(self, step: Step) -> tuple[Floats, Floats]:
        """Points, and the log-density there, that show all the fit's modes."""

    def _step(self, lam: float, freedom: float, mean_log: float | Floats, fit: object) -> Step:
        return Step(lam, freedom, KNOT_COST * freedom - self.evidence.size * float(mean_log), fit)

    def _follow(
        self, evaluate: Callable, first: Step, least: float, ratio: float, lags: Callable | None = None
    ) -> Path:
        return follow_path(evaluate, first, least, ratio, self.evidence.observations, lags)


class ConcaveFits(QuickFits):
    """For alpha > 0. There is no lam, so the path has one step."""

    def __init__(self, problem: Problem, evidence: Evidence) -> None:
        super().__init__(problem, evidence)
        self.firsts = np.flatnonzero(np.append(True, evidence.points[1:] > evidence.points[:-1]))

    def path(self) -> Path:
        knots, log_density = self._fit(self.evidence.weights)
        mean_log = self.evidence.shares @ np.maximum(log_density(self.evidence.places), math.log(self.floor))
        step = self._step(math.nan, knots.size - 1.0, mean_log, (knots, log_density(knots)))
        return Path(step, np.array([step[:3]]))

    def refit(self, step: Step, weights: Floats, ends: Span) -> LogDensity:
        return self._fit(weights)[1]

    def outline(self, step: Step) -> tuple[Floats, Floats]:
        return step.fit

    def _fit(self, weights: Floats) -> tuple[Floats, LogDensity]:
        weights, rho = np.add.reduceat(weights, self.firsts), self.problem.family.rho
        kept = self.firsts[weights > 0]
        if kept.size < 2:
            raise ValueError("On this scale the data round to a single value.")
        knots, u, unit, _ = concave_knots(self.evidence.points[kept], weights[weights > 0], rho, CONCAVE_GOAL)
        slopes = (u[1:] - u[:-1]) / (knots[1:] - knots[:-1])

        def log_density(y: Floats) -> Floats:  # the end pieces run on
            piece = knots[1:-1].searchsorted(y)
            return -log_drops(u[piece] + slopes[piece] * (y - knots[piece]), rho) - math.log(unit)

        return knots, log_density


class StringFits(QuickFits):
    """Total variation of order 1."""

    def path(self) -> Path:
        evidence, order = self.evidence, self.evidence.places.argsort(kind="stable")
        places, below = evidence.places[order], np.append(0.0, evidence.shares[order].cumsum())

        def evaluate(lam: float, start: object = None) -> Step:
            knots, heights = rough_string(
                evidence.points, evidence.weights, evidence.lumps, self.problem.domain[0], lam
            )
            reached = below[places.searchsorted(knots, side="right")]
            reached[0] = 0.0
            mean_log = (reached[1:] - reached[:-1]) @ np.log(heights + self.floor)
            return self._step(lam, heights.size - 1.0, mean_log, (knots, heights))

        # From a lam of 1/2 the tube holds the uniform density, unless one value has more weight than that.
        least = float(max(evidence.lumps.max() / 2, evidence.lumps[0], evidence.lumps[-1]))
        return self._follow(evaluate, evaluate(max(0.5, least)), least, STRING_RATIO)

    def refit(self, step: Step, weights: Floats, ends: Span) -> LogDensity:
        evidence, kept = self.evidence, weights > 0
        lumps = (weights * (evidence.lumps / evidence.weights))[kept]
        knots, heights = rough_string(evidence.points[kept], weights[kept], lumps, ends, step.lam)
        return lambda y: np.log(heights[knots[1:-1].searchsorted(y)])

    def outline(self, step: Step) -> tuple[Floats, Floats]:
        knots, heights = step.fit
        return knots[:-1], np.log(heights)


class SplineFits(QuickFits):
    """Total variation of order 2 or 3 at alpha = 1, on a grid."""

    def __init__(self, problem: Problem, evidence: Evidence, space: Grid) -> None:
        super().__init__(problem, evidence)
        self.nodes, self.order = space.nodes, problem.regularizer.terms()[0].order
        self.unit = float(evidence.points[-1] - evidence.points[0])
        self.price = lam_unit(self.unit, self.order - 1)
        self.splines = Splines(self.nodes, self._binned(evidence.weights), self.order, self.unit)
        self.accuracy = Accuracy(NEWTON_GOAL / evidence.size, OVERSHOOT)
        self._widths: dict[Span, Floats] = {}

    def path(self) -> Path | None:
        scored = bin_linearly(self.nodes, self.evidence.places, self.evidence.shares)
        deepest = -math.log(self.floor * self.unit)

        def step_of(lam: float, state: Floats | None) -> Step | None:
            if state is None:
                return None
            mean_log = -(scored @ np.minimum(state[U], deepest)) - math.log(self.unit)
            return self._step(lam, self.order - 1.0 + knot_count(state[SIGNS]), mean_log, state)

        def evaluate(lam: float, start: Floats) -> Step | None:
            return step_of(lam, self.splines.at(lam / self.price, start, self.accuracy))

        def lags(state: Floats) -> bool:
            masses = self.splines.line.table[WIDTHS] * np.exp(-state[U])
            return lag_of(masses, (scored, self.splines.weights), self.evidence.size)

        ratio = SPLINE_RATIO**self.order
        state, top = self.splines.stiffest(self.accuracy._replace(goal=self.accuracy.goal / 100))
        first = step_of(max(top, 1e-100) * self.price * (1 + OVERSHOOT), state)
        path = None if first is None else self._follow(evaluate, first, 0.0, ratio, lags)
        return None if path is None or (self.splines.failed and lags(path.best.fit)) else path

    def refit(self, step: Step, weights: Floats, ends: Span) -> LogDensity | None:
        runs_on = self.problem.open_ends[0]
        reach = -math.inf if runs_on[0] else ends[0], math.inf if runs_on[1] else ends[1]
        binned, widths = self._binned(weights), self._widths_within(reach)
        state = self.splines.at(step.lam / self.price, step.fit, self.accuracy, binned, widths)
        if state is None:
            return None
        heights = np.exp(np.minimum(-state[U], HIGHEST))
        log_mass = math.log(self._widths_within(ends) @ heights) + math.log(self.unit)
        return lambda y: np.log(np.interp(y, self.nodes, heights)) - log_mass

    def outline(self, step: Step) -> tuple[Floats, Floats]:
        log_f = -step.fit[U] - math.log(self.unit)
        kept = kept_nodes(self.nodes, log_f, *self.problem.domain[0])
        return self.nodes[kept], log_f[kept]

    def _binned(self, weights: Floats) -> Floats:
        return bin_linearly(self.nodes, self.evidence.points, weights)

    def _widths_within(self, ends: Span) -> Floats:
        """Trapezoid widths for the part of the grid between `ends`, which most folds share."""
        if ends not in self._widths:
            cut = self.nodes.clip(*ends)
            self._widths[ends] = bin_linearly(self.nodes, cut, trapezoid_widths(cut) / self.unit)
        return self._widths[ends]


def lam_unit(length: float, power: float) -> float:
    """length ** power, the unit of a lam, where floating point can hold it with room to spare."""
    if abs(power * math.log10(length)) > 250:
        raise ValueError("At this scale of the data, lam lies beyond floating point; rescale them.")
    return length**power
