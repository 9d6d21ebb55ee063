"""The candidates in one dimension: shapes and penalties, on the plain, log or logit, and asinh scales.

The charges were tuned on half of the test densities and real columns in benchmarks/accuracy.py.
"""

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
from rdens.choice.path import Step
from rdens.choice.quick_fits import ConcaveFits, QuickFits, SplineFits, StringFits
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.data.scales import Asinh, Scale, make_scale
from rdens.laws.predictive import FLOOR, LAST
from rdens.laws.tails import log_tail
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Problem
from rdens.problem.regularizers import Concave, Penalty
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.statement import PLAIN

# Cross-validation alone favours whichever flexible model was lucky, so complexity is charged for as well.
CHARGE_GROWTH = 0.1  # on each degree of freedom, for each factor of e by which n is above 1,000
MODE_CHARGE = 1.0  # for each mode after the first, and again if it lies at an end of the domain
# A mode at an end, beside others, whose hill holds under this many observations was made by that end.
FEW_AT_END, FALSE_MODE_CHARGE = 15, 10.0
CLOSED_CHARGE = 15.0  # over n, for each end at the data's extreme, which cuts off 1 / (n + 1) of the mass
ASINH_HANDICAP = 1.5  # its centre and spread are fitted too
TAIL_RATIO = 3.0  # an end whose tenth of the data is this much longer than the other's is a tail, not an edge
LIGHT_TAILS = 10.0  # of log-likelihood: enough to decide, and finite where a fit has no tail at all
FARTHEST = 3.0  # a held-out point counts as no farther out than this many lengths of the last LAST points
LEAST_LOG_SPAN = 0.1  # over less, the log is as good as linear, and only chance would prefer it
EXTREME_SPAN = 1e100  # beyond this or its reciprocal, a lam in the data's units may not be a float


def _splines(problem: Problem, evidence: Evidence) -> SplineFits:
    return SplineFits(problem, evidence, penalty_grid(problem, evidence))


def _neither(lower: float, upper: float) -> tuple[bool, bool]:
    return False, False


def _both(lower: float, upper: float) -> tuple[bool, bool]:
    return True, True


def _sparser(lower: float, upper: float) -> tuple[bool, bool]:
    return lower > TAIL_RATIO * upper, upper > TAIL_RATIO * lower


class Model(NamedTuple):
    """`charge` is for each degree of freedom. `runs_on` says which of the ends that the user left free are
    open, given the lengths of the lowest and the highest tenth of the data. A held-out point loses up to
    `light_tails` more if the fit's own tail, continued, is lighter than the predictive one."""

    alpha: float
    regularizer: Regularizer
    fits: Callable[[Problem, Evidence], QuickFits]
    charge: float
    runs_on: Callable[[float, float], tuple[bool, bool]] = _neither
    light_tails: float = 0.0


SMOOTH = Model(1, Penalty(1, 3), _splines, 0.5, _both)  # with no knot, the normal density
EDGED = Model(1, Penalty(1, 3), _splines, 1.1, _sparser)
KINKED = Model(1, Penalty(1, 2), _splines, 1.4, _sparser)  # with no knot, the exponential
STEPS = Model(1, Penalty(1, 1), StringFits, 0.8)  # with no knot, the uniform
LOG_CONCAVE, HELLINGER = (Model(alpha, Concave(), ConcaveFits, 0.9) for alpha in (1, 0.5))
# Other pairs of a model and a scale were tried, and were never clearly the best.
MODELS: dict[str | None, tuple[Model, ...]] = {
    None: (SMOOTH, EDGED, KINKED, STEPS, LOG_CONCAVE, HELLINGER),
    "log": (SMOOTH, EDGED, KINKED),
    "logit": (SMOOTH,),
    "asinh": (SMOOTH, KINKED, HELLINGER),
}


def line_candidates(sample: Sample, ends: Ends) -> list[Candidate]:
    """For a `sample` without atoms, within the user's `ends`. Among equals, the first is chosen."""
    low, high = (end if end is not None and math.isfinite(end) else None for end in ends)
    deciles = sample.quantiles([0, 0.1, 0.9, 1])
    candidates: dict[tuple, Candidate] = {}
    for name, models in MODELS.items():
        scale = None if name == "logit" and None in (low, high) else _scale_for(name, sample, ends)
        if scale is None:
            continue
        lower, middle, upper = np.diff(scale.forward(deciles))
        if name == "log" and lower + middle + upper < LEAST_LOG_SPAN:
            continue
        for model in models:
            below, above = model.runs_on(lower, upper)
            opened = -math.inf if below and low is None else low, math.inf if above and high is None else high
            stated = RenyiFamily(model.alpha), model.regularizer, (opened,), scale
            handicap = ASINH_HANDICAP * (name == "asinh")
            candidates.setdefault(stated, LineCandidate(*stated, handicap, model))
    return list(candidates.values())


def concave_candidate(alpha: float, handicap: float) -> Candidate:
    """For alpha > 0. Orders differ mostly in their tails, so each answers for those."""
    model = Model(alpha, Concave(), ConcaveFits, 0.0, light_tails=LIGHT_TAILS)
    return LineCandidate(RenyiFamily(alpha), model.regularizer, ((None, None),), PLAIN, handicap, model)


