"""Highest-density regions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from rdens.laws.law import FLAT, Law, UnivariateLaw
from rdens.numerics.arrays import Flags, Floats
from rdens.numerics.line.panels import first_true

LEAST_PLATEAU = 5e-4  # in d >= 2, a flat part with less mass than twice this is not cut
PLATEAU_HEIGHT = 1e-6  # in log f, in d >= 2, where the laws find thresholds to a fifth of this
Mapper = Callable[[Callable[[Floats], Flags], ArrayLike], Flags]


@dataclass(frozen=True, eq=False)
class Region:
    """The smallest region with the probability `level`: where the density is at least `threshold`.

    Where the density is flat at the threshold, the region takes only as much of the flat part as it needs.
    Atoms come first, as intervals of no length.

    >>> from rdens import KDEConvex
    >>> KDEConvex([0, 10], alpha=1).fit().hdr(0.8).contains([0.5, 5])
    array([False,  True])
    """

    level: float
    threshold: float
    _holds: Callable[[Floats], Flags] = field(repr=False)
    _map: Mapper = field(repr=False)
    _intervals: Floats | None = field(default=None, repr=False)

    @property
    def intervals(self) -> Floats:
        """In one dimension, the region's k intervals from left to right, with shape (k, 2)."""
        if self._intervals is None:
            raise AttributeError("Only a one-dimensional region has intervals; use contains(points).")
        return self._intervals.copy()

    def contains(self, points: ArrayLike) -> Flags:
        """Whether each point lies in the region; False where it is missing."""
        return self._map(self._holds, points)

    def __repr__(self) -> str:
        where = "" if self._intervals is None else f": {self._intervals.tolist()}"
        height = f"{self.threshold:.6g}"
        return f"<Region of probability {self.level:g}, where the density is over {height}{where}>"


def highest_region(law: Law, level: float, mapper: Mapper) -> Region:
    """`mapper` applies a function of plain points to what a user passes."""
    if isinstance(law, UnivariateLaw):
        threshold, intervals = _on_line(law, level)
        return Region(level, threshold, _Intervals(intervals), mapper, intervals)
    holds = _LevelSet(law, level)
    return Region(level, float(np.exp(holds.log_threshold)), holds, mapper)


@dataclass(eq=False)
class _Intervals:
    ends: Floats

    def __call__(self, x: Floats) -> Flags:
        return self.ends[:, 0].searchsorted(x, side="right") > self.ends[:, 1].searchsorted(x)


class _LevelSet:
    """Where the density is above the threshold, or on a plateau at it and near enough to the mode."""

    def __init__(self, law: Law, level: float) -> None:
        self.law, self.log_threshold, self.radius = law, law.log_threshold(level), math.inf
        nearby = np.clip([level - LEAST_PLATEAU, level + LEAST_PLATEAU], level / 2, (1 + level) / 2)
        if min(abs(law.log_threshold(other) - self.log_threshold) for other in nearby) < PLATEAU_HEIGHT:
            draws = law.sample(law.affordable, np.random.default_rng(0))
            self.centre, self.sizes = law.mode(), np.ptp(np.quantile(draws, [0.1, 0.9], axis=0), axis=0)
            self.radius = float(np.quantile(self._distances(draws), level, method="higher"))

    def __call__(self, x: Floats) -> Flags:
        if self.radius == math.inf:
            return self.law.logpdf(x) >= self.log_threshold
        return self._distances(x) <= self.radius

    def _distances(self, x: Floats) -> Floats:
        """0 above the plateau, and infinite below it."""
        excess = self.law.logpdf(x) - self.log_threshold
        distances = np.hypot.reduce((x - self.centre) / self.sizes, axis=1)
        return np.where(excess > PLATEAU_HEIGHT, 0.0, np.where(excess >= -PLATEAU_HEIGHT, distances, np.inf))


def _on_line(law: UnivariateLaw, level: float) -> tuple[float, Floats]:
    values, masses = law.atoms
    if level <= masses.sum():
        heaviest = np.argsort(-masses, kind="stable")
        needed = heaviest[: masses[heaviest].cumsum().searchsorted(level) + 1]
        return math.inf, np.sort(values[needed]).repeat(2).reshape(-1, 2)
    share, rest = 1 - masses.sum(), law.continuous()
    level = (level - masses.sum()) / share
    log_threshold = _log_threshold(rest, level)
    inner, outer = (_above(rest, log_threshold + shift) for shift in (2 * FLAT, -2 * FLAT))
    pieces = np.concatenate((inner, _filling(rest, inner, outer, level), values.repeat(2).reshape(-1, 2)))
    return float(share * np.exp(log_threshold)), _union(pieces)


def _above(law: UnivariateLaw, log_threshold: float) -> Floats:
    """The intervals where log f is at least this."""
    x, log_f = law.profile
    inside = log_f >= log_threshold
    cell = np.flatnonzero(inside[1:] != inside[:-1])
    entering = inside[cell + 1]
    crossings = first_true(lambda at: (law.logpdf(at) >= log_threshold) == entering, x[cell], x[cell + 1])
    crossings = np.where(entering, crossings, np.nextafter(crossings, -np.inf))
    return np.r_[x[:1][inside[:1]], crossings, x[-1:][inside[-1:]]].reshape(-1, 2)


def _masses(law: UnivariateLaw, intervals: Floats) -> Floats:
    return np.diff(law.cdf(intervals.ravel()))[::2]


def _log_threshold(law: UnivariateLaw, level: float) -> float:
    """By bisection, since the mass jumps at a plateau."""
    log_f = law.profile[1]
    high = float(log_f.max())
    low = high - 1500.0  # a ratio that no two floats have
    while high - low > FLAT:
        middle = (low + high) / 2
        low, high = (middle, high) if _masses(law, _above(law, middle)).sum() >= level else (low, middle)
    return low


def _filling(law: UnivariateLaw, inner: Floats, outer: Floats, level: float) -> Floats:
    """The same share of each gap between the inner and outer intervals, so as to reach the level.

    A gap is filled from the side where it touches an inner interval, and otherwise from its middle.
    """
    gaps = np.sort(np.r_[inner.ravel(), outer.ravel()]).reshape(-1, 2)
    sizes = _masses(law, gaps)
    if not sizes.sum() > 0:
        return gaps
    spare = sizes * np.clip(1 - (level - _masses(law, inner).sum()) / sizes.sum(), 0, 1)
    on_left = np.where(np.isin(gaps[:, 0], inner), 0.0, np.where(np.isin(gaps[:, 1], inner), 1.0, 0.5))
    cuts = spare[:, None] * np.column_stack((on_left, on_left - 1))
    moved = law.ppf((law.cdf(gaps.ravel()) + cuts.ravel()).clip(0, 1)).reshape(-1, 2)
    filled = np.where(cuts == 0, gaps, moved.clip(gaps[:, :1], gaps[:, 1:]))
    return filled[filled[:, 0] < filled[:, 1]]


def _union(intervals: Floats) -> Floats:
    starts, stops = np.sort(intervals, axis=0).T
    apart = starts[1:] > np.nextafter(stops[:-1], np.inf)
    return np.column_stack((starts[np.r_[True, apart]], stops[np.r_[apart, True]]))
