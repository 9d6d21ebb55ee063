"""Weighted observations that are known only to lie in intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rdens.data.cells import Cells, place_nodes
from rdens.data.empirical import empirical_corners, empirical_name, levels_at
from rdens.data.lattice import Lattice
from rdens.data.observations import Ends, Observations
from rdens.data.sample import Sample, check_spread
from rdens.data.spans import FAR, MOST_VALUES, Sketch, Spans, check_determined, merge_spans
from rdens.numerics.arrays import Floats

MOST_IMPUTED = 10_000  # points; enough to place a grid and to guess lam, which is all that they are for


def four_ends(rows: Floats) -> Floats:
    """Values, or the rows of intervals, as four rows: the two ends of each cell and of each window."""
    ends = np.array([rows, rows]) if rows.ndim == 1 else rows.T
    return np.vstack((ends, np.full((2, len(rows)), [[-np.inf], [np.inf]])))[:4]


@dataclass(eq=False)
class IntervalSample(Observations):
    """Rows (lower, upper) in input order, each for the interval (lower, upper]; equal ends are a point.

    Data that were mapped to a scale keep, as `limits`, how far their tails could reach before that.
    """

    rows: Floats
    row_weights: Floats | None = None
    counted: bool = False
    names: tuple[str, ...] | None = None
    reduced: tuple[int, float] | None = None
    limits: tuple[float, float] = field(default=(-math.inf, math.inf), kw_only=True)

    exact = False

    @property
    def ndim(self) -> int:
        return 1

    def ends_of(self, rows: Floats) -> tuple[Floats, Floats]:
        """The lower and the upper ends of some of the rows."""
        return rows[:, 0], rows[:, 1]

    @cached_property
    def spans(self) -> Spans:
        """The distinct intervals that say anything. Very many one-sided ones, or points, are binned."""
        rows, weights = self.weighted
        return merge_spans(*self.ends_of(rows), weights)

    def windows_in(self, rows: Floats) -> tuple[Floats, Floats]:
        """The ends of the windows of some of the rows."""
        return np.full(len(rows), -np.inf), np.full(len(rows), np.inf)

    def exposure(self, law: Any, x: Floats) -> Floats:
        """How many rows are seen near each x, for each that would be if there were no windows."""
        if self.windows is None:
            return np.ones(x.size)
        lows, highs, weights = self.windows
        rates = weights / np.maximum(law.between(lows, highs), 1 / self.effective_size)
        held = ((lows <= x[:, None]) & (x[:, None] <= highs)) @ rates + max(1 - weights.sum(), 0.0)
        return np.maximum(held, 1 / self.effective_size)

    def windows_of(self, most: float) -> Spans | None:
        """The distinct windows, if there are any; binned, if there are more than `most`."""
        return None

    @cached_property
    def windows(self) -> Spans | None:
        return self.windows_of(MOST_VALUES)

    @cached_property
    def sketch(self) -> Sketch:
        return Sketch(self.spans, self.limits, self.windows)

    @property
    def extent(self) -> tuple[tuple[float, float], ...]:
        return (self.sketch.extent,)

    @property
    def followed(self) -> tuple[float, float]:
        (low, high), (lower, upper, _) = self.sketch.extent, self.spans
        return low if lower.min() == -math.inf else -math.inf, high if upper.max() == math.inf else math.inf

    def check(self) -> None:
        check_determined(self.spans)
        check_spread(*self.sketch.extent)

    def within(self, bounds: tuple[Ends, ...]) -> "IntervalSample":
        low, high = bounds[0]
        low, high = -math.inf if low is None else low, math.inf if high is None else high
        if low <= self.spans.lower.min() and self.spans.upper.max() <= high:
            return self
        lower, upper = self.ends_of(self.weighted[0])
        outside = (upper < low) | (lower > high) | ((lower < upper) & ((upper == low) | (lower == high)))
        if outside.any():
            raise ValueError(
                f"{outside.sum()} observation(s) lie outside the bounds {bounds[0]}, such as "
                f"({lower[outside][0]:g}, {upper[outside][0]:g}]. Widen the bounds, or remove them."
            )
        return self._with_ends(*(np.clip(ends, low, high) for ends in self.ends_of(self.rows)))

    def mapped(self, forward: Callable[[Floats], Floats]) -> "IntervalSample":
        self.check()  # or the tails would have no scale
        data = self._with_ends(*(forward(np.ascontiguousarray(ends)) for ends in self.ends_of(self.rows)))
        low, high = forward(np.array(self.sketch.reach(FAR)))
        return replace(data, limits=(float(low), float(high)))

    def _with_ends(self, lower: Floats, upper: Floats) -> "IntervalSample":
        rows = np.column_stack((lower, upper))
        return IntervalSample(rows, self.row_weights, self.counted, self.names, self.reduced)

    def points(self, law: Any = None) -> Sample:
        """With no law, a one-sided interval is cut at the extent. The law must be a `PiecewiseLaw`."""
        if law is None:
            lower, upper = (np.clip(ends, *self.sketch.extent) for ends in self.spans[:2])
            return Sample(lower + (upper - lower) / 2, self.spans.weights, True, self.names, self.sizes)
        cells = self._cells
        return Sample.on_nodes(cells.nodes, cells.spread(cells.masses_of(law)).weights, self)

    def imputed(self, law: Any) -> Sample:
        """A sample of the data's size, at even quantiles of the intervals as the law spreads them."""
        count = min(max(round(self.effective_size), 5), MOST_IMPUTED)
        x, levels = self._cells.corners(self._cells.masses_of(law))
        return Sample(np.interp((np.arange(count) + 0.5) / count, levels, x), names=self.names)

    @cached_property
    def _cells(self) -> Cells:
        nodes = place_nodes(self.sketch, *self.sketch.reach(FAR), cut_tails=True)
        return Cells.of(self.spans, nodes, self.windows)

    def exact_part(self) -> Sample | None:
        (lower, upper), weights = self.ends_of(self.rows), self.row_weights
        exact = (lower == upper) & (True if weights is None else weights > 0)
        kept = None if weights is None else weights[exact]
        return Sample(lower[exact], kept, self.counted) if exact.any() else None

    def split_at(self, atoms: Floats) -> tuple[Floats, Self]:
        """An interval that holds an atom is shared with it, as the estimate without a model shares it."""
        (x, levels), (lower, upper) = self.empirical(), self.ends_of(self.rows)
        masses = levels[x.searchsorted(atoms, "right") - 1] - levels[x.searchsorted(atoms)]
        before = np.append(0.0, masses.cumsum())
        if before[-1] > 1 - 1e-9:
            raise ValueError(
                "The atoms take all the probability, and leave no density to fit; pass atoms=()."
            )
        at_atoms = np.diff(before[atoms.searchsorted([lower, upper], "right")], axis=0)[0]
        held = levels_at(x, levels, upper) - levels_at(x, levels, lower)
        shares = (1 - at_atoms / np.maximum(held, 1e-300)).round(9)
        return masses, self._keeping(
            np.where(lower == upper, ~np.isin(lower, atoms), shares), 1 - masses.sum()
        )

    def on(self, lattice: Lattice) -> "IntervalSample":
        """Each row as the cells of the points that it holds, or of the nearest point if it holds none."""
        lower, upper = self.ends_of(self.rows)
        first, last = (lattice.edge_above(lattice.snapped(ends)) for ends in (lower, upper))
        own = lattice.nearest(upper)
        first, last = np.where(
            first < last, [first, last], lattice.edge_above(np.array([own - lattice.step / 2, own]))
        )
        return self._with_ends(first, last)

    def log_likelihoods(self, law: Any) -> Floats:
        lower, upper = (np.ascontiguousarray(ends) for ends in self.ends_of(self.rows))
        values, exact = np.empty(lower.size), lower == upper
        values[exact] = law.log_scores(lower[exact])
        with np.errstate(divide="ignore", invalid="ignore"):
            values[~exact] = np.log(law.between(lower[~exact], upper[~exact]))
        return values

    def reweighted(self, row_weights: Floats) -> Self:
        return replace(self, row_weights=row_weights, counted=False, reduced=None)

    def resample(self, rng: np.random.Generator) -> "IntervalSample":
        if self.counted or self.weighted[1] is None:
            lower, upper, weights = self.spans
            counts = rng.multinomial(round(self.effective_size), weights).astype(float)
            return IntervalSample(np.column_stack((lower, upper)), counts, True, self.names)
        return self._with_rows_drawn(rng)

    def _with_rows_drawn(self, rng: np.random.Generator) -> Self:
        """Each row keeps its relative weight."""
        drawn = Sample(self.rows, self.row_weights, self.counted).resample(rng)
        return replace(self, rows=drawn.rows, row_weights=drawn.row_weights, reduced=None)

    def kinds(self) -> dict[str, float]:
        lower, upper = self.ends_of(self.rows)
        above, below = upper == np.inf, lower == -np.inf
        kinds = {
            "Exact": lower == upper,
            "Right-censored": above & ~below,
            "Left-censored": below & ~above,
            "Interval-censored": (lower < upper) & (above == below),
        }
        return {label: count for label, kind in kinds.items() if (count := self._count(kind))}

    def _count(self, chosen: np.ndarray) -> int:
        weights = self.weights_or_ones
        return round((weights if self.counted else np.sign(weights)) @ chosen)

    @cached_property
    def _all_spans(self) -> Spans:
        rows, weights = self.weighted
        return merge_spans(*self.ends_of(rows), weights, most=math.inf)

    @property
    def empirical_name(self) -> str:
        return empirical_name(self.spans, self.windows)

    def empirical(self) -> tuple[Floats, Floats]:
        return self._empirical

    @cached_property
    def _empirical(self) -> tuple[Floats, Floats]:
        return empirical_corners(self._all_spans, self.windows_of(math.inf))


@dataclass(eq=False)
class RoundedSample(IntervalSample):
    """Values in input order, each for the interval of length `step` around it."""

    step: float = 1.0

    def ends_of(self, rows: Floats) -> tuple[Floats, Floats]:
        return rows - self.step / 2, rows + self.step / 2

    @cached_property
    def spans(self) -> Spans:
        values, weights = Sample(self.rows, self.row_weights).distinct
        return Spans(*self.ends_of(values), weights)

    @property
    def _all_spans(self) -> Spans:
        return self.spans

    def fitted_values(self, law: Any) -> Floats:
        return law.pdf(self.rows)

    def kinds(self) -> dict[str, float]:
        return {f"Read as rounded to {self.step:g}": self.nobs}
