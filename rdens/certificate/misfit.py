"""How far a fit is from its data: the check that a certificate cannot make.

It is Kuiper's distance between the fitted and the empirical distribution function, the largest error in the
probability of an interval. Nothing is counted where F passes through a jump of F_n, so rounding is no misfit.
"""

import math
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np

from rdens.arrays import Floats, kernel, summing_kernel
from rdens.data.sample import Sample
from rdens.densities.law import Law, UnivariateLaw
from rdens.numerics.frame import robust_frame, standardise

# sqrt(n) times the distance passes this for under 1% of samples from inside the class; uniform ones come
# nearest. Each further dimension brings more projections, and a fit that is tighter than its data.
LIMIT, LIMIT_PER_DIMENSION = 1.9, 0.25
PROBES = 4.0  # times sqrt(n): order statistics this dense leave under a seventh of the limit between them
MOST_POINTS = 20_000  # above one dimension; more would reject misfits too slight to matter, and slowly
DRAWS_PER_POINT = 5  # so that the draws from the fit add a fifth to the data's own variance


class Misfit(NamedTuple):
    """The `distance`, and the `limit` that sampling alone keeps it under 99 times in 100."""

    distance: float
    limit: float

    @property
    def rejected(self) -> bool:
        return not self.distance <= self.limit


def misfit_of(sample: Sample, law: Law) -> Misfit:
    """Above one dimension, the distance is the largest over a few projections."""
    if sample.ndim > 1:
        return _across_projections(sample, law)
    root = math.sqrt(sample.effective_size)
    points, steps = _order_statistics(*sample.distinct, math.ceil(PROBES * root))
    return Misfit(_kuiper(cast(UnivariateLaw, law).cdf(points), steps), LIMIT / root)


def _across_projections(sample: Sample, law: Law) -> Misfit:
    rng, size = np.random.default_rng(0), min(sample.effective_size, MOST_POINTS)
    rows, weights = sample.distinct
    cells = np.array(
        [_rounding_step(column, sample.nobs) for column in rows[:: len(rows) // MOST_POINTS + 1].T]
    )
    if len(rows) > MOST_POINTS or cells.any():  # as equal points, each of which can then leave its tie
        count = int(min(2 * size, 2 * MOST_POINTS))
        rows = rows[
            np.minimum(weights.cumsum().searchsorted((np.arange(count) + 0.5) / count), len(rows) - 1)
        ]
        weights = np.full(count, 1 / count)
    draws = law.sample(max(round(DRAWS_PER_POINT * size), 1000), rng)
    rows, draws = (points + cells * rng.uniform(-0.5, 0.5, points.shape) for points in (rows, draws))
    frame = robust_frame(rows[:: len(rows) // 1000 + 1])
    directions = _directions(sample.ndim)
    distance = 0.0
    for data, drawn in zip(
        *(directions @ standardise(points, frame).T for points in (rows, draws)), strict=True
    ):
        order = data.argsort()
        points, steps = _order_statistics(data[order], weights[order], math.ceil(PROBES * math.sqrt(size)))
        distance = max(distance, _kuiper(np.sort(drawn).searchsorted(points) / drawn.size, steps))
    return Misfit(distance, (LIMIT + LIMIT_PER_DIMENSION * (sample.ndim - 1)) / math.sqrt(size))


def _rounding_step(column: Floats, nobs: float) -> float:
    """The usual gap between a column's values if most are tied, and otherwise 0."""
    values = np.unique(column)
    return float(np.median(np.diff(values))) if 1 < values.size < min(nobs, MOST_POINTS) / 4 else 0.0


def _directions(ndim: int) -> Floats:
    """The axes of the frame in which the data are round, and the diagonals between each pair of them."""
    axes = np.eye(ndim)
    slopes = (1, -1, 0.4, -0.4, 2.5, -2.5) if ndim == 2 else (1, -1)
    return np.vstack([axes, *(a + slope * b for a, b in combinations(axes, 2) for slope in slopes)])


@summing_kernel
def _order_statistics(x: Floats, w: Floats, count: int) -> tuple[Floats, Floats]:
    """About `count` of the sorted points, the extremes among them, with F_n just before and at each."""
    count = min(max(count, 2), x.size)
    points, steps, total, first = np.empty(count), np.empty((count, 2)), 0.0, 0
    for k in range(count):
        last = k * (x.size - 1) // (count - 1)
        for i in range(np.uint64(first), np.uint64(last + 1)):
            total += w[i]
        points[k], steps[k, 0], steps[k, 1], first = x[last], total - w[last], total, last + 1
    return points, steps


@kernel
def _kuiper(fitted: Floats, steps: Floats) -> float:
    above = below = 0.0
    for k in range(fitted.size):
        if fitted[k] != fitted[k]:
            return math.nan
        above, below = max(above, fitted[k] - steps[k, 1]), max(below, steps[k, 0] - fitted[k])
    return above + below
