"""What a fitted distribution must supply; `Distribution` builds the public methods on it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.data.scales import Plain, Scale
from rdens.numerics.arrays import Floats
from rdens.numerics.line.panels import first_true, gauss_rule, prominent_peaks, subdivide

# The mass above a quantile of this many draws errs by at most 3.5e-4 (one standard deviation).
THRESHOLD_DRAWS = 2_000_000
CDF_NODES, CDF_WEIGHTS = np.polynomial.legendre.leggauss(64)
# Maxima count as one unless log f dips by this much between them: interpolation on a grid ripples by less.
LEAST_DIP = 1e-3
FAINTEST = 45.0  # a maximum this far below the typical log f, at 1e-20 of it, is only rounding
FLAT = 1e-9  # values of log f this close are level, as a solver leaves them
# A probability this much smaller than the tail that it was subtracted from has lost half its digits. The
# density at the middle times the width is then the better value.
CANCELLED = 1e-8
LEAST_SF = 1e-290  # below this a tail probability loses digits to underflow
CURVE_POINTS = 400  # about one for every two pixels of a plot


class Section(NamedTuple):
    """A law where some axes are fixed: the law of the others, and the log-density of the fixed values."""

    law: "Law"
    log_density: float


class Law(ABC):
    """A probability density. Points are flat arrays in one dimension, and have shape (m, d) above."""

    ndim: int
    mass: float = 1.0  # before any rounding was divided out
    affordable: int = THRESHOLD_DRAWS  # evaluations of the density that take a few seconds

    @abstractmethod
    def logpdf(self, x: Floats) -> Floats: ...

    def pdf(self, x: Floats) -> Floats:
        return np.exp(self.logpdf(x))

    def pmf(self, x: Floats) -> Floats:
        """The probability of exactly each point."""
        return np.where(np.isnan(x).reshape(len(x), self.ndim).any(axis=1), np.nan, 0.0)

    def log_scores(self, x: Floats) -> Floats:
        """The log-probability of each point that has one, and the log-density at the others."""
        return self.logpdf(x)

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def mode(self) -> Floats | float: ...

    @abstractmethod
    def quadrature(self) -> tuple[Floats, Floats]:
        """Points and masses that integrate smooth functions; above one dimension, at least quadratics."""

    def log_quadrature(self) -> tuple[Floats, Floats]:
        """log f and the masses, at points that integrate functions of f against the density."""
        points, masses = self.quadrature()
        return self.logpdf(points), masses

    def entropy(self, order: float) -> float:
        """Renyi's entropy, of a finite order other than 0."""
        log_f, masses = self.log_quadrature()
        kept = (masses > 0) & (log_f > -np.inf)
        log_f, masses, excess = log_f[kept], masses[kept], order - 1
        shannon = -float(masses @ log_f)
        exponent = excess * (log_f + shannon)
        if exponent.max() < 30:  # keeps its digits as the order nears 1
            return shannon - (math.log1p(masses @ np.expm1(exponent)) / excess if excess else 0.0)
        return shannon - float(special.logsumexp(exponent + np.log(masses))) / excess

    @abstractmethod
    def volume(self) -> float:
        """The length, area or volume of the set where the density is positive."""

    @abstractmethod
    def curve(self) -> tuple[Floats, Floats]:
        """Points, and the density there, to draw it by."""

    def marginal(self, axes: tuple[int, ...]) -> "Law":
        """The law of these distinct axes, in this order, which is not the law's own."""
        raise NotImplementedError(f"{type(self).__name__} has no marginals.")

    def conditional(self, given: dict[int, float]) -> Section | None:
        """The law where some axes have the given values; None where their density is 0."""
        raise NotImplementedError(f"{type(self).__name__} has no conditionals.")

    def cdf(self, x: Floats) -> Floats:
        """In two dimensions, P(X1 <= x1, X2 <= x2): the conditional cdf, integrated over quantiles of X1."""
        first, out = self.marginal((0,)), np.zeros(len(x))
        assert isinstance(first, UnivariateLaw)
        for i, share in enumerate(first.cdf(x[:, 0].copy())):
            for value, weight in zip(first.ppf(share * (CDF_NODES + 1) / 2), CDF_WEIGHTS, strict=True):
                if section := self.conditional({0: value}):
                    out[i] += share * weight / 2 * section.law.cdf(x[i, 1:].copy())[0]
        return out

    def modes(self) -> Floats:
        """Every local maximum, highest first. A law that can have several must override this."""
        return np.array([self.mode()])

    def log_threshold(self, level: float) -> float:
        """The log-density above which the law holds the mass `level`."""
        heights = self._drawn_heights
        return float(heights[min(int((1 - level) * heights.size), heights.size - 1)])

    def tail_indices(self) -> Floats:
        """The orders from which moments diverge: a row for the lower tails and one for the upper, by axis."""
        return np.full((2, self.ndim), np.inf)

    def rebuilt(self, make: Callable[["Law", Sample], "Law"], sample: Sample) -> "Law":
        """The same mixture or atoms, with each density replaced by make(density, its share of the sample)."""
        return make(self, sample)

    @cached_property
    def _drawn_heights(self) -> Floats:
        return np.sort(self.logpdf(self.sample(self.affordable, np.random.default_rng(0))))


