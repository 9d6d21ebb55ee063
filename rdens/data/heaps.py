"""Spreading tied values over the cells that they were rounded from, since ties reward spikes in a score.

A heap is a value that is clearly more common than both its neighbours. Several heaps are a coarser rounding,
as of ages to fives, and may have heaps of their own, as at tens. One that stands alone is a peak.
"""

import math

import numpy as np

from rdens.data.sample import Sample
from rdens.numerics.arrays import Flags, Floats, Indices

HEAP_RATIO, HEAP_NOISE = 1.3, 2.5  # a heap beats its neighbours by this factor, plus these Poisson deviations
LEAST_HEAPS = 4  # fewer make no pattern
AROUND = 5  # the values on each side that a lone heap is compared with, and spread over
PEAK_RATIO = 4.0  # a density that is smooth on the scale of the rounding does not fall so fast on both sides
PEAK_AMONG_HEAPS = 2.0  # heaps hold many values each, so less is needed to stand out among them
LEAST_PEAK = 7  # observations; rounding alone rarely ties so many among single neighbours
HOLE = 0.03  # of the rest: an inner value whose neighbours hold more is only rounded
LEAST_REST = 5  # distinct values that must remain beside the peaks, to fit a density to
TWIN_SPREAD, TWIN_SIZE = 1e-9, 1e-10  # values this near, against their spread and their size, are one
# Two random gaps are within this ratio one time in nine; on a half-filled lattice, one time in three.
EVEN_RATIO, EVEN_SHARE = 1.25, 0.22
LEAST_COPIED, COPIED_SHARE = 20, 0.3  # tied values, and their share of the rows; fewer tell little
PIECES = 16  # the most points that stand for one cell
WINDOWS, BINS = 8, 32  # in which clumps are counted
CHANCE_CLUMPING = 0.5  # three standard errors of the clumping of independent rows
THIRD_DIFFERENCE = np.array([1.0, -3, 3, -1])


def row_counts(sample: Sample) -> Floats:
    """The number of observations at each distinct point. A row is one, however large its relative weight."""
    (points, weights), (rows, relative) = sample.distinct, sample.weighted
    if sample.counted or sample.reduced is not None:
        return np.round(weights * sample.effective_size, 6)
    if len(points) == len(rows):
        return np.ones(len(points))
    return np.round((weights if relative is None else Sample(rows).distinct[1]) * len(rows))


