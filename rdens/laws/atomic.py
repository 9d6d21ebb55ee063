"""A law on the line with point masses beside its density."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from rdens.data.sample import Sample
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.mixed import share_of
from rdens.numerics.arrays import Floats


class AtomicLaw(UnivariateLaw):
    """`masses` at the distinct `values`, and what they leave of 1 spread as `rest`."""

    def __init__(self, rest: UnivariateLaw, values: Floats, masses: Floats) -> None:
        order = np.argsort(values)
        self.rest, self.values, self.masses, self.mass = rest, values[order], masses[order], rest.mass
        self.share, self.is_discrete = 1 - float(masses.sum()), rest.is_discrete
        self._below = np.r_[0.0, self.masses.cumsum()]
        self._above = np.r_[self.masses[::-1].cumsum()[::-1], 0.0]

    @property
    def atoms(self) -> tuple[Floats, Floats]:
        return self.values, self.masses

    def logpdf(self, x: Floats) -> Floats:
        return self.rest.logpdf(x) + math.log(self.share)

    def dlogpdf(self, x: Floats) -> Floats:
        return self.rest.dlogpdf(x)

    def pmf(self, x: Floats) -> Floats:
        at = self.values.searchsorted(x).clip(max=self.values.size - 1)
        return self.share * self.rest.pmf(x) + (self.values[at] == x) * self.masses[at]

    def log_scores(self, x: Floats) -> Floats:
        masses = self.pmf(x)
        return np.log(masses, out=self.rest.log_scores(x) + math.log(self.share), where=masses > 0)

    def jumps(self) -> Floats:
        return np.union1d(self.values, self.rest.jumps())

    def cdf(self, x: Floats) -> Floats:
        return self._total(self.rest.cdf(x), self._below[self.values.searchsorted(x, side="right")])

    def sf(self, x: Floats) -> Floats:
        return self._total(self.rest.sf(x), self._above[self.values.searchsorted(x, side="right")])

    def ppf(self, q: Floats) -> Floats:
        passed = self.cdf(self.values).searchsorted(q)  # the atoms below the quantile
        level = np.where(q == 1, np.inf, (q - self._below[passed]) / self.share)
        return self._between_atoms(self.rest.ppf(level.clip(0, 1)), level > 1, passed, q)

    def isf(self, q: Floats) -> Floats:
        passed = (-self.sf(self.values)).searchsorted(-q)
        level = (q - self._above[passed]) / self.share
        return self._between_atoms(self.rest.isf(level.clip(0, 1)), level < 0, passed, q)

    def without_atoms(self) -> UnivariateLaw:
        return self.rest

    def continuous(self) -> UnivariateLaw:
        return self.rest.continuous()

    def rebuilt(self, make: Callable[[Law, Sample], Law], sample: Sample) -> Law:
        others = np.where(np.isin(sample.distinct[0], self.values), 0.0, 1.0)
        rest = self.rest.rebuilt(make, share_of(sample, others))
        return AtomicLaw(cast(UnivariateLaw, rest), self.values, self.masses)

    def breaks(self) -> Floats:
        return self.rest.breaks()

    def modes(self) -> Floats:
        return self.rest.modes()

    def volume(self) -> float:
        return self.rest.volume()

    def tail_indices(self) -> Floats:
        return self.rest.tail_indices()

    def curve(self) -> tuple[Floats, Floats]:
        x, f = self.rest.curve()
        return x, self.share * f

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._with_atoms(*self.rest.quadrature())

    def rule(self, breaks: Floats) -> tuple[Floats, Floats]:
        return self._with_atoms(*self.rest.rule(breaks))

    def _with_atoms(self, points: Floats, masses: Floats) -> tuple[Floats, Floats]:
        return np.r_[points, self.values], np.r_[self.share * masses, self.masses]

    def log_quadrature(self) -> tuple[Floats, Floats]:
        raise ValueError("A distribution with atoms has no entropy; fit the other values alone for theirs.")

    def _total(self, of_rest: Floats, of_atoms: Floats) -> Floats:
        """Exactly 1 where nothing is left."""
        everything = (of_rest == 1) & (of_atoms >= min(self._below[-1], self._above[0]))
        return np.where(everything, 1.0, np.minimum(self.share * of_rest + of_atoms, 1.0))

    def _between_atoms(self, x: Floats, exhausted: np.ndarray, passed: np.ndarray, q: Floats) -> Floats:
        """The quantile of the rest, unless the next atom comes first or the rest is `exhausted` before it."""
        following = np.r_[self.values, np.inf][passed]
        x = np.where(exhausted & (following < np.inf), following, np.minimum(x, following))
        return np.where((q >= 0) & (q <= 1), np.maximum(x, np.r_[-np.inf, self.values][passed]), np.nan)


def with_atoms(rest: UnivariateLaw, values: Floats, masses: Floats) -> UnivariateLaw:
    """`AtomicLaw`, or without atoms the law itself."""
    return AtomicLaw(rest, np.asarray(values, float), np.asarray(masses, float)) if len(values) else rest
