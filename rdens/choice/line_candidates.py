"""The candidates in one dimension: shapes and penalties, on the plain, log or logit, and asinh scales."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rdens.choice.candidates import Candidate, Trial
from rdens.choice.evidence import Evidence
from rdens.choice.folds import Folds
from rdens.choice.grid_choice import penalty_grid
from rdens.choice.path import FLOOR
from rdens.choice.quick_fits import ConcaveFits, QuickFits, SplineFits, StringFits
from rdens.data.scales import Asinh, Log, Scale, make_scale
from rdens.laws.predictive import LAST
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Counting, Problem
from rdens.problem.regularizers import Concave, Penalty, Regularizer
from rdens.problem.statement import PLAIN, Statement

REACH = 2.0  # a tail runs this many times as far from the median as the data do
TAIL_RATIO = 3.0  # an end whose tenth of the data is this much longer than the other's is a tail, not an edge
EXTREME_SPAN = 1e100  # beyond this or its reciprocal, a lam in the data's units may not be a float
DEBUG = []
CORNER = 2.0
MODE = 0.0
EDGE = 3.0
SCALE = {None: 0, "log": 0, "logit": 0, "asinh": 2}


def _splines(problem: Problem, evidence: Evidence) -> SplineFits:
    return SplineFits(problem, evidence, penalty_grid(problem, evidence))


class Model(NamedTuple):
    """`runs_on` says at which ends a fit goes past the data: at an end whose tenth of the data is this many
    times as long as the other's."""

    alpha: float
    regularizer: Regularizer
    fits: Callable[[Problem, Evidence], QuickFits]
    runs_on: float = 1e300


SMOOTH = Model(1, Penalty(1, 3), _splines, 0.0)  # with no knot, the normal density
EDGED = Model(1, Penalty(1, 3), _splines, TAIL_RATIO)
KINKED = Model(1, Penalty(1, 2), _splines, TAIL_RATIO)  # with no knot, the exponential
STEPS = Model(1, Penalty(1, 1), StringFits)  # with no knot, the uniform
LOG_CONCAVE, HELLINGER = (Model(alpha, Concave(), ConcaveFits) for alpha in (1, 0.5))

# Other pairs of a model and a scale were tried, and were never clearly the best.
MODELS: dict[str | None, tuple[Model, ...]] = {
    None: (SMOOTH, EDGED, KINKED, STEPS, LOG_CONCAVE, HELLINGER),
    "log": (SMOOTH, KINKED),
    "logit": (SMOOTH,),
    "asinh": (SMOOTH,),
}


def line_candidates(asked: Statement, evidence: Evidence) -> list[Candidate]:
    """Among equals, the first is chosen. On a lattice, only the fits on a grid can be tried quickly."""
    candidates: dict[tuple, Candidate] = {}
    for name, models in MODELS.items():
        if (scale := _scale_for(name, asked, evidence)) is not None:
            ends = _Ends(asked, evidence, scale)
            for model in models:
                if model.fits is _splines or not asked.counting:
                    candidate = ends.candidate(model)
                    candidates.setdefault((model[:2], name, candidate.span), candidate)
    last_resort = Candidate(RenyiFamily(1), Concave(), asked.domain)
    return [*candidates.values(), *[last_resort] * bool(asked.counting)]


def concave_candidate(alpha: float, asked: Statement, evidence: Evidence) -> Candidate:
    """For alpha > 0."""
    return _Ends(asked, evidence, PLAIN).candidate(Model(alpha, Concave(), ConcaveFits))


def _scale_for(name: str | None, asked: Statement, evidence: Evidence) -> Scale | None:
    """None if the data do not allow it."""
    (least, greatest), bounds, lattice = evidence.points[[0, -1]], asked.bounds[0], asked.reading.lattice
    if name is None and not 1 / EXTREME_SPAN < greatest - least < EXTREME_SPAN:
        return Asinh(least, min(1e8 * (greatest - least), 1e308))  # so wide that it only changes the unit
    if name == "log" and lattice and -lattice.step < least <= 0:
        return Log(-lattice.step)
    if name != "logit" or np.isfinite(np.array(bounds, float)).all():
        with suppress(ValueError):
            return make_scale(name, asked.unscaled.points(), bounds)
    return None