def _scale_for(name: str | None, sample: Sample, ends: Ends) -> Scale | None:
    """None if the data do not allow it."""
    least, greatest = sample.extent[0]
    if name is None and not 1 / EXTREME_SPAN < greatest - least < EXTREME_SPAN:
        return Asinh(least, min(1e8 * (greatest - least), 1e308))  # so wide that it only changes the unit
    with suppress(ValueError):
        return make_scale(name, sample, ends)
    return None


@dataclass(frozen=True)
class LineCandidate(Candidate):
    """lam is chosen once, on all the evidence, and the folds are fitted at that lam."""

    model: Model = SMOOTH

    @np.errstate(all="ignore")  # densities vanish and overflow far out; a loss that is not finite is refused
    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        scaled = evidence.mapped(self.scale.forward) if self.scale.name else evidence
        problem = Problem(scaled.sample, self.family, self.regularizer, (self.scale.ends(self.bounds[0]),))
        fits = self.model.fits(problem, scaled)
        path = fits.path()
        losses = None if path is None else self._losses(fits, path.best, evidence, folds)
        if path is None or losses is None:
            return None
        best, charge = path.best, self._charge(fits, path.best)
        if not self.regularizer.automatic:
            return Trial(self, losses, charge, best.freedom)
        return Trial(self, losses, charge, best.freedom, best.lam, path.table)

    def _charge(self, fits: QuickFits, step: Step) -> float:
        (nodes, log_f), size = fits.outline(step), fits.evidence.size
        log_f = log_f + self.scale.log_slope(self.scale.inverse(nodes))
        rate = self.model.charge and max(self.model.charge + CHARGE_GROWTH * math.log(size / 1000), 0.0)
        return (
            self.handicap
            + rate * step.freedom
            + MODE_CHARGE * extra_modes(log_f)
            + FALSE_MODE_CHARGE * _false_modes(nodes, log_f, fits.evidence)
            + CLOSED_CHARGE / size * self.bounds[0].count(None)
        )

    def _losses(self, fits: QuickFits, step: Step, evidence: Evidence, folds: Folds) -> Floats | None:
        """Under each fold's fit with predictive tails, in the data's units."""
        ends, places = _extremes(evidence.points, folds.training), fits.evidence.places[folds.tested]
        for side, (end, held) in enumerate(
            zip(fits.problem.bounds[0], self.regularizer.holds_ends, strict=True)
        ):
            if held and end is not None and math.isfinite(end):
                ends[:, side] = self.bounds[0][side]
        inner, edges = np.empty(places.size), np.empty(ends.shape)
        for fold, pair in enumerate(self.scale.forward(ends)):
            log_density, tests = fits.refit(step, folds.training[fold], (pair[0], pair[1])), folds.tests(fold)
            if log_density is None:
                return None
            values = log_density(np.concatenate((pair, places[tests])))
            edges[fold], inner[tests] = values[:2], values[2:]
        inner += self.scale.log_slope(evidence.places)[folds.tested]
        log_f = _with_tails(evidence, folds, inner, ends, edges + self.scale.log_slope(ends))
        return -np.fmin(log_f, np.fmax(inner, log_f - self.model.light_tails))


def _extremes(points: Floats, training: Floats) -> Floats:
    """The least and the greatest point of each fold's training data."""
    kept = training > 0
    return np.column_stack((points[kept.argmax(axis=1)], points[-1 - kept[:, ::-1].argmax(axis=1)]))


def _with_tails(evidence: Evidence, folds: Folds, inner: Floats, ends: Floats, edges: Floats) -> Floats:
    """The log predictive density at the tests, from the fits' there and at each fold's two `ends`."""
    mass, points, x = 1 / (evidence.size + 1), evidence.points, evidence.places[folds.tested]
    floors = np.log(FLOOR * mass / (ends[:, 1] - ends[:, 0]))
    fold = np.arange(len(folds)).repeat(np.diff(folds.starts))
    log_f = np.maximum(inner, floors[fold])
    for side, outward in enumerate((-1, 1)):
        distances = outward * (x - ends[fold, side])
        beyond = np.flatnonzero(distances > 0)
        inward = points[::-outward][min(LAST, points.size - 1)]
        # How wild an outlier is says nothing of which candidate is better.
        reach = FARTHEST * np.abs(ends[fold[beyond], side] - inward)
        heights = np.maximum(edges[:, side], floors)[fold[beyond]]
        log_f[beyond] = log_tail(
            np.minimum(distances[beyond], np.where(reach > 0, reach, np.inf)), heights, mass
        )
    return log_f - math.log1p((2 + FLOOR) * mass)


def _false_modes(nodes: Floats, log_f: Floats, evidence: Evidence) -> int:
    count = 0
    for outward in (-1, 1):
        inwards = np.round(np.diff(log_f[::-outward]), 9)
        valley = int((inwards > 0).argmax())
        if valley and inwards[:valley].any():
            beyond = outward * (evidence.points - nodes[::-outward][valley]) >= 0
            count += evidence.weights[beyond].sum() < min(FEW_AT_END / evidence.size, 0.25)
    return int(count)


def extra_modes(log_f: Floats) -> int:
    """The modes after the first, and once more those among several that lie at an end."""
    slopes = np.sign(np.round(log_f[1:] - log_f[:-1], 9))
    slopes = slopes[np.abs(slopes) > 0]
    valleys = int(np.count_nonzero(slopes[1:] > slopes[:-1]))
    return valleys and valleys + int(slopes[0] < 0) + int(slopes[-1] > 0)
