"""Transforms that are linear on the simplices of a mesh of data points."""

import numpy as np

from rdens.laws.law import Law
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.hull import Hull
from rdens.numerics.mesh.simplex_integrals import second_moments
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import CONVEX, Term
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.simplicial import BinnedMesh, CreaseOperator, Simplicial

CONES = 4  # at the mean and at points spread through the data; each costs a pass over the data
FEWEST_PIECES = 256  # a coarser mesh is cut up, since on a large simplex a cone's mean is underestimated


class BinnedTriangulation(BinnedMesh):
    def operator(self, term: Term, unit: float) -> CreaseOperator | None:
        return CreaseOperator(self.mesh) if term == CONVEX else None

    def sure_gain(self, fit: Fit) -> float:
        """At the optimum, no convex function has a larger mean under f than in the data.

        Where one has, adding a multiple of it to u gains at least this, by Newton's estimate. Those tried are
        the squares (a'z)^2 in every direction a, and a few cones.
        """
        corners = np.column_stack((self.mesh.points, fit.u))[self.cells]
        corners, volumes = _bisected(corners, self.volumes_in(fit.unit))
        points, u = corners[:, :, :-1], corners[:, :, -1].ravel()
        products = second_moments(u, np.arange(u.size).reshape(len(points), -1), volumes, 1.0, fit.rho)
        masses, flat = np.einsum("sij->si", products).ravel(), points.reshape(u.size, -1)
        moments = (products @ points).reshape(flat.shape)

        in_data = (self.points.T * self.point_weights) @ self.points
        excess, directions = np.linalg.eigh(flat.T @ moments - in_data)
        gains = [max(excess[-1], 0.0) ** 2 / (2 * masses @ (flat @ directions[:, -1]) ** 4)]
        tips = self.points[np.linspace(0, len(self.points) - 1, CONES + 1, dtype=int)[1:-1]]
        for tip in (self.point_weights @ self.points, *tips):
            # Moving each hat's mass to its centre can only lower the mean of a convex function.
            fitted = _lengths(moments - masses[:, None] * tip).sum()
            excess = fitted - self.point_weights @ _lengths(self.points - tip)
            gains.append(max(excess, 0.0) ** 2 / (2 * masses @ _lengths(flat - tip) ** 2))
        return float(max(gains))

    def dual_curve(self, operator: Operator, multipliers: Floats) -> tuple[Floats, Floats]:
        """The centre of each inner facet, and the multiplier of the jump in g's slope across it."""
        creases, nodes = self.mesh.creases, self.space.nodes
        facets, far = nodes[creases.vertices[:, :-2]], nodes[creases.vertices[:, -1]]
        edges = np.concatenate((facets[:, 1:], far[:, None]), axis=1) - facets[:, :1]
        altitudes = np.abs(np.linalg.qr(edges.transpose(0, 2, 1)).R[:, -1, -1])
        return facets.mean(axis=1), multipliers * creases.coefficients[:, -1] * altitudes


class Triangulation(Simplicial):
    scope = "mesh"

    def suits(self, problem: Problem) -> bool:
        if problem.grid is not None or problem.sample.ndim != self.nodes.shape[1]:
            return False
        binned = self.discretise(problem)
        return Hull(binned.points).is_tiled_by(self.mesh) and binned.keeps_the_mean()

    def bin(self, problem: Problem) -> BinnedTriangulation:
        return BinnedTriangulation(self, problem, self.simplices, self.mesh.volumes)

    def law(self, fit: Fit) -> Law:
        return SimplicialLaw(self.nodes, self.frame, self.mesh, fit.u, fit.rho, fit.unit)


def _bisected(corners: Floats, volumes: Floats) -> tuple[Floats, Floats]:
    """Halve each simplex at the edge between its first and last corners, until there are enough of them."""
    while len(corners) < FEWEST_PIECES:
        first, others, last = corners[:, :1], corners[:, 1:-1], corners[:, -1:]
        halves = [np.concatenate((end, (first + last) / 2, others), axis=1) for end in (first, last)]
        corners, volumes = np.concatenate(halves), np.tile(volumes / 2, 2)
    return corners, volumes


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
