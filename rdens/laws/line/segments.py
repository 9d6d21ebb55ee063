"""Closed forms, and Gauss quadrature, for a density whose power rho is linear on each segment.

A table has one row for each segment, with the columns below. Along a segment, from an end where the
density is f0, it is f0 (1 - rho z t)^(1/rho) for t in [0, 1].
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel
from rdens.numerics.family import box_cox, box_coxes, height, log_drop
from rdens.numerics.line.binning import locate

# ORIGIN is the denser end, REACH the signed distance to the other, DROP the fall of log f over it.
# LEFT_F and LEFT_Z anchor the segment at its left end; LEFT_F is NaN where that would lose digits.
ORIGIN, REACH, PEAK, LOG_PEAK, Z, DROP, LEFT_F, LEFT_Z = range(8)
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(12)  # exact to rounding on one slab
# The deepest fall in log f that slabs follow. An exponential underflows by 700. A power tail that falls
# further can still hold a moment, so it is followed across the whole range of floats, e^-750 to e^750.
UNDERFLOW, WHOLE_RANGE = 700.0, 1500.0
# For rho > 0, a fall of 700 / (15 rho) is within e^-46 of the segment's end, which no float can tell from it.
END_REACHED = 15


@kernel
def mean_height(z: float, rho: float) -> float:
    """The mean of f / f0 over a segment."""
    if rho == -0.5:
        return 1.0 / (1.0 + 0.5 * z)
    if rho == 1.0:
        return 1.0 - 0.5 * z
    return box_cox(log_drop(z, rho), rho + 1.0) / z if abs(z) > 1e-200 else 1.0


@kernel
def _stretch(m: float, rho: float) -> float:
    """z / m, for the z at which z * mean_height(z) = m."""
    if rho == -0.5:
        return 1.0 / max(1.0 - 0.5 * m, 0.0)
    if rho == 1.0:
        return 2.0 / (1.0 + math.sqrt(max(1.0 - 2.0 * m, 0.0)))
    return box_cox(log_drop(m, rho + 1.0), rho) / m if abs(m) > 1e-200 else 1.0


@kernel
def _fall(x: float, origin: float, reach: float, z: float, drop: float, far: float, rho: float) -> float:
    """log f0 - log f(x); `far` is the end opposite the origin."""
    u = z * ((x - origin) / reach)
    if rho * u <= 0.9:
        return log_drop(u, rho)
    # 1 - rho u would cancel, so measure it from the far end.
    return -math.log(math.exp(-rho * drop) + rho * z * ((far - x) / reach)) / rho


@kernel
def density(x: Floats, knots: Floats, at_knots: Floats, table: Floats, rho: float, log: bool) -> Floats:
    """f or log f; `at_knots` holds log f at the knots."""
    out, j = np.empty(x.size), 0
    for i in range(x.size):
        j = locate(knots, x[i], j)
        if knots[j] < x[i] < knots[j + 1]:
            origin, reach, z = table[j, ORIGIN], table[j, REACH], table[j, Z]
            u = z * ((x[i] - origin) / reach)
            if not log and rho * u <= 0.9:
                out[i] = table[j, PEAK] * height(u, rho)
                continue
            far = knots[j + (reach > 0.0)]
            value = table[j, LOG_PEAK] - _fall(x[i], origin, reach, z, table[j, DROP], far, rho)
        elif x[i] == knots[j] or x[i] == knots[j + 1]:
            value = at_knots[j + (x[i] != knots[j])]
        else:
            value = -math.inf if x[i] == x[i] else math.nan
        out[i] = value if log else math.exp(value)
    return out


@kernel
def cumulative(x: Floats, knots: Floats, levels: Floats, table: Floats, rho: float) -> Floats:
    """F(x), with full relative accuracy in the left tail; `levels` holds F at the knots."""
    out, j = np.empty(x.size), 0
    for i in range(x.size):
        j = locate(knots, x[i], j)
        if not knots[0] < x[i] < knots[-1]:
            out[i] = 0.0 if x[i] <= knots[0] else 1.0 if x[i] >= knots[-1] else math.nan
            continue
        distance, f = x[i] - knots[j], table[j, LEFT_F]
        t = distance / (knots[j + 1] - knots[j])
        if f == f:
            z = table[j, LEFT_Z] * t
        else:  # a steep rise: integrate back from x
            fall = _fall(x[i], knots[j + 1], table[j, REACH], table[j, Z], table[j, DROP], knots[j], rho)
            f = table[j, PEAK] * math.exp(-fall)
            z = table[j, Z] * t * math.exp(rho * fall) if f > 0.0 else 0.0
        out[i] = min(levels[j] + f * distance * mean_height(z, rho), levels[j + 1])
    return out


@kernel
def quantile(q: Floats, knots: Floats, levels: Floats, table: Floats, rho: float) -> Floats:
    """The inverse of `cumulative`."""
    out, j = np.empty(q.size), 0
    alpha = rho + 1.0
    for i in range(q.size):
        if not 0.0 < q[i] < 1.0:
            out[i] = knots[0] if q[i] == 0.0 else knots[-1] if q[i] == 1.0 else math.nan
            continue
        j = locate(levels, q[i], j)
        left, right, mass, f = knots[j], knots[j + 1], q[i] - levels[j], table[j, LEFT_F]
        length = right - left
        if mass == 0.0:
            x = left
        elif f == f:
            x = left + mass / f * _stretch(table[j, LEFT_Z] * (mass / (f * length)), rho)
        else:  # a steep rise: (f / f0)^alpha is linear in the mass; measure from the nearer end
            z, peak = table[j, Z], table[j, PEAK]
            scaled = z * (mass / (peak * length))
            level = math.exp(-alpha * table[j, DROP]) + alpha * scaled
            fall = -math.log(level) / alpha
            t = box_cox(fall, rho) / z
            if t < 0.5:
                x = right - t * length
            elif table[j, DROP] > fall + 1.0:
                x = left + length * box_cox(table[j, DROP] - fall, rho) * math.exp(-rho * fall) / z
            else:
                x = left + mass / (peak * math.exp(-fall)) * _stretch(scaled / level, rho)
        out[i] = min(max(x, left), right)
    return out


@kernel
def _tabulate(knots: Floats, log_left: Floats, log_right: Floats, rho: float) -> tuple[Floats, Floats]:
    """The table, and each segment's mass, from log f at the ends of every segment."""
    table, masses = np.empty((log_left.size, 8)), np.empty(log_left.size)
    for j in range(log_left.size):
        rising = log_right[j] > log_left[j]
        length, top = knots[j + 1] - knots[j], max(log_left[j], log_right[j])
        drop = abs(log_left[j] - log_right[j]) if top > -math.inf else 0.0
        z = box_cox(drop, rho)
        table[j, ORIGIN], table[j, REACH] = knots[j + rising], -length if rising else length
        table[j, PEAK], table[j, LOG_PEAK], table[j, Z], table[j, DROP] = math.exp(top), top, z, drop
        steep = rising and drop * max(1.0, abs(rho)) > 5.0
        table[j, LEFT_F] = math.nan if steep else math.exp(log_left[j])
        table[j, LEFT_Z] = box_cox(-drop, rho) if rising else z
        masses[j] = table[j, PEAK] * length * (box_cox(drop, rho + 1.0) / z if z > 1e-200 else 1.0)
    return table, masses


