"""The deepest valley in a sample on the line.

A log-concave density has one mode, so no window can be sparser than both the stretch to its left and the
stretch to its right. The evidence against that is the lesser of two binomial log-likelihood ratios, at the
best of many windows and stretches. Each ratio is reduced with the log of the number of disjoint places of its
size, since short ones have more chances. Sizes are counted in observations, so
no scale is preferred.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel

GROWTH = 1.5  # from one size of window or stretch to the next; finer steps add under 5% to the evidence
CHANCES = 1.8  # times the log of the number of places; by simulation, short stretches then win no more often


class Valley(NamedTuple):
    """`evidence` is a log-likelihood ratio; `cut` is the middle of the valley's widest gap."""

    evidence: float
    cut: float


def deepest_valley(x: Floats, counts: Floats, least: int) -> Valley:
    """Each side of the valley keeps at least `least` of the points, which stand for `counts` observations."""
    order = x.argsort()
    x, counts = x[order], counts[order]
    evidence, first, last = _scan(x, counts.cumsum() - counts / 2, least)
    if evidence == 0:
        return Valley(0.0, math.nan)
    widest = first + np.diff(x[first : last + 1]).argmax()
    return Valley(evidence, x[widest] + (x[widest + 1] - x[widest]) / 2)


@kernel
def _scan(x: Floats, ranks: Floats, least: int) -> tuple[float, int, int]:
    """The best evidence, and its window's ends. Wide windows go first, and let most others be skipped."""
    best, ends, size = 0.0, (0, 0), x.size // 3
    while size >= 1:
        for first in range(least - 1, x.size - least - size + 1, size // 4 + 1):
            last = first + size
            left = _best_stretch(x, ranks, first, last, -1, least, best)
            if left > best:
                both = min(left, _best_stretch(x, ranks, last, first, 1, least, best))
                if both > best:
                    best, ends = both, (first, last)
        size = int(size / GROWTH)
    return best, ends[0], ends[1]


@leaf_kernel
def _best_stretch(
    x: Floats, ranks: Floats, edge: int, other: int, way: int, least: int, floor: float
) -> float:
    """The most evidence, if it is over `floor`, that a stretch from one edge is denser than the window."""
    inside, width = abs(ranks[edge] - ranks[other]), abs(x[edge] - x[other])
    room, size, best = edge if way < 0 else x.size - 1 - edge, least - 1, floor
    while True:
        end = edge + way * min(size, room)
        beside, length = abs(ranks[end] - ranks[edge]), abs(x[end] - x[edge])
        excess = beside * width / length - inside
        # Were the stretch's density known exactly, the evidence would still be below excess^2 / (2 inside).
        if 0.0 < excess < math.inf and excess * excess > 2.0 * inside * best:
            mean = (inside + beside) / (width + length)
            ratio = inside * math.log(inside / width / mean) + beside * math.log(beside / length / mean)
            best = max(best, ratio - CHANCES * math.log(ranks[-1] / (inside + beside)))
        if size >= room:
            return best
        size = int(size * GROWTH) + 1
