"""Intervals sorted by kind and merged, and what can be said of them before any fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats
from rdens.numerics.line.binning import bin_linearly

# Above this many distinct values, exact points and the ends of intervals are binned on about as
# many. That moves the distribution function by far less than a sample of any size can show.
MOST_VALUES = 3000
FEWEST_CELLS = 3  # an interval that spans fewer of those nodes' cells is then better served by its middle
OUTERMOST = 300  # ends on each side, among which cells are too wide for that
FAR = 30.0  # tail scales, beyond which an exponential tail has a negligible e^-30 left
LEAST_SCALE = 0.1  # of the core's length, since a heavy tail's scale grows with the distance from the centre


class Spans(NamedTuple):
    """Distinct intervals and their weights; a point is an interval with equal ends."""

    lower: Floats
    upper: Floats
    weights: Floats


NO_SPANS = Spans(*np.empty((3, 0)))


def joined(spans: Spans, windows: Spans | None) -> Spans:
    """The intervals, and with any windows those too, and the whole line for the rows that they hid."""
    if windows is None:
        return spans
    return Spans(*map(np.concatenate, zip(spans, windows, ([-np.inf], [np.inf], [1e-9]), strict=True)))


def merge_spans(lower: Floats, upper: Floats, weights: Floats | None, most: float = MOST_VALUES) -> Spans:
    """Merge equal rows, in an order that does not depend on the input's. The weights come to sum to 1."""
    lower, upper = _snapped(lower, upper, most)
    exact, above, below = lower == upper, upper == np.inf, lower == -np.inf
    parts = []
    for kind, values in ((exact, lower), (above & ~below, lower), (below & ~above, upper)):
        if kind.any():
            chosen = None if weights is None else weights[kind]
            points, shares = _thinned(*Sample(values[kind], chosen).distinct, most)
            shares = shares * (np.count_nonzero(kind) if chosen is None else chosen.sum())
            first = kind.argmax()
            lows, highs = np.where(below[first], -np.inf, points), np.where(above[first], np.inf, points)
            parts.append((lows, highs, shares))
    if (kind := ~(exact | above | below)).any():
        chosen = None if weights is None else weights[kind]
        rows, shares = Sample(np.column_stack((lower[kind], upper[kind])), chosen).distinct
        parts.append(
            (rows[:, 0], rows[:, 1], shares * (np.count_nonzero(kind) if chosen is None else chosen.sum()))
        )
    if not parts:
        raise ValueError("Every interval is the whole line, so the data do not determine a density.")
    lows, highs, shares = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Spans(lows, highs, shares / shares.sum())


def _snapped(lower: Floats, upper: Floats, most: float) -> tuple[Floats, Floats]:
    """Where bounded intervals have very many ends, move each to the nearest of fewer."""
    bounded = np.flatnonzero((lower < upper) & (lower > -np.inf) & (upper < np.inf))
    if bounded.size <= most:
        return lower, upper
    ends = np.array([lower[bounded], upper[bounded]])
    values, shares = Sample(ends.ravel()).distinct
    if values.size <= 2 * most:
        return lower, upper
    nodes = _thinned(values, shares, most)[0]
    places = (nodes[:-1] + np.diff(nodes) / 2).searchsorted(ends)
    is_short, middles = places[1] - places[0] < FEWEST_CELLS, ends[0] + (ends[1] - ends[0]) / 2
    lower, upper = lower.copy(), upper.copy()
    is_outer = (ends[0] <= values[OUTERMOST]) | (ends[1] >= values[-OUTERMOST])
    lower[bounded], upper[bounded] = np.where(is_short, np.where(is_outer, ends, middles), nodes[places])
    return lower, upper


