"""The data as the search for clusters sees them, and what it asks of any group of points."""

from typing import NamedTuple

import numpy as np

from rdens.data.heaps import rounding_cells
from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.frame import box_frame, robust_frame, rounded_frame, standardise

TWINS = 1e-13  # values this close for their size were split by arithmetic; a far cluster's own are not
MOST_COPIES = 50_000  # of tied points; more only sharpen valleys that are already plain


class Cloud(NamedTuple):
    """The data's `points`, with a copy for each tie; the same with the ties `spread`; and their `counts`."""

    points: Floats
    spread: Floats
    counts: Floats


def cloud_of(sample: Sample, rng: np.random.Generator) -> Cloud:
    """Rounding leaves a valley between every two values, so each tie is spread over its cell."""
    size = sample.effective_size
    if not sample.has_relative_weights:
        points, weights = sample.distinct
        size = min(size, max(MOST_COPIES, len(points)))
        if sample.reduced is None and not all(map(_is_lattice, np.atleast_2d(points.T))):
            # Off a lattice, repeats of a value say nothing of the gaps around it.
            size = min(size, 1 / float(np.median(weights)))
        copies = np.maximum(np.round(weights * size), 1).astype(int)
        points, weights = points.repeat(copies, axis=0), (weights / copies).repeat(copies)
    else:
        points, weights = sample.sorted_rows
    points = points.reshape(len(points), -1)
    spread = points - points[len(points) // 2] + np.column_stack([_dither(axis, rng) for axis in points.T])
    return Cloud(points, spread, weights * size)


def _is_lattice(column: Floats) -> bool:
    """Whether a third of the gaps between values are one step, to the digits that float32 keeps."""
    gaps = np.diff(np.unique(column))
    step = np.quantile(gaps, 0.4, method="lower")
    return bool(np.mean(np.abs(gaps - step) < 1e-3 * step) >= 1 / 3)


def _dither(column: Floats, rng: np.random.Generator) -> Floats:
    """Offsets that turn a column's ties into a frequency polygon, and an atom into a narrow peak."""
    values, places, ties = np.unique(column, return_inverse=True, return_counts=True)
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > TWINS * np.abs(values))
    widths, atoms = rounding_cells(values[firsts], np.add.reduceat(ties, firsts).astype(float))
    widths[atoms] = np.diff(values[firsts]).min() if atoms.any() else 0.0
    return widths[firsts.searchsorted(places, side="right") - 1] * rng.triangular(-1, 0, 1, column.size)


def least_size(ndim: int) -> int:
    """The fewest observations that make a component: a simplex, and as many again and one more inside."""
    return 2 * ndim + 3


def is_solid(points: Floats, counts: Floats) -> bool:
    """Whether the points can carry a component: enough of them, not mostly one, and in no plane."""
    ndim, size = points.shape[1], counts.sum()
    if size < least_size(ndim) - 1e-6 or not np.ptp(points, axis=0).all():
        return False
    if np.add.reduceat(counts, first_copies(points)).max() > 2 / 3 * size:
        return False
    z = (points - points[counts.argmax()]) / np.ptp(points, axis=0)
    z = (z - counts @ z / size) * np.sqrt(counts / size)[:, None]
    return bool(np.linalg.svd(z, compute_uv=False)[-1] > 1e-9)  # as thin as a fit's own cloud may be


def first_copies(points: Floats) -> Indices:
    """Where each run of equal points begins."""
    return np.flatnonzero(np.r_[True, (points[1:] != points[:-1]).any(axis=1)])


def whitening(points: Floats, counts: Floats) -> Floats:
    """The frame in which the points have mean 0 and unit covariance."""
    box = box_frame(points.min(axis=0), points.max(axis=0))
    return rounded_frame(box, standardise(points, box), counts)[0]


def rounded(points: Floats, counts: Floats) -> Floats:
    """The points in the frame where their bulk is round. Those of tiny weight say nothing of its shape."""
    bulk = points[counts >= counts.mean() / 100]
    return standardise(points, robust_frame(bulk if is_solid(bulk, np.ones(len(bulk))) else points))


def distances_from(z: Floats, centre: Floats | float) -> Floats:
    return np.hypot.reduce(z - centre, axis=1, initial=0.0)