def twin_groups(values: Floats) -> Indices:
    """The first of each run of sorted values that only arithmetic split, as 0.1 + 0.2 and 0.3."""
    middle = values[-1 - values.size // 10] - values[values.size // 10]
    gaps = values[1:] - values[:-1]
    near = np.flatnonzero(gaps < TWIN_SPREAD * middle)
    twins = near[gaps[near] < TWIN_SIZE * np.abs(values[near])]
    return np.delete(np.arange(values.size), twins + 1) if twins.size else np.arange(values.size)


def rounding_cells(values: Floats, counts: Floats, *, find_peaks: bool = True) -> tuple[Floats, Flags]:
    """For sorted distinct `values`, seen `counts` times: each one's width, and whether it is a peak."""
    widths, peaks, level = _nearest_gaps(values), np.zeros(values.size, bool), np.arange(values.size)
    while True:
        own = counts[level]
        beside = np.maximum(np.append(own[1:], 0), np.append(0, own[:-1]))
        heaped = own > HEAP_RATIO * beside + HEAP_NOISE * np.sqrt(own)
        if heaped.sum() < LEAST_HEAPS or not _rest_is_even(values[level], own, heaped):
            break
        level = level[heaped]
        widths[level] = _nearest_gaps(values[level])
    lone = np.flatnonzero(heaped) if heaped.sum() < LEAST_HEAPS else ()
    ratio = PEAK_AMONG_HEAPS if level.size < values.size else PEAK_RATIO
    for place in lone:
        around = np.r_[own[max(place - AROUND, 0) : place], own[place + 1 : place + 1 + AROUND]]
        stands_out = own[place] >= max(ratio * around.max(initial=0), LEAST_PEAK)
        gaps = np.diff(values[level[max(place - 1, 0) : place + 2]])
        is_midway = gaps.size == 2 and gaps.max() < EVEN_RATIO * gaps.min()  # as a rounded peak is
        leaves_hole = is_midway and beside[place] > HOLE * (counts.sum() - own[place])
        if stands_out and not leaves_hole and find_peaks and values.size >= LEAST_REST + len(lone):
            peaks[level[place]] = True
        elif around.size >= AROUND and around.min() >= beside[place] / 3:  # on a plateau, not a peak
            widths[level[place]] *= AROUND
    return np.where((counts > 1) & ~peaks, widths, 0.0), peaks


def are_copies(values: Floats, counts: Floats, widths: Floats) -> bool:
    """Whether the ties are repeated rows, as after a join or a resampling, rather than rounding.

    Rounding that ties much of a sample fills its lattice, so that the gaps beside a value are mostly equal.
    """
    gaps = np.diff(values)
    tied = ((counts > 1) & (widths <= _nearest_gaps(values)))[1:-1]
    weights = counts[1:-1] * tied
    even = np.maximum(gaps[1:], gaps[:-1]) < EVEN_RATIO * np.minimum(gaps[1:], gaps[:-1])
    many = tied.sum() >= LEAST_COPIED and weights.sum() > COPIED_SHARE * counts.sum()
    return bool(many and even[tied].mean() < EVEN_SHARE and weights @ even < EVEN_SHARE * weights.sum())


def clumping(values: Floats, counts: Floats, step: float) -> float:
    """The number of rows that are worth one independent row, as copies, heaps and near ties raise it.

    It is the variance of the counts in short bins about their trend, over Poisson's. A density's own sharp
    features show in only a few of the windows, so their median counts.
    """
    if values.size < 2:
        return 1.0
    length = min(max(values.size // WINDOWS, WINDOWS), values.size)
    ratios = []
    for first in np.linspace(0, values.size - length, WINDOWS).astype(int):
        x, seen = values[first : first + length] - values[first] + step / 2, counts[first : first + length]
        width = step * math.ceil(x[-1] / step / BINS) if step else x[-1] / (BINS - 0.5)
        binned = np.bincount((x / width).astype(int), seen)[: int((x[-1] + 0.6 * step) / width)]
        if binned.size <= THIRD_DIFFERENCE.size:
            ratios.append(1.0)
            continue
        noise = np.convolve(binned, THIRD_DIFFERENCE**2, "valid").sum()
        ratios.append(np.square(np.convolve(binned, THIRD_DIFFERENCE, "valid")).sum() / noise)
    return max(float(np.median(ratios)) - CHANCE_CLUMPING, 1.0)


def _nearest_gaps(values: Floats) -> Floats:
    gaps = np.diff(values)
    return np.minimum(np.append(gaps, gaps[-1:]), np.append(gaps[:1], gaps)) if gaps.size else np.zeros(1)


def _rest_is_even(values: Floats, counts: Floats, heaped: Flags) -> bool:
    """Whether the other values also lie midway between the heaps. If not, those are the modes of clusters."""
    heaps = values[heaped]
    phases = np.interp(values[~heaped], heaps, np.arange(heaps.size))
    inside = (phases > 0) & (phases < heaps.size - 1)
    midway = counts[~heaped] @ (inside & (np.abs(phases % 1 - 0.5) <= 0.25))
    return bool(midway >= 0.15 * (counts[~heaped] @ inside) - 1)  # half of them would, if they were even


def spread(values: Floats, counts: Floats, widths: Floats) -> tuple[Indices, Floats, Floats]:
    """Points in a triangle that reaches one cell either side of each value, reflected at the extremes.

    The triangles add up to a frequency polygon. A histogram's steps would still reward ripples.

    Returns the index of each point's value, its place, and its whole share of that value's count.
    """
    if not widths.any():
        return np.arange(values.size), values, counts
    pieces = np.where(widths > 0, np.clip(counts, 1, PIECES), 1).astype(int)
    owners = np.arange(values.size).repeat(pieces)
    rank, pieces = np.arange(owners.size) - (np.cumsum(pieces) - pieces)[owners], pieces[owners]
    centred = (2 * rank + 1) / pieces - 1
    places = values[owners] + widths[owners] * np.sign(centred) * (1 - np.sqrt(1 - np.abs(centred)))
    inside = np.clip(places, values[0], values[-1])
    before, after = (np.round(counts[owners] * (rank + end) / pieces) for end in (0, 1))
    return owners, np.clip(inside + (inside - places), values[0], values[-1]), after - before
