"""The dual condition of the one-dimensional concave problem, checked in about one pass over the data.

A piecewise linear u is optimal if P_n - f gives no mass to any knot's hat function, and no positive
mass to any tent: a hat that peaks at a data point and vanishes at the two knots around it.

Few tents need computing. The data are binned linearly into cells, which is exact for the tents at the
cells' ends, and a cell is split only while a bound leaves room for a violation inside it.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Flags, Floats, Indices, kernel, leaf_kernel, summing_kernel
from rdens.numerics.line.integrals import MASS, cell_masses, interpolate

PIECES = 6


class Runs(NamedTuple):
    """Cell j runs from data point ends[j] to ends[j + 1], and shares its inner weight between them."""

    ends: Indices
    to_left: Floats
    to_right: Floats
    points: Floats
    masses: Floats


@summing_kernel
def _shares(x: Floats, w: Floats, a: float, b: float) -> tuple[float, float]:
    to_left = to_right = 0.0
    for i in range(x.size):
        to_left += w[i] * ((b - x[i]) / (b - a))
        to_right += w[i] * ((x[i] - a) / (b - a))
    return to_left, to_right


@kernel
def _binned(x: Floats, w: Floats, ends: Indices, to_left: Floats, to_right: Floats) -> Runs:
    """Complete the cells; a negative `to_left` marks one whose shares are not yet known."""
    points, masses = np.empty(ends.size), np.empty(ends.size)
    for j in range(ends.size):
        points[j], masses[j] = x[ends[j]], w[ends[j]]
    for j in range(ends.size - 1):
        if to_left[j] < 0.0:
            first, last = ends[j] + 1, ends[j + 1]
            to_left[j], to_right[j] = _shares(x[first:last], w[first:last], points[j], points[j + 1])
        masses[j] += to_left[j]
        masses[j + 1] += to_right[j]
    return Runs(ends, to_left, to_right, points, masses)


@kernel
def coarse_cells(x: Floats, w: Floats, knots: Indices) -> Runs:
    """About sqrt(n) cells, with the data points numbered `knots` among their ends."""
    stride = max(1, x.size // (8 + int(math.sqrt(x.size))))
    ends = np.empty(x.size // stride + knots.size + 1, np.int64)
    count = 0
    for k in range(knots.size - 1):
        for end in range(knots[k], knots[k + 1], stride):
            ends[count] = end
            count += 1
    ends[count] = knots[-1]
    unknown = np.empty(count)
    unknown.fill(-1.0)
    return _binned(x, w, ends[: count + 1], unknown, np.empty(count))


@kernel
def split_cells(x: Floats, w: Floats, cells: Runs, doubtful: Flags, splits: int) -> Runs:
    """Cut each of the `splits` doubtful cells into a few."""
    room = cells.ends.size + splits * PIECES
    ends, to_left, to_right = np.empty(room, np.int64), np.empty(room), np.empty(room)
    count = 0
    for j in range(cells.ends.size - 1):
        first, width = cells.ends[j], cells.ends[j + 1] - cells.ends[j]
        pieces = min(PIECES, width) if doubtful[j] else 1
        for piece in range(pieces):
            ends[count] = first + piece * width // pieces
            to_left[count] = -1.0 if doubtful[j] else cells.to_left[j]
            to_right[count] = cells.to_right[j]
            count += 1
    ends[count] = cells.ends[-1]
    return _binned(x, w, ends[: count + 1], to_left[:count], to_right[:count])


@kernel
def places_of(knots: Indices, ends: Indices) -> Indices:
    """Where each knot stands among the cells' ends."""
    places = np.empty(knots.size, np.int64)
    j = 0
    for k in range(knots.size):
        while ends[j] < knots[k]:
            j += 1
        places[k] = j
    return places


@kernel
def data_masses(points: Floats, masses: Floats, places: Indices) -> Floats:
    """The mass of P_n under each knot's hat function."""
    out = np.empty(places.size)
    out[0] = masses[places[0]]
    for k in range(places.size - 1):
        first, last = places[k] + 1, places[k + 1]
        left, right = _shares(points[first:last], masses[first:last], points[first - 1], points[last])
        out[k] += left
        out[k + 1] = right + masses[last]
    return out


@kernel
def tent_masses(t: Floats, masses: Floats, places: Indices, u: Floats, rho: float, unit: float) -> Floats:
    """The mass of P_n - f under the tent at each point of t; 0 at the knots."""
    tents, excess = np.empty(t.size), np.empty(t.size)
    lefts, rights, pair = np.empty(t.size), np.empty(t.size), np.empty(2)
    for k in range(places.size - 1):  # `excess` first holds u at every point
        a, b = t[places[k]], t[places[k + 1]]
        for j in range(np.uint64(places[k]), np.uint64(places[k + 1])):
            excess[j] = interpolate(t[j], a, b, u[k], u[k + 1])
        excess[places[k]], excess[places[k + 1]] = u[k], u[k + 1]
    cell_masses(excess, rho, lefts, rights, pair)
    for j in range(t.size - 2):
        before, after = (t[j + 1] - t[j]) / unit, (t[j + 2] - t[j + 1]) / unit
        excess[j + 1] = masses[j + 1] - rights[j] * before - lefts[j + 1] * after
    one = np.uint64(1)
    for k in range(places.size - 1):
        first, last = np.uint64(places[k]), np.uint64(places[k + 1])
        a, b, rising, falling = t[first], t[last], 0.0, 0.0
        tents[first] = tents[last] = 0.0
        for j in range(first + one, last):
            rising = tents[j] = rising * ((t[j - one] - a) / (t[j] - a)) + excess[j]
        for back in range(one + one, last - first):
            i = last - back
            falling = (falling + excess[i + one]) * ((b - t[i + one]) / (b - t[i]))
            tents[i] += falling
    return tents


@leaf_kernel
def violation(tent: float, t: float, a: float, b: float) -> float:
    """-h(t) / (b - a), from the mass of the tent at t between the knots a and b."""
    return tent * ((t - a) / (b - a)) * ((b - t) / (b - a))


@kernel
def doubtful_cells(cells: Runs, places: Indices, tents: Floats) -> tuple[Flags, int]:
    """The cells inside which h could dip below its values at their ends and below 0, and their number."""
    t = cells.points
    doubtful = np.empty(t.size - 1, np.bool_)
    count = 0
    for k in range(places.size - 1):
        a, b = t[places[k]], t[places[k + 1]]
        for j in range(places[k], places[k + 1]):
            # h sags furthest if the cell's inner weight all sits at its mean.
            left, right = cells.to_left[j], cells.to_right[j]
            chord = left * min(violation(tents[j], t[j], a, b), 0.0)
            chord += right * min(violation(tents[j + 1], t[j + 1], a, b), 0.0)
            doubtful[j] = chord + left * right * ((t[j + 1] - t[j]) / (b - a)) > 0.0
            count += doubtful[j]
    return doubtful, count


@leaf_kernel
def depth(knots: Floats, u: Floats, k: int) -> float:
    """How far u at knot k lies below the chord of its neighbours; u is convex if none is negative."""
    return interpolate(knots[k], knots[k - 1], knots[k + 1], u[k - 1], u[k + 1]) - u[k]


@leaf_kernel
def knot_residual(data: Floats, fitted: Floats, u: Floats, power_integral: float) -> float:
    """The largest mass of P_n - f under a hat, counted more where it weighs more in the objective."""
    worst = 0.0
    for k in range(u.size):
        error = abs(data[k] - fitted[k, MASS]) * max(1.0, abs(u[k]) / power_integral)
        if not error <= worst:
            worst = error if error == error else math.inf
    return worst
