"""Observations that could be seen only inside a window: delayed entry, deductibles and reporting delays.

A row's likelihood is that of its cell, over the probability of its window.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rdens.data.heaps import twin_groups
from rdens.data.interval_sample import IntervalSample
from rdens.data.lattice import Lattice
from rdens.data.observations import Ends
from rdens.data.spans import Spans, merge_spans
from rdens.numerics.arrays import Floats


@dataclass(eq=False)
class TruncatedSample(IntervalSample):
    """Rows (lower, upper, lo, hi), each a cell in its window (lo, hi]. Nothing passes the `limits`."""

    @classmethod
    def of(cls, cells: IntervalSample) -> Self:
        """From rows of four columns as the user stated them, which must determine a density."""
        data = cls(cells.rows, cells.row_weights, cells.counted, cells.names)
        lower, upper, low, high = data.weighted[0].T
        _check_overlap(low, high)
        if (lower <= low).all() or (upper >= high).all():
            raise ValueError(
                "The data do not determine a density: every row reaches the same end of its own window, so "
                "nothing shows where the mass stops. Check the event codes, and the order of the columns."
            )
        data.limits = float(low.min()), float(high.max())
        return data

    @property
    def seen(self) -> tuple[float, float]:
        return self.limits

    def windows_in(self, rows: Floats) -> tuple[Floats, Floats]:
        return rows[:, 2], rows[:, 3]

    def windows_of(self, most: float) -> Spans | None:
        """Whole lines are left out, so the weights may sum to less than 1."""
        rows, weights = self.weighted
        is_cut, tells = ((rows[:, k] > -np.inf) | (rows[:, k + 1] < np.inf) for k in (2, 0))
        if not is_cut.any():
            return None
        merged = merge_spans(rows[:, 2], rows[:, 3], weights, most)
        share = np.average(is_cut, weights=weights) / np.average(tells, weights=weights)
        return merged._replace(weights=share * merged.weights)

    def log_likelihoods(self, law: Any) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            values, chances = super().log_likelihoods(law), law.between(*self.rows[:, 2:].T.copy())
            return np.where(values > -np.inf, values - np.log(chances), values)

    def within(self, bounds: tuple[Ends, ...]) -> Self:
        """The windows need no cutting, since no fit has mass beyond the bounds."""
        (low, high), cells = bounds[0], super().within(bounds)
        data = self._beside(cells, lambda ends: ends)
        data.limits = (
            max(self.limits[0], -np.inf if low is None else low),
            min(self.limits[1], np.inf if high is None else high),
        )
        data.spans, data.windows = cells.spans, self.windows
        return data

    def mapped(self, forward: Callable[[Floats], Floats]) -> Self:
        cells = super().mapped(forward)
        return replace(self._beside(cells, forward), limits=cells.limits)

    def on(self, lattice: Lattice) -> Self:
        def edges(ends: Floats) -> Floats:
            return lattice.edge_above(ends + 1e-9 * lattice.step)  # arithmetic may leave one just short

        low, high = edges(np.array(self.limits))
        return replace(self._beside(super().on(lattice), edges), limits=(low, high))

    def resample(self, rng: np.random.Generator) -> Self:
        """It keeps the limits, so that every refit is conditional on the same range."""
        return self._with_rows_drawn(rng)

    def kinds(self) -> dict[str, float]:
        return super().kinds() | {
            "Truncated": self._count(np.isfinite(self.rows[:, 2]) | np.isfinite(self.rows[:, 3]))
        }

    def as_censored(self) -> IntervalSample:
        """The cells; the intervals below their windows; and those above. Empty ones weigh 0."""
        (lower, upper, low, high), (least, greatest) = self.rows.T, self.limits
        below, above = low > least, high < greatest
        ends = (
            np.r_[lower, np.where(below, least, lower), np.where(above, high, lower)],
            np.r_[upper, np.where(below, low, upper), np.where(above, greatest, upper)],
        )
        weights = 1.0 if self.row_weights is None else np.tile(self.row_weights, 3)
        weights = weights * np.r_[np.ones(lower.size), below, above]
        return IntervalSample(np.column_stack(ends), weights, names=self.names)

    def _beside(self, cells: IntervalSample, move: Callable[[Floats], Floats]) -> Self:
        """These cells, in the windows as `move` leaves them."""
        if cells is self:
            return replace(self)
        return replace(self, rows=np.column_stack((cells.rows, *map(move, self.rows[:, 2:].T.copy()))))


def in_windows(lower: Floats, upper: Floats, low: Floats, high: Floats) -> Floats:
    """The four columns, with each cell cut to its window.

    If an exact value is its window's lower end, all were meant to hold their lower ends, and are widened.
    """
    exact = lower == upper
    if (outside := (upper < low) | (lower > high) | (~exact & ((upper == low) | (lower == high)))).any():
        k = outside.argmax()
        raise ValueError(
            f"{outside.sum()} row(s) lie outside their own windows, where they could not have been seen; the "
            f"first is row {k}, with ends {lower[k]:g} and {upper[k]:g} in ({low[k]:g}, {high[k]:g}]. "
            "Measure both from the same origin, or remove those rows."
        )
    if (exact & (lower == low)).any():
        values = np.unique(lower[exact])
        gap = np.diff(values[twin_groups(values)]).min(initial=np.inf) if values.size > 1 else 0.0
        low = low - gap / 2
    return np.column_stack((np.maximum(lower, low), np.minimum(upper, high), low, high))


def _check_overlap(low: Floats, high: Floats) -> None:
    if low.max() < high.min():
        return
    order = low.argsort()
    reached = np.maximum.accumulate(high[order])[:-1]
    if (is_gap := reached <= low[order][1:]).any():
        raise ValueError(
            f"The data do not determine a density: no window reaches across {reached[is_gap][0]:g}, so "
            "nothing says how much of the probability lies on each side. Fit the two sides separately."
        )
