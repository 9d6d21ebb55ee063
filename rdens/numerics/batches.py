"""Splitting long work, so that memory stays small and Ctrl-C is heard between the calls of a kernel.

Such a kernel should fill an argument: one that returns an array turns a pending Ctrl-C into a SystemError.
"""

BATCH_COST = 2e8  # nanoseconds: a fifth of a second


def batches(count: int, cost: float) -> list[slice]:
    """Slices of `count` rows, each of which takes roughly `cost` nanoseconds."""
    size = int(BATCH_COST / max(cost, 1.0)) + 1
    return [slice(first, first + size) for first in range(0, count, size)]
