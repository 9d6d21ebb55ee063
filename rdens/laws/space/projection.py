"""The exact density of some axes of a simplicial density, at any point.

Over a point z of k axes, a simplex's slice is a polytope with one vertex on each face of k + 1 corners whose
shadow covers z. The integral of f(u) over it is a sum over those vertices (Lawrence, 1991): the m-fold
antiderivative of f there, over the product of u's slopes along the m = d - k edges that leave it. Simplices
share faces, so the marginal is one short sum over the mesh's faces.

The sum cancels where u is nearly level along an edge of the slice, and at the fringe of the support. Those
simplices and those points are cut into slices and integrated directly, which is slower but loses no digits.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rdens.laws.space.simplices import Simplices
from rdens.numerics.arrays import Flags, Floats, Indices, batches, kernel
from rdens.numerics.family import height, log_drops
from rdens.numerics.mesh.cutting import slices
from rdens.numerics.mesh.frame import magnification, robust_frame, standardise
from rdens.numerics.mesh.meshes import shapes
from rdens.numerics.mesh.simplex_levels import power_means

ROUNDING = 1e-16
MISPLACED_MASS = 1e-9  # the most that rounding in one simplex's terms may add or remove
WORST_ERROR = 1e-4  # a point whose bound on relative rounding error is larger is integrated directly
THINNEST = 1e-13  # in standard coordinates; a thinner shadow is flat but for rounding
NUDGE = 1e-10  # the share of the way to the middle that takes a point off every shadow's edge


class Faces(NamedTuple):
    """Shadows, each with a corner, its barycentric gradients and its `levels` of u.

    `terms` has each one's coefficient in the sum, and a bound on the rounding in that.
    """

    anchors: Floats
    gradients: Floats
    levels: Floats
    terms: Floats


class Projection:
    def __init__(self, whole: Simplices, axes: tuple[int, ...]) -> None:
        self.whole, self.depth = whole, whole.ndim - len(axes)
        self.frame = robust_frame(whole.nodes[:, axes])
        self.points = standardise(np.ascontiguousarray(whole.nodes[:, axes]), self.frame)
        self.middle = standardise(whole.middle[None, axes], self.frame)
        self.faces, self.spans, self.level = self._faces()

    def logpdf(self, x: Floats) -> Floats:
        z = standardise(np.ascontiguousarray(x), self.frame)
        f = np.where(np.isnan(x).any(axis=1), np.nan, 0.0)
        finite = np.flatnonzero(np.isfinite(z).all(axis=1))
        # In order along the first axis, the points in a shadow's span are consecutive.
        order = finite[z[finite, 0].argsort()]
        for rows in (order[batch] for batch in batches(order.size, len(self.spans[0]))):
            f[rows] = self._density(z[rows] + NUDGE * (self.middle - z[rows]))
        with np.errstate(divide="ignore"):
            return np.log(f) + math.log(magnification(self.frame))

    def _density(self, z: Floats) -> Floats:
        first, last = z[:, 0].searchsorted(self.spans[0]), z[:, 0].searchsorted(self.spans[1])
        f, error = sums = np.zeros((2, len(z)))
        _sum_faces(self.faces, first, last, z, self.whole.rho, self.depth, sums)
        f += self._integrate_slices(z, self.level)
        doubtful = ~(error <= WORST_ERROR * f)
        f[doubtful] = self._integrate_slices(z[doubtful], np.ones_like(self.level))
        return f

    def _integrate_slices(self, z: Floats, chosen: Flags) -> Floats:
        whole, f = self.whole, np.zeros(len(z))
        if len(z) and chosen.any():
            vertices = np.column_stack((self.points, whole.u))
            for part in slices(vertices, whole.simplices[chosen], whole.volumes[chosen], z):
                masses = part.volumes * power_means(part.corners[:, :, 0], whole.rho)
                f += np.bincount(part.point, masses, len(z))
        return f

    def _faces(self) -> tuple[Faces, tuple[Floats, Floats], Flags]:
        """The faces, their shadows' spans on the first axis, and which simplices are left out of the sum."""
        whole, points, rho = self.whole, self.points, self.whole.rho
        # Measure each face from its densest corner, never from an outlier.
        ranked = np.argsort(whole.u, kind="stable")
        simplices = ranked[np.sort(ranked.argsort()[whole.simplices], axis=1)]
        subsets = np.array(list(combinations(range(whole.ndim + 1), points.shape[1] + 1)))
        face_of, faces = _distinct_faces(simplices, subsets)
        areas, gradients = shapes(points, faces)
        levels = whole.u[faces]
        with np.errstate(all="ignore"):
            wide = np.abs(gradients).max(axis=(1, 2)) < 1 / THINNEST
            slopes = np.einsum("fc,fck->fk", levels - levels[:, :1], gradients)
            peaks = (1 - rho * levels[:, 0]) ** self.depth * np.exp(-log_drops(levels[:, 0].copy(), rho))
            factor = math.perm(whole.ndim, self.depth) / np.prod(1 + rho * np.arange(1.0, self.depth + 1))
            terms = _vertex_terms(points, whole.u, simplices, subsets, face_of, slopes)
            terms *= factor * whole.volumes[:, None]
            terms[:, ~wide[face_of]] = 0.0
            level = ~((np.abs(terms[1]) * peaks[face_of]).max(axis=1) <= MISPLACED_MASS)
            terms[:, level] = 0.0
            sums = np.column_stack([np.bincount(face_of.ravel(), part.ravel()) / areas for part in terms])
        kept = wide & (sums[:, 1] != 0)
        along = points[faces[kept], 0]
        table = Faces(points[faces[kept, 0]], gradients[kept], levels[kept], sums[kept])
        return table, (along.min(axis=1), along.max(axis=1)), level


