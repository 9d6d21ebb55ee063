"""The nodes that descent works on: the points, with twins pooled, and in a large sample neighbours too."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.hull import TWINS, Hull
from rdens.problem.spaces.proof import pooled
from rdens.solvers.remesh.nodes import RadialCloud

MOST_NODES, POOLED_NODES = 50_000, 20_000  # more points are pooled, which costs about 2e-4 in the plane


class Nodes(NamedTuple):
    """The nodes' `hull` and `weights`. `groups` holds each point's node; it is empty if they are the same."""

    hull: Hull
    weights: Floats
    groups: Indices


def pool(cloud: RadialCloud, goal: float) -> Nodes:
    is_large = len(cloud.points) - cloud.hull.corners.size > MOST_NODES
    groups = _neighbourhoods(cloud) if is_large else np.arange(len(cloud.points))
    points, weights = pooled(cloud.points, cloud.weights, groups)
    while (twins := _twin_groups(points)).max() + 1 < len(points):
        groups = twins[groups]
        points, weights = pooled(cloud.points, cloud.weights, groups)
    if len(points) == len(cloud.points):
        return Nodes(cloud.hull, cloud.floored(weights, goal), groups[:0])
    return Nodes(Hull(points), cloud.floored(weights, goal), groups)


def _neighbourhoods(cloud: RadialCloud) -> Indices:
    """Each point's group. The hull's corners stay alone, so that the hull stays the same."""
    corners = cloud.hull.corners
    centres = cloud.with_candidates(corners, POOLED_NODES)[corners.size :]
    nearest = centres[cKDTree(cloud.points[centres]).query(cloud.points)[1]]
    nearest[corners] = corners
    return np.unique(nearest, return_inverse=True)[1]


def _twin_groups(points: Floats) -> Indices:
    """Groups that join each point to its nearest neighbour, where the hull would take them for one."""
    distances, nearest = cKDTree(points).query(points, 2, distance_upper_bound=TWINS)
    twins, which = np.nonzero(distances < np.inf)
    links = sparse.csr_matrix((np.ones(twins.size), (twins, nearest[twins, which])), (len(points),) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)
