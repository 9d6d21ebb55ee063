"""A triangulated grid in the plane, with the data binned on it."""

import numpy as np

from rdens.arrays import Floats, Indices
from rdens.data.sample import Sample
from rdens.numerics.frame import standardise
from rdens.numerics.mesh import Mesh


class Lattice:
    """The nodes of `axes`, the second running fastest. Each cell is cut along the way that the data lean.

    Its frame measures each axis in the data's spread along it, from the 10% to the 90% quantile.
    """

    def __init__(self, sample: Sample, axes: tuple[Floats, ...]) -> None:
        self.axes, self.shape = axes, (axes[0].size, axes[1].size)
        self.nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        low, middle, high = np.transpose([sample.column(axis).quantiles([0.1, 0.5, 0.9]) for axis in (0, 1)])
        self.frame = np.vstack((middle, np.diag(1 / (high - low))))
        rows, weights = sample.distinct
        self.data = standardise(rows, self.frame)
        rising = weights @ np.tanh(self.data).prod(axis=1) >= 0
        self.mesh = Mesh(standardise(self.nodes, self.frame), _triangles(self.shape, bool(rising)))
        self.weights = self.mesh.bin(self.data, weights)


def trapezoid_rule(mesh: Mesh) -> tuple[Indices, Floats]:
    """A plane mesh's vertices as simplices of one point, with the areas under their hat functions."""
    areas = np.bincount(mesh.simplices.ravel(), mesh.volumes.repeat(3)) / 3
    return np.arange(areas.size)[:, None], areas


def crease_prices(mesh: Mesh) -> Floats:
    """Factors such that sum factor * abs(D u) is the total variation of the gradient, on triangles.

    That is the sum over the edges of their length times the jump in slope.
    """
    vertices, coefficients = mesh.creases
    edge, side = (mesh.points[vertices[:, k]] - mesh.points[vertices[:, 0]] for k in (1, 3))
    twice_area = np.abs(edge[:, 0] * side[:, 1] - edge[:, 1] * side[:, 0])
    return (edge**2).sum(axis=1) / (twice_area * coefficients[:, 3])


def crease_sizes(mesh: Mesh, u: Floats) -> Floats:
    """abs(D u), less what rounding can explain."""
    return np.maximum(np.abs(mesh.creases.of(u)) - 1e-13 * mesh.creases.sizes(1 + np.abs(u)), 0.0)


def _triangles(shape: tuple[int, int], rising: bool) -> Indices:
    index = np.arange(shape[0] * shape[1]).reshape(shape)
    index = index if rising else index[::-1]
    first, last = index[:-1, :-1], index[1:, 1:]
    halves = [np.stack((first, side, last), axis=-1) for side in (index[1:, :-1], index[:-1, 1:])]
    return np.stack(halves, axis=2).reshape(-1, 3)