class UnivariateLaw(Law):
    """A distribution on the line. `pdf` leaves out its `atoms`; all else includes them."""

    ndim = 1
    is_discrete = False  # if so, `pdf` is only the curve behind the values

    @abstractmethod
    def dlogpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def sf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def ppf(self, q: Floats) -> Floats: ...

    @abstractmethod
    def isf(self, q: Floats) -> Floats: ...

    @abstractmethod
    def breaks(self) -> Floats:
        """Sorted finite points around nearly all the mass, between which log f is smooth and moves by < 2."""

    @property
    def atoms(self) -> tuple[Floats, Floats]:
        """The sorted values that have a mass of their own, and those masses."""
        return np.empty(0), np.empty(0)

    def jumps(self) -> Floats:
        """The sorted values at which the distribution function jumps, as far as they can be seen."""
        return self.atoms[0]

    def between(self, lower: Floats, upper: Floats) -> Floats:
        """The probability of each (lower, upper]: a difference within the nearer tail, to keep its digits."""
        tail, masses = self.sf(lower), np.empty(lower.size)
        late = (tail < 0.5) | (upper == np.inf)
        masses[late] = tail[late] - self.sf(upper[late])
        tail[~late] = self.cdf(upper[~late])
        masses[~late] = tail[~late] - self.cdf(lower[~late])
        narrow = (masses < CANCELLED * tail) & np.isfinite(upper - lower) & (not self.is_discrete)
        widths = upper[narrow] - lower[narrow]
        masses[narrow] = widths * self.pdf(lower[narrow] + widths / 2)
        return np.maximum(masses, 0.0)

    def without_atoms(self) -> "UnivariateLaw":
        return self

    def continuous(self) -> "UnivariateLaw":
        """The law whose density is in proportion to `pdf`."""
        return self

    def unscaled(self) -> tuple["UnivariateLaw", Scale]:
        """The law on the scale where it was fitted, and that scale."""
        return self, Plain()

    def interpolated_at(self) -> Floats | None:
        """Where f is only a straight line between its values on a grid, the grid's nodes."""
        return None

    def hazard(self, x: Floats) -> Floats:
        """Where sf underflows short of the support's end, the rate at which f falls stands for it."""
        if self.is_discrete:
            masses = self.pmf(x)
            return np.divide(masses, masses + self.sf(x), out=masses, where=masses > 0)
        log_f, sf = self.logpdf(x), self.sf(x)
        with np.errstate(all="ignore"):
            rates = np.exp(log_f - np.log(sf))
        deep = (sf < LEAST_SF) & (x < self.ends()[1])
        rates[deep] = np.maximum(-self.dlogpdf(x[deep]), 0.0)
        return np.where(log_f == -np.inf, 0.0, rates)

    def ends(self) -> Floats:
        """The two ends of the support."""
        return self.ppf(np.array([0.0, 1.0]))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.ppf(rng.random(count))

    def quadrature(self) -> tuple[Floats, Floats]:
        return self.rule(np.empty(0))

    def rule(self, breaks: Floats) -> tuple[Floats, Floats]:
        """Points and masses that integrate a function which is smooth between these `breaks`."""
        breaks = np.union1d(self.breaks(), breaks[np.isfinite(breaks)])
        points, weights = (part.ravel() for part in gauss_rule(breaks[:-1], breaks[1:]))
        return points, weights * self.pdf(points)

    def volume(self) -> float:
        if np.isinf(self.ends()).any():
            return np.inf
        breaks = self.breaks()
        return float(np.diff(breaks) @ (self.logpdf(breaks[:-1] + np.diff(breaks) / 2) > -np.inf))

    def curve(self) -> tuple[Floats, Floats]:
        """Even in x and in probability. An unbounded tail is drawn until it holds 1e-4."""
        ends = self.ends()
        low, high = np.where(np.isinf(ends), self.ppf(np.array([1e-4, 1 - 1e-4])), ends)
        quantiles = self.ppf(np.linspace(0, 1, CURVE_POINTS)).clip(low, high)
        x = np.union1d(quantiles, np.linspace(low, high, CURVE_POINTS))
        return x, self.pdf(x)

    def mode(self) -> float:
        return float(self.modes()[0])

    def modes(self) -> Floats:
        """A flat top counts once, at its middle."""
        x, log_f = self.profile
        trusted = np.r_[0, np.flatnonzero(self.trusts(x)), x.size - 1]
        typical = np.sort(self.logpdf(self.ppf(np.array([0.2, 0.5, 0.8]))))[1]
        found = prominent_peaks(np.maximum(log_f[trusted], typical - FAINTEST), LEAST_DIP)
        around = zip(
            trusted[(found - 1).clip(0)], trusted[(found + 1).clip(0, trusted.size - 1)], strict=True
        )
        peaks = np.array([first + log_f[first : last + 1].argmax() for first, last in around])
        middles = np.empty(peaks.size)
        for k, peak in enumerate(peaks):
            lower = np.r_[-1, np.flatnonzero(log_f < log_f[peak] - FLAT), x.size]
            after = lower.searchsorted(peak)
            first, last = lower[after - 1] + 1, lower[after] - 1
            middles[k] = x[first] + (x[last] - x[first]) / 2
        return middles[np.argsort(-log_f[peaks], kind="stable")]

    def trusts(self, x: Floats) -> np.ndarray:
        """Which of the profile's points can tell one maximum from another."""
        return np.ones(x.size, bool)

    @cached_property
    def profile(self) -> tuple[Floats, Floats]:
        """Sorted points between which f is monotone, and log f there. Each jump lies between two floats."""
        breaks = self.breaks()
        sides = np.r_[np.nextafter(breaks[1:], -np.inf), np.nextafter(breaks[:-1], np.inf)]
        x = np.union1d(subdivide(breaks, 4), sides)  # a panel turns at most once in each quarter
        signs = np.sign(self.dlogpdf(x))
        turns = np.flatnonzero(signs[:-1] * signs[1:] < 0)
        tops = first_true(lambda at: np.sign(self.dlogpdf(at)) != signs[turns], x[turns], x[turns + 1])
        x = np.union1d(x, tops)
        return x, self.logpdf(x)
