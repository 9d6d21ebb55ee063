"""Convexity on a grid in the plane, as Koenker and Mizera state it: finite-difference Hessians in cones."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay, QhullError

from rdens.numerics.algebra.operators import HessianCones, Operator
from rdens.numerics.arrays import Flags, Floats, Indices
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import CONVEX, Term
from rdens.problem.spaces.lattice import AxisLattice, trapezoid_rule
from rdens.problem.spaces.simplicial import BinnedMesh

TOUCHED = 1e-9  # a smaller share of a point, or a smaller distance from the hull, is only rounding
TOO_COARSE = (
    "The grid is too coarse: no node in the data's hull has its eight neighbours there. "
    "Use more nodes, or fit with no grid and no solver."
)


class HessianLattice(AxisLattice):
    """The lattice for a convex u, in the sense of finite differences."""

    def bin(self, problem: Problem) -> "BinnedHessians":
        return BinnedHessians(self, problem)


class HessianOperator(Operator):
    """Three blocks of rows for the nodes whose eight neighbours are free; further rows hold the rim."""

    cone: HessianCones

    def __init__(self, rows: sparse.csr_array, count: int) -> None:
        self.rows, self.cone, self.size = rows, HessianCones(count), rows.shape[0]

    def apply(self, u: Floats) -> tuple[Floats, Floats]:
        return self.rows @ u, np.zeros(self.size)

    def transposed(self, h: Floats) -> tuple[Floats, Floats]:
        return self.rows.T @ h, np.zeros(self.rows.shape[1])

    def distance(self, u: Floats, jumps: Floats, bases: Floats) -> float:
        return float((self.cone.shortfalls(jumps) / self.row_means(1 + np.abs(u))).max())

    def row_means(self, values: Floats) -> Floats:
        """For each row, the mean of positive values at the nodes that it uses; alike within a cone."""
        sizes, count = abs(self.rows), self.cone.count
        means = sizes @ values / sizes.sum(axis=1)
        means[: 3 * count] = np.tile(means[:count], 3)
        return means

    def matrix(self) -> Any:
        return self.rows


class BinnedHessians(BinnedMesh):
    """The `free` nodes are those in the hull of the nodes that the data touch."""

    free: Flags
    space: AxisLattice

    def __init__(self, space: AxisLattice, problem: Problem) -> None:
        super().__init__(space, problem, *trapezoid_rule(space.mesh))
        points = self.mesh.points
        touched = np.flatnonzero(self.mesh.bin(self.points, np.ones(len(self.points))) > TOUCHED)
        try:
            cover = Delaunay(points[touched])
        except QhullError:  # they lie on a line
            raise ValueError(TOO_COARSE) from None
        holders = cover.find_simplex(points, tol=TOUCHED)
        holders[touched] = np.maximum(holders[touched], 0)
        self.free = holders >= 0
        self.weights, self.volumes = self.weights[self.free], self.volumes[self.free]
        self.cells = self.cells[: self.weights.size]

        (second_x, first_x), (second_y, first_y) = map(_differences, space.axes)
        same_x, same_y = map(sparse.eye_array, space.shape)
        a, b = sparse.kron(second_x, same_y, "csr"), sparse.kron(same_x, second_y, "csr")
        c = sparse.kron(first_x, first_y, "csr")
        along_x, along_y, across = (self._complete(part) for part in (a, b, c))
        inner = along_x & along_y & across
        if not inner.any():
            raise ValueError(TOO_COARSE)
        # A node of the rim with no data would rise without limit, but for the triangle of data around it.
        loose = np.setdiff1d(np.flatnonzero(self.free & ~inner), touched)
        ceilings = _ceilings(loose, points, touched[cover.simplices], cover.transform, holders[loose])
        rim = [np.flatnonzero(along & ~inner) for along in (along_x, along_y)]
        blocks = [(a + b)[inner], (a - b)[inner], 2 * c[inner], a[rim[0]], b[rim[1]], ceilings]
        self.centres = np.flatnonzero(inner)
        self.hessians = HessianOperator(sparse.vstack(blocks, format="csr")[:, self.free], self.centres.size)

    def operator(self, term: Term, unit: float) -> HessianOperator | None:
        return self.hessians if term == CONVEX else None

    def dual_curve(self, operator: Operator, multipliers: Floats) -> tuple[Floats, Floats]:
        """The nodes that have a cone, and the 2 x 2 multiplier of the Hessian at each."""
        trace, difference, mixed = multipliers[: 3 * self.centres.size].reshape(3, -1)
        places = np.unravel_index(self.centres, self.space.shape)
        steps = np.array([np.gradient(axis)[at] for axis, at in zip(self.space.axes, places, strict=True)])
        matrices = np.array([[trace + difference, mixed], [mixed, trace - difference]])
        return self.space.nodes[self.centres], (matrices * steps * steps[:, None]).transpose(2, 0, 1)

    def _complete(self, stencils: sparse.csr_array) -> Flags:
        """The rows that exist, and use free nodes only."""
        return (abs(stencils) @ ~self.free == 0) & (abs(stencils) @ self.free > 0)


def _differences(axis: Floats) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Central second and first differences at the inner nodes, with the local step as the unit of length."""
    share = np.diff(axis)[:-1] / (axis[2:] - axis[:-2])
    before, after, inner = 0.5 / share, 0.5 / (1 - share), np.arange(1, axis.size - 1)
    places, shape = (np.tile(inner, 3), np.r_[inner - 1, inner, inner + 1]), (axis.size, axis.size)
    second = sparse.csr_array((np.r_[before, -before - after, after], places), shape)
    return second, sparse.csr_array((np.repeat([-0.5, 0.0, 0.5], inner.size), places), shape)


def _ceilings(
    loose: Indices, points: Floats, triangles: Indices, transforms: Floats, holders: Indices
) -> sparse.csr_array:
    """Rows of g interpolated over the triangle that holds a node, less g at the node."""
    shares = np.einsum("pij,pj->pi", transforms[holders, :2], points[loose] - transforms[holders, 2])
    values = np.column_stack((shares, 1 - shares.sum(axis=1), -np.ones(loose.size)))
    places = np.arange(loose.size).repeat(4), np.column_stack((triangles[holders], loose)).ravel()
    return sparse.csr_array((values.ravel(), places), (loose.size, len(points)))
