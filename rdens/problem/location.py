"""Point location: look a nearby simplex up in a table of buckets, then walk towards the point."""

import math
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats, Indices, kernel, leaf_kernel

ROUNDING = 1e-13


class Map(NamedTuple):
    """A mesh, and a simplex for each bucket. Buckets are even in z / (1 + |z|), so they suit any tails."""

    anchors: Floats
    simplices: Indices
    neighbours: Indices
    gradients: Floats
    buckets: Indices
    side: int


def build_map(
    points: Floats, simplices: Indices, neighbours: Indices, gradients: Floats, volumes: Floats
) -> Map:
    ndim = points.shape[1]
    side = int((2 * len(simplices)) ** (1 / ndim)) + 1
    buckets = np.full(side**ndim, volumes.argmax())
    chart = Map(points[simplices[:, 0]], simplices, neighbours, gradients, buckets, side)
    _fill_buckets(*chart)
    return chart


@leaf_kernel
def _walk(anchors: Floats, neighbours: Indices, gradients: Floats, s: int, z: Floats, weights: Floats) -> int:
    """Cross facets towards z until only the boundary is in the way; fill z's barycentric `weights`."""
    for left in range(len(anchors), -1, -1):
        here, facing, worst = np.uint64(s), -1, 0.0
        for i in range(z.size + 1):
            weight = 1.0 if i == 0 else 0.0
            for j in range(z.size):
                weight += gradients[here, i, j] * (z[j] - anchors[here, j])
            weights[i] = weight
            if weight < worst and neighbours[here, i] >= 0:
                rounding = 1.0
                for j in range(z.size):
                    rounding += abs(gradients[here, i, j] * (z[j] - anchors[here, j]))
                if weight < -1e-14 * rounding:
                    facing, worst = i, weight
        if facing < 0 or left == 0:
            break
        s = neighbours[here, np.uint64(facing)]
    return s


@leaf_kernel
def _locate(
    anchors: Floats, neighbours: Indices, gradients: Floats, s: int, z: Floats, slack: float, weights: Floats
) -> int:
    """The simplex that holds z, with its `weights`, or -1. A point outside by up to `slack` is moved in."""
    for _ in range(4):
        s = _walk(anchors, neighbours, gradients, s, z, weights)
        facing = 0
        for i in range(1, weights.size):
            facing = i if weights[i] < weights[facing] else facing
        if weights[facing] >= 0.0:
            return s
        square = size = 0.0
        for j in range(z.size):
            square += gradients[s, facing, j] ** 2
            size += 1.0 + abs(z[j]) + abs(anchors[s, j])
        if weights[facing] ** 2 > square * ((slack + ROUNDING) * size) ** 2:
            return -1
        if weights[facing] > -1e-13:
            break
        for j in range(z.size):
            z[j] -= weights[facing] * gradients[s, facing, j] / square
    total = 0.0
    for i in range(weights.size):
        weights[i] = max(weights[i], 0.0)
        total += weights[i]
    for i in range(weights.size):
        weights[i] /= total
    return s


@leaf_kernel
def _bucket(z: Floats, side: int) -> int:
    index = 0
    for j in range(z.size):
        index = index * side + min(int(side * (0.5 + 0.5 * z[j] / (1.0 + abs(z[j])))), side - 1)
    return index


@kernel
def _fill_buckets(
    anchors: Floats, simplices: Indices, neighbours: Indices, gradients: Floats, buckets: Indices, side: int
) -> None:
    ndim = anchors.shape[1]
    z, weights = np.empty(ndim), np.empty(ndim + 1)
    for index in range(buckets.size):
        rest = index
        for j in range(ndim - 1, -1, -1):
            squashed = (2 * (rest % side) + 1) / side - 1.0
            z[j], rest = squashed / (1.0 - abs(squashed)), rest // side
        start = buckets[max(index - (1 if index % side else side), 0)]
        buckets[index] = _walk(anchors, neighbours, gradients, start, z, weights)


@kernel
def interpolate(
    anchors: Floats,
    simplices: Indices,
    neighbours: Indices,
    gradients: Floats,
    buckets: Indices,
    side: int,
    u: Floats,
    at: Floats,
    slack: float,
) -> Floats:
    """u at each point: infinite beyond `slack` outside the mesh, and NaN at NaN."""
    out, z, weights = np.empty(len(at)), np.empty(at.shape[1]), np.empty(at.shape[1] + 1)
    for p in range(len(at)):
        size = 0.0
        for j in range(z.size):
            z[j] = at[p, j]
            size += abs(z[j])
        if not size < 1e100:
            out[p] = size * math.inf
            continue
        s = _locate(anchors, neighbours, gradients, buckets[_bucket(z, side)], z, slack, weights)
        total = 0.0
        for i in range(weights.size):
            total += weights[i] * u[np.uint64(simplices[s, i])]
        out[p] = total if s >= 0 else math.inf
    return out


@kernel
def share(
    anchors: Floats,
    simplices: Indices,
    neighbours: Indices,
    gradients: Floats,
    buckets: Indices,
    side: int,
    at: Floats,
    masses: Floats,
    size: int,
) -> Floats:
    """The transpose of `interpolate`, for points in the mesh."""
    out, z, weights = np.zeros(size), np.empty(at.shape[1]), np.empty(at.shape[1] + 1)
    for p in range(len(at)):
        for j in range(z.size):
            z[j] = at[p, j]
        s = _locate(anchors, neighbours, gradients, buckets[_bucket(z, side)], z, math.inf, weights)
        for i in range(weights.size):
            out[np.uint64(simplices[s, i])] += weights[i] * masses[p]
    return out
