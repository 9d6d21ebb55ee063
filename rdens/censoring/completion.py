"""The E-step for one model: intervals become weighted points, spread as a fit spreads them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from rdens.data.cells import Cells, Spread, crude_law, place_nodes
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.data.spans import FAR, Sketch, Spans, joined
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.binning import bin_linearly, trapezoid_widths
from rdens.numerics.line.spreading import LEAST_MASS
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Space
from rdens.problem.spaces.grid import Grid

# Steps and power tails stay heavy right up to the end of their range, so that end decides their moments. At
# this many tail scales those are near an exponential tail's, and a lognormal one still has room for its mass.
NEAR = 6.0
NARROW = 0.25  # of a grid's cell: a shorter interval is binned as the point that it tends to
TRUST = 0.999  # in an earlier law; not 1, since EM never returns weight to where there is none


def span_of(data: IntervalSample, model: Problem) -> tuple[float, float]:
    """The range over which the intervals are spread. They must have been cut to the bounds already."""
    falls_fast = model.regularizer.concave and model.family.rho >= 0
    (low, high), (lower, upper, _) = data.sketch.reach(FAR if falls_fast else NEAR), data.spans
    holds_low, holds_high = model.regularizer.holds_ends
    # Below every interval that ends, mass would serve only the right-censored, which lose nothing without it.
    if not holds_low:
        low = max(low, lower[upper < math.inf].min())
    if not holds_high:
        high = min(high, upper[lower > -math.inf].max())
    return float(low), float(high)


def closed_bounds(data: IntervalSample, model: Problem) -> Ends:
    """Bounds for the convex problems. They must not move with the weights, which may vanish at an end."""
    ends = zip(model.bounds[0], span_of(data, model), data.sketch.is_open, strict=True)
    low, high = (reach if end is None or is_open else end for end, reach, is_open in ends)
    return low, high


@dataclass(eq=False)
class Completion:
    """For the problems that are like `model` in all but their sample, and are solved without a grid."""

    data: IntervalSample
    model: Problem

    @property
    def space(self) -> Grid | None:
        return None

    @cached_property
    def _held(self) -> tuple[bool, bool]:
        return self.model.regularizer.holds_ends

    @cached_property
    def cells(self) -> Cells:
        cut_tails = all(self._held)  # or one node's weight could be taken for an atom
        nodes = place_nodes(self.data.sketch, *span_of(self.data, self.model), cut_tails=cut_tails)
        return Cells.of(self.data.spans, nodes, self.data.windows)

    def problem(self, weights: Floats) -> Problem:
        """The convex problem with these weights at the nodes."""
        model = self.model
        sample = Sample.on_nodes(self.cells.nodes, weights, self.data)
        return Problem(sample, model.family, model.regularizer, model.bounds, model.grid)

    def first(self, law: Any = None) -> Floats:
        """Weights to start from: mostly those that a `law` gives, if there is one."""
        crude = self.given(PiecewiseLaw(*crude_law(self.data.sketch, *self.cells.nodes[[0, -1]]))).weights
        return crude if law is None else crude + TRUST * (self.given(law).weights - crude)

    def inconsistency(self, weights: Floats, law: Any) -> float:
        """Kolmogorov's distance between the weights that were fitted and those that the fit gives."""
        return float(np.abs(np.cumsum(self.given(law).weights - weights)).max())

    def given(self, law: Any, guide: Any = None) -> Spread:
        """The weights that a fit's law gives. On a grid, a `guide` law gives the tails their shape."""
        masses, (holds_low, holds_high) = self.cells.masses_of(law), self._held
        if holds_low != holds_high:  # Grenander's estimator carries weight back towards the closed end
            masses = masses.sum(axis=1)[:, None] * np.array([holds_high, holds_low], float)
        return self.cells.spread(masses)


