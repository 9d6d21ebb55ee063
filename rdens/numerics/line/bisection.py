"""Finding the interval that holds a point."""

import numpy as np

from rdens.numerics.arrays import Floats, leaf_kernel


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
