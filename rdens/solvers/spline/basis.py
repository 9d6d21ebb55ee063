"""Discrete B-splines: a local basis for the u on a grid whose D u is 0 except at some rows, the knots.

The derivative of order - 1 is constant between knots. Summing it order - 1 times gives u, and the same sums
turn the indicators of the pieces into the basis. Every difference, and every row of D, is stored at the last
node that it reads. Beyond the core of the grid, which holds the data, the end pieces are extrapolated, so
that long empty tails do not spoil the conditioning.
"""

from typing import NamedTuple

from rdens.arrays import Floats, Indices, leaf_kernel

WIDTH = 3  # the most functions that are not 0 at one node; lower orders leave the last ones at 0


class Basis(NamedTuple):
    """Piece s has the nodes from `starts[s]` to before `starts[s + 1]`.

    There, function s + a has the values `values[:, a]`. The coefficients of derivative d + 1 are the
    differences of those of derivative d, over `totals[d]`.
    """

    starts: Indices
    values: Floats
    totals: Floats


@leaf_kernel
def build(basis: Basis, steps: Floats, first: int, last: int, signs: Floats) -> int:
    """Fill in the basis for the core from node `first` to `last`, with knots where `signs` is not 0.

    Returns the number of pieces.
    """
    starts, values, totals = basis
    starts[0], pieces = 0, 1
    for j in range(signs.size):
        values[j, 0], values[j, 1], values[j, 2] = 1.0, 0.0, 0.0
        starts[pieces] = j
        pieces += signs[j] != 0.0
    starts[pieces] = signs.size
    for d in range(steps.shape[0] - 1, -1, -1):
        _total(starts[: pieces + 1], values, steps[d], first + d, last, totals[d])
        _sum_up(starts[: pieces + 1], values, steps[d], first + d, totals[d])
    return pieces


@leaf_kernel
def _total(starts: Indices, values: Floats, steps: Floats, anchor: int, last: int, totals: Floats) -> None:
    """The sum of each function over the core."""
    upper = 0.0
    for s in range(starts.size - 1):
        lower, upper = upper, 1e-300  # never 0, which would be a divisor
        for j in range(max(starts[s], anchor + 1), min(starts[s + 1], last + 1)):
            lower += values[j, 0] * steps[j]
            upper += values[j, 1] * steps[j]
        totals[s], totals[s + 1] = lower, upper


@leaf_kernel
def _sum_up(starts: Indices, values: Floats, steps: Floats, anchor: int, totals: Floats) -> None:
    """Replace the functions by the differences of their running sums, each rising by 1 over the core."""
    lower = upper = 0.0
    for j in range(anchor, -1, -1):
        falls = values[j, 0] * steps[j] / totals[0], values[j, 1] * steps[j] / totals[1]
        values[j, 0], values[j, 1], values[j, 2] = 1.0 - lower, lower - upper, upper
        lower, upper = lower - falls[0], upper - falls[1]
    upper = 0.0
    for s in range(starts.size - 1):
        lower, upper, lower_rate, upper_rate = upper, 0.0, 1.0 / totals[s], 1.0 / totals[s + 1]
        for j in range(max(starts[s], anchor + 1), starts[s + 1]):
            lower += values[j, 0] * steps[j] * lower_rate
            upper += values[j, 1] * steps[j] * upper_rate
            values[j, 0], values[j, 1], values[j, 2] = 1.0 - lower, lower - upper, upper


@leaf_kernel
def to_jumps(totals: Floats, coefficients: Floats) -> None:
    """Overwrite the front of a spline's coefficients with its D u at each knot."""
    for d in range(totals.shape[0] + 1):
        for a in range(coefficients.size - d - 1):
            rise = coefficients[a + 1] - coefficients[a]
            coefficients[a] = rise / totals[d, a] if d < totals.shape[0] else rise


@leaf_kernel
def from_jumps(totals: Floats, prices: Floats) -> None:
    """The transpose of `to_jumps`: from a price for each knot's jump, to one for each coefficient."""
    for d in range(totals.shape[0], -1, -1):
        count, previous = prices.size - d - 1, 0.0
        for a in range(count):
            scaled = prices[a] / totals[d, a] if d < totals.shape[0] else prices[a]
            prices[a], previous = previous - scaled, scaled
        prices[count] = previous
