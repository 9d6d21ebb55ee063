"""Point location: look a nearby simplex up in a table of buckets, then walk towards the point."""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel

ROUNDING = 1e-13  # for a point's size, what standardising and a simplex's gradients may cost it


class Map(NamedTuple):
    """A mesh, and a simplex for each bucket. Buckets are even in z / (1 + |z|), so they suit any tails.

    The length of `sides` tells the compiler the dimension, so that it unrolls the loops over axes.
    """

    anchors: Floats
    simplices: Indices
    neighbours: Indices
    gradients: Floats
    buckets: Indices
    sides: tuple[int, ...]


@leaf_kernel
def _walk(chart: Map, s: int, z: Floats, margin: float, weights: Floats) -> tuple[int, bool]:
    """Cross facets towards z until only the boundary is in the way, and fill z's barycentric `weights`.

    Returns the last simplex, and False as soon as z proves to be outside by more than `margin`.
    """
    ndim, anchors, gradients = len(chart.sides), chart.anchors, chart.gradients
    for left in range(len(anchors), -1, -1):
        here, facing, worst, least = np.uint64(s), -1, 0.0, 0.0
        for i in range(ndim + 1):
            weight = 1.0 if i == 0 else 0.0
            for j in range(ndim):
                weight += gradients[here, i, j] * (z[j] - anchors[here, j])
            weights[i], least = weight, min(least, weight)
        if least == 0.0:
            break
        for i in range(ndim + 1):
            if weights[i] >= 0.0:
                continue
            rounding, square, size = 1.0, 0.0, 0.0
            for j in range(ndim):
                rounding += abs(gradients[here, i, j] * (z[j] - anchors[here, j]))
                square += gradients[here, i, j] ** 2
                size += 1.0 + abs(z[j]) + abs(anchors[here, j])
            if chart.neighbours[here, i] < 0:
                if weights[i] ** 2 > square * ((margin + ROUNDING) * size) ** 2:
                    return s, False
            elif weights[i] < min(worst, -1e-14 * rounding):
                facing, worst = i, weights[i]
        if facing < 0 or left == 0:
            break
        s = chart.neighbours[here, np.uint64(facing)]
    return s, True


@leaf_kernel
def _locate(chart: Map, s: int, z: Floats, margin: float, weights: Floats) -> tuple[int, bool]:
    """`_walk`, but a point just outside is moved in, squarely: in a sliver, clipping would move it far."""
    ndim = len(chart.sides)
    for _ in range(4):
        s, inside = _walk(chart, s, z, margin, weights)
        facing, least = 0, 0.0
        for i in range(ndim + 1):
            if weights[i] < least:
                facing, least = i, weights[i]
        if least == 0.0 or not inside:
            return s, inside
        if least > -ROUNDING:
            break
        square = 0.0
        for j in range(ndim):
            square += chart.gradients[s, facing, j] ** 2
        for j in range(ndim):
            z[j] -= least * chart.gradients[s, facing, j] / square
    total = 0.0
    for i in range(ndim + 1):
        weights[i] = max(weights[i], 0.0)
        total += weights[i]
    for i in range(ndim + 1):
        weights[i] /= total
    return s, True


@leaf_kernel
def _nearby(chart: Map, z: Floats) -> int:
    index, side = 0, chart.sides[0]
    for j in range(len(chart.sides)):
        index = index * side + min(int(side * (0.5 + 0.5 * z[j] / (1.0 + abs(z[j])))), side - 1)
    return chart.buckets[np.uint64(index)]


@kernel
def fill_buckets(chart: Map) -> None:
    """Walk to each bucket's middle from the one before it; the first must already hold a simplex."""
    ndim, side, buckets = len(chart.sides), chart.sides[0], chart.buckets
    z, weights = np.empty(ndim), np.empty(ndim + 1)
    for index in range(buckets.size):
        rest = index
        for j in range(ndim - 1, -1, -1):
            squashed = (2 * (rest % side) + 1) / side - 1.0
            z[j], rest = squashed / (1.0 - abs(squashed)), rest // side
        start = buckets[max(index - (1 if index % side else side), 0)]
        buckets[index] = _walk(chart, start, z, math.inf, weights)[0]


@leaf_kernel
def interpolate(chart: Map, u: Floats, at: Floats, margin: float, scratch: Floats, out: Floats) -> None:
    """Fill `out` with u at each point: infinite beyond `margin` outside the mesh, and NaN at NaN."""
    ndim, z, weights, last, s = len(chart.sides), scratch[0], scratch[1], scratch[2], chart.buckets[0]
    for p in range(out.size):
        size = step = 0.0
        for j in range(ndim):
            size, step = size + abs(at[p, j]), step + abs(at[p, j] - last[j])
            z[j] = last[j] = at[p, j]
        if not size < 1e100:
            out[p] = size * math.inf
            continue
        # Along the rows of a grid, the last simplex is the best guess.
        s, inside = _locate(chart, s if step < 0.05 * (1.0 + size) else _nearby(chart, z), z, margin, weights)
        total = 0.0
        for i in range(ndim + 1):
            total += weights[i] * u[np.uint64(chart.simplices[np.uint64(s), i])]
        out[p] = total if inside else math.inf


@leaf_kernel
def share(chart: Map, at: Floats, masses: Floats, scratch: Floats, out: Floats) -> None:
    """The transpose of `interpolate`, for points in the mesh: add to `out`."""
    ndim, z, weights = len(chart.sides), scratch[0], scratch[1]
    for p in range(masses.size):
        for j in range(ndim):
            z[j] = at[p, j]
        s = _locate(chart, _nearby(chart, z), z, math.inf, weights)[0]
        for i in range(ndim + 1):
            out[np.uint64(chart.simplices[np.uint64(s), i])] += weights[i] * masses[p]
