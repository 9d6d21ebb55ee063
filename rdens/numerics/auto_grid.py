"""A grid that follows a distribution: fine where the mass is, and widening gradually into the tails."""

import numpy as np

from rdens.arrays import Floats

LEVELS = np.linspace(0, 1, 33)
GROWTH = 0.1  # the most by which a cell is wider than its neighbour
# A cell is no real cell if it is this much narrower than the grid's middle half and than a cell within reach.
TWIN_GAP, TWIN_REACH = 1e-8, 4


def graded_nodes(quantiles: list[Floats], low: float, high: float, cells: int) -> Floats:
    """Nodes on [low, high], with about `cells` cells or more across each set of quantiles at `LEVELS`."""
    check_resolution(low, high, cells)
    span = high - low
    quantiles = [np.unique(q if q[0] < q[-1] else np.r_[low, q, high]) for q in quantiles]
    centres = np.concatenate([q[:-1] + np.diff(q) / 2 for q in quantiles])
    steps = np.concatenate([np.diff(q) for q in quantiles]) * ((LEVELS.size - 1) / cells)
    steps = np.maximum(
        steps, np.maximum(max(1e-3 * np.median(steps), 1e-14 * span), 64 * np.spacing(np.abs(centres)))
    )
    # The wanted step is the lower envelope of cones; integrate its reciprocal on points that resolve it.
    offsets = (steps[:, None] * (1.5 ** np.arange(75) - 1)).ravel()
    around = centres.repeat(75)
    x = np.concatenate((around - offsets, around + offsets, [low, high]))
    x = np.unique(x[(x >= low) & (x <= high)])
    wanted = np.minimum((steps + GROWTH * np.abs(x[:, None] - centres)).min(axis=1), 2 * span / cells)
    count = np.r_[0.0, np.cumsum(np.diff(x) * 2 / (wanted[1:] + wanted[:-1]))]
    return np.unique(np.interp(np.linspace(0, count[-1], max(round(count[-1]), 3) + 1), count, x))


def check_resolution(low: float, high: float, count: int) -> None:
    if (high - low) / count < 4 * np.spacing(max(abs(low), abs(high))):
        raise ValueError(
            f"Floating point cannot place {count} nodes between {low!r} and {high!r}; centre the data."
        )


def with_nodes(nodes: Floats, required: Floats) -> Floats:
    """Add the `required` points, and remove the inner nodes that they crowd."""
    cell = np.clip(nodes.searchsorted(required) - 1, 0, nodes.size - 2)
    share = (required - nodes[cell]) / (nodes[cell + 1] - nodes[cell])
    crowded = np.setdiff1d(cell + (share > 0.5), [0, nodes.size - 1])
    return np.union1d(np.delete(nodes, crowded), required)


def without_twins(nodes: Floats) -> Floats:
    """Merge nodes that only arithmetic split, as 0.1 + 0.2 and 0.3: rounding would hide any bend there."""
    bulk = nodes[3 * (nodes.size - 1) // 4] - nodes[nodes.size // 4]
    while True:
        gaps = np.diff(nodes)
        nearby = np.lib.stride_tricks.sliding_window_view(np.pad(gaps, TWIN_REACH), 2 * TWIN_REACH + 1)
        twins = gaps < TWIN_GAP * np.minimum(nearby.max(axis=1), bulk)
        if not twins.any():
            return nodes
        kept = np.flatnonzero(np.r_[True, ~twins])
        nodes = np.append(nodes[kept[:-1]], nodes[-1])
