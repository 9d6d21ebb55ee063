"""The laws that are delivered: an average of tilted laws for each row, and one row's as an ordinary law."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import special

from rdens.conditional.laws import Function, RowLaws, Tilted, gap
from rdens.data.lattice import Lattice
from rdens.laws.discrete import Recording, from_heights
from rdens.laws.law import UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.panels import subdivide

CLOSE = 1e-11  # of a tail's probability: a quantile is found once it is this near
STEPS = 200  # of bisection, at most; Newton's method takes about four


class Atoms(RowLaws):
    """Sorted `values` with the `masses` of each row, a column each, which sum to less than 1."""

    def __init__(self, values: Floats, masses: Floats) -> None:
        self.values, self.masses = values, masses
        padded = np.pad(masses, [(1, 1), (0, 0)])
        self.places = np.array([padded.cumsum(axis=0)[:-1], padded[::-1].cumsum(axis=0)[::-1][1:]])

    def place(self, y: Floats, at: Indices) -> Floats:
        return self.places[:, self.values.searchsorted(y, "right"), at]

    def quantile(self, place: Floats, at: Indices) -> Floats:
        passed = (self.places[0][1:-1, at] < place[0] * self.places[0][-1, at]).sum(axis=0)
        return self.values[passed]

    def logpdf(self, y: Floats, at: Indices) -> Floats:
        return np.full(y.size, -np.inf)

    def pmf(self, y: Floats, at: Indices) -> Floats:
        nearest = self.values.searchsorted(y).clip(max=self.values.size - 1)
        return (self.values[nearest] == y) * self.masses[nearest, at]

    def expect(self, function: Function) -> Floats:
        return function(self.values) @ self.masses


class Blend(RowLaws):
    """The `plain` law and the `others`, averaged by `weights`. All have the plain law's masses at `atoms`."""

    def __init__(
        self,
        plain: Tilted,
        others: Sequence[RowLaws],
        weights: Floats,
        atoms: Floats,
        lattice: Lattice | None,
    ) -> None:
        self.base, self.atoms, self.lattice, self.size = plain.base, atoms, lattice, plain.heights.shape[1]
        masses = plain.pmf(atoms.repeat(self.size), np.tile(np.arange(self.size), atoms.size))
        masses, ones = masses.reshape(atoms.size, self.size), np.ones(self.size)
        parts: list[tuple[RowLaws, Floats]] = [(plain, weights[0] * ones)]
        parts += [(law, w * (1 - masses.sum(axis=0))) for law, w in zip(others, weights[1:], strict=True)]
        parts += [(Atoms(atoms, masses), weights[1:].sum() * ones)] * bool(atoms.size)
        self.parts = [(law, shares) for law, shares in parts if shares.any()]

    def place(self, y: Floats, at: Indices) -> Floats:
        place = np.sum([law.place(y, at) * shares[at] for law, shares in self.parts], axis=0)
        return place / place.sum(axis=0)

    def logpdf(self, y: Floats, at: Indices) -> Floats:
        """On a lattice, each point's probability is spread evenly over its cell."""
        with np.errstate(divide="ignore"):
            if self.lattice:
                return np.log(self.pmf(self.lattice.nearest(y), at) / self.lattice.step)
            return np.logaddexp.reduce([law.logpdf(y, at) + np.log(shares[at]) for law, shares in self.parts])

    def pmf(self, y: Floats, at: Indices) -> Floats:
        return np.sum([law.pmf(y, at) * shares[at] for law, shares in self.parts], axis=0)

    def expect(self, function: Function) -> Floats:
        return np.sum([law.expect(function) * shares for law, shares in self.parts], axis=0)

    def cdf(self, y: Floats, at: Indices) -> Floats:
        return self.place(y, at)[0]

    def sf(self, y: Floats, at: Indices) -> Floats:
        return self.place(y, at)[1]

    def ppf(self, q: Floats, at: Indices) -> Floats:
        return self.quantile(np.array([q, 1 - q]), at)

    def isf(self, q: Floats, at: Indices) -> Floats:
        return self.quantile(np.array([1 - q, q]), at)

    def log_scores(self, y: Floats, at: Indices) -> Floats:
        """The log-probability of each value that has one, and the log-density at the others."""
        masses = self.pmf(y, at)
        scores = np.log(masses, out=np.empty(y.size), where=(on := masses > 0))
        scores[~on] = self.logpdf(y[~on], at[~on])
        return scores

    def log_likelihoods(self, ends: Floats) -> Floats:
        """Of each row's point or cell, given its window. `ends` has four rows."""
        wide, cut = np.flatnonzero(ends[0] < ends[1]), np.flatnonzero(np.isfinite(ends[2:]).any(axis=0))
        exact, scores = np.flatnonzero(ends[0] == ends[1]), np.full(self.size, np.nan)
        scores[exact] = self.log_scores(ends[0, exact], exact)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores[wide] = np.log(gap(*(self.place(end[wide], wide) for end in ends[:2])))
            scores[cut] -= np.log(gap(*(self.place(end[cut], cut) for end in ends[2:])))
        return scores

    def quantile(self, place: Floats, at: Indices) -> Floats:
        """It lies between the parts' quantiles."""
        own = np.array([law.quantile(place, at) for law, _ in self.parts])
        low, high = own.min(axis=0), own.max(axis=0)
        y, todo = np.where(place[0] == 0, low, high), (low < high) & (place > 0).all(axis=0)
        for atom in self.atoms:
            near = np.flatnonzero(todo & (low <= atom) & (atom <= high))
            excess = self._excess(np.full(near.size, atom), place[:, near], at[near])
            on = near[(excess >= 0) & (excess <= self.pmf(np.full(near.size, atom), at[near]))]
            y[on], todo[on] = atom, False
        shares = np.array([shares[at[todo]] for _, shares in self.parts])
        start = np.average(own[:, todo], axis=0, weights=shares)
        y[todo] = self._solved(place[:, todo], at[todo], low[todo], start, high[todo])
        return y

    def _excess(self, y: Floats, place: Floats, at: Indices) -> Floats:
        here = self.place(y, at)
        return np.where(place[0] < 0.5, here[0] - place[0], place[1] - here[1]) + CLOSE / 10 * place.min(
            axis=0
        )

    def _solved(self, place: Floats, at: Indices, low: Floats, y: Floats, high: Floats) -> Floats:
        """Newton's method inside a bracket; on a lattice, bisection until the bracket shows one point."""
        todo, step = np.arange(y.size), self.lattice.step if self.lattice else 0.0
        for turn in range(STEPS):
            excess = self._excess(y[todo], place[:, todo], at[todo])
            high[todo[excess >= 0]], low[todo[excess < 0]] = y[todo[excess >= 0]], y[todo[excess < 0]]
            is_open = high[todo] - low[todo] > np.maximum(step / 2.5, 2 * np.spacing(np.abs(y[todo])))
            is_open &= (np.abs(excess) > CLOSE * place[:, todo].min(axis=0)) | bool(step)
            if not (todo := todo[is_open]).size:
                break
            middle = low[todo] + (high[todo] - low[todo]) / 2
            if not step and turn < STEPS // 10:
                with np.errstate(all="ignore"):
                    newton = y[todo] - excess[is_open] * np.exp(-self.logpdf(y[todo], at[todo]))
                middle = np.where((newton > low[todo]) & (newton < high[todo]), newton, middle)
            y[todo] = middle
        return self.lattice.nearest(high) + 0.0 if self.lattice else y


