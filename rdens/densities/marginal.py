"""The marginal of a simplicial density: exact integrals over slices, joined by straight lines."""

from itertools import combinations

import numpy as np

from rdens.arrays import Floats
from rdens.densities.piecewise import PiecewiseLaw
from rdens.numerics.mesh import shapes
from rdens.numerics.simplex_integrals import hat_integrals

ACCURACY, HALVINGS, BATCH = 1e-6, 30, 256


def marginal_law(along: Floats, across: Floats, u: Floats, rho: float, scale: float) -> PiecewiseLaw:
    """The density along an axis, to about 1e-6 of its peak.

    Each simplex's corners have the coordinate `along` the axis, the others `across` it, and u. The
    density is `scale` times the integral of (1 - rho u)^(1/rho) across.
    """
    order = along.argsort(axis=1)
    along = np.take_along_axis(along, order, 1)
    corners = np.take_along_axis(np.dstack((across, u)), order[:, :, None], 1)

    def density(x: Floats) -> Floats:
        batches = np.split(x, np.arange(BATCH, x.size, BATCH))
        return np.concatenate([_slice_masses(along, corners, rho, batch) for batch in batches])

    x = np.unique(along)
    x = x[np.unique(np.linspace(0, x.size - 1, 1000).round().astype(int))]
    f = density(np.r_[x[:-1], np.nextafter(x[-1], x[0])])
    rough = np.arange(x.size - 1)
    for _ in range(HALVINGS):
        middles = x[rough] + (x[rough + 1] - x[rough]) / 2
        inside = (x[rough] < middles) & (middles < x[rough + 1])
        rough, middles = rough[inside], middles[inside]
        if rough.size == 0:
            break
        values = density(middles)
        split = np.abs(values - (f[rough] + f[rough + 1]) / 2) > 2 * ACCURACY * np.sqrt(values * f.max())
        places = (rough + np.arange(rough.size))[split]
        x, f = np.insert(x, rough + 1, middles), np.insert(f, rough + 1, values)
        rough = np.column_stack((places, places + 1)).ravel()
    with np.errstate(divide="ignore"):
        log_f = np.log(f) + np.log(scale)
    return PiecewiseLaw(x, log_f[:-1], log_f[1:], 1.0)


def _slice_masses(along: Floats, corners: Floats, rho: float, x: Floats) -> Floats:
    """The integral of f over the slice at each of the sorted x."""
    ndim, masses = along.shape[1] - 1, np.zeros(x.size)
    places = x.searchsorted(along)
    for below in range(1, ndim + 1):
        counts = places[:, below] - places[:, below - 1]
        simplex = np.repeat(np.arange(counts.size), counts)
        at = (
            np.arange(simplex.size) - (counts.cumsum() - counts - places[:, below - 1])[simplex, None].ravel()
        )
        # The slice's vertices lie on edges (low, high), and each staircase through them is a simplex.
        for turns in combinations(range(1, ndim), below - 1):
            low = np.isin(np.arange(ndim), turns).cumsum()
            edges = (simplex[:, None], low), (simplex[:, None], below + np.arange(ndim) - low)
            (start, end), (first, last) = (along[edge] for edge in edges), (corners[edge] for edge in edges)
            to_start, to_end = (
                np.abs((x[at, None] - side) / (end - start))[:, :, None] for side in (start, end)
            )
            cut = (to_end * first + to_start * last).reshape(-1, ndim)
            pieces = np.arange(len(cut)).reshape(-1, ndim)
            volumes = np.nan_to_num(shapes(cut[:, :-1].copy(), pieces)[0])
            hats = hat_integrals(cut[:, -1].copy(), pieces, volumes, rho)[0]
            masses += np.bincount(at.repeat(ndim), hats, x.size)
    return masses