@kernel
def normalise(
    knots: Floats, log_left: Floats, log_right: Floats, rho: float
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats, float]:
    """Cut off the ends where f is 0, and divide out the mass.

    Returns the three arguments so changed, log f and F at the knots, the table, and the former mass.
    """
    first, last = 0, log_left.size
    while first < last - 1 and max(log_left[first], log_right[first]) == -math.inf:
        first += 1
    while first < last - 1 and max(log_left[last - 1], log_right[last - 1]) == -math.inf:
        last -= 1
    knots, log_left, log_right = knots[first : last + 1], log_left[first:last], log_right[first:last]
    table, masses = _tabulate(knots, log_left, log_right, rho)
    at_knots, levels = np.empty(knots.size), np.empty(knots.size)
    at_knots[0], levels[0] = -math.inf, 0.0
    for j in range(masses.size):
        levels[j + 1] = levels[j] + masses[j]
    mass, log_mass = levels[-1], math.log(levels[-1])
    for j in range(masses.size):
        levels[j + 1] /= mass
        table[j, PEAK] /= mass
        table[j, LEFT_F] /= mass
        table[j, LOG_PEAK] -= log_mass
        log_left[j] -= log_mass
        log_right[j] -= log_mass
        at_knots[j], at_knots[j + 1] = max(at_knots[j], log_left[j]), log_right[j]
    return knots, log_left, log_right, at_knots, levels, table, mass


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
