"""A grid that follows a distribution: fine where the mass is, and widening gradually into the tails."""

import math

import numpy as np

from rdens.numerics.arrays import Floats, kernel

LEVELS = np.linspace(0, 1, 33)  # few enough that the gaps between these quantiles are not mere noise
GROWTH = 0.1  # the most by which a cell is wider than its neighbour
# A cell is no real cell if it is this much narrower than the grid's middle half and than a cell within reach.
TWIN_GAP, TWIN_REACH = 1e-8, 4
FINEST = 1e-3  # of the median step: an atom or a pole must not draw the whole grid to itself
OPEN_REACH = 1e4  # in spans of the data; see `with_open_ends`
# The distances of the nodes beyond an open end, in cells. After the first 25, which hold most of a tail's
# mass, the growth itself grows, so as to arrive in few nodes.
OUTWARDS = np.cumsum(np.cumprod((1 + GROWTH) * 1.1 ** np.maximum(np.arange(80) - 25, 0)))


def graded_nodes(
    quantiles: list[Floats],
    low: float,
    high: float,
    cells: int,
    spots: Floats | None = None,
    finest: float = FINEST,
) -> Floats:
    """Nodes on [low, high], with about `cells` cells or more across each set of quantiles.

    Their levels are evenly spaced from 0 to 1, as `LEVELS` are. `spots` has two rows: further places, and the
    step that is wanted at each. No step is under `finest` times the median one.
    """
    check_resolution(low, high, cells)
    levels = quantiles[0].size - 1
    quantiles = [q if q[0] < q[-1] else np.array([low, q[0], high]) for q in quantiles]
    lefts, gaps = np.concatenate([(q[:-1], q[1:] - q[:-1]) for q in quantiles], axis=1)
    places, steps = (lefts + gaps / 2)[gaps > 0], gaps[gaps > 0] * (levels / cells)
    finest = finest * np.sort(steps)[steps.size // 2]
    if spots is not None:
        places, steps = np.concatenate((places, spots[0])), np.concatenate((steps, spots[1]))
    steps = np.maximum(steps, np.maximum(finest, 64 * np.spacing(np.abs(places))))
    order = places.argsort()
    x, counts = _count_cells(places[order], steps[order], low, high, 2 * (high - low) / cells)
    return np.interp(np.linspace(0, counts[-1], max(round(counts[-1]), 3) + 1), counts, x)


@kernel
def _count_cells(
    places: Floats, steps: Floats, low: float, high: float, widest: float
) -> tuple[Floats, Floats]:
    """Points about half a cell apart, and the number of cells up to each.

    The wanted step is the lower envelope of cones of slope `GROWTH`, one at each of the sorted `places`.
    """
    for k in range(1, places.size):
        steps[k] = min(steps[k], steps[k - 1] + GROWTH * (places[k] - places[k - 1]))
    for k in range(places.size - 2, -1, -1):
        steps[k] = min(steps[k], steps[k + 1] + GROWTH * (places[k + 1] - places[k]))
    x, counts, k, before = [low], [0.0], 0, math.nan
    while True:
        while k < places.size - 1 and places[k] < x[-1]:
            k += 1
        wanted = widest
        for near in (max(k - 1, 0), k):
            wanted = min(wanted, steps[near] + GROWTH * abs(x[-1] - places[near]))
        if len(x) > 1:
            counts.append(counts[-1] + 2 * (x[-1] - x[-2]) / (wanted + before))
        if x[-1] == high:
            return np.array(x), np.array(counts)
        x.append(min(x[-1] + wanted / 2, high))
        before = wanted


def with_open_ends(nodes: Floats, below: bool, above: bool) -> Floats:
    """Continue the grid outwards, so far that a penalized fit can leave next to no mass at its ends."""
    reach = min(OPEN_REACH * (nodes[-1] - nodes[0]), 1e305)

    def distances(cell: float, wanted: bool) -> Floats:
        return cell * OUTWARDS[: (OUTWARDS.searchsorted(reach / cell) + 1) * wanted]

    lower, upper = distances(nodes[1] - nodes[0], below), distances(nodes[-1] - nodes[-2], above)
    return np.concatenate((nodes[0] - lower[::-1], nodes, nodes[-1] + upper))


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
