"""The record that proves how close a multivariate concave fit is to the best of all convex functions."""

from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices


class Proof(NamedTuple):
    """An average of triangulations of the hull, and the transform u at its nodes, in the fit's unit.

    The `simplices` are right-handed rows of node numbers, and `counts` says how many of the triangulations
    hold each. The nodes are the sample's distinct points. If points are pooled, they are the centres
    of mass of `groups`, which then holds the node number of each distinct point, and is otherwise empty.
    The `goal` is the gap that the search aimed at, which it may have missed.
    """

    simplices: np.ndarray
    counts: np.ndarray
    u: Floats
    groups: np.ndarray
    goal: float

    def fault(self, size: int, ndim: int) -> str | None:
        """What keeps these arrays from being read as a proof for `size` distinct points, if anything."""
        simplices, counts, u, groups = self[:4]
        if u.ndim != 1 or u.dtype != float or not np.isfinite(u).all() or not ndim < u.size <= size:
            return "there must be one finite number for each node"
        if simplices.ndim != 2 or simplices.shape[1] != ndim + 1 or not _holds(simplices, 0, u.size - 1):
            return f"simplices must be rows of {ndim + 1} node numbers"
        if counts.shape != simplices.shape[:1] or not _holds(counts, 1, 2**31 - 1):
            return "counts must hold one positive whole number for each simplex"
        if groups.size == 0 and u.size == size:
            return None
        if groups.shape != (size,) or not _holds(groups, 0, u.size - 1) or np.unique(groups).size != u.size:
            return "groups must give each distinct point a node, and each node a point"
        return None

    def pool(self, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The nodes and their weights."""
        return pooled(points, weights, self.groups.astype(np.int64))


def pooled(points: Floats, weights: Floats, groups: Indices) -> tuple[Floats, Floats]:
    """Each group's centre of mass and its weight. By Jensen's inequality, pooling lowers the objective."""
    if groups.size == 0:
        return points, weights
    totals = np.bincount(groups, weights).astype(float)
    shares = weights / totals[groups]
    return np.column_stack([np.bincount(groups, shares * column) for column in points.T]), totals


def _holds(array: np.ndarray, least: int, most: int) -> bool:
    return array.size > 0 and array.dtype.kind in "iu" and least <= array.min() and array.max() <= most
