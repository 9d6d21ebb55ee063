"""The parts of a grid that follows a cloud in the plane: the cloud's shape, each axis, and the triangles."""

import math
from itertools import pairwise

import numpy as np

from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.auto_grid import LEVELS, graded_nodes

PAIRS = 10_000  # they give a correlation to about 0.02
# The share of the pairs that count as near. With up to three clusters, those lie within clusters. Among few
# points a few pairs may be parallel by chance, so the share rises by FEW_POINTS / n.
NEAR, MOST_NEAR, FEW_POINTS = 0.3, 0.7, 8
NEAR_DISTANCE = 0.47  # of the farthest near pair; for normal data, one unit is then the 10% to 90% spread
SHAPE_STEPS = 15  # each halves the error of a normal cloud's shape
COLLAPSE = 1e-6  # the shape has narrowed this much more since its second step only if many rows share a line

PICKS = 8000  # equal points that stand for the sample in placing the nodes
# Cells across the data on each axis: CELLS n^(1/6) within these limits. At n = 1,000 more gain nothing.
CELLS, CELL_LIMITS = 4.6, (8, 40)
LEAST_CROWD, CROWD_SHARE = 8, 1e-3  # observations, and a share of them, that earn cells of their own
CROWD_CELLS = 3  # across the middle 80% of such a crowd
# A value with this share of the data gets cells of this share of the finest, to keep it off its neighbours.
ATOM_SHARE, ATOM_STEP = 0.05, 0.1
PER_QUANTILE = 5  # observations; the gaps between fewer are mere noise
WIDE = 3.0  # a cell is wide if it is this many times another, or the spread of the data in it
MOST_MERGED = 7.0  # graded cells in one; each is then twice the last, and 25 reach an outlier at 1e6
MOST_CELLS = 140  # on one axis; the square of it takes some seconds to tune
MOST_COARSENING = 2.0  # by which cells may be widened to keep to that; any more would blur the clusters
LOST = 0.03  # of its cell: a narrower crowd is blurred past recognition, which most of the data must not be
LEAST_CELLS = 3


def local_shape(points: Floats, size: float) -> Floats:
    """An upper triangular R, with R'R the scatter of the differences between near points.

    That is the shape within clusters, whatever their places, and it ignores outliers. The `points` have equal
    weights and stand for `size` observations.
    """
    first, second = np.random.default_rng(0).integers(len(points), size=(2, PAIRS))
    pairs, share = points[first] - points[second], min(NEAR + FEW_POINTS / size, MOST_NEAR)
    pairs = pairs[(pairs != 0).all(axis=1)]  # a heap along one axis has no shape
    if len(pairs) < 2:
        return np.eye(2)
    roots = [np.diag(np.quantile(np.abs(pairs), share, axis=0))]
    for _ in range(SHAPE_STEPS):
        z = pairs @ np.linalg.inv(roots[-1])
        squares = np.einsum("ij,ij->i", z, z)
        near = np.quantile(squares, share)
        root = np.linalg.qr(z * np.exp(-squares / (2 * near))[:, None]).R
        root *= np.sign(root.diagonal())[:, None]
        is_flat = not root.diagonal().min() > 0
        if is_flat or (len(roots) > 2 and _aspect(root @ roots[-1], roots[2]) < COLLAPSE):
            return roots[0]
        roots.append(root @ roots[-1] * math.sqrt(near / root.diagonal().prod()) / NEAR_DISTANCE)
    return roots[-1]


def _aspect(root: Floats, other: Floats) -> float:
    """The narrowest stretch between two shapes, over the widest."""
    return float(1 / np.linalg.cond(root @ np.linalg.inv(other)))


def cells_for(size: float) -> int:
    return round(np.clip(CELLS * size ** (1 / 6), *CELL_LIMITS))


