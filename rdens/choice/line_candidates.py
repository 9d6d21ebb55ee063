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
from rdens.laws.law import LEAST_DIP
from rdens.laws.predictive import LAST, SIDES
from rdens.laws.walls import Walls
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Counting, Problem
from rdens.problem.regularizers import Concave, Penalty, Regularizer
from rdens.problem.statement import PLAIN, Statement

REACH = 2.0  # a tail runs this many times as far from the median as the data do
TAIL_RATIO = 3.0  # an end whose tenth of the data is this much longer than the other's is a tail, not an edge
EXTREME_SPAN = 1e100  # beyond this or its reciprocal, a lam in the data's units may not be a float
# Degrees of freedom beside those of a smooth fit. A corner or a step counts twice, since it shows. No fold
# can test a cliff at the data's extreme or a mode beyond it, so each counts thrice. asinh has two parameters.
CORNER, EDGE, ASINH = 2.0, 3.0, 2.0


def _splines(problem: Problem, evidence: Evidence) -> SplineFits:
    return SplineFits(problem, evidence, penalty_grid(problem, evidence))


class Model(NamedTuple):
    """A fit runs on past an end whose tenth of the data is `runs_on` times as long as the other end's.

    With `runs_on` None it always stops at the data's edges. Each knot costs `per_knot` degrees of freedom.
    """

    alpha: float
    regularizer: Regularizer
    fits: Callable[[Problem, Evidence], QuickFits]
    runs_on: float | None = None
    per_knot: float = CORNER


SMOOTH = Model(1, Penalty(1, 3), _splines, 0.0, 1.0)  # with no knot, the normal density
EDGED = SMOOTH._replace(runs_on=TAIL_RATIO)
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
            ends = _Reach(asked, evidence, scale)
            for model in models:
                if model.fits is _splines or not asked.counting:
                    candidate = ends.candidate(model, ASINH * (name == "asinh"))
                    candidates.setdefault((model[:2], name, candidate.span), candidate)
    last_resort = Candidate(RenyiFamily(1), Concave(), asked.domain)
    return [*candidates.values(), *[last_resort] * bool(asked.counting)]


def concave_candidate(alpha: float, asked: Statement, evidence: Evidence) -> Candidate:
    """For alpha > 0."""
    return _Reach(asked, evidence, PLAIN).candidate(Model(alpha, Concave(), ConcaveFits))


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


class _Reach:
    """Where fits on one scale may end: at the `edges` of the data, or `far` past them. Each is a pair."""

    def __init__(self, asked: Statement, evidence: Evidence, scale: Scale) -> None:
        self.scale, self.counting = scale, asked.counting and asked.counting._replace(scale=scale)
        self.walls = walls = np.array(Walls.at(*asked.domain[0]))
        self.extremes = extremes = np.array(asked.unscaled.extent[0])
        self.is_censored = (evidence.points[[0, -1]] - extremes) * SIDES > 0
        self.is_exact = evidence.whole.points[[0, -1]] > 0

        share = min(LAST / evidence.size, 0.25)
        tenths, last, median = np.split(evidence.sample.quantiles([0.1, 0.9, share, 1 - share, 0.5]), [2, 4])
        ends, inner, middle = map(scale.forward, (extremes, tenths, median))
        ends = np.where(np.isfinite(ends), ends, middle + REACH * (inner - middle))
        self.tenths = np.abs(ends - inner)
        far = scale.inverse(middle + REACH * (ends - middle)).clip(*(median + REACH * (extremes - median)))
        far = far.clip(*walls)
        # A wall is the edge if it lies within the gap that sampling leaves.
        is_near = (np.abs(walls - extremes) <= np.abs(last - extremes)) & np.isfinite(scale.forward(walls))
        edges = np.where(is_near, walls, extremes)
        if self.counting:  # beyond a value that recurs, the data show no more
            is_lone = evidence.weights[[0, -1]] * asked.unscaled.nobs < 1.5
            far, edges = np.where(is_lone, self.counting.lattice.inside(*far), extremes), extremes
        outermost = evidence.points[[0, -1]]
        self.far = np.where(self.is_censored & np.isfinite(scale.forward(outermost)), outermost, far)
        self.edges = np.where(np.isfinite(scale.forward(edges)) & ~self.is_censored, edges, self.far)

    def candidate(self, model: Model, charge: float = 0.0) -> "LineCandidate":
        runs_on = model.runs_on is not None and self.tenths >= model.runs_on * self.tenths[::-1]
        ends = np.where(runs_on, self.far, self.edges)
        is_placed = (
            self.is_exact & (model.regularizer.concave | (ends == self.extremes)) & (not self.counting)
        )
        charge += EDGE * is_placed.sum()
        to_wall = self.is_censored | ~np.isfinite(self.scale.forward(self.extremes))
        span = Walls(*np.where(to_wall, self.walls, ends)).ends
        below, above = ends != self.edges
        remark = ("", ", open below", ", open above", ", open ends")[below + 2 * above]
        stated = RenyiFamily(model.alpha), model.regularizer, (span,), self.scale, remark
        return LineCandidate(*stated, model, tuple(self.scale.forward(ends)), charge, self.counting)


@dataclass(frozen=True)
class LineCandidate(Candidate):
    """lam is chosen once, on all the evidence, and the folds are fitted at that lam.

    The quick fits lie between `ends` on the scale. `charge` is the freedom that the ends and the scale took.
    """

    model: Model = SMOOTH
    ends: tuple[float, float] = (-math.inf, math.inf)
    charge: float = 0.0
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
            scores = np.logaddexp(log_f, math.log(floor) - math.log(np.ptp(evidence.points)))
            if evidence.intervals is not None:
                log_chances, log_seen = scaled.chances(fits.log_density(state, scaled.nodes))
                scores = np.append(scores, log_chances[tests[at.size :] - slopes.size]) - log_seen
            losses.append(-scores)
        moments = self.regularizer.terms()[0].order - 1
        freedom = moments + self.model.per_knot * (best.freedom - moments) + self.charge
        for last, end in zip(scaled.points[[0, -1]], self.ends, strict=True):  # a mode where no row is
            y = np.linspace(last, end, 9)
            log_f = fits.log_density(best.fit, y) + self.scale.log_slope(self.scale.inverse(y))
            freedom += EDGE * (log_f[-1] > log_f.min() + LEAST_DIP and log_f.argmin() > 0)
        trial = Trial(np.concatenate(losses), freedom)
        return trial._replace(lam=best.lam, path=table) if self.regularizer.automatic else trial
