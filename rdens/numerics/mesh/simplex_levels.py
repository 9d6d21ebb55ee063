"""The mean of a power of f over the part of a simplex where the Box-Cox transform u is below a ceiling.

Under the uniform distribution on a simplex, u has a B-spline density whose knots are its values at the
corners (Curry and Schoenberg, 1966). Between two knots that density is a polynomial, so the mean is a sum of
the moments of segments.
"""

import math

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel
from rdens.numerics.family import log_drop
from rdens.numerics.line.integrals import segment_moments


def power_means(levels: Floats, rho: float, power: float = 1.0, ceiling: float = math.inf) -> Floats:
    """For each row of u at a simplex's corners, the mean of f^power where u <= `ceiling`, and 0 elsewhere."""
    out = np.empty(len(levels))
    _fill_means(np.sort(levels, axis=1), float(rho), float(power), float(ceiling), out)
    return out


@kernel
def _fill_means(levels: Floats, rho: float, power: float, ceiling: float, out: Floats) -> None:
    scratch = level_scratch(levels.shape[1])
    for s in range(out.size):
        out[s] = power_mean(levels[s], rho, power, ceiling, scratch)


@kernel
def level_scratch(corners: int) -> Floats:
    """Working space for `power_mean`."""
    return np.empty((corners + 1, corners - 1))


@kernel
def power_mean(levels: Floats, rho: float, power: float, ceiling: float, scratch: Floats) -> float:
    """`power_means` for one simplex, whose `levels` are sorted."""
    ndim, total, moments = levels.size - 1, 0.0, scratch[-1]
    if levels[0] > ceiling or rho * levels[0] >= 1.0:
        return 0.0
    if levels[ndim] - levels[0] < 1e-100:  # flat, or so nearly that the B-spline would overflow
        return math.exp(-power * log_drop(levels[0], rho))
    if rho > 0.0:
        ceiling = min(ceiling, 1.0 / rho)  # where f reaches 0
    for k in range(ndim):
        width = min(levels[k + 1], ceiling) - levels[k]
        if width > 0.0:
            _b_spline_piece(levels, k, width, scratch)
            segment_moments(width / (1.0 - rho * levels[k]), power, rho, moments)
            part = 0.0
            for j in range(ndim):
                part += scratch[0, j] * moments[j]
            total += part * width * math.exp(-power * log_drop(levels[k], rho))
    return max(total, 0.0) * ndim / (levels[ndim] - levels[0])


@leaf_kernel
def _b_spline_piece(knots: Floats, k: int, width: float, table: Floats) -> None:
    """Fill table[0] with the B-spline at knots[k] + width t, in powers of t, by Cox and de Boor's rule."""
    ndim = knots.size - 1
    for i in range(ndim + 1):
        for j in range(ndim):
            table[i, j] = 0.0
    table[k, 0] = 1.0
    for order in range(2, ndim + 1):
        for i in range(max(k - order + 1, 0), min(k, ndim - order) + 1):
            rise = 1.0 / (knots[i + order - 1] - knots[i]) if i + order - 1 > k else 0.0
            fall = 1.0 / (knots[i + order] - knots[i + 1]) if i < k else 0.0
            own, following = (knots[k] - knots[i]) * rise, (knots[i + order] - knots[k]) * fall
            for j in range(order - 1, 0, -1):
                slope = width * (rise * table[i, j - 1] - fall * table[i + 1, j - 1])
                table[i, j] = own * table[i, j] + following * table[i + 1, j] + slope
            table[i, 0] = own * table[i, 0] + following * table[i + 1, 0]
