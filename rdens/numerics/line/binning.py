"""On a one-dimensional grid: the cell that holds a point, linear binning and the trapezoid rule."""

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel


@leaf_kernel
def locate(edges: Floats, x: float, guess: int) -> int:
    """The last interval whose first edge is at most x (else the first).

    A right `guess`, as sorted points give, is taken at once. The search itself does not branch on x.
    """
    if (edges[np.uint64(guess)] <= x) & (x < edges[np.uint64(guess + 1)]):
        return guess
    first, count = 0, edges.size - 1
    while count > 1:
        half = count >> 1
        first += half * (edges[np.uint64(first + half)] <= x)
        count -= half
    return first


def trapezoid_widths(nodes: Floats) -> Floats:
    halves = np.diff(nodes) / 2
    widths = np.append(halves, 0.0)
    widths[1:] += halves
    return widths


def bin_linearly(nodes: Floats, points: Floats, weights: Floats | None) -> Floats:
    """Share each point's weight (1 if None) between the nodes around it, in one pass and with no sort."""
    return _bin(nodes, points, np.empty(0) if weights is None else weights)


@kernel
def _bin(nodes: Floats, points: Floats, weights: Floats) -> Floats:
    totals = np.zeros(nodes.size)
    last = nodes.size - 2
    first, rate = nodes[0], (last + 1) / (nodes[-1] - nodes[0])
    for i in range(points.size):
        x, weight = points[i], weights[i] if weights.size else 1.0
        guess = min(max(int((x - first) * rate), 0), last)  # right if the spacing is even
        j = np.uint64(locate(nodes, x, guess))
        after = j + np.uint64(1)
        share = (x - nodes[j]) / (nodes[after] - nodes[j])
        # A point that misses a node only by rounding must not touch the next one.
        share = 0.0 if share < 1e-10 else 1.0 if share > 1.0 - 1e-10 else share
        totals[j] += weight * (1.0 - share)
        totals[after] += weight * share
    return totals
