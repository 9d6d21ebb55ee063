"""Koenker and Mizera's problem on a one-dimensional grid:

    minimise  sum_j w_j g_j + sum_j c_j psi(g_j) + J(D g)

with linearly binned weights w, trapezoid widths c, and D the jumps of a derivative of g.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdens.arrays import Floats, kernel
from rdens.numerics.binning import trapezoid_widths
from rdens.numerics.differences import Differences, differences
from rdens.numerics.family import RenyiFamily
from rdens.regularizers import Decreasing, Increasing, Regularizer, Shape


@dataclass(eq=False)
class GridProblem:
    """`all_nodes` and `all_weights` cover the whole grid; the other arrays cover its `free` part."""

    all_nodes: Floats
    all_weights: Floats
    family: RenyiFamily
    regularizer: Regularizer

    @cached_property
    def free(self) -> slice:
        """Under a shape, f is 0 beyond the nodes that the data touch, except towards a closed end."""
        size = self.all_nodes.size
        if not isinstance(self.regularizer, Shape):
            return slice(0, size)
        touched = np.flatnonzero(self.all_weights)
        first = 0 if isinstance(self.regularizer, Decreasing) else touched[0]
        return slice(first, size if isinstance(self.regularizer, Increasing) else touched[-1] + 1)

    @property
    def nodes(self) -> Floats:
        return self.all_nodes[self.free]

    @property
    def weights(self) -> Floats:
        return self.all_weights[self.free]

    @cached_property
    def widths(self) -> Floats:
        return trapezoid_widths(self.all_nodes)[self.free]

    @property
    def order(self) -> int:
        return self.regularizer.order

    def differences(self, unit: float) -> Differences:
        """D: the jumps in derivative order - 1, with lengths in `unit`."""
        sign = self.regularizer.sign if isinstance(self.regularizer, Shape) else 1.0
        return differences(self.nodes, self.order, unit, sign)

    def spans(self, unit: float) -> Floats:
        """The length that each row of D stands for: the derivative of g is D g / spans."""
        return (self.nodes[self.order :] - self.nodes[: -self.order]) / (self.order * unit)

    @property
    def row_places(self) -> Floats:
        """The middle of each row's nodes."""
        count = max(self.nodes.size - self.order, 0)
        left, right = (self.nodes[first:][:count] for first in (self.order // 2, (self.order + 1) // 2))
        return left + (right - left) / 2

    @cached_property
    def scales(self) -> tuple[float, Floats, Floats]:
        """A width for the peak; and for each row of D, the length and the mass over which f varies there."""
        return _scales(self.nodes, self.weights, self.widths, self.order)

    def typical_multipliers(self, unit: float) -> Floats:
        """The natural size of h in each row."""
        _, lengths, masses = self.scales
        return masses * (lengths / unit) ** (self.order - 1)


@kernel
def _scales(nodes: Floats, weights: Floats, widths: Floats, order: int) -> tuple[float, Floats, Floats]:
    # The densest run of nodes that holds a quarter of the mass.
    peak_width, centre, first, mass = math.inf, nodes[0], 0, 0.0
    for j in range(nodes.size):
        mass += weights[j]
        while mass - weights[first] >= 0.25:
            mass -= weights[first]
            first += 1
        width = nodes[j] - nodes[first] + 0.5 * (widths[first] + widths[j])
        if mass >= 0.25 and width / mass < peak_width:
            peak_width, centre = width / mass, nodes[first] + 0.5 * (nodes[j] - nodes[first])
    count = max(nodes.size - order, 0)
    lengths, masses = np.empty(count), np.empty(count)
    tail = 0.0
    for j in range(nodes.size):
        tail += weights[j]
        if j >= order:
            masses[j - order] = tail
    tail = 0.0
    for j in range(nodes.size - 1, -1, -1):
        tail += weights[j]
        if j < count:
            middle = nodes[j] + 0.5 * (nodes[j + order] - nodes[j])
            lengths[j] = 0.25 * peak_width + abs(middle - centre)
            masses[j] = min(masses[j], tail) + 1e-3 * (0.25 * peak_width / lengths[j]) ** 2
    return peak_width, lengths, masses
