"""The misfit of a law to its sample, in any dimension."""

import math
from functools import partial
from itertools import combinations

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.kuiper import LIMIT, Misfit, misfit_on_line
from rdens.data.sample import Sample
from rdens.densities.law import Law
from rdens.numerics.frame import robust_frame, standardise

LIMIT_PER_DIMENSION = 0.25  # each brings more projections, and a fit that is tighter than its data
MOST_POINTS = 20_000  # above one dimension; more would reject misfits too slight to matter, and slowly
DRAWS_PER_POINT = 5  # so that the draws from the fit add a fifth to the data's own variance


def misfit_of(sample: Sample, law: Law) -> Misfit:
    """Above one dimension, the distance is the largest over a few projections."""
    if sample.ndim > 1:
        return _across_projections(sample, law)
    return misfit_on_line(*sample.distinct, sample.effective_size, law.cdf)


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
        cdf = partial(_share_below, np.sort(drawn))
        distance = max(distance, misfit_on_line(data[order], weights[order], size, cdf).distance)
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


def _share_below(draws: Floats, points: Floats) -> Floats:
    return draws.searchsorted(points) / draws.size
