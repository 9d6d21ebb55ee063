"""Gauss quadrature along segments on which f = f0 (1 - rho z t)^(1/rho), for t in [0, 1]."""

from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.family import box_coxes

GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(12)  # exact to rounding on one slab
# The deepest fall in log f that slabs follow. An exponential underflows by 700. A power tail that falls
# further can still hold a moment, so it is followed across the whole range of floats, e^-750 to e^750.
UNDERFLOW, WHOLE_RANGE = 700.0, 1500.0
# For rho > 0, a fall of 700 / (15 rho) is within e^-46 of the segment's end, which no float can tell from it.
END_REACHED = 15


class Slabs(NamedTuple):
    """Parts of segments, over each of which log f falls by at most about 2.

    A row holds a slab's Gauss points `t`, with log f0 - log f there, and their `weights` for f / f0 dt.
    """

    segment: Indices
    ends: Floats
    t: Floats
    fall: Floats
    weights: Floats


def cut_into_slabs(z: Floats, drop: Floats, rho: float) -> Slabs:
    """`drop` is each segment's whole fall in log f."""
    depth = np.minimum(drop, WHOLE_RANGE if rho < 0 else UNDERFLOW / max(1.0, END_REACHED * rho))
    counts = np.maximum(np.ceil(depth * max(0.5, abs(rho))), 1).astype(int)
    segment = np.repeat(np.arange(counts.size), counts)
    slab = np.arange(segment.size) - (counts.cumsum() - counts)[segment]
    width, z = (depth / counts)[segment, None], z[segment, None]
    # Substitute y = log f0 - log f, under which t = box_cox(y) / z and dt = exp(-rho y) dy / z.
    along = slab[:, None] + np.r_[0.0, 1.0, (GAUSS_NODES + 1) / 2]
    fall, flat = along * width, z < 1e-200
    z = np.where(flat, 1.0, z)
    t = np.where(flat, along, box_coxes(fall, rho) / z)
    weights = np.where(flat, 1.0, width / z) * np.exp(-(rho + 1) * fall[:, 2:]) * GAUSS_WEIGHTS / 2
    return Slabs(segment, t[:, :2], t[:, 2:], fall[:, 2:], weights)