class _Ends:
    """Where fits on one scale may end: at an `edge` of the data, or `far` past it. Each has the two sides."""

    def __init__(self, asked: Statement, evidence: Evidence, scale: Scale) -> None:
        self.scale, self.counting = scale, asked.counting and asked.counting._replace(scale=scale)
        self.walls = np.array(asked.domain[0], float)
        self.walls = np.where(np.isnan(self.walls), [-np.inf, np.inf], self.walls)
        self.extremes = extremes = np.array(asked.unscaled.extent[0])
        self.censored = (evidence.points[[0, -1]] - extremes) * [-1, 1] > 0
        share = min(LAST / evidence.size, 0.25)
        inner = evidence.sample.quantiles([0.1, 0.9, 0.5, share, 1 - share])
        y = scale.forward(np.r_[extremes, inner[:3]])
        y[:2] = np.where(np.isfinite(y[:2]), y[:2], y[4] + REACH * (y[2:4] - y[4]))
        self.tenths = np.abs(y[:2] - y[2:4])
        far = scale.inverse(y[4] + REACH * (y[:2] - y[4])).clip(*(inner[2] + REACH * (extremes - inner[2])))
        self.far = far.clip(*self.walls)
        # A wall is the edge if it lies within the gap that sampling leaves.
        near = np.abs(self.walls - extremes) <= np.abs(inner[3:] - extremes)
        self.edges = np.where(near & np.isfinite(scale.forward(self.walls)), self.walls, extremes)
        if self.counting:  # beyond a value that recurs, the data show no more
            is_lone = evidence.weights[[0, -1]] * asked.unscaled.nobs < 1.5
            self.far = np.where(is_lone, self.counting.lattice.inside(*self.far), extremes)
            self.edges = extremes
        self.far = np.where(self.censored, evidence.points[[0, -1]], self.far)
        self.edges = np.where(np.isfinite(scale.forward(self.edges)) & ~self.censored, self.edges, self.far)
        self.exact = evidence.whole.points[[0, -1]] > 0

    def candidate(self, model: Model) -> "LineCandidate":
        runs_on = self.tenths / model.runs_on >= self.tenths[::-1] if model.runs_on else np.ones(2, bool)
        ends = np.where(runs_on, self.far, self.edges)
        fitted = self.exact & (model.regularizer.concave | (ends == self.extremes)) & (not self.counting)
        stated = np.where(self.censored | ~np.isfinite(self.scale.forward(self.extremes)), self.walls, ends)
        low, high = (float(end) if math.isfinite(end) else None for end in stated)
        below, above = runs_on & (ends != self.edges)
        remark = (
            ", open ends" if below and above else ", open below" * int(below) + ", open above" * int(above)
        )
        stated_as = RenyiFamily(model.alpha), model.regularizer, ((low, high),), self.scale, remark
        return LineCandidate(
            *stated_as, model, tuple(self.scale.forward(ends)), int(fitted.sum()), self.counting
        )


@dataclass(frozen=True)
class LineCandidate(Candidate):
    """lam is chosen once, on all the evidence, and the folds are fitted at that lam.

    The quick fits lie between `ends` on the scale. Of those, so many are `edges` that the data placed.
    """

    model: Model = SMOOTH
    ends: tuple[float, float] = (-math.inf, math.inf)
    edges: int = 0
    counting: Counting | None = None

    @np.errstate(all="ignore")  # densities vanish and overflow far out; a loss that is not finite is refused
    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        scaled = evidence.mapped(lambda x: self.scale.forward(x).clip(*self.ends))
        problem = Problem(scaled.sample, self.family, self.regularizer, (self.ends,), None, self.counting)
        fits = self.model.fits(problem, scaled)
        best, table = fits.path()
        slopes, floor = self.scale.log_slope(evidence.places), FLOOR / evidence.size
        losses = []
        for fold, tests in zip(folds.training, folds.tests, strict=True):
            state, at = fits.fit(best.lam, best.fit, fold), tests[tests < slopes.size]
            log_f = fits.log_density(state, scaled.places[at]) + slopes[at]
            losses.append(-np.logaddexp(log_f, math.log(floor) - math.log(np.ptp(evidence.points))))
            if evidence.intervals is not None:
                chances = scaled.chances(fits.log_density(state, scaled.points))
                losses.append(-np.log(chances[tests[at.size :] - slopes.size] + floor))
        corners = fits.corners(best.fit)
        log_f = fits.log_density(best.fit, corners) + self.scale.log_slope(self.scale.inverse(corners))
        moments = self.regularizer.terms()[0].order - 1
        knots = best.freedom - moments
        modes = _extra_modes(log_f)
        freedom = (
            moments
            + knots * (1 if moments == 2 else CORNER)
            + EDGE * self.edges
            + MODE * modes[0]
            + SCALE[self.scale.name]
        )
        if not self.regularizer.automatic:
            return Trial(np.concatenate(losses), freedom)
        return Trial(np.concatenate(losses), freedom, best.lam, table)


def _extra_modes(log_f: Floats) -> tuple:
    """The modes after the first, and once more those among several that lie at an end."""
    slopes = np.sign(np.round(log_f[1:] - log_f[:-1], 9))
    slopes = slopes[np.abs(slopes) > 0]
    valleys = int(np.count_nonzero(slopes[1:] > slopes[:-1]))
    return valleys, valleys and int(slopes[0] < 0) + int(slopes[-1] > 0)
