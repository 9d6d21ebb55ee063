"""Convexity on a grid in the plane, as Koenker and Mizera state it: finite-difference Hessians in cones.

[[a, c], [c, b]] is positive semidefinite when (a, b, c) lies in a rotated second-order cone, which is
when the norm of (a - b, 2c) is at most a + b.
"""

import numpy as np
from scipy import sparse
from scipy.spatial import Delaunay

from rdens.arrays import Floats, Indices
from rdens.spaces.lattice import Lattice, trapezoid_rule


class HessianGrid:
    """The `free` nodes, in the hull of those that the data touch; f is 0 at the others.

    `operator` acts on the free nodes. It has three blocks of `cones` rows, a + b, a - b and 2c, for the
    nodes whose eight neighbours are free. The further rows must be nonnegative: they hold the rim.
    """

    def __init__(self, lattice: Lattice) -> None:
        self.lattice, points = lattice, lattice.mesh.points
        touched = np.flatnonzero(lattice.mesh.bin(lattice.data, np.ones(len(lattice.data))) > 1e-9)
        cover = Delaunay(points[touched])
        holders = cover.find_simplex(points, tol=1e-9)
        holders[touched] = np.maximum(holders[touched], 0)
        self.free = holders >= 0
        self.weights, self.areas = lattice.weights[self.free], trapezoid_rule(lattice.mesh)[1][self.free]

        (second_x, first_x), (second_y, first_y) = map(_differences, lattice.axes)
        same_x, same_y = map(sparse.eye_array, lattice.shape)
        a, b = sparse.kron(second_x, same_y, "csr"), sparse.kron(same_x, second_y, "csr")
        c = sparse.kron(first_x, first_y, "csr")
        along_x, along_y, across = (self._complete(part) for part in (a, b, c))
        inner = along_x & along_y & across
        if not inner.any():
            raise ValueError(
                "The grid is too coarse: no node in the data's hull has its eight neighbours there. "
                "Use more nodes, or fit with no grid and no solver."
            )
        # A node of the rim with no data would rise without limit, but for the triangle of data around it.
        loose = np.setdiff1d(np.flatnonzero(self.free & ~inner), touched)
        ceilings = _ceilings(loose, points, touched[cover.simplices], cover.transform, holders[loose])
        rim = [np.flatnonzero(along & ~inner) for along in (along_x, along_y)]
        blocks = [(a + b)[inner], (a - b)[inner], 2 * c[inner], a[rim[0]], b[rim[1]], ceilings]
        self.operator = sparse.vstack(blocks, format="csr")[:, self.free]
        self.cones = int(inner.sum())
        self.centres = np.concatenate([np.flatnonzero(inner)] * 3 + rim + [loose])

    def scales(self, values: Floats) -> Floats:
        """For each row, the mean of positive values at the free nodes that it uses; alike within a cone."""
        sizes = abs(self.operator)
        means = sizes @ values / sizes.sum(axis=1)
        means[: 3 * self.cones] = np.tile(means[: self.cones], 3)
        return means

    def shortfalls(self, rows: Floats) -> Floats:
        """What must be added to each row to put the rows in their cones, which are their own duals."""
        trace, difference, mixed = rows[: 3 * self.cones].reshape(3, -1)
        lacking = np.hypot(difference, mixed) - trace
        return np.maximum(np.concatenate((lacking, np.zeros(2 * self.cones), -rows[3 * self.cones :])), 0.0)

    def _complete(self, stencils: sparse.csr_array) -> np.ndarray:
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
