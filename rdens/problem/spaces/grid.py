"""Koenker and Mizera's problem on a one-dimensional grid:

    minimise  sum_j w_j g_j + sum_j c_j psi(g_j) + J(D g)

with linearly binned weights w, trapezoid widths c, and D the jumps of a derivative of g.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from rdens.laws.law import Law
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.line.auto_grid import with_open_ends
from rdens.numerics.line.binning import bin_linearly
from rdens.numerics.line.differences import GridOperator, Peak, residual_size
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import Term
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.discrete import Discrete, DiscreteSpace

PEAK_MASS = 0.25  # enough that noise does not pick the peak, and little enough to find one of several modes
NEGLIGIBLE = 1e-10  # the mass of a cell at which a tail is cut: a hundredth of the certificate's tolerance


class BinnedGrid(Discrete):
    """`space` is the whole grid; `nodes`, `weights` and `widths` cover its `free` part.

    Under a shape, f is 0 beyond the nodes that the data touch, except towards an end that is `held`.
    """

    def __init__(self, space: "Grid", weights: Floats, widths: Floats, held: tuple[bool, bool]) -> None:
        touched = weights.nonzero()[0]
        self.free: slice = slice(0 if held[0] else touched[0], weights.size if held[1] else touched[-1] + 1)
        self.space, self.nodes, self.weights = space, space.nodes[self.free], weights[self.free]
        self.widths = widths[self.free]

    @cached_property
    def peak(self) -> Peak:
        return Peak(*_find_peak(self.nodes, self.weights, self.widths))

    def operator(self, term: Term, unit: float) -> GridOperator:
        return GridOperator(self.nodes, self.weights, self.peak, term.order, term.sign, unit)

    def masses(self, fit: Fit) -> Floats:
        return self.widths * np.exp(fit.log_density()[self.free])

    def log_integral(self, fit: Fit) -> tuple[float, float]:
        return float(self.widths.sum()), float(self.widths @ fit.log_density()[self.free])

    def imbalance(self, residuals: Floats, rounding: Floats, u: Floats, power_integral: float) -> float:
        return residual_size(residuals, rounding, u, power_integral)

    def dual_curve(self, operator: Operator, multipliers: Floats) -> tuple[Floats, Floats]:
        return cast(GridOperator, operator).places, multipliers.copy()


class Grid(DiscreteSpace[BinnedGrid]):
    """u holds at the nodes, and f is linear between them."""

    def suits(self, problem: Problem) -> bool:
        return problem.sample.ndim == 1 and problem.is_spanned_by((self.nodes,))

    def bin(self, problem: Problem) -> BinnedGrid:
        # Sorted points bin several times faster, but only an automatic grid has paid for the sort.
        points = problem.sample.distinct if problem.grid is None else problem.sample.weighted
        totals = bin_linearly(self.nodes, *points)
        widths = problem.widths(self.nodes)
        return BinnedGrid(self, totals / totals.sum(), widths, problem.regularizer.holds_ends)

    def law(self, fit: Fit) -> PiecewiseLaw:
        kept = self.shown(fit)
        log_f = fit.log_density()[kept]
        return PiecewiseLaw(self.nodes[kept], log_f[:-1], log_f[1:], 1.0)

    def bends(self, problem: Problem, fit: Fit) -> Floats:
        """The rows where D u outweighs h, each against its natural size, between the free nodes' ends."""
        grid, part = self.discretise(problem), (self.terms_at(problem, fit) or [])[-1]
        operator: Any = part.operator
        jumps = part.jumps / np.maximum(1 - fit.rho * fit.u[grid.free][1:][: operator.size], 1)
        bent = jumps * (operator.reaches / fit.unit) ** (operator.order - 1) > part.h / operator.typical_h
        places = np.r_[grid.nodes[0], operator.places[bent], grid.nodes[-1]]
        return places if grid.nodes.size > 1 else self.nodes

    def curve(self, law: Law) -> tuple[Floats, Floats]:
        return self.nodes.copy(), law.pdf(self.nodes)


@kernel
def _find_peak(nodes: Floats, weights: Floats, widths: Floats) -> tuple[float, float]:
    """The densest run of nodes that holds `PEAK_MASS`."""
    peak_width, centre, first, mass = math.inf, nodes[0], 0, 0.0
    for j in range(nodes.size):
        mass += weights[j]
        while mass - weights[first] >= PEAK_MASS:
            mass -= weights[first]
            first += 1
        width = nodes[j] - nodes[first] + 0.5 * (widths[first] + widths[j])
        if mass >= PEAK_MASS and width / mass < peak_width:
            peak_width, centre = width / mass, nodes[first] + 0.5 * (nodes[j] - nodes[first])
    return peak_width, centre


@dataclass(eq=False)
class OpenGrid(Grid):
    """For penalized fits that run on past the data. The nodes beyond the ends of `inner` belong to open ends.

    At an open end it reaches so far that its last nodes only stand in for infinity. A heavy tail may leave a
    speck of mass there, as on the whole line it would send one to infinity. The density leaves those nodes
    out.
    """

    inner: Floats

    def __post_init__(self) -> None:
        if self.inner.size != 2:
            raise ValueError("inner must hold the two ends of the domain")

    def shown(self, fit: Fit) -> slice:
        """Beyond `inner`: as far as f has mass that counts, and no farther than where it is lowest."""
        nodes, log_f, (low, high) = self.nodes, fit.log_density(), self.inner
        return slice(nodes.size - _reach(-nodes[::-1], log_f[::-1], -low), _reach(nodes, log_f, high))

    def curve(self, law: Law) -> tuple[Floats, Floats]:
        return law.curve()


def grid_for(problem: Problem, nodes: Floats) -> Grid:
    """The grid with these `nodes` on the problem's domain, continued at its open ends."""
    if not any(problem.open_ends[0]):
        return Grid(nodes)
    return OpenGrid(with_open_ends(nodes, *problem.open_ends[0]), nodes[[0, -1]])


def _reach(nodes: Floats, log_f: Floats, high: float) -> int:
    last = max(int(nodes.searchsorted(high)), 1)
    if last >= nodes.size - 1:
        return nodes.size
    stops = log_f[last:-1] + np.log(nodes[last + 1 :] - nodes[last:-1]) < math.log(NEGLIGIBLE)
    lowest = int(log_f[last:].argmin())
    return last + 1 + (min(int(stops.argmax()), lowest) if stops.any() else lowest)
