"""Discrete B-splines: a local basis for the u on a grid whose D u is 0 except at some rows, the knots.

The derivative of order - 1 is constant between knots. Summing it order - 1 times gives u, and the same sums
turn the indicators of the pieces into the basis. Every difference, and every row of D, is stored at the last
node that it reads. Beyond the core of the grid, which holds the data, the end pieces are extrapolated, so
that long empty tails do not spoil the conditioning.
"""

from typing import NamedTuple

from rdens.numerics.arrays import Floats, Indices, leaf_kernel

WIDTH = 3  # the most functions that are not 0 at one node; lower orders leave the last ones at 0


class Line(NamedTuple):
    """A grid. `steps[d]` divides difference d + 1, and knots lie between the nodes `first` and `last`."""

    steps: Floats
    table: Floats
    first: int
    last: int


class Basis(NamedTuple):
    """Piece s has the nodes from `starts[s]` to before `starts[s + 1]`.

    There, function s + a has the values `values[:, a]`. The coefficients of derivative d + 1 are the
    differences of those of derivative d, over `totals[d]`. `rests` is scratch space.
    """

    starts: Indices
    values: Floats
    totals: Floats
    rests: Floats


@leaf_kernel
def build(basis: Basis, line: Line, signs: Floats) -> int:
    """Fill in the basis for the line's core, with knots where `signs` is not 0. Returns how many pieces."""
    starts, values, (steps, _, first, last) = basis.starts, basis.values, line
    starts[0], pieces = 0, 1
    for j in range(signs.size):
        values[j, 0], values[j, 1], values[j, 2] = 1.0, 0.0, 0.0
        starts[pieces] = j
        pieces += signs[j] != 0.0
    starts[pieces] = signs.size
    for d in range(steps.shape[0] - 1, -1, -1):
        _sum_backwards(basis, pieces, d, steps[d], first + d, last)
        _sum_forwards(basis, pieces, d, steps[d], first + d)
    return pieces


@leaf_kernel
def _sum_backwards(basis: Basis, pieces: int, d: int, steps: Floats, anchor: int, last: int) -> None:
    """Fill `totals[d]` with each function's sum over the core, and `rests` with its part beyond each node."""
    starts, values, totals, rests = basis
    lower = upper = 0.0
    for j in range(last + 1, steps.size):
        lower, upper = lower - values[j, 0] * steps[j], upper - values[j, 1] * steps[j]
        rests[j, 0], rests[j, 1] = lower, upper
    lower = 1e-300  # never 0, which would be a divisor
    for s in range(pieces - 1, -1, -1):
        lower, upper = 0.0, lower
        for j in range(min(starts[s + 1] - 1, last), max(starts[s] - 1, anchor), -1):
            rests[j, 0], rests[j, 1] = lower, upper
            lower, upper = lower + values[j, 0] * steps[j], upper + values[j, 1] * steps[j]
        totals[d, s], totals[d, s + 1] = lower, upper


@leaf_kernel
def _sum_forwards(basis: Basis, pieces: int, d: int, steps: Floats, anchor: int) -> None:
    """Replace the functions by the differences of their running sums, each rising by 1 over the core.

    Each value comes from the sums that are small there, so that it keeps its digits beside a long gap.
    """
    starts, values, totals, rests = basis
    lower = upper = 0.0
    for j in range(anchor, -1, -1):
        falls = values[j, 0] * steps[j] / totals[d, 0], values[j, 1] * steps[j] / totals[d, 1]
        values[j, 0], values[j, 1], values[j, 2] = 1.0 - lower, lower - upper, upper
        lower, upper = lower - falls[0], upper - falls[1]
    upper = 0.0
    for s in range(pieces):
        lower, upper, lower_rate, upper_rate = upper, 0.0, 1.0 / totals[d, s], 1.0 / totals[d, s + 1]
        for j in range(max(starts[s], anchor + 1), starts[s + 1]):
            lower += values[j, 0] * steps[j] * lower_rate
            upper += values[j, 1] * steps[j] * upper_rate
            left = rests[j, 0] * lower_rate
            middle = lower - upper if upper < 0.5 else rests[j, 1] * upper_rate - left
            values[j, 0], values[j, 1], values[j, 2] = left, middle, upper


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
