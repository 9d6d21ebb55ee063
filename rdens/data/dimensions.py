"""The checks that points in several dimensions can be fitted."""

import math

import numpy as np

from rdens.data.sample import NARROWEST, WIDEST, Sample
from rdens.numerics.arrays import Floats

MAX_DIMENSIONS = 6
# The most distinct points in each dimension above two. Their mesh has some 300,000 simplices, and a fit
# visits it some hundreds of times, which takes minutes.
MOST_POINTS = {3: 50_000, 4: 5_000, 5: 2_000, 6: 500}
FLATS = ("at one point", "on a line", "in a plane")


def check_cloud(sample: Sample) -> None:
    """Refuse multivariate data that no density fits."""
    rows, ndim = sample.rows.shape
    if ndim > MAX_DIMENSIONS:
        hint = "Rows are observations: transpose it." if rows < ndim else "Select or project columns first."
        raise ValueError(
            f"endog has {rows} rows of {ndim} columns, and the limit is {MAX_DIMENSIONS} dimensions. {hint}"
        )
    points = sample.distinct[0]
    if len(points) <= ndim:
        hint = " Rows are observations: should endog be transposed?" if rows < ndim else ""
        raise ValueError(
            f"Too few points: {ndim} dimensions need {ndim + 1} distinct points with positive weight, "
            f"and there are {len(points)}.{hint}"
        )
    spans = np.array([high - low for low, high in sample.extent])
    decades = np.log10(spans[spans > 0])
    if not all(math.log10(NARROWEST) < size < math.log10(WIDEST) for size in (*decades, decades.sum())):
        raise ValueError(
            f"The columns span {spans}; each span, and their product, must lie between "
            f"{NARROWEST:g} and {WIDEST:g}. Rescale them."
        )
    rank = _rank(points[:, spans > 0], spans[spans > 0])
    if rank < ndim:
        flat = FLATS[rank] if rank < len(FLATS) else f"in a subspace of {rank} dimensions"
        raise ValueError(
            f"The points lie {flat}, so they have no density in {ndim} dimensions. "
            "Drop a column that the others determine."
        )


def check_size(sample: Sample) -> None:
    """Refuse a cloud that is too large to fit. A fit that was saved may be of any size."""
    points, ndim = sample.distinct[0], sample.ndim
    if len(points) > MOST_POINTS.get(ndim, math.inf):
        raise ValueError(
            f"endog has {len(points):,} distinct rows, and the limit in {ndim} dimensions is "
            f"{MOST_POINTS[ndim]:,}. Fit a random subset of the rows, round the values so that rows "
            "coincide, or use fewer columns."
        )


def _rank(points: Floats, spans: Floats) -> int:
    """The number of directions in which the points spread by more than their rounding."""
    scaled = (points - points[0]) / spans
    scaled -= scaled.mean(axis=0)
    directions = np.linalg.svd(np.linalg.qr(scaled, mode="r"))[2]
    rounding = 4 * np.finfo(float).eps * np.abs(directions) @ (np.abs(points).max(axis=0) / spans)
    return max(1, int((np.ptp(directions @ scaled.T, axis=1) > rounding + 1e-13).sum()))