def _thinned(points: Floats, weights: Floats, most: float) -> tuple[Floats, Floats]:
    """Sorted points, binned on some of them: spread evenly in rank and value, and densely at the ends."""
    if points.size <= most:
        return points, weights
    count = int(most) // 3
    outer = np.geomspace(1, points.size / 2, count // 4).astype(int) - 1
    by_rank = np.cumsum(weights).searchsorted(np.linspace(0, 1, 2 * count)[:-1])
    by_value = points.searchsorted(np.linspace(points[0], points[-1], count // 2)[:-1])
    nodes = points[np.unique(np.concatenate((outer, points.size - 1 - outer, by_rank, by_value)))]
    return nodes, bin_linearly(nodes, points, weights)


def check_determined(spans: Spans) -> None:
    """Refuse data whose likelihood only grows as the density collapses to a point, or spreads without end."""
    lower, upper, weights = spans
    above, below = upper == np.inf, lower == -np.inf
    start = "The data do not determine a density:"
    if above.all() or below.all():
        side = "right" if above.all() else "left"
        raise ValueError(
            f"{start} every observation is censored on the {side}. Check the event codes or the ends."
        )
    if lower.max() <= upper.min():
        raise ValueError(
            f"{start} every interval holds or touches the point {upper.min():g}, so all the mass could lie "
            "there. At least two observations must lie apart."
        )
    if (above | below).all():
        centre = upper.min()  # to keep the digits of data far from 0
        later = np.average(upper[below] - centre, weights=weights[below])
        if later <= np.average(lower[above] - centre, weights=weights[above]):
            raise ValueError(
                f"{start} all are censored, and events are no more common at late inspections than at early "
                "ones. Give the known ends of the support, such as bounds=(0, None)."
            )


@dataclass(frozen=True)
class Sketch:
    """Crude locations and scales, from a stand-in point for each interval. No tail may pass the `limits`."""

    spans: Spans
    limits: tuple[float, float] = (-np.inf, np.inf)
    windows: Spans | None = None

    @cached_property
    def is_open(self) -> tuple[bool, bool]:
        """Whether a row may lie below the extent, and above it; or may have gone unseen there."""
        (lower, upper, _), (lows, highs, _) = self.spans, self.windows or NO_SPANS
        below = lower.min() == -np.inf or (lows > self.limits[0]).any()
        return bool(below), bool(upper.max() == np.inf or (highs < self.limits[1]).any())

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The least and the greatest finite end."""
        ends = np.concatenate(self.spans[:2])
        ends = ends[np.isfinite(ends)]
        return float(ends.min()), float(ends.max())

    @cached_property
    def core(self) -> tuple[float, float]:
        """The least upper end and the greatest lower one: a range that no far end can stretch."""
        return float(self.spans.upper.min()), float(self.spans.lower.max())

    @cached_property
    def stand_ins(self) -> Floats:
        """The middle of each interval's part of the core, or the finite end of a one-sided interval."""
        lower, upper, _ = self.spans
        lower, upper = np.where(lower == -np.inf, upper, lower), np.where(upper == np.inf, lower, upper)
        lower, upper = lower.clip(*self.core), upper.clip(*self.core)
        return lower + (upper - lower) / 2

    @cached_property
    def centre_and_spread(self) -> tuple[float, float]:
        """The median and the interquartile range of the stand-ins."""
        first, median, third = Sample(self.stand_ins, self.spans.weights).quantiles([0.25, 0.5, 0.75])
        return float(median), float(third - first) or self.core[1] - self.core[0]

    def reach(self, scales: float) -> tuple[float, float]:
        """The extent, carried on by so many tail scales on each side that is open."""
        (low, high), (below, above) = self.extent, self.is_open
        least = scales * LEAST_SCALE * (self.core[1] - self.core[0])
        if below:
            low = max(low - max(scales * self.tail_scales[0], least), self.limits[0])
        if above:
            high = min(high + max(scales * self.tail_scales[1], least), self.limits[1])
        return low, high

    @cached_property
    def tail_scales(self) -> tuple[float, float]:
        return self._tail_scale(-1), self._tail_scale(1)

    def _tail_scale(self, side: int) -> float:
        """The mean of an exponential tail below (side -1) or above (side 1): the exposure for each event.

        Only the outer half of the events count, since the hazard nearer the centre says little of the tail.
        """
        lower, upper, weights = self.spans
        events, outward = np.isfinite(upper if side > 0 else lower), side * self.stand_ins
        start = Sample(outward[events], weights[events]).quantiles(0.5)
        exposure = weights @ np.maximum(outward - start, 0.0)
        return max(float(exposure / (weights[events].sum() / 2)), self.centre_and_spread[1] / 4)