class RowLaw(UnivariateLaw):
    """The law of a blend that has one row."""

    def __init__(self, blend: Blend) -> None:
        self.blend, self.is_discrete = blend, blend.base.is_discrete

    def logpdf(self, x: Floats) -> Floats:
        return known(self.blend.logpdf, x)

    def dlogpdf(self, x: Floats) -> Floats:
        step = np.maximum(1e-7 * self._span, 4 * np.spacing(np.abs(x)))
        with np.errstate(invalid="ignore"):
            slopes = (self.logpdf(x + step) - self.logpdf(x)) / step
        return np.where(np.isfinite(slopes) | np.isnan(x), slopes, 0.0)

    def pmf(self, x: Floats) -> Floats:
        return known(self.blend.pmf, x)

    def log_scores(self, x: Floats) -> Floats:
        return known(self.blend.log_scores, x)

    def cdf(self, x: Floats) -> Floats:
        return known(self.blend.cdf, x)

    def sf(self, x: Floats) -> Floats:
        return known(self.blend.sf, x)

    def ppf(self, q: Floats) -> Floats:
        return known(self.blend.ppf, probabilities(q))

    def isf(self, q: Floats) -> Floats:
        return known(self.blend.isf, probabilities(q))

    def breaks(self) -> Floats:
        return self._breaks

    @cached_property
    def _span(self) -> float:
        return float(np.ptp(self.ppf(np.array([0.001, 0.999]))))

    @cached_property
    def _breaks(self) -> Floats:
        """Each part's quantiles, at even normal scores."""
        scores = np.r_[-9:-4:0.1, -4:4:0.04, 4:9:0.1]
        places, at = special.ndtr([scores, -scores]), np.zeros(scores.size, int)
        x = np.concatenate([self.ends(), *(law.quantile(places, at) for law, _ in self.blend.parts)])
        return np.union1d(x[np.isfinite(x)], self.blend.base.breaks().clip(*self.ends()))

    @property
    def atoms(self) -> tuple[Floats, Floats]:
        return self.blend.atoms, self.pmf(self.blend.atoms)

    @property
    def recording(self) -> Recording:
        return Recording(*self.atoms, self.is_discrete, self.blend.lattice)

    def continuous(self) -> UnivariateLaw:
        """Beside jumps, a table of the density; on a lattice, a curve through the values' probabilities."""
        if lattice := self.blend.lattice:
            x = np.setdiff1d(self.jumps(), self.blend.atoms)
            x = x[self.pmf(x) > 0]
            return from_heights(x, self.logpdf(x), x[[0, -1]] + np.array([-0.5, 0.5]) * lattice.step)
        has_jumps = self.is_discrete or self.blend.atoms.size
        return PiecewiseLaw.from_chords(subdivide(self.breaks(), 2), self.logpdf) if has_jumps else self

    def jumps(self) -> Floats:
        return self.quadrature()[0] if self.is_discrete else self.blend.atoms

    def rule(self, breaks: Floats) -> tuple[Floats, Floats]:
        points, masses = super().rule(breaks)
        if lattice := self.blend.lattice:
            points = np.union1d(lattice.nearest(points), self.blend.atoms)
            return points, np.diff(self.cdf(points[:-1] + np.diff(points) / 2), prepend=0.0, append=1.0).clip(
                0
            )
        jumps = self.blend.base.jumps()
        chances = self.pmf(jumps)
        return np.r_[points, jumps], np.r_[masses * (1 - chances.sum()) / masses.sum(), chances]

    def log_quadrature(self) -> tuple[Floats, Floats]:
        if self.blend.atoms.size:
            return self.blend.base.log_quadrature()  # which says that there is no entropy
        return super().log_quadrature()

    def tail_indices(self) -> Floats:
        return np.where(np.isinf(self.ends()), 3.0, np.inf)[:, None]


def probabilities(q: Floats) -> Floats:
    return np.where((q >= 0) & (q <= 1), q, np.nan)


def known(method: Callable[[Floats, Indices], Floats], x: Floats, at: Indices | None = None) -> Floats:
    """A method of row laws where x is a number, and NaN elsewhere. The row is by default the first."""
    values, sound = np.full(x.size, np.nan), ~np.isnan(x)
    values[sound] = method(x[sound], np.zeros(sound.sum(), int) if at is None else at[sound])
    return values
