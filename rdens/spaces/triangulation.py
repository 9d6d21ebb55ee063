"""Transforms that are linear on the simplices of a mesh of data points."""

from typing import cast

import numpy as np

from rdens.arrays import Floats
from rdens.densities.law import Law
from rdens.densities.simplicial import SimplicialLaw
from rdens.numerics.hull import Hull
from rdens.numerics.operators import Operator
from rdens.numerics.simplex_integrals import second_moments
from rdens.problem import Problem
from rdens.regularizers.terms import CONVEX, Term
from rdens.spaces.base import Fit
from rdens.spaces.simplicial import BinnedMesh, CreaseOperator, Simplicial


class BinnedTriangulation(BinnedMesh):
    def operator(self, term: Term, unit: float) -> CreaseOperator | None:
        return CreaseOperator(self.mesh) if term == CONVEX else None

    def sure_gain(self, fit: Fit) -> float:
        """The best convex function has no more variance than the data in any direction a.

        Where the fit has, adding a multiple of (a'z)^2 to u gains at least this, by Newton's estimate.
        """
        corners = self.mesh.points[self.cells]
        products = second_moments(fit.u, self.cells, self.volumes_in(fit.unit), 1.0, fit.rho)
        fitted = corners.reshape(-1, corners.shape[2]).T @ (products @ corners).reshape(-1, corners.shape[2])
        excess, directions = np.linalg.eigh(fitted - (self.points.T * self.point_weights) @ self.points)
        masses = np.bincount(self.cells.ravel(), products.sum(axis=2).ravel(), fit.u.size)
        return float(max(excess[-1], 0.0) ** 2 / (2 * masses @ (self.mesh.points @ directions[:, -1]) ** 4))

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
        binned = cast(BinnedMesh, self.discretise(problem))
        return Hull(binned.points).is_tiled_by(self.mesh) and binned.keeps_the_mean()

    def bin(self, problem: Problem) -> BinnedTriangulation:
        return BinnedTriangulation(self, problem, self.simplices, self.mesh.volumes)

    def law(self, fit: Fit) -> Law:
        return SimplicialLaw(self.nodes, self.frame, self.mesh, fit.u, fit.rho, fit.unit)
