"""The E-step for one model: intervals become weighted points, spread as a fit spreads them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rdens.arrays import Floats
from rdens.data.cells import Cells, Spread, crude_masses, place_ends, place_nodes
from rdens.data.censored import FAR
from rdens.data.interval_sample import IntervalSample
from rdens.problem import Problem
from rdens.regularizers.base import Ends
from rdens.spaces.base import Fit

# Steps and power tails stay heavy right up to the end of their range, so that end decides their moments. At
# this many tail scales those are near an exponential tail's, and a lognormal one still has room for its mass.
NEAR = 6.0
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
    censored = data.spans.lower.min() == -math.inf, data.spans.upper.max() == math.inf
    ends = zip(model.bounds[0], span_of(data, model), censored, strict=True)
    low, high = (reach if end is None or is_censored else end for end, reach, is_censored in ends)
    return low, high


@dataclass(eq=False)
class Completion:
    """For the problems that are like `model` in all but their sample, solved on a `grid` or without one."""

    data: IntervalSample
    model: Problem
    grid: Floats | None = None

    @classmethod
    def of(cls, data: IntervalSample, model: Problem, fit: Fit) -> "Completion":
        """On the fit's grid, if it has one."""
        return cls(data, model, fit.space.nodes if fit.space.scope == "grid" else None)

    @cached_property
    def cells(self) -> Cells:
        sketch, span = self.data.sketch, span_of(self.data, self.model)
        if self.grid is None:
            nodes = place_nodes(sketch, *span, cut_tails=all(self.model.regularizer.holds_ends))
        else:
            nodes = np.union1d(place_ends(sketch, *span), self.grid.clip(*span))
        return Cells.of(self.data.spans, nodes)

    def problem(self, weights: Floats) -> Problem:
        """The convex problem with these weights at the nodes."""
        model = self.model
        sample = self.data.sample_on(self.cells.nodes, weights)
        return Problem(sample, model.family, model.regularizer, model.bounds, model.grid)

    def first(self, law: Any = None) -> Floats:
        """Weights to start from: mostly those that a `law` gives, if there is one."""
        crude = self.cells.spread(self._placed(crude_masses(self.data.sketch, self.cells.nodes))).weights
        return crude if law is None else crude + TRUST * (self.given(law).weights - crude)

    def given(self, law: Any) -> Spread:
        """The weights that a fit's law gives."""
        masses = self.cells.masses_of(law) if self.grid is None else self._trapezoids(law)
        return self.cells.spread(self._placed(masses))

    def _placed(self, masses: Floats) -> Floats:
        """Grenander's estimator carries a point's weight back over the cell towards the closed end."""
        holds_low, holds_high = self.model.regularizer.holds_ends
        if self.grid is not None or holds_low == holds_high:
            return masses
        return masses.sum(axis=1)[:, None] * np.array([holds_high, holds_low], float)

    def _trapezoids(self, law: Any) -> Floats:
        """The grid's own rule. Linear binning would blur the weights a little more at every step."""
        nodes, (low, high) = self.cells.nodes, self.data.sketch.extent
        heights = law.pdf(nodes)
        _keep_falling(heights[: nodes.searchsorted(low) + 1][::-1])
        _keep_falling(heights[nodes.searchsorted(high) :])
        return np.column_stack((heights[:-1], heights[1:])) * (np.diff(nodes) / 2)[:, None]


def _keep_falling(tail: Floats) -> None:
    """The data cannot show a second mode beyond their last end, but a penalty's polynomial may make one."""
    falls = np.flatnonzero(tail[1:] < tail[:-1])
    if falls.size:
        tail[falls[0] :] = np.minimum.accumulate(tail[falls[0] :])