@dataclass(eq=False)
class GridCompletion(Completion):
    """On a grid f is a mixture of tents, and each node gets the weight that its tent accounts for.

    Linear binning would blur the weights a little at every step, and EM would never settle.
    """

    grid: Grid

    @property
    def space(self) -> Grid:
        return self.grid

    @cached_property
    def cells(self) -> Cells:
        grid, (lower, upper, weights) = self.grid.nodes, self.data.spans
        middles = lower.clip(grid[0]) / 2 + upper.clip(max=grid[-1]) / 2
        narrow = upper - lower < NARROW * np.interp(middles, grid, trapezoid_widths(grid))
        spans = Spans(np.where(narrow, middles, lower), np.where(narrow, middles, upper), weights)
        nodes = np.union1d(np.concatenate(joined(spans, self.data.windows)[:2]).clip(grid[0], grid[-1]), grid)
        around = grid.searchsorted(nodes[:-1], side="right")[:, None] + np.array([-1, 0])
        return replace(Cells.of(spans, nodes, self.data.windows), targets=nodes.searchsorted(grid)[around])

    @cached_property
    def _around(self) -> Indices:
        """The grid's nodes on either side of each cell."""
        return self.grid.nodes.searchsorted(self.cells.nodes[self.cells.targets])

    @cached_property
    def _areas(self) -> Floats:
        """Under the two tents over each cell."""
        nodes = self.cells.nodes
        (left, right), widths = nodes[self.cells.targets].T, np.diff(nodes)
        share = (nodes[:-1] - left + widths / 2) / (right - left)
        return widths[:, None] * np.column_stack((1 - share, share))

    @cached_property
    def _tails(self) -> tuple[slice, slice]:
        """The grid's nodes whose tents lie wholly beyond the data's finite ends, outwards."""
        grid, (low, high) = self.grid.nodes, Sketch(joined(self.data.spans, self.data.windows)).extent
        below = int(grid.searchsorted(low, "right")) - 2
        return slice(below, None, -1) if below >= 0 else slice(0), slice(grid.searchsorted(high) + 1, None)

    def inconsistency(self, weights: Floats, law: Any) -> float:
        """Each tail counts as a whole, since the data say nothing of its shape."""
        grid = self.grid.nodes
        errors = bin_linearly(grid, self.cells.nodes, self.given(law).weights - weights).cumsum()
        below, above = (grid[tail].size for tail in self._tails)
        return float(np.abs(errors[max(below - 1, 0) : grid.size - above]).max())

    def given(self, law: Any, guide: Any = None) -> Spread:
        grid = self.grid.nodes
        heights, widths = law.pdf(grid), trapezoid_widths(grid)
        for tail in self._tails:
            shape = heights[tail] if guide is None else guide.pdf(np.ascontiguousarray(grid[tail]))
            shape = _without_rise(grid[tail], shape)
            if (mass := shape @ widths[tail]) > LEAST_MASS:
                heights[tail] = shape * ((heights[tail] @ widths[tail]) / mass)
        return self.cells.spread(heights[self._around] * self._areas)


def completion_on(data: IntervalSample, model: Problem, space: Space | None) -> Completion:
    """The E-step that suits a fit's space."""
    if space is None or space.scope != Grid.scope:
        return Completion(data, model)
    return GridCompletion(data, model, cast(Grid, space))


def _without_rise(nodes: Floats, heights: Floats) -> Floats:
    """A tail that rises no faster than it did nearer the data, and so never turns up again.

    The data cannot show a second mode beyond their last end, but a penalty's polynomial may make one.
    """
    if (heights[1:] <= heights[:-1]).all():
        return heights
    lengths = np.abs(np.diff(nodes))
    slopes = np.diff(np.log(np.maximum(heights, 1e-300))) / lengths
    excess = np.maximum(slopes - np.minimum.accumulate(slopes).clip(0.0), 0.0)
    return heights * np.exp(-np.append(0.0, np.cumsum(excess * lengths)))
