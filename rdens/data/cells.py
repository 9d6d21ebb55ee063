"""Intervals as runs of cells between nodes, on which their weight can be spread as a density spreads it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rdens.data.sample import Sample
from rdens.data.spans import Sketch, Spans, joined
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.spreading import LEAST_MASS, end_masses, share_out

# Cells near the centre are this many to the interquartile range, and widen in proportion to the distance
# beyond it. A knot is then within 1% of that range from its best place, which costs under 1e-6 in likelihood.
CELLS_PER_SPREAD = 60
MOST_CELLS = 1200  # added between the ends, however many decades the data span
CELLS_BY_MASS = 150  # no cell holds much over the reciprocal of this, so that far clusters are resolved too
TWINS = 1e-10  # ends nearer than this many interquartile ranges were split only by arithmetic
LEAST_SEEN = 1e-12  # is added to the mass, so that no window stands for unseen rows without number


class Spread(NamedTuple):
    weights: Floats  # at the nodes; they sum to 1
    log_likelihood: float  # the weighted mean over the intervals, leaving out the exact points


@dataclass(frozen=True, eq=False)
class Cells:
    """Interval i covers the cells from `starts[i]` up to `stops[i]`; `fixed` weighs the exact points.

    `targets` has, for each cell, the two nodes that its weight goes to. Any `windows` have the starts, stops
    and weights of further runs. Each stands for unseen rows outside it, (1 - P) / P of them if P is its mass.
    """

    nodes: Floats
    starts: Indices
    stops: Indices
    weights: Floats
    fixed: Floats
    targets: Indices
    windows: tuple[Indices, Indices, Floats] | None = None

    @classmethod
    def of(cls, spans: Spans, nodes: Floats, windows: Spans | None = None) -> "Cells":
        """Each end goes to its nearest node, but a window keeps one cell."""
        middles = nodes[:-1] + np.diff(nodes) / 2
        starts, stops = (_nearest(nodes, middles, ends) for ends in spans[:2])
        wide = starts < stops
        fixed = np.bincount(starts[~wide], spans.weights[~wide], nodes.size).astype(float)
        targets = np.arange(nodes.size - 1)[:, None] + np.arange(2)
        cells = cls(nodes, starts[wide], stops[wide], spans.weights[wide], fixed, targets)
        if windows is None:
            return cells
        starts = _nearest(nodes, middles, windows.lower).clip(max=nodes.size - 2)
        stops = _nearest(nodes, middles, windows.upper).clip(starts + 1)
        return replace(cells, windows=(starts, stops, windows.weights))

    def masses_of(self, law: Any) -> Floats:
        """The parts of each cell's mass, under a piecewise law, that linear binning gives to its two ends."""
        return end_masses(self.nodes, law.knots, law.log_left, law.log_right, law.rho)

    def spread(self, masses: Floats) -> Spread:
        """Share each interval's weight among its cells' targets, in proportion to `masses`."""
        rates, at_nodes, log_likelihood = self._shared(masses[:, 0] + masses[:, 1])
        shares = (rates[:, None] * masses).ravel()
        return Spread(at_nodes + np.bincount(self.targets.ravel(), shares, at_nodes.size), log_likelihood)

    def corners(self, masses: Floats) -> tuple[Floats, Floats]:
        """The distribution function of the intervals so shared: (x, F) just before each node, and at it."""
        in_cells = masses[:, 0] + masses[:, 1]
        rates, at_nodes, _ = self._shared(in_cells)
        return self.nodes.repeat(2), np.column_stack((np.append(0.0, rates * in_cells), at_nodes)).cumsum()

    def _shared(self, in_cells: Floats) -> tuple[Floats, Floats, float]:
        """The weight for each unit of a cell's mass; the weights at the nodes; and the log-likelihood."""
        totals, rates = share_out(in_cells, self.starts, self.stops, self.weights)
        at_nodes = self.fixed
        if totals.size and totals.min() <= LEAST_MASS:  # beyond the support, take the end that is nearer
            lost = totals <= LEAST_MASS
            nearer = np.clip(in_cells.argmax(), self.starts[lost], self.stops[lost])
            at_nodes, totals[lost] = (
                at_nodes + np.bincount(nearer, self.weights[lost], at_nodes.size),
                LEAST_MASS,
            )
        log_likelihood = float(self.weights @ np.log(totals))
        if self.windows is None:
            return rates, at_nodes, log_likelihood
        unseen, log_seen = self.unseen(in_cells)
        total = 1 + unseen @ in_cells
        return (rates + unseen) / total, at_nodes / total, log_likelihood - log_seen

    def unseen(self, in_cells: Floats, floor: float = LEAST_SEEN) -> tuple[Floats, float]:
        """The weight of unseen rows for each unit of a cell's mass, and the windows' mean log-probability."""
        if self.windows is None:
            return np.zeros(in_cells.size), 0.0
        chances, seen = share_out(in_cells + floor / in_cells.size, *self.windows)
        return np.maximum(self.windows[2] @ (1 / chances) - seen, 0.0), float(
            self.windows[2] @ np.log(chances)
        )


