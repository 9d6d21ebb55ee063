"""The convex problem, as every solver and the certificate read it."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rdens.data.lattice import Lattice
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.data.scales import Scale
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.numerics.line.auto_grid import check_resolution
from rdens.numerics.line.binning import trapezoid_widths
from rdens.problem.regularizers.base import Regularizer

MAX_NODES, MAX_PLANE_NODES = 20_000, 40_000  # beyond these, rounding swamps third differences, or time does

HOLE = 1e-6  # of a cell that is left out; the solvers need some width at every node

Axis = int | Floats


class Counting(NamedTuple):
    """Counting measure on a `lattice` without its `holes`, both in the data's units, as seen on a `scale`."""

    lattice: Lattice
    scale: Scale
    holes: Floats

    def points(self, nodes: Floats) -> Floats:
        return self.lattice.nearest(self.scale.inverse(nodes))

    def widths(self, nodes: Floats) -> Floats:
        """Between nodes f is linear, so its sum is the trapezoid rule's, with the end cells made whole."""
        x, step = self.points(nodes), self.lattice.step
        widths = trapezoid_widths(x) - step * np.isin(x, self.holes)
        widths[[0, -1]] += step / 2
        return np.maximum(widths, HOLE * step) * np.exp(self.scale.log_slope(x))


@dataclass(eq=False)
class Problem:
    """Minimise sum w g(X) + integral of psi(g) + J(D g).

    `bounds` has one pair for each axis. An end that is None is the data's extreme, and an infinite one is
    open. `grid` has a count or the nodes for each axis, or is None where the user gave none. With
    `counting`, the integral is a sum over a lattice.
    """

    sample: Sample
    family: RenyiFamily
    regularizer: Regularizer
    bounds: tuple[Ends, ...]
    grid: tuple[Axis, ...] | None = None
    counting: Counting | None = None
    last_discretised: tuple[Any, Any] = field(default=(None, None), init=False, repr=False)

    @property
    def domain(self) -> tuple[tuple[float, float], ...]:
        """The bounds, with the data's extremes for the ends that are None or open."""
        return tuple(
            (_finite_or(low, least), _finite_or(high, greatest))
            for (low, high), (least, greatest) in zip(self.bounds, self.sample.extent, strict=True)
        )

    @property
    def open_ends(self) -> tuple[tuple[bool, bool], ...]:
        """For each axis, whether the density may run on below the data, and above them."""
        return tuple((low == -math.inf, high == math.inf) for low, high in self.bounds)

    def widths(self, nodes: Floats) -> Floats:
        """The weights of a rule on these nodes for the integral."""
        return trapezoid_widths(nodes) if self.counting is None else self.counting.widths(nodes)

    def given_nodes(self) -> tuple[Floats, ...]:
        """The user's grid, as the nodes of each axis."""
        return self._given_nodes

    @cached_property
    def _given_nodes(self) -> tuple[Floats, ...]:
        axes = zip(self.grid or (), self.domain, strict=True)
        return tuple(_even_nodes(*ends, axis) if isinstance(axis, int) else axis for axis, ends in axes)

    def is_spanned_by(self, axes: tuple[Floats, ...]) -> bool:
        """Whether these are the user's nodes or, if there are none, reach exactly as far as they should."""
        if self.grid is not None:
            return all(a is b or np.array_equal(a, b) for a, b in zip(axes, self.given_nodes(), strict=True))
        held = self.regularizer.holds_ends
        for nodes, domain, extent, is_open in zip(
            axes, self.domain, self.sample.extent, self.open_ends, strict=True
        ):
            for side, outward in ((0, -1), (1, 1)):
                reach = outward * nodes[-side]
                least = outward * (domain if held[side] else extent)[side]
                if reach < least or (held[side] and not is_open[side] and reach > least):
                    return False
        return True


def _finite_or(end: float | None, extreme: float) -> float:
    return extreme if end is None or math.isinf(end) else end


def _even_nodes(low: float, high: float, count: int) -> Floats:
    check_resolution(low, high, count)
    nodes = np.arange(count) * ((high - low) / (count - 1)) + low  # linspace's values, in a fifth of its time
    nodes[-1] = high
    return nodes
