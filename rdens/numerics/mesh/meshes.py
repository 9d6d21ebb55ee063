"""A triangulation in any dimension, and the functions that are linear on each of its simplices."""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.mesh import location


class Creases(NamedTuple):
    """The operator D, with a row of unit norm for each interior facet: D u >= 0 says that u is convex.

    A row has `coefficients` on d + 2 `vertices`: the facet's d, then the two opposite it.
    """

    vertices: Indices
    coefficients: Floats

    def of(self, u: Floats) -> Floats:
        """D u."""
        out = np.empty(len(self.vertices))
        _multiply(self.vertices, self.coefficients, u, out)
        return out

    def sizes(self, u: Floats) -> Floats:
        """|D| u: the scale, in each row, of a positive u."""
        return Creases(self.vertices, np.abs(self.coefficients)).of(u)

    def transposed(self, h: Floats, size: int) -> Floats:
        """D'h, on `size` vertices."""
        out = np.zeros(size)
        _multiply_transposed(self.vertices, self.coefficients, h, out)
        return out


class Mesh:
    """`simplices` index `points`. A point outside by `margin` times its size counts as inside.

    `gradients[s, i]` is that of the barycentric coordinate i of simplex s, and `neighbours[s, i]` is the
    simplex opposite that corner, or -1.
    """

    def __init__(self, points: Floats, simplices: Indices, margin: float = 0.0) -> None:
        self.points, self.simplices, self.margin = points, simplices, margin
        self.volumes, self.gradients = shapes(points, simplices)
        self.neighbours = _neighbours(simplices, vertex_codes(len(points)))
        self._maps: dict[int, location.Map] = {}

    @cached_property
    def creases(self) -> Creases:
        return Creases(*_creases(self.points, self.simplices, self.neighbours, self.gradients, self.volumes))

    def interpolate(self, u: Floats, at: Floats, *, extend: bool = False) -> Floats:
        """u at the points `at`: infinite outside the mesh, unless the boundary is to `extend` there."""
        out, margin = np.empty(len(at)), math.inf if extend else self.margin
        location.interpolate(self._map(len(at)), u, at, margin, np.zeros((3, at.shape[1] + 1)), out)
        return out

    def bin(self, at: Floats, weights: Floats) -> Floats:
        """Share each point's weight among its simplex's corners, which keeps the mean."""
        out = np.zeros(len(self.points))
        location.share(self._map(len(at)), at, weights, np.empty((2, at.shape[1] + 1)), out)
        return out

    def overhang(self, corners: Floats) -> float:
        """How far, for its size, any of these points lies beyond the plane of a boundary facet."""
        simplex, corner = np.nonzero(self.neighbours < 0)
        inward = self.gradients[simplex, corner]
        inward /= np.sqrt(np.einsum("ij,ij->i", inward, inward))[:, None]
        on_facet = self.points[self.simplices[simplex, (corner == 0).astype(int)]]
        beyond = np.einsum("ij,ij->i", inward, on_facet)[:, None] - inward @ corners.T
        return float(np.max(beyond.max(axis=0) / (1 + np.abs(corners).sum(axis=1))))

    def _map(self, queries: int) -> location.Map:
        """With about `density` buckets for each simplex: many queries repay a finer table."""
        density = 2 if queries < 100 * len(self.simplices) else 32
        if density not in self._maps:
            simplices, ndim = self.simplices, self.points.shape[1]
            side = int((density * len(simplices)) ** (1 / ndim)) + 1
            anchors, buckets = self.points[simplices[:, 0]], np.full(side**ndim, self.volumes.argmax())
            chart = location.Map(anchors, simplices, self.neighbours, self.gradients, buckets, (side,) * ndim)
            location.fill_buckets(chart)
            self._maps[density] = chart
        return self._maps[density]


def vertex_codes(size: int) -> np.ndarray:
    """A fixed random number for each vertex. Two different sets share their sum with a chance of 2^-64."""
    return _codes(1 << size.bit_length())


@cache
def _codes(size: int) -> np.ndarray:
    return np.random.PCG64(0).random_raw(size)


def signed_volumes(points: Floats, simplices: Indices) -> Floats:
    """Each simplex's volume, negative if its edges from corner 0 are left-handed."""
    ndim, out = points.shape[1], np.empty(len(simplices))
    _determinants((0,) * ndim, points.ravel(), simplices.ravel(), np.empty(ndim * ndim), out)
    return out / math.factorial(ndim)


