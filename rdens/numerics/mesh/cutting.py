"""Cutting simplices by planes on which a coordinate is constant.

A cut through an edge splits a simplex in two, with the cut point in place of either end. Its volume is
shared as the edge's length is, so no determinant is needed, and slivers cost no digits.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.mesh.simplex_levels import level_scratch, power_mean

BATCH = 50_000  # pieces: a few megabytes, and a few hundredths of a second between chances for Ctrl-C
MOST_TESTS = 20_000_000  # pairs of a point and a simplex in one call of a kernel, for the same reason


class Slices(NamedTuple):
    """Simplices, by their `corners`, that tile the slices at some points.

    `point` says which slice each belongs to. `volumes` are per unit volume of the fixed coordinates.
    """

    point: Indices
    corners: Floats
    volumes: Floats


def slices(vertices: Floats, simplices: Indices, volumes: Floats, at: Floats) -> Iterator[Slices]:
    """In batches, the slices on which the leading columns of `vertices` equal each row of `at`.

    The pieces' corners have the remaining columns.
    """
    fixed, corners = at.shape[1], simplices.shape[1]
    leading = vertices[:, :fixed][simplices.T]
    boxes = np.stack((leading.min(axis=0), leading.max(axis=0)), axis=1)
    size = BATCH + math.prod(math.comb(n, n // 2) for n in range(corners - 1 - fixed, corners - 1))
    pair = 0
    while pair < len(at) * len(simplices):
        shape = size, corners - fixed, vertices.shape[1] - fixed
        out = Slices(np.empty(size, np.int64), np.empty(shape), np.empty(size))
        pair, count = _fill_slices(vertices, simplices, volumes, boxes, at, pair, out)
        yield Slices(out.point[:count], out.corners[:count], out.volumes[:count])


@kernel
def _fill_slices(
    vertices: Floats, simplices: Indices, volumes: Floats, boxes: Floats, at: Floats, first: int, out: Slices
) -> tuple[int, int]:
    """Go through the pairs (point, simplex) from `first`. Returns the next pair, and the pieces written."""
    corners, width = simplices.shape[1], vertices.shape[1]
    stack, states = np.empty((corners**2, corners, width)), np.empty((corners**2, 3))
    pair, count = first, 0
    p, s = divmod(first, len(simplices))
    while p < len(at) and count < BATCH and pair < first + MOST_TESTS:
        inside = True
        for j in range(at.shape[1]):
            inside &= (boxes[s, 0, j] < at[p, j]) & (at[p, j] <= boxes[s, 1, j])
        if inside:
            for i in range(corners):
                for j in range(width):
                    stack[0, i, j] = vertices[simplices[s, i], j]
            states[0, 0], states[0, 1], states[0, 2] = 0.0, 0.0, volumes[s]
            count = _slice_simplex(stack, states, at, p, out, count)
        pair, s = pair + 1, s + 1
        if s == len(simplices):
            p, s = p + 1, 0
    return pair, count


@leaf_kernel
def _slice_simplex(stack: Floats, states: Floats, at: Floats, p: int, out: Slices, count: int) -> int:
    """Cut the simplex stack[0], depth first.

    A row of `states` holds a simplex's axis to cut, how many of its first corners are already on that
    axis's plane, and its volume. It has one corner fewer for each axis that is done.
    """
    fixed, top = at.shape[1], 0
    while top >= 0:
        axis, done, volume = int(states[top, 0]), int(states[top, 1]), states[top, 2]
        piece, size = stack[top], stack.shape[1] - axis
        if axis == fixed:
            for i in range(size):
                for j in range(fixed, stack.shape[2]):
                    out.corners[count, i, j - fixed] = piece[i, j]
            out.point[count], out.volumes[count] = p, volume
            top, count = top - 1, count + 1
            continue
        below, low, high = 0, -1, -1
        for i in range(done, size):
            if piece[i, axis] < at[p, axis]:
                below, low = below + 1, i
            else:
                high = i
        if low < 0 or high < 0:
            top -= 1
            continue
        span = piece[high, axis] - piece[low, axis]
        along = (at[p, axis] - piece[low, axis]) / span
        if size - done == 2:
            _replace_end(piece, low, high, along, low, done)
            states[top, 0], states[top, 1], states[top, 2] = axis + 1, 0.0, volume * (size - 1) / span
            continue
        # A half with no corner left on one side of the plane holds none of the slice.
        if below > 1 and size - done - below > 1:
            for i in range(size):
                for j in range(stack.shape[2]):
                    stack[top + 1, i, j] = piece[i, j]
        top -= 1
        for end, others, share in ((low, below - 1, 1.0 - along), (high, size - done - below - 1, along)):
            if others > 0:
                top += 1
                _replace_end(stack[top], low, high, along, end, done)
                states[top, 0], states[top, 1], states[top, 2] = axis, done + 1, volume * share
    return count


@leaf_kernel
def _replace_end(piece: Floats, low: int, high: int, along: float, end: int, place: int) -> None:
    """Put the point `along` the edge from `low` to `high` in row `place`, and drop the corner `end`."""
    for j in range(piece.shape[1]):
        cut = (1.0 - along) * piece[low, j] + along * piece[high, j]
        piece[end, j] = piece[place, j]
        piece[place, j] = cut


@kernel
def add_quadrant_masses(
    corners: Floats, areas: Floats, masses: Floats, rho: float, at: Floats, out: Floats
) -> None:
    """Add the mass below and to the left of each point, from triangles whose corners hold (x, y, u)."""
    scratch, levels = level_scratch(3), np.empty(3)
    # Each corner of a polygon also holds its first two barycentric coordinates, which measure areas.
    polygon, clipped = np.empty((5, 5)), np.empty((5, 5))
    for t in range(len(corners)):
        left, right = corners[t, :, 0].min(), corners[t, :, 0].max()
        bottom, top = corners[t, :, 1].min(), corners[t, :, 1].max()
        for p in range(out.size):
            if right <= at[p, 0] and top <= at[p, 1]:
                out[p] += masses[t]
            elif left < at[p, 0] and bottom < at[p, 1]:
                for i in range(3):
                    for j in range(3):
                        polygon[i, j] = corners[t, i, j]
                    polygon[i, 3], polygon[i, 4] = i == 0, i == 1
                size = _clip(clipped, _clip(polygon, 3, 0, at[p, 0], clipped), 1, at[p, 1], polygon)
                for i in range(2, size):
                    a, b, c = polygon[0], polygon[i - 1], polygon[i]
                    share = abs((b[3] - a[3]) * (c[4] - a[4]) - (c[3] - a[3]) * (b[4] - a[4]))
                    levels[0], levels[2] = min(a[2], b[2], c[2]), max(a[2], b[2], c[2])
                    levels[1] = max(min(a[2], b[2]), min(max(a[2], b[2]), c[2]))
                    out[p] += share * areas[t] * power_mean(levels, rho, 1.0, math.inf, scratch)


@leaf_kernel
def _clip(polygon: Floats, size: int, axis: int, limit: float, out: Floats) -> int:
    """Keep the part of a convex polygon up to `limit` on an axis. Returns its number of corners."""
    count = 0
    for i in range(size):
        a, b = polygon[i], polygon[(i + 1) % size]
        inside, crossing = a[axis] <= limit, (limit - a[axis]) / (b[axis] - a[axis])
        for wanted, along in ((inside, 0.0), (inside != (b[axis] <= limit), crossing)):
            if wanted and count < len(out):
                for j in range(a.size):
                    out[count, j] = (1.0 - along) * a[j] + along * b[j]
                count += 1
    return count
