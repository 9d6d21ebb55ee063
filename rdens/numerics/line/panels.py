"""A function of one variable that is smooth between given breaks: its integrals, peaks and crossings."""

from collections.abc import Callable

import numpy as np

from rdens.numerics.arrays import Flags, Floats, Indices

GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(8)
SIGN_BIT = np.int64(-(2**63))


def gauss_rule(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Gauss's points and weights, a row for each panel."""
    half = (right - left)[:, None] / 2
    return left[:, None] + half * (1 + GAUSS_NODES), half * GAUSS_WEIGHTS


def subdivide(breaks: Floats, parts: int) -> Floats:
    """The breaks, with each panel cut into equal parts."""
    inner = breaks[:-1, None] + np.diff(breaks)[:, None] * (np.arange(parts) / parts)
    return np.unique(np.r_[inner.ravel(), breaks[-1]])


def first_true(test: Callable[[Floats], Flags], low: Floats, high: Floats) -> Floats:
    """The least float in each (low, high] that passes a test, which fails at `low` and passes at `high`.

    It bisects the floats' ranks, so 64 steps find it exactly on any scale, with infinite ends too.
    """
    below, above = _rank(low), _rank(high)
    while (below + 1 < above).any():
        middle = (below >> 1) + (above >> 1) + ((below | above) & 1)  # rounded up, without overflow
        passed = test(_unrank(middle))
        below, above = np.where(passed, below, middle), np.where(passed, middle, above)
    return _unrank(above)


def _rank(x: Floats) -> Indices:
    bits = np.ascontiguousarray(x, dtype=float).view(np.int64)
    return np.where(bits < 0, SIGN_BIT - bits, bits)


def _unrank(rank: Indices) -> Floats:
    return np.where(rank < 0, SIGN_BIT - rank, rank).view(np.float64)


def prominent_peaks(values: Floats, dip: float) -> Indices:
    """The places of the local maxima from which the values fall by over `dip`, or end, on both sides."""
    rising = np.r_[True, values[1:] > values[:-1], False]
    peaks, top, bottom = [], None, -np.inf
    for i in np.flatnonzero(rising[:-1] != rising[1:]):
        if top is None:
            top, bottom = (i if values[i] > bottom + dip else None), min(bottom, values[i])
        elif values[i] > values[top]:
            top = i
        elif values[i] < values[top] - dip:
            peaks.append(top)
            top, bottom = None, values[i]
    return np.array(peaks if top is None else [*peaks, top], dtype=np.int64)