def axis_nodes(values: Floats, size: float, ends: tuple[float, float], cells: int, finest: float) -> Floats:
    """Nodes between the `ends`, with about `cells` across the sorted `values`, and none under `finest`.

    The values have equal weights, and stand for `size` observations.
    """
    levels = np.linspace(0, 1, int(np.clip(size / PER_QUANTILE, 3, LEVELS.size)))
    anchors = np.interp(LEVELS, levels, np.quantile(values, levels))
    nodes = graded_nodes([anchors], *ends, cells)
    crowds = _crowds(values, size, nodes)
    if crowds.size:
        nodes = graded_nodes([anchors], *ends, cells, crowds)
    shares = _cell_shares(nodes, values, np.sort(np.r_[anchors[1:-1], crowds[0]]))
    counts = np.r_[0.0, np.cumsum(np.minimum(shares, np.diff(nodes) / finest) if finest else shares)]
    count = int(np.clip(round(counts[-1]), LEAST_CELLS, MOST_CELLS))
    nodes = np.interp(np.linspace(0, counts[-1], count + 1), counts, nodes)
    _, spreads, widths, shares = _groups(values, size, nodes)
    lost = shares @ ((spreads > 0) & (spreads < LOST * widths))
    if counts[-1] > MOST_COARSENING * MOST_CELLS or lost > 0.5:
        raise ValueError(
            f"The data lie in clusters so far apart that {MOST_CELLS} cells on an axis cannot resolve them. "
            "Fit the clusters one by one, or use ConvexMixture."
        )
    return nodes


def _cell_shares(nodes: Floats, values: Floats, anchors: Floats) -> Floats:
    """How much of a cell each should count for: less if it is far from any value, or much wider than the cell
    at the nearest of the `anchors`, where the data are dense."""
    widths = np.diff(nodes)
    middles = nodes[1:] - widths / 2
    emptiness = np.abs(middles - _nearest(values, middles)) / widths
    widening = widths / np.interp(_nearest(anchors, middles), middles, widths)
    return 1 / np.clip(np.maximum(1 + emptiness, widening / WIDE), 1.0, MOST_MERGED)


def _nearest(values: Floats, places: Floats) -> Floats:
    return values[((values[1:] + values[:-1]) / 2).searchsorted(places)]


def _groups(values: Floats, size: float, nodes: Floats) -> Floats:
    """A column for each cell that holds a crowd: the median of its values, the spread of their middle 80%,
    the cell's width, and its share of all the values."""
    firsts = np.r_[0, values.searchsorted(nodes[1:-1]), values.size]
    counts = np.diff(firsts)
    held = counts >= max(LEAST_CROWD / size, CROWD_SHARE) * values.size
    low, middle, high = values[firsts[:-1][held] + np.outer([0.1, 0.5, 0.9], counts[held]).astype(int)]
    return np.array((middle, high - low, np.diff(nodes)[held], counts[held] / values.size))


def _crowds(values: Floats, size: float, nodes: Floats) -> Floats:
    """Atoms, and small clusters that are lost in wide cells: a row of places, and one of their steps."""
    (places, spreads, widths, _), finest = _groups(values, size, nodes), np.diff(nodes).min()
    lost = widths > WIDE * np.maximum(spreads, finest)
    crowds = places[lost], np.maximum(spreads[lost] / CROWD_CELLS, finest)
    distinct, counts = np.unique(values, return_counts=True)
    atoms = distinct[counts >= max(LEAST_CROWD / size, ATOM_SHARE) * values.size]
    return np.hstack((crowds, (atoms, np.full(atoms.size, ATOM_STEP * finest))))


def zipped(columns: list[Floats], rising: bool) -> Indices:
    """Triangles between neighbouring columns of nodes, given their increasing heights; nodes count upwards.

    Where two columns have the same heights, each cell is cut along its `rising` diagonal or the other.
    """
    starts, triangles = np.cumsum([0, *map(len, columns)]), []
    for pair in pairwise(range(len(columns))):
        first, second = pair[::-1] if rising else pair
        middles = [columns[k][1:] + columns[k][:-1] for k in (first, second)]
        in_first = np.argsort(np.concatenate(middles), kind="stable") < middles[0].size
        own = starts[first] + in_first.cumsum() - in_first
        other = starts[second] + (~in_first).cumsum() - ~in_first
        triangles.append(np.column_stack((own, other, np.where(in_first, own, other) + 1)))
    return np.vstack(triangles)
