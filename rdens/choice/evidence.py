"""A sample as tuning sees it: without its atoms, thinned if it is large, and with its ties spread.

Fits are made to the `points`, ties and all, as the final fit will be. They are scored at the `places`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from rdens.data.heaps import LEAST_ATOM, are_copies, rounding_cells, row_counts, spread, twin_groups
from rdens.data.sample import Sample
from rdens.data.unrounded import even_picks
from rdens.numerics.arrays import Floats, Indices

# A large sample is thinned to this many points, or to this many times sqrt(n) if that is more. Then F_n moves
# by a fraction of its own noise.
KEPT, KEPT_PER_ROOT = 2000, 8.0
KEPT_IN_CLOUD = 3000  # above one dimension, where the folds of so many points take a few seconds
LEAST_SIZE = 8  # up to about this many observations, any knot is a spike on one of them


@dataclass(eq=False)
class Evidence:
    """`points` are sorted and distinct. `lumps` has the weight at exactly each, less than its `weights` if it
    stands for a run of others.

    Each place stands for `counts` rows at the point `owners`, which have
    `shares` of the weight. `size` is the effective size of all these, and `rest` their share of the sample's
    weight; the `atoms` have the remainder."""

    points: Floats
    lumps: Floats
    owners: Indices
    places: Floats
    shares: Floats
    counts: Floats
    size: float
    rest: float = 1.0
    atoms: Floats = field(default_factory=lambda: np.empty(0))

    @cached_property
    def weights(self) -> Floats:
        """Of the points."""
        return np.asarray(np.bincount(self.owners, self.shares), float)

    @cached_property
    def sample(self) -> Sample:
        """The points."""
        return Sample(self.points, self.weights, reduced=(round(self.counts.sum()), self.size))

    @property
    def is_thinned(self) -> bool:
        """Whether the points stand for others too."""
        return not math.isclose(self.lumps.sum(), 1.0)

    @property
    def observations(self) -> float:
        """How many distinct values a fit has to go on, less the first few, which only fix its moments."""
        return min(len(self.points), self.size - LEAST_SIZE)

    def quantiles(self, levels: Floats) -> Floats:
        """Of the places."""
        order = self.places.argsort(kind="stable")
        shares = self.shares[order]
        return np.interp(levels, shares.cumsum() - shares / 2, self.places[order])

    def mapped(self, forward: Callable[[Floats], Floats]) -> Self:
        """On another scale, where rounding may make neighbouring points equal."""
        return replace(self, points=forward(self.points), places=forward(self.places))


_KNOWN: WeakKeyDictionary[Sample, Evidence] = WeakKeyDictionary()


def evidence_of(sample: Sample) -> Evidence:
    """Computed once for each sample, since its grid and its lam both need it."""
    if sample not in _KNOWN:
        _KNOWN[sample] = gather(sample)
    return _KNOWN[sample]


def gather(sample: Sample, *, find_atoms: bool = True) -> Evidence:
    """Above one dimension no atoms are set aside, and the places are the points."""
    (points, weights), size = sample.distinct, sample.effective_size
    counts = row_counts(sample)
    if sample.ndim > 1:
        return _of_cloud(points, weights, np.maximum(counts.round(), 1), size)
    atoms, widths, rest = points[:0], np.zeros(points.size), 1.0
    kept, most = max(KEPT, round(KEPT_PER_ROOT * math.sqrt(size))), counts.max()
    hidden = points.size > LEAST_ATOM * kept and most < LEAST_ATOM  # thinning leaves no trace of such ties
    if not hidden and ((groups := twin_groups(points)).size < points.size or most > 1):
        merged = [np.add.reduceat(values, groups) for values in (weights, counts)]
        widths, is_atom = rounding_cells(points[groups], merged[1], find_atoms=find_atoms)
        atoms = points[is_atom.repeat(np.diff(groups, append=points.size))]
        points, widths, weights, counts = (values[~is_atom] for values in (points[groups], widths, *merged))
        rest = float(weights.sum())
        weights, size = weights / rest, max(min(round(size * rest, 6), counts.sum()), 2.0)
        if sample.reduced is None and are_copies(
            points, counts, widths
        ):  # then each value is one observation
            size, counts, widths = min(size, 1 / float(weights @ weights)), np.ones(points.size), 0 * widths
    lumps = weights
    if points.size > (kept if sample.reduced is None else min(kept, max(2 * size, 20))):
        middles, weights = _thinned(weights, size, kept)
        points, widths, lumps, counts = points[middles], widths[middles], lumps[middles], weights * size
    counts = np.maximum(counts.round(), 1)
    owners, places, parts = spread(points, counts, widths)
    return Evidence(
        points, lumps, owners, places, (weights / counts)[owners] * parts, parts, size, rest, atoms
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
    firsts = before.searchsorted(
        (levels + 1e-3) / size
    )  # clear of the whole numbers, where rounding would tell
    firsts = np.unique(np.r_[0, 1, firsts, weights.size - 1].clip(max=weights.size - 1))
    totals = np.add.reduceat(weights, firsts)
    lasts = np.append(firsts[1:], weights.size) - 1
    return before.searchsorted(before[lasts] - 0.499 * totals).clip(firsts, lasts), totals