@leaf_kernel
def _determinants(
    axes: tuple[int, ...], points: Floats, simplices: Indices, edges: Floats, out: Floats
) -> None:
    """By Gaussian elimination. The length of `axes` tells the compiler the dimension."""
    ndim = len(axes)
    for s in range(out.size):
        origin = simplices[np.uint64(s * (ndim + 1))] * ndim
        for i in range(ndim):
            corner = simplices[np.uint64(s * (ndim + 1) + i + 1)] * ndim
            for j in range(ndim):
                edges[i * ndim + j] = points[np.uint64(corner + j)] - points[np.uint64(origin + j)]
        product = 1.0
        for k in range(ndim - 2):
            for i in range(k + 1, ndim):
                swap = abs(edges[i * ndim + k]) > abs(edges[k * ndim + k])
                for j in range(k, ndim):
                    upper, lower = edges[k * ndim + j], edges[i * ndim + j]
                    edges[k * ndim + j], edges[i * ndim + j] = (lower, -upper) if swap else (upper, lower)
            pivot = edges[k * ndim + k]
            product, inverse = product * pivot, 1.0 / pivot if pivot != 0.0 else 0.0
            for i in range(k + 1, ndim):
                factor = edges[i * ndim + k] * inverse
                for j in range(k + 1, ndim):
                    edges[i * ndim + j] -= factor * edges[k * ndim + j]
        last = ndim * ndim - 1
        out[s] = product * (edges[last - ndim - 1] * edges[last] - edges[last - ndim] * edges[last - 1])


@kernel
def shapes(points: Floats, simplices: Indices) -> tuple[Floats, Floats]:
    """Volumes and barycentric gradients, by Gauss-Jordan elimination on the edges from corner 0."""
    count, ndim = len(simplices), points.shape[1]
    volumes, gradients = np.empty(count), np.zeros((count, ndim + 1, ndim))
    work = np.empty((ndim, 2 * ndim))
    for s in range(count):
        for i in range(ndim):
            for j in range(ndim):
                work[i, j] = points[simplices[s, j + 1], i] - points[simplices[s, 0], i]
                work[i, ndim + j] = i == j
        volume = 1.0
        for k in range(ndim):
            best = k
            for i in range(k + 1, ndim):
                if abs(work[i, k]) > abs(work[best, k]):
                    best = i
            pivot = work[best, k]
            volume *= abs(pivot) / (k + 1)
            for j in range(2 * ndim):
                work[best, j], work[k, j] = work[k, j], work[best, j] / pivot
            for i in range(ndim):
                factor = work[i, k] if i != k else 0.0
                for j in range(2 * ndim):
                    work[i, j] -= factor * work[k, j]
        volumes[s] = volume
        for i in range(ndim):
            for j in range(ndim):
                gradients[s, i + 1, j] = work[i, ndim + j]
                gradients[s, 0, j] -= work[i, ndim + j]
    return volumes, gradients


@kernel
def _neighbours(simplices: Indices, codes: np.ndarray) -> Indices:
    """Match facets in a hash table, whose key is the sum of the vertices' codes."""
    count, corners = simplices.shape
    neighbours = np.full((count, corners), -1)
    first, following = np.full(count * corners + 1, -1), np.empty(count * corners, np.int64)
    keys = np.empty(count * corners, np.uint64)
    for s in range(count):
        total = np.uint64(0)
        for i in range(corners):
            total += codes[simplices[s, i]]
        for i in range(corners):
            facet = s * corners + i
            keys[facet] = total - codes[simplices[s, i]]
            bucket = (keys[facet] >> np.uint64(32)) * np.uint64(first.size) >> np.uint64(32)
            other = first[bucket]
            while other >= 0 and keys[other] != keys[facet]:
                other = following[other]
            if other < 0:
                following[facet], first[bucket] = first[bucket], facet
            else:
                neighbours[s, i], neighbours[other // corners, other % corners] = other // corners, s
    return neighbours


@kernel
def _creases(
    points: Floats, simplices: Indices, neighbours: Indices, gradients: Floats, volumes: Floats
) -> tuple[Indices, Floats]:
    """Each row is u at the far vertex, less its extrapolation from the larger of the two simplices."""
    count, corners = simplices.shape
    vertices = np.empty((count * corners // 2, corners + 1), np.int64)
    coefficients, row = np.empty(vertices.shape), 0
    for first in range(count):
        for facing in range(corners):
            second = neighbours[first, facing]
            if second < first:
                continue
            s, t = (first, second) if volumes[first] >= volumes[second] else (second, first)
            near = far = 0
            for j in range(corners):
                near = j if neighbours[s, j] == t else near
                far = simplices[t, j] if neighbours[t, j] == s else far
            vertices[row, corners], coefficients[row, corners], norm = far, 1.0, 1.0
            for k in range(corners):
                i = (near + 1 + k) % corners
                weight = 1.0 if i == 0 else 0.0
                for j in range(corners - 1):
                    weight += gradients[s, i, j] * (points[far, j] - points[simplices[s, 0], j])
                vertices[row, k], coefficients[row, k] = simplices[s, i], -weight
                norm += weight * weight
            for k in range(corners + 1):
                coefficients[row, k] /= math.sqrt(norm)
            row += 1
    return vertices[:row], coefficients[:row]


@leaf_kernel
def _multiply(vertices: Indices, coefficients: Floats, u: Floats, out: Floats) -> None:
    for row in range(out.size):
        total = 0.0
        for k in range(vertices.shape[1]):
            total += coefficients[row, k] * u[np.uint64(vertices[row, k])]
        out[row] = total


@leaf_kernel
def _multiply_transposed(vertices: Indices, coefficients: Floats, h: Floats, out: Floats) -> None:
    for row in range(h.size):
        for k in range(vertices.shape[1]):
            out[np.uint64(vertices[row, k])] += coefficients[row, k] * h[row]