def _distinct_faces(simplices: Indices, subsets: Indices) -> tuple[Indices, Indices]:
    """The number of each simplex's face on each subset of its corners, and the faces' vertices."""
    size, keys = int(simplices.max()) + 1, simplices[:, subsets[:, 0]].ravel()
    for column in subsets.T[1:]:
        if int(keys.max()) * size > 2**62:  # number the keys afresh before they overflow
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * size + simplices[:, column].ravel()
    distinct, places = np.unique(keys, return_inverse=True)
    examples = np.empty(distinct.size, np.int64)
    examples[places] = np.arange(places.size)
    simplex, subset = np.divmod(examples, len(subsets))
    return places.reshape(len(simplices), -1), simplices[simplex[:, None], subsets[subset]]


@kernel
def _vertex_terms(
    points: Floats, u: Floats, simplices: Indices, subsets: Indices, face_of: Indices, slopes: Floats
) -> Floats:
    """For each simplex's each face, 1 / the product of u's heights above the face's plane at the other
    corners; and a bound on the rounding in that."""
    terms = np.empty((2, *face_of.shape))
    for s in range(len(simplices)):
        for k in range(len(subsets)):
            anchor, face, member = simplices[s, subsets[k, 0]], face_of[s, k], 0
            product, error = 1.0, 1.0
            for i in range(simplices.shape[1]):
                if member < subsets.shape[1] and subsets[k, member] == i:
                    member += 1
                    continue
                rise = u[simplices[s, i]] - u[anchor]
                size = abs(rise)
                for j in range(points.shape[1]):
                    step = slopes[face, j] * (points[simplices[s, i], j] - points[anchor, j])
                    rise, size = rise - step, size + abs(step)
                product, error = product * rise, error + size / abs(rise)
            terms[0, s, k], terms[1, s, k] = 1.0 / product, ROUNDING * error / abs(product)
    return terms


@kernel
def _sum_faces(
    faces: Faces, first: Indices, last: Indices, z: Floats, rho: float, depth: int, sums: Floats
) -> None:
    """Add up f at each point, and a bound on its rounding. Face k can only cover z[first[k] : last[k]]."""
    f, error, ndim = sums[0], sums[1], z.shape[1]
    axes, shares = z.T.copy(), np.empty((3, len(z)))
    for k in range(first.size):
        count = last[k] - first[k]
        share, least, u = shares[0, :count], shares[1, :count], shares[2, :count]
        least[:], u[:] = 1.0, faces.levels[k, 0]
        for i in range(ndim + 1):
            share[:] = i == 0
            for j in range(ndim):
                axis = axes[j, first[k] : last[k]]
                slope, start = faces.gradients[k, i, j], faces.anchors[k, j]
                for p in range(count):
                    share[p] += slope * (axis[p] - start)
            rise = faces.levels[k, i] - faces.levels[k, 0]
            for p in range(count):
                least[p], u[p] = min(least[p], share[p]), u[p] + rise * share[p]
        for p in range(count):
            if least[p] > 0.0:
                antiderivative = height(u[p], rho)
                for _ in range(depth):
                    antiderivative *= 1.0 - rho * u[p]
                f[first[k] + p] += faces.terms[k, 0] * antiderivative
                error[first[k] + p] += abs(faces.terms[k, 1] * antiderivative)
