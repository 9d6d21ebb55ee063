"""The difference operator D of a one-dimensional grid: the jumps in a derivative of u.

D is applied as repeated differences, each followed by a scaling, so that it removes constants exactly
and the rounding in D'h telescopes. Its explicit rows serve for factorising and for bounding rounding.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats, kernel, leaf_kernel

ROW_ROUNDING = 1e-15  # the relative error of a sum of four products, a few ulps
ORIGIN_SHIFT = 10.0  # a returned u is good to an ulp of abs(u) plus this, the largest shift of its origin
TAIL_FLOOR = 1e-3  # the mass credited to rows beyond the data, so that their multipliers have a size


class Differences(NamedTuple):
    """`rates[k]` scales difference k + 1; row i of D is `stencils[i]`, on the nodes from i."""

    rates: Floats
    stencils: Floats


@kernel
def differences(nodes: Floats, order: int, unit: float, sign: float) -> Differences:
    rates = np.empty((order, nodes.size))
    for k in range(1, order + 1):
        for i in range(nodes.size - k):
            rates[k - 1, i] = sign if k == order else k * unit / (nodes[i + k] - nodes[i])
    stencils = np.empty((max(nodes.size - order, 0), order + 1))
    for i in range(stencils.shape[0]):
        stencils[i, 0] = 1.0
        for k in range(order):  # the transpose, from the last difference to the first
            previous = 0.0
            for j in range(k + 1):
                scaled = stencils[i, j] * rates[order - 1 - k, i + j]
                stencils[i, j], previous = previous - scaled, scaled
            stencils[i, k + 1] = previous
    return Differences(rates, stencils)


@leaf_kernel
def apply(operator: Differences, u: Floats, floor: float, jumps: Floats, rounding: Floats) -> None:
    """Fill the front of `jumps`, which is as long as u, with D u.

    `rounding` gets a bound on the effect of rounding u, which is good to an ulp of abs(u) + floor.
    """
    rates, stencils = operator
    for j in range(u.size):
        jumps[j] = u[j]
    for k in range(rates.shape[0]):
        for i in range(u.size - k - 1):
            jumps[i] = (jumps[i + 1] - jumps[i]) * rates[k, i]
    for i in range(stencils.shape[0]):
        size = 0.0
        for j in range(stencils.shape[1]):
            size += abs(stencils[i, j]) * (abs(u[i + j]) + floor)
        rounding[i] = ROW_ROUNDING * size


@leaf_kernel
def apply_transpose(operator: Differences, h: Floats, masses: Floats, rounding: Floats) -> None:
    """Fill `masses` with D'h, and `rounding` with a bound on the effect of rounding h."""
    rates, stencils = operator
    for j in range(masses.size):
        masses[j], rounding[j] = h[j] if j < h.size else 0.0, 0.0
    for k in range(rates.shape[0] - 1, -1, -1):
        previous = 0.0
        for i in range(masses.size - k - 1):
            scaled = masses[i] * rates[k, i]
            masses[i], previous = previous - scaled, scaled
        masses[max(masses.size - k - 1, 0)] = previous
    for i in range(h.size):
        for j in range(stencils.shape[1]):
            rounding[i + j] += ROW_ROUNDING * abs(stencils[i, j] * h[i])


@leaf_kernel
def residual_size(residuals: Floats, rounding: Floats, u: Floats, power_integral: float) -> float:
    """The size of P_n - f - D'h beyond rounding: its mass up to any node, or its effect on the objective."""
    running = largest = effect = 0.0
    for j in range(u.size):
        running += residuals[j]
        largest = max(largest, abs(running) - rounding[j])
        effect += max(abs(residuals[j]) - rounding[j], 0.0) * abs(u[j])
    return max(largest, effect / power_integral) if running == running else math.inf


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
