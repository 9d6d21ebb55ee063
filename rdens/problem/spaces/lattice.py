"""A triangulated grid in the plane, on which f is linear and integrals follow the trapezoid rule."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from rdens.data.sample import Sample
from rdens.data.unrounded import unrounded
from rdens.laws.law import Law
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.family import log_drops
from rdens.numerics.mesh.frame import magnification, standardise
from rdens.numerics.mesh.meshes import Mesh
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import Term
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.simplicial import BinnedMesh, CreaseOperator, Simplicial

CREASE_ROUNDING = 1e-13  # of a crease's natural size: sparse normal equations leave u this uncertain
DEEPEST_DROP = 33.0  # any further below the peak, a positive f would round to 0 in 1 - u
WIDE = 1e4  # times the peak's area; over so much, an f that is `DEEPEST_DROP` down has a mass of 5e-11


class Triangles(Simplicial):
    """Any such grid."""

    def unrounded_weights(self, sample: Sample) -> Floats:
        """The sample binned, with its ties spread over their rounding cells."""
        cloud = unrounded(sample)
        return self.mesh.bin(standardise(cloud.places, self.frame), cloud.weights)

    def law(self, fit: Fit) -> Law:
        """f is (1 - u) / unit. On a wide grid the unit is raised, or the rounding of u would add mass."""
        lift = max(math.log(self.mesh.volumes.sum() / (WIDE * magnification(self.frame) * fit.unit)), 0.0)
        drops = log_drops(fit.u, fit.rho) - lift
        u = np.where(drops < np.inf, -np.expm1(-np.minimum(drops, DEEPEST_DROP)), 1.0)
        return SimplicialLaw(self.nodes, self.frame, self.mesh, u, 1.0, fit.unit * math.exp(lift))


class AxisLattice(Triangles):
    """The nodes of two `axes`, the second running fastest."""

    @classmethod
    def over(cls, sample: Sample, axes: tuple[Floats, ...]) -> Self:
        """Each cell is cut along the way that the data lean, and each axis is measured in the data's
        spread along it, from the 10% to the 90% quantile."""
        nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
        low, middle, high = np.transpose([sample.column(axis).quantiles([0.1, 0.5, 0.9]) for axis in (0, 1)])
        frame = np.vstack((middle, np.diag(1 / (high - low))))
        rows, weights = sample.distinct
        rising = weights @ np.tanh(standardise(rows, frame)).prod(axis=1) >= 0
        return cls(nodes, _triangles((axes[0].size, axes[1].size), bool(rising)), frame)

    @cached_property
    def axes(self) -> tuple[Floats, ...]:
        return tuple(map(np.unique, self.nodes.T))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    def suits(self, problem: Problem) -> bool:
        if problem.sample.ndim != 2 or not problem.is_spanned_by(self.axes):
            return False
        due = self.over(problem.sample, self.axes)
        same = np.array_equal(due.nodes, self.nodes) and np.array_equal(due.simplices, self.simplices)
        return same and np.allclose(due.frame, self.frame, rtol=1e-9, atol=0)


class BinnedTriogram(BinnedMesh):
    creases = CreaseOperator

    def operator(self, term: Term, unit: float) -> CreaseOperator | None:
        return self.creases(self.mesh, CREASE_ROUNDING) if (term.order, term.p) == (2, 1) else None

    def dual_curve(self, operator: Operator, multipliers: Floats) -> tuple[Floats, Floats]:
        """The middle of each inner edge, and its multiplier, which lies between -lam and lam."""
        edges = self.space.nodes[self.mesh.creases.vertices[:, :2]]
        return edges.mean(axis=1), multipliers / operator.row_weights(1)


class Triogram(AxisLattice):
    """The user's lattice, for the total variation of the gradient of a u that is linear on its triangles."""

    def suits(self, problem: Problem) -> bool:
        return problem.grid is not None and super().suits(problem)

    def bin(self, problem: Problem) -> BinnedTriogram:
        return BinnedTriogram(self, problem, *trapezoid_rule(self.mesh))


def trapezoid_rule(mesh: Mesh) -> tuple[Indices, Floats]:
    """A plane mesh's vertices as simplices of one point, with the areas under their hat functions."""
    areas = np.bincount(mesh.simplices.ravel(), mesh.volumes.repeat(3)) / 3
    return np.arange(areas.size)[:, None], areas


def _triangles(shape: tuple[int, int], rising: bool) -> Indices:
    index = np.arange(shape[0] * shape[1]).reshape(shape)
    index = index if rising else index[::-1]
    first, last = index[:-1, :-1], index[1:, 1:]
    halves = [np.stack((first, side, last), axis=-1) for side in (index[1:, :-1], index[:-1, 1:])]
    return np.stack(halves, axis=2).reshape(-1, 3)
