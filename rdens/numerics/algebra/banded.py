"""LU with partial pivoting for a few diagonals on each side; several times LAPACK's speed at such widths.

Callers pass `half`, the number of diagonals on each side, as a constant, so that the inner loops unroll.
"""

from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, Indices, leaf_kernel


class Factors(NamedTuple):
    """Row i of `bands` holds columns i - half to i + half. It ends in `half` spare rows of zeros."""

    bands: Floats
    lower: Floats
    pivots: Indices

    @classmethod
    def empty(cls, size: int, half: int) -> "Factors":
        return cls(np.empty((size + half, 2 * half + 1)), np.empty((size, half)), np.empty(size, np.int64))


@leaf_kernel
def factorise(factors: Factors, half: int) -> None:
    """Overwrite `bands` with U, each row starting at the reciprocal of its diagonal."""
    (bands, lower, pivots), width = factors, 2 * half + 1
    for i in range(half):
        for j in range(width):
            bands[i, j] = bands[i, j + half - i] if j + half - i < width else 0.0
    for i in range(pivots.size):
        best, largest = 0, abs(bands[i, 0])
        for r in range(1, half + 1):
            size = abs(bands[i + r, 0])
            best, largest = r if size > largest else best, max(size, largest)
        pivots[i] = best
        for j in range(width):
            bands[i, j], bands[i + best, j] = bands[i + best, j], bands[i, j]
        inverse = bands[i, 0] = 1.0 / bands[i, 0]
        for r in range(1, half + 1):
            factor = lower[i, r - 1] = bands[i + r, 0] * inverse
            for j in range(1, width):
                bands[i + r, j - 1] = bands[i + r, j] - factor * bands[i, j]
            bands[i + r, width - 1] = 0.0


@leaf_kernel
def substitute(factors: Factors, half: int, x: Floats) -> None:
    """Overwrite the right-hand side x, which has 2 * half + 1 spare zeros at the end, with the solution."""
    bands, lower, pivots = factors
    for i in range(pivots.size):
        x[i], x[i + pivots[i]] = x[i + pivots[i]], x[i]
        for r in range(1, half + 1):
            x[i + r] -= lower[i, r - 1] * x[i]
    for i in range(pivots.size - 1, -1, -1):
        value = x[i]
        for j in range(2 * half, 0, -1):
            value -= bands[i, j] * x[i + j]
        x[i] = value * bands[i, 0]
