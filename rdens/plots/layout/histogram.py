"""One-dimensional data as a picture shows them: their bars, their steps, and what is out of view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdens.data.heaps import row_counts, twin_groups
from rdens.data.lattice import find_lattice
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats
from rdens.plots.layout.view import LEVELS, View

MOST_BARS = 120  # about four pixels each
MOST_GIVEN_BARS = 60  # a table with more bins than this has noisy bars, so neighbours are joined
# A bar's width is this many interquartile ranges over the cube root of n. Freedman and Diaconis have 2,
# which hides the second mode of many samples.
BAR_WIDTH = 1.2
WIDENINGS = {"Kaplan-Meier": 1.7, "Turnbull": 3.0}  # these estimates move in fewer and larger jumps
FEW = 2.5  # observations: a bar with fewer stands far above the density on a logarithmic axis
MOST_JOINED = 6  # bars; a longer one would hide that an outlier stands alone
MOST_STEPS = 30  # of a lattice, that each get a bar however few the data
UNSEEN = 1e-9  # a smaller share is only rounding in a cumulative sum


@dataclass(eq=False)
class LineData:
    """`data` as given, and as `points` that spread any intervals. They hold `share` of the probability."""

    data: Observations
    points: Sample
    share: float = 1.0

    @property
    def name(self) -> str:
        return "data" if self.data.exact else self.data.empirical_name

    @property
    def censored(self) -> bool:
        """Whether the bars and steps are estimates, rather than counts."""
        return self.name in WIDENINGS

    @cached_property
    def quantiles(self) -> Floats:
        """They run from one end of the data to the other."""
        low, high = self.data.extent[0]
        points, weights = self.points.distinct
        inner = points[weights.cumsum().searchsorted(LEVELS[1:-1]).clip(0, points.size - 1)]
        return np.r_[low, inner.clip(low, high), high]

    @cached_property
    def corners(self) -> tuple[Floats, Floats]:
        """The corners of the distribution function that the data give without a model."""
        if self.data.exact and self.data.reduced is not None and self._step is None:
            points, weights = self.points.distinct  # nodes, each holding the data on both sides of it
            levels = weights.cumsum() - weights / 2
            return np.r_[points[0], points, points[-1]], np.r_[0.0, levels, 1.0]
        return self.data.empirical()

    def cdf(self, x: Floats) -> Floats:
        """The share of the data up to each x; at the data's first point, the share before it."""
        corners, levels = self.corners
        return np.where(x <= corners[0], levels[0], np.interp(x, corners, levels))

    def edges(self, view: View, widening: float = 1.0) -> Floats:
        """Bars that look equally wide, and that cut no bin of a table and no step of rounded values."""
        ends = max(self.quantiles[0], view.low), min(self.quantiles[-1], view.high)
        count = self._bar_count(view, ends, widening * WIDENINGS.get(self.name, 1))
        if self.name == "histogram":
            given = np.unique(self.corners[0][view.holds(self.corners[0])])
            given = given[np.diff(given, prepend=-np.inf) > 1e-9 * np.abs(given)]
            if given.size <= MOST_GIVEN_BARS + 1:
                return given
            return np.unique(given[given.searchsorted(view.even(count + 1, ends)).clip(0, given.size - 1)])
        if (step := self._step) is None:
            return view.even(count + 1, ends)
        origin = self.points.distinct[0][self.points.distinct[0].searchsorted(ends[0])] - step / 2
        total = np.ceil((ends[1] - origin) / step)
        if view.warped:
            return origin + step * np.unique(np.r_[np.floor((view.even(count, ends) - origin) / step), total])
        each = max(1, round(total / count)) if total > MOST_STEPS else 1
        return origin + step * np.r_[0 : max(total - each / 2, 1) : each, total]  # no sliver is left over

    def bars(self, view: View) -> tuple[Floats, Floats]:
        """The heights and the edges of a histogram, in units of density."""
        edges = self.edges(view)
        if view.heavy and self.name != "histogram":
            edges = _without_sparse_bars(edges, self.data.effective_size * np.diff(self.cdf(edges)))
        return self.share * np.diff(self.cdf(edges)) / np.diff(edges), edges

    def hidden(self, view: View) -> tuple[Floats, Floats]:
        """Where the view or the censoring stops at each end, and the shares of the data beyond."""
        ends = np.array([max(view.low, self.quantiles[0]), min(view.high, self.quantiles[-1])])
        shares = np.abs([0, 1] - self.cdf(ends))
        return ends, np.where(shares > UNSEEN, shares, 0.0)

    def _bar_count(self, view: View, ends: tuple[float, float], widening: float) -> int:
        length, spread = view.length(ends), view.length(np.quantile(view.quantiles, [0.25, 0.75]))
        # A quarter of the range stands for a wider interquartile range, as between two clusters.
        width = widening * BAR_WIDTH * min(spread, length / 4) / self.data.effective_size ** (1 / 3)
        return int(np.clip(np.ceil(length / width), 2, MOST_BARS / (2 if view.warped else 1)))

    @cached_property
    def _step(self) -> float | None:
        """The step that exact values were rounded to, if many of them are tied."""
        if not self.data.exact or self.points.distinct[0].size > 0.8 * self.data.nobs:
            return None
        values, counts = self.points.distinct[0], row_counts(self.points)
        groups = twin_groups(values)
        lattice = find_lattice(values[groups], np.add.reduceat(counts, groups)) if groups.size > 1 else None
        return lattice.step if lattice else None


def _without_sparse_bars(edges: Floats, counts: Floats) -> Floats:
    """Join each run of bars that hold few observations, working inward from both ends."""
    kept, peak = np.ones(edges.size, bool), int(counts.argmax())
    for bars, inward in ((range(peak), 1), (range(counts.size - 1, peak, -1), -1)):
        held, joined = 0.0, 0
        for bar in bars:
            held, joined = held + counts[bar], joined + 1
            if held < FEW and counts[bar + inward] < FEW and joined < MOST_JOINED:
                kept[bar + (inward > 0)] = False
            else:
                held, joined = 0.0, 0
    return edges[kept]
