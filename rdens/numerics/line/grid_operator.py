"""The operator D of a one-dimensional grid, with the natural sizes of its rows for the data on that grid."""

from typing import Any, NamedTuple

import numpy as np

from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.line.differences import apply, apply_transpose, differences

ORIGIN_SHIFT = 10.0  # a returned u is good to an ulp of abs(u) plus this, the largest shift of its origin
TAIL_FLOOR = 1e-3  # the mass credited to rows beyond the data, so that their multipliers have a size


class Peak(NamedTuple):
    """The reciprocal of the data's density where it is highest, and where that is."""

    width: float
    centre: float


class GridOperator(Operator):
    """`sign` times the jumps in derivative `order` - 1, with lengths in `length`.

    For each row, `spans` has the length that it stands for, so that the derivative is D u / spans;
    `reaches` and `masses` have the distance and the probability over which f varies there; and
    `typical_h` has the natural size of its multiplier.
    """

    def __init__(
        self, nodes: Floats, weights: Floats, peak: Peak, order: int, sign: float, length: float
    ) -> None:
        self.nodes, self.order, self.length = nodes, order, length
        self.differences = differences(nodes, order, length, sign)
        self.sizes = _row_sizes(nodes, weights, peak, order, length)
        self.spans, self.reaches, self.masses, self.typical_h = self.sizes
        self.size = self.spans.size

    @property
    def places(self) -> Floats:
        """The middle of each row's nodes."""
        left, right = (self.nodes[first:][: self.size] for first in (self.order // 2, (self.order + 1) // 2))
        return left + (right - left) / 2

    def apply(self, u: Floats) -> tuple[Floats, Floats]:
        jumps, rounding = np.empty(u.size), np.empty(self.size)
        apply(self.differences, u, ORIGIN_SHIFT, jumps, rounding)
        return jumps[: self.size], rounding

    def transposed(self, h: Floats) -> tuple[Floats, Floats]:
        masses, rounding = np.empty(self.nodes.size), np.empty(self.nodes.size)
        apply_transpose(self.differences, h, masses, rounding)
        return masses, rounding

    def row_weights(self, p: float) -> Floats | float:
        return 1.0 if p == 1 else self.spans ** (1 - p)

    def distance(self, u: Floats, jumps: Floats, bases: Floats) -> float:
        """Undoing every wrong jump bounds the distance, however the jumps are spread over the rows."""
        return self.hidden_by(self.cone.shortfalls(jumps), bases)

    def in_log_units(self, by_row: Floats, bases: Floats) -> float:
        return _sum_in_log_units(by_row, bases)

    def hidden_by(self, rounding: Floats, bases: Floats) -> float:
        return _sum_in_log_units(rounding * self.typical_h, bases)

    def matrix(self) -> Any:
        from scipy import sparse

        bands, shape = list(self.differences.stencils.T), (self.size, self.nodes.size)
        return sparse.diags_array(bands, offsets=range(self.order + 1), shape=shape).tocsr()


@kernel
def _row_sizes(nodes: Floats, weights: Floats, peak: Peak, order: int, length: float) -> Floats:
    sizes = np.empty((4, max(nodes.size - order, 0)))
    spans, reaches, masses, typical_h = sizes[0], sizes[1], sizes[2], sizes[3]
    tail, near = 0.0, 0.25 * peak.width
    for j in range(nodes.size):
        tail += weights[j]
        if j >= order:
            masses[j - order] = tail
    tail = 0.0
    for j in range(nodes.size - 1, -1, -1):
        tail += weights[j]
        if j < spans.size:
            width = nodes[j + order] - nodes[j]
            spans[j], reaches[j] = width / (order * length), near + abs(nodes[j] + 0.5 * width - peak.centre)
            masses[j] = typical_h[j] = min(masses[j], tail) + TAIL_FLOOR * (near / reaches[j]) ** 2
            for _ in range(order - 1):
                typical_h[j] *= reaches[j] / length
    return sizes


@kernel
def _sum_in_log_units(by_row: Floats, bases: Floats) -> float:
    total = 0.0
    for i in range(by_row.size):
        base = 1.0
        for j in range(i, i + 1 + bases.size - by_row.size):
            base = max(base, bases[j])
        total += by_row[i] / base
    return total
