"""Observations as a choice sees them: thinned if they are many, with ties spread and intervals on nodes.

Fits are made to the `points`, ties and all, as the final fit will be. They are scored at the `places`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, cast
from weakref import WeakKeyDictionary

import numpy as np

from rdens.censoring.completion import NEAR
from rdens.choice.path import FLOOR
from rdens.data.cells import CELLS_PER_SPREAD, Cells, place_nodes
from rdens.data.heaps import LEAST_PEAK, are_copies, clumping, rounding_cells, row_counts, spread, twin_groups
from rdens.data.interval_sample import IntervalSample
from rdens.data.sample import Sample
from rdens.data.spans import NO_SPANS, joined, merge_spans
from rdens.data.unrounded import even_picks
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.spreading import share_out
from rdens.problem.statement import Statement

# A large sample is thinned to this many points, or to this many times sqrt(n) if that is more. Then F_n moves
# by a fraction of its own noise.
KEPT, KEPT_PER_ROOT = 2000, 8.0
KEPT_IN_CLOUD = 3000  # above one dimension, where the folds of so many points take a few seconds
KEPT_ENDS = 300  # of intervals, which show less detail than points
LEAST_SIZE = 8  # up to about this many observations, any knot is a spike on one of them


class Training(NamedTuple):
    """The weights of the exact rows at each point, and of each interval. Together they sum to 1."""

    points: Floats
    intervals: Floats


@dataclass(eq=False)
class Evidence:
    """`points` are sorted and distinct. `lumps` has the weight at exactly each, which is less than its whole
    weight if it stands for a run of others. Any `intervals` run between nodes, which are the points `at`.

    Each place stands for `counts` rows at the point `owners`, with `shares` of the weight. `size` is the
    effective size of the rows, and `rest` their share of the sample's weight; any `peaks` have the remainder.
    """

    points: Floats
    lumps: Floats
    owners: Indices
    places: Floats
    shares: Floats
    counts: Floats
    size: float
    rest: float = 1.0
    peaks: Floats = field(default_factory=lambda: np.empty(0))
    intervals: Cells | None = None
    at: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @cached_property
    def whole(self) -> Training:
        exact = np.asarray(np.bincount(self.owners, self.shares, len(self.points)), float)
        return Training(exact, np.empty(0) if self.intervals is None else self.intervals.weights)

    @cached_property
    def weights(self) -> Floats:
        """Of the points, with each interval spread evenly over its cells."""
        if self.intervals is None:
            return self.whole.points
        return self.filled(self.whole, self._spread(self.whole, np.ones((self.intervals.nodes.size - 1, 2))))

    @cached_property
    def sample(self) -> Sample:
        """The points."""
        return Sample(
            self.points, self.weights, reduced=(round(max(self.counts.sum(), self.size)), self.size)
        )

    @property
    def is_thinned(self) -> bool:
        """Whether the points stand for others too."""
        return not math.isclose(self.lumps.sum(), 1.0)

    @property
    def observations(self) -> float:
        """How many distinct values a fit has to go on, less the first few, which only fix its moments."""
        return min(
            int(np.count_nonzero(self.whole.points)) + self.whole.intervals.size, self.size - LEAST_SIZE
        )

    def quantiles(self, levels: Floats) -> Floats:
        """Of the places, or if there are intervals of the points."""
        places, shares = (self.places, self.shares) if self.intervals is None else self.sample.distinct
        order = places.argsort(kind="stable")
        return np.interp(levels, shares[order].cumsum() - shares[order] / 2, places[order])

    def mapped(self, forward: Callable[[Floats], Floats]) -> Self:
        """On another scale, where rounding may make neighbouring points equal."""
        return replace(self, points=forward(self.points), places=forward(self.places))

    @cached_property
    def nodes(self) -> Floats:
        return self.points[self.at]

    def completed(self, training: Training, log_f: Floats) -> Floats:
        """The E-step, from a log-density at the nodes: their weights, and last that of all the exact rows."""
        return self._spread(training, self._masses(log_f))

    def filled(self, training: Training, completed: Floats) -> Floats:
        """The weights of the points, after an E-step."""
        weights = training.points * (completed[-1] / (training.points.sum() or 1))
        weights[self.at] += completed[:-1]
        return weights

    def _spread(self, training: Training, masses: Floats) -> Floats:
        weights = replace(cast(Cells, self.intervals), weights=training.intervals).spread(masses).weights
        return np.append(weights, max(1 - weights.sum(), 0.0))

    def chances(self, log_f: Floats) -> tuple[Floats, float]:
        """Under a fit with this log-density at the nodes, the log-probability of each interval.

        Also the mean log-probability of the windows. Every fold keeps them all, as it would a covariate.
        """
        cells, masses = cast(Cells, self.intervals), self._masses(log_f).sum(axis=1)
        floor = FLOOR / self.size  # on both, or a fit could gain by hiding its mass outside the windows
        chances = share_out(masses, cells.starts, cells.stops, cells.weights)[0]
        return np.log(chances + floor), cells.unseen(masses, floor)[1]

    def _masses(self, log_f: Floats) -> Floats:
        """By the trapezoid rule. None is quite 0, since EM never returns weight to where there is none."""
        f = np.exp(log_f.clip(-200, 200))
        return np.column_stack((f[:-1], f[1:])) * np.diff(self.nodes)[:, None] / 2


NONE = np.empty(0)
NO_EVIDENCE = Evidence(NONE, NONE, NONE.astype(np.int64), NONE, NONE, NONE, 0.0)
_KNOWN: WeakKeyDictionary[Sample, Evidence] = WeakKeyDictionary()


def evidence_of(sample: Sample) -> Evidence:
    """For a named penalty. It is computed once for each sample, since its grid and its lam both need it."""
    if sample not in _KNOWN:
        _KNOWN[sample] = gather(sample)
    return _KNOWN[sample]


def evidence_for(asked: Statement) -> Evidence:
    """For the search."""
    data, lattice = asked.unscaled, asked.reading.lattice
    if isinstance(data, IntervalSample):
        return _of_intervals(data)
    return gather(data.points(), lattice.step if lattice else 0.0)


def gather(sample: Sample, step: float | None = None) -> Evidence:
    """Given the `step` that the ties were read to have, clumps count for less, and a lattice is not spread.

    With None the ties were not read, and a lone peak is left out, since it would draw lam down without end.
    """
    (points, weights), size = sample.distinct, sample.effective_size
    counts = row_counts(sample)
    if sample.ndim > 1:
        return _of_cloud(points, weights, np.maximum(counts.round(), 1), size)
    peaks, widths, rest = points[:0], np.zeros(points.size), 1.0
    kept, most = max(KEPT, round(KEPT_PER_ROOT * math.sqrt(size))), counts.max()
    hidden = points.size > LEAST_PEAK * kept and most < LEAST_PEAK  # thinning leaves no trace of such ties
    if not hidden and ((groups := twin_groups(points)).size < points.size or most > 1):
        merged = [np.add.reduceat(values, groups) for values in (weights, counts)]
        widths, is_peak = rounding_cells(points[groups], merged[1], find_peaks=step is None)
        peaks = points[is_peak.repeat(np.diff(groups, append=points.size))]
        points, widths, weights, counts = (values[~is_peak] for values in (points[groups], widths, *merged))
        rest = float(weights.sum())
        weights, size = weights / rest, max(min(round(size * rest, 6), counts.sum()), 2.0)
        if sample.reduced is None and are_copies(points, counts, widths):  # each value is one observation
            size, counts, widths = min(size, 1 / float(weights @ weights)), np.ones(points.size), 0 * widths
    if step is not None and (step or sample.reduced is None):
        size = max(size / clumping(points, counts, step), 2.0)
    lumps = weights
    if points.size > (kept if sample.reduced is None else min(kept, max(2 * size, 20))):
        middles, weights = _thinned(weights, size, kept)
        points, widths, lumps, counts = points[middles], widths[middles], lumps[middles], weights * size
    counts = np.maximum(counts.round(), 1)
    owners, places, parts = spread(points, counts, widths * (not step))
    return Evidence(
        points, lumps, owners, places, (weights / counts)[owners] * parts, parts, size, rest, peaks
    )


def _of_intervals(data: IntervalSample) -> Evidence:
    """An interval that is shorter than a cell is the point that it tends to."""
    data.check()
    (rows, weights), (centre, scale) = data.weighted, data.sketch.centre_and_spread
    lower, upper = data.ends_of(rows)
    with np.errstate(invalid="ignore"):
        middles = lower + (upper - lower) / 2
        narrow = CELLS_PER_SPREAD * (upper - lower) < np.hypot(scale, middles - centre)
    narrow &= np.isfinite(middles)
    weights = np.full(narrow.size, 1 / narrow.size) if weights is None else weights
    counts = weights * data.nobs if data.counted else weights
    share, exact = weights[narrow].sum(), Sample(middles[narrow], counts[narrow], data.counted)
    found = gather(exact, 0.0) if narrow.any() else NO_EVIDENCE
    if narrow.all() and data.windows is None:
        return found
    spans = (
        NO_SPANS if narrow.all() else merge_spans(lower[~narrow], upper[~narrow], weights[~narrow], KEPT_ENDS)
    )
    windows, reach = data.windows_of(KEPT_ENDS), data.sketch.reach(NEAR)
    nodes = place_nodes(data.sketch, *reach, cut_tails=True, spans=joined(spans, windows))
    cells = Cells.of(spans._replace(weights=spans.weights * (1 - share)), nodes, windows)
    points = np.union1d(found.points, nodes)
    at, lumps = points.searchsorted(found.points), np.zeros(points.size)
    lumps[at] = found.lumps * share
    exact_rows = {"lumps": lumps, "owners": at[found.owners], "shares": found.shares * share}
    return replace(
        found,
        points=points,
        size=data.effective_size,
        intervals=cells,
        at=points.searchsorted(nodes),
        **exact_rows,
    )


def _of_cloud(points: Floats, weights: Floats, counts: Floats, size: float) -> Evidence:
    """A large cloud is thinned to a subsample, with its extreme rows so that no far outlier goes unseen."""
    lumps = weights
    if len(points) > KEPT_IN_CLOUD:
        picks = np.r_[even_picks(weights, KEPT_IN_CLOUD), points.argmin(axis=0), points.argmax(axis=0)]
        kept, times = np.unique(picks, return_counts=True)
        points, lumps, weights = points[kept], lumps[kept], times / picks.size
        counts, size = np.minimum(counts[kept], times), min(size, picks.size)
    return Evidence(points, lumps, np.arange(len(points)), points, weights, counts, size)


def _thinned(weights: Floats, size: float, kept: int) -> tuple[Indices, Floats]:
    """The middle point and the weight of each run of points. Runs shrink to single points at the extremes."""
    levels = np.unique(np.round(size * np.sin(np.linspace(0, np.pi / 2, kept)) ** 2))
    before = weights.cumsum()
    firsts = before.searchsorted((levels + 1e-3) / size)  # off the whole numbers, where rounding would tell
    firsts = np.unique(np.r_[0, 1, firsts, weights.size - 1].clip(max=weights.size - 1))
    totals = np.add.reduceat(weights, firsts)
    lasts = np.append(firsts[1:], weights.size) - 1
    return before.searchsorted(before[lasts] - 0.499 * totals).clip(firsts, lasts), totals
