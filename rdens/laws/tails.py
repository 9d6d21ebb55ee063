"""The pieces of a predictive law on the line: Lomax tails, and a law cut off where they take over."""

import math

import numpy as np

from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats

INDEX = 3.0  # the chance of a point beyond x falls like x^-INDEX: the heaviest whole power with a variance


def log_tail(
    distance: Floats, log_edge: Floats | float, mass: Floats | float, index: float = INDEX
) -> Floats:
    """The log-density at a `distance` into a tail that starts at the height exp(log_edge) and has `mass`."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratio = np.log(distance) + log_edge - np.log(index * mass)
        return log_edge - (index + 1) * np.logaddexp(0.0, log_ratio)


class Tail(UnivariateLaw):
    """A density in proportion to (1 + distance / spread)^-(index + 1), from just past `start` to `stop`.

    `stop` may be on either side, and infinite. `mass` is the share of the whole tail that lies before it.
    """

    def __init__(self, start: float, stop: float, spread: float, index: float = INDEX) -> None:
        self.start, self.stop, self.spread, self.index = start, stop, spread, index
        self.sign = math.copysign(1.0, stop - start)
        self.depth = math.log1p(abs(stop - start) / spread)
        self.mass = -math.expm1(-self.index * self.depth)

    def logpdf(self, x: Floats) -> Floats:
        log_edge = math.log(self.index) - math.log(self.spread)
        log_f = log_tail(np.abs(x - self.start), log_edge, 1.0, self.index) - math.log(self.mass)
        return np.where(self._misses(x), -np.inf, log_f)

    def dlogpdf(self, x: Floats) -> Floats:
        return np.where(
            self._misses(x), 0.0, -self.sign * (self.index + 1) / (self.spread + abs(x - self.start))
        )

    def cdf(self, x: Floats) -> Floats:
        return self._shares(x)[self.sign < 0]

    def sf(self, x: Floats) -> Floats:
        return self._shares(x)[self.sign > 0]

    def ppf(self, q: Floats) -> Floats:
        return self._leaving(1 - q if self.sign > 0 else q)

    def isf(self, q: Floats) -> Floats:
        return self._leaving(q if self.sign > 0 else 1 - q)

    def breaks(self) -> Floats:
        """log f falls by 2 over each panel, and they run on until only exp(-80) of the mean is left."""
        depth = min(self.depth, 80 / max(self.index - 1, 0.4))
        x = self._at_depth(np.r_[np.arange(0, depth, 2 / (self.index + 1)), depth])
        return np.unique(x[np.isfinite(x)])

    def tail_indices(self) -> Floats:
        return np.array([[self.index if self.stop == end else np.inf] for end in (-np.inf, np.inf)])

    def _misses(self, x: Floats) -> np.ndarray:
        return (self.sign * x <= self.sign * self.start) | (self.sign * x > self.sign * self.stop)

    def _shares(self, x: Floats) -> tuple[Floats, Floats]:
        """The chances of lying nearer to the start than x, and farther."""
        with np.errstate(over="ignore", invalid="ignore"):
            depth = np.log1p(np.maximum(self.sign * (x - self.start), 0) / self.spread)
            farther = np.exp(-self.index * depth) * -np.expm1(-self.index * (self.depth - depth)) / self.mass
        before, beyond = depth == 0, self.sign * x >= self.sign * self.stop
        nearer = np.where(beyond, 1.0, -np.expm1(-self.index * depth) / self.mass)
        return nearer, np.where(beyond, 0.0, np.where(before, 1.0, farther))

    def _leaving(self, farther: Floats) -> Floats:
        """The points beyond which these shares lie."""
        with np.errstate(divide="ignore", invalid="ignore"):
            depth = -np.log(farther * self.mass + math.exp(-self.index * self.depth)) / self.index
        depth = np.where(farther == 0, self.depth, np.where(farther == 1, 0.0, depth))
        return np.where((farther >= 0) & (farther <= 1), self._at_depth(depth), np.nan)

    def _at_depth(self, depth: Floats) -> Floats:
        with np.errstate(over="ignore"):
            x = self.start + self.sign * self.spread * np.expm1(depth)
        return np.where(
            depth >= self.depth, self.stop, x.clip(min(self.start, self.stop), max(self.start, self.stop))
        )


class Restricted(UnivariateLaw):
    """`base`, which has no atoms, given that it lies in [low, high]. `mass` is the chance that it does."""

    def __init__(self, base: UnivariateLaw, low: float, high: float) -> None:
        self.base, self.low, self.high = base, low, high
        self._below, self._above = base.cdf(np.array([low, high])), base.sf(np.array([low, high]))
        self.mass = float(self._below[1] - self._below[0])

    def logpdf(self, x: Floats) -> Floats:
        return np.where((x < self.low) | (x > self.high), -np.inf, self.base.logpdf(x) - math.log(self.mass))

    def dlogpdf(self, x: Floats) -> Floats:
        return np.where((x < self.low) | (x > self.high), 0.0, self.base.dlogpdf(x))

    def cdf(self, x: Floats) -> Floats:
        return ((self.base.cdf(x) - self._below[0]) / self.mass).clip(0, 1)

    def sf(self, x: Floats) -> Floats:
        return ((self.base.sf(x) - self._above[1]) / (self._above[0] - self._above[1])).clip(0, 1)

    def ppf(self, q: Floats) -> Floats:
        return self._inside(self.base.ppf((self._below[0] + q * self.mass).clip(0, 1)), q)

    def isf(self, q: Floats) -> Floats:
        return self._inside(self.base.isf((self._above[1] + q * self.mass).clip(0, 1)), 1 - q)

    def breaks(self) -> Floats:
        return np.unique(np.r_[self.low, self.base.breaks(), self.high].clip(self.low, self.high))

    def _inside(self, x: Floats, q: Floats) -> Floats:
        return np.where((q >= 0) & (q <= 1), x.clip(self.low, self.high), np.nan)
