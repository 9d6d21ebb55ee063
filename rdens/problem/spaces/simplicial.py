"""Spaces above one dimension: a mesh of simplices, the data binned on it, and its creases."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdens.laws.law import Law
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.frame import magnification, standardise
from rdens.numerics.mesh.hull import Hull
from rdens.numerics.mesh.location import ROUNDING
from rdens.numerics.mesh.meshes import Mesh
from rdens.numerics.mesh.simplex_integrals import hat_integrals, log_power_mean, second_moments
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import CONVEX, Term
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.discrete import Discrete, DiscreteSpace

MEAN_TOL = 1e-7  # binning keeps the mean, but long triangles cost it eight digits
CHORD_SHARES = (0.1, 0.5)  # where chords are tested: beside a vertex, and far from both ends
CONES = 4  # at the mean and at points spread through the data; each costs a pass over the data
FEWEST_PIECES = 256  # a coarser mesh is cut up, since on a large simplex a cone's mean is underestimated


@dataclass(eq=False)
class Simplicial(DiscreteSpace["BinnedMesh"]):
    """`simplices` of `nodes`, whose geometry is read in the standard coordinates of `frame`.

    A point outside the mesh by `margin` times its size counts as inside.
    """

    simplices: Indices
    frame: Floats
    margin: float = 0.0

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh(standardise(self.nodes, self.frame), self.simplices, self.margin)

    @property
    def pieces(self) -> Indices:
        return self.simplices

    def values_at(self, u: Floats, points: Floats) -> Floats:
        """u at points in the data's units; beyond the mesh, u at the nearest part of its boundary."""
        return self.mesh.interpolate(u, standardise(points, self.frame), extend=True)

    def __getstate__(self) -> dict:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}


class BinnedMesh(Discrete):
    """The distinct `points` in standard coordinates, shared out among the vertices.

    Integrals run over `cells` with standard `volumes`: the simplices, or the vertices for a trapezoid rule.
    """

    def __init__(self, space: Simplicial, problem: Problem, cells: Indices, volumes: Floats) -> None:
        rows, self.point_weights = problem.sample.distinct
        self.space, self.mesh, self.points = space, space.mesh, standardise(rows, space.frame)
        self.weights = self.mesh.bin(self.points, self.point_weights)
        self.cells, self.volumes = cells, volumes

    def keeps_the_mean(self) -> bool:
        """False if a point lies outside the mesh, or was shared out wrongly."""
        moved = np.abs(self.weights @ self.mesh.points[self.free] - self.point_weights @ self.points).max()
        size = 1 + self.point_weights @ np.abs(self.points).sum(axis=1)
        return bool(moved <= (MEAN_TOL + 10 * self.space.margin) * size)

    def volumes_in(self, unit: float) -> Floats:
        return self.volumes / (unit * magnification(self.space.frame))

    def masses(self, fit: Fit) -> Floats:
        return hat_integrals(fit.u[self.free], self.cells, self.volumes_in(fit.unit), fit.rho)[0]

    def log_integral(self, fit: Fit) -> tuple[float, float]:
        mean = log_power_mean(fit.u[self.free], self.cells, self.volumes, 0.0, fit.rho) - np.log(fit.unit)
        volume = float(self.volumes_in(1.0).sum())
        return volume, float(volume * mean)


class CreaseOperator(Operator):
    """A row for each inner facet: the jump in u's slope across it, scaled to unit norm.

    `rounding_share` of a row's natural size may be rounding.
    """

    def __init__(self, mesh: Mesh, rounding_share: float = 0.0) -> None:
        self.mesh, self.creases, self.rounding_share = mesh, mesh.creases, rounding_share
        self.size = len(self.creases.vertices)

    def apply(self, u: Floats) -> tuple[Floats, Floats]:
        return self.creases.of(u), self.rounding_share * self.creases.sizes(1 + np.abs(u))

    def transposed(self, h: Floats) -> tuple[Floats, Floats]:
        size = len(self.mesh.points)
        return self.creases.transposed(h, size), np.zeros(size)

    def row_weights(self, p: float) -> Floats:
        """In the plane, for p = 1: the sum over the edges of their length times the jump in slope."""
        (vertices, coefficients), points = self.creases, self.mesh.points
        edge, side = (points[vertices[:, k]] - points[vertices[:, 0]] for k in (1, 3))
        twice_area = np.abs(edge[:, 0] * side[:, 1] - edge[:, 1] * side[:, 0])
        return (edge**2).sum(axis=1) / (twice_area * coefficients[:, 3])

    def distance(self, u: Floats, jumps: Floats, bases: Floats) -> float:
        """The worst crease; and, since slivers can hide a fold from every crease, the worst seeded chord."""
        sizes, points = 1 + np.abs(u), self.mesh.points
        worst = np.max(-jumps / self.creases.sizes(sizes), initial=0.0)
        others = np.random.default_rng(0).permutation(u.size)
        # Along a chord, the rounding of many creases adds up, and a margin shifts points at the boundary.
        allowance = 1e-6 + 10 * self.mesh.margin
        for share in CHORD_SHARES:
            along = self.mesh.interpolate(u, points + share * (points[others] - points), extend=True)
            chord = u + share * (u[others] - u)
            excess = along - chord - ROUNDING * sizes.max()  # beside a huge value, interpolation rounds
            worst = max(worst, np.max(excess / (sizes + sizes[others])) - allowance)
        return float(worst)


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
    """Transforms that are linear on the simplices of a mesh of data points."""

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