def _nearest(nodes: Floats, middles: Floats, points: Floats) -> Indices:
    places = middles.searchsorted(points)
    # The middle of two neighbouring floats rounds to one of them.
    after = np.minimum(places + 1, nodes.size - 1)
    return np.where(nodes[after] == points, after, places)


def _place_ends(spans: Spans, spread: float, low: float, high: float) -> Floats:
    """`low`, `high` and the intervals' distinct ends between them."""
    ends = np.unique(np.concatenate((*spans[:2], [low, high])).clip(low, high))
    room = np.maximum(TWINS * spread, 4 * np.spacing(np.abs(ends[1:])))
    ends = ends[np.concatenate(([True], np.diff(ends) > room))]
    return np.append(ends[: max(ends.size - 1, 1)], high)


def place_nodes(
    sketch: Sketch, low: float, high: float, *, cut_tails: bool, spans: Spans | None = None
) -> Floats:
    """The ends of intervals and windows within [low, high], and finer nodes wherever weight is spread.

    The data say nothing of the shape beyond the last finite end. Unless `cut_tails`, that is a single cell.
    Some other `spans` may stand in for the sketch's own.
    """
    centre, spread = sketch.centre_and_spread
    spans = spans or joined(sketch.spans, sketch.windows)
    ends = _place_ends(spans, spread, low, high)
    places = np.arcsinh((ends - centre) / spread)
    lengths = np.diff(places)
    coarse = Cells.of(spans, ends)
    masses = lengths * share_out(lengths, coarse.starts, coarse.stops, coarse.weights)[1]
    rate = min(CELLS_PER_SPREAD, MOST_CELLS / (places[-1] - places[0]))
    wanted = np.where(masses > 0, np.maximum(rate * lengths, CELLS_BY_MASS * masses), 1.0)
    if not cut_tails:
        wanted[(ends[1:] > sketch.extent[1]) | (ends[:-1] < sketch.extent[0])] = 1.0
    most = np.diff(ends) / (16 * np.spacing(np.maximum(np.abs(ends[1:]), np.abs(ends[:-1]))))
    counts = np.maximum(np.ceil(np.minimum(wanted, most) - 1e-6), 1).astype(int)

    firsts = np.concatenate(([0], np.cumsum(counts)))
    nodes = centre + spread * np.sinh(np.interp(np.arange(firsts[-1] + 1), firsts, places))
    nodes[firsts] = ends
    return np.unique(nodes)


def crude_law(sketch: Sketch, low: float, high: float) -> tuple[Floats, Floats, Floats, float]:
    """The pieces of a law to start from, on [low, high]: even near the core, and exponential beyond."""
    widths = sketch.spans.upper - sketch.spans.lower
    bounded = np.isfinite(widths)  # an outer interval no wider than is usual starts even, like the others
    usual = Sample(widths[bounded], sketch.spans.weights[bounded]).quantiles(0.5) if bounded.any() else 0.0
    margin = max(sketch.centre_and_spread[1], min(float(usual), sketch.core[1] - sketch.core[0]))
    first, last = np.clip([sketch.core[0] - margin, sketch.core[1] + margin], *sketch.extent)
    knots = np.unique(np.clip([low, first, last, high], low, high))
    below, above = sketch.tail_scales
    drops = np.maximum((first - knots) / below, (knots - last) / above)
    log_f = -np.maximum(drops, 0.0) - np.log(last - first)
    return knots, log_f[:-1], log_f[1:], 0.0
