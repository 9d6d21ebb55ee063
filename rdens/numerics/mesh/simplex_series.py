"""Moments of f^power over simplices on which f varies moderately, by a series that vectorises.

About the middle of a simplex's values of u, f^power is a power series in a linear function z. With h_k
the complete symmetric polynomial of degree k, the integral of lambda_i z^k over a simplex of unit volume
is d! k! / (k + d + 1)! times h_k(z_0, ..., z_d, z_i); with lambda_j too, z_j joins the list. Summing a
series against h_k is synthetic division by each listed value in turn, as in Horner's rule.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.family import log_drop

LANES = 64  # simplices summed side by side; their coefficients fit in the fastest cache
TERMS = 48  # beyond this many, knot insertion is about as fast
WIDEST = 4.0  # the most that log f^power may stray from the middle; cancellation costs e^8 roundings there
RADII = 256  # the cells in the table of how many terms a radius needs


class Series(NamedTuple):
    """The `coefficients` of h_k, and the number of terms, `lengths[int(r * per_radius)]`, for |z| <= r."""

    power: float
    rho: float
    coefficients: Floats
    lengths: Indices
    per_radius: float


@lru_cache(64)
def series(power: float, rho: float, ndim: int, degree: int, accuracy: float) -> Series:
    """For moments of this `degree`, 1 or 2, in the barycentric coordinates, to a relative `accuracy`."""
    k = np.arange(TERMS)
    taylor = np.cumprod(np.r_[1.0, (k * rho - power) / (k + 1)]).astype(float)
    largest = min(WIDEST / max(abs(power), 0.01), 0.7 / max(abs(rho), 0.01))  # the series ends at 1 / rho
    radii = np.arange(1, RADII + 1)[:, None] * largest / RADII
    sizes = np.abs(taylor) * radii ** np.arange(TERMS + 1)
    lengths = 1 + np.max((sizes > accuracy) * np.arange(TERMS + 1), axis=1)
    means = [math.factorial(ndim) / math.perm(j + ndim + degree, ndim + degree) for j in range(TERMS)]
    return Series(power, rho, taylor[:-1] * means, lengths, RADII / largest)


@kernel
def sum_series(
    plan: Series, u: Floats, simplices: Indices, volumes: Floats, degree: int, out: Floats
) -> Indices:
    """Add first moments to `out` by vertex, or fill it, flat, with the second moments of each simplex.

    Returns the simplices that are too wide for the series, which are left out.
    """
    count, corners = simplices.shape
    order, lengths, middles = _by_length(plan, u, simplices)
    z, scales, sums = np.zeros(corners * LANES), np.zeros(LANES), np.empty(LANES)
    shared, own = np.empty((2, (TERMS + 1) * LANES))
    narrow = (lengths <= TERMS).sum()
    for first in range(0, narrow, LANES):
        block = order[first : min(first + LANES, narrow)]
        length = lengths[block[-1]]
        for lane, s in enumerate(block):
            stretch = 1.0 / (1.0 - plan.rho * middles[s])
            scales[lane] = volumes[s] * math.exp(-plan.power * log_drop(middles[s], plan.rho))
            for i in range(corners):
                z[np.uint64(i * LANES + lane)] = (u[np.uint64(simplices[s, i])] - middles[s]) * stretch
        _spread(plan.coefficients, length, shared)
        for i in range(corners):
            _divide(shared, length, z, i, own)
            shared, own = own, shared
        for i in range(corners):
            if degree == 1:
                _evaluate(shared, length, z, i, sums)
                for lane, s in enumerate(block):
                    out[np.uint64(simplices[s, i])] += scales[lane] * sums[lane]
                continue
            _divide(shared, length, z, i, own)
            for j in range(i + 1):
                _evaluate(own, length, z, j, sums)
                for lane, s in enumerate(block):
                    moment = scales[lane] * sums[lane] * (2.0 if i == j else 1.0)
                    out[np.uint64((s * corners + i) * corners + j)] = moment
                    out[np.uint64((s * corners + j) * corners + i)] = moment
    return order[narrow:count]


@kernel
def _by_length(plan: Series, u: Floats, simplices: Indices) -> tuple[Indices, Indices, Floats]:
    """The simplices in order of the terms that they need; those numbers; and each one's middle value of u."""
    count = len(simplices)
    order, lengths, middles = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    starts = np.zeros(TERMS + 3, np.int64)
    for s in range(count):
        low = high = u[np.uint64(simplices[s, 0])]
        for i in range(1, simplices.shape[1]):
            low, high = min(low, u[np.uint64(simplices[s, i])]), max(high, u[np.uint64(simplices[s, i])])
        middles[s] = 0.5 * (low + high)
        base, reach = 1.0 - plan.rho * middles[s], 0.5 * (high - low) * plan.per_radius
        lengths[s] = plan.lengths[int(reach / base)] if reach < (RADII - 1) * base else TERMS + 1
        starts[lengths[s] + 1] += 1
    for k in range(TERMS + 1):
        starts[k + 1] += starts[k]
    for s in range(count):
        order[starts[lengths[s]]] = s
        starts[lengths[s]] += 1
    return order, lengths, middles


@leaf_kernel
def _spread(coefficients: Floats, length: int, out: Floats) -> None:
    for k in range(length):
        coefficient = coefficients[k]
        for lane in range(LANES):
            out[np.uint64(k * LANES + lane)] = coefficient


@leaf_kernel
def _divide(terms: Floats, length: int, z: Floats, corner: int, out: Floats) -> None:
    """out_k = terms_k + z out_(k+1), in each lane."""
    for lane in range(LANES):
        out[np.uint64(length * LANES + lane)] = 0.0
    for k in range(length - 1, -1, -1):
        for lane in range(LANES):
            here = np.uint64(k * LANES + lane)
            out[here] = terms[here] + z[np.uint64(corner * LANES + lane)] * out[here + np.uint64(LANES)]


@leaf_kernel
def _evaluate(terms: Floats, length: int, z: Floats, corner: int, out: Floats) -> None:
    """The polynomial with these coefficients, in each lane."""
    for lane in range(LANES):
        out[lane] = 0.0
    for k in range(length - 1, -1, -1):
        for lane in range(LANES):
            out[lane] = terms[np.uint64(k * LANES + lane)] + z[np.uint64(corner * LANES + lane)] * out[lane]
