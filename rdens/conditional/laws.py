"""A law for each of many rows. Methods take flat values, and the row that each is `at`.

A place is a pair of rows (P(Y <= y), P(Y > y)), so that both tails keep their digits.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from rdens.conditional.location import FAR, Frame
from rdens.conditional.tilts import Ladder, locate, normalised
from rdens.data.lattice import Lattice
from rdens.laws.law import UnivariateLaw
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats, Indices

Function = Callable[[Floats], Floats]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(3)


def gap(first: Floats, second: Floats) -> Floats:
    """The probability between two places, as a difference within the nearer tail."""
    return np.maximum(np.where(first[1] < 0.5, first[1] - second[1], second[0] - first[0]), 0.0)


def place_in(law: UnivariateLaw, y: Floats) -> Floats:
    place = np.array([below := law.cdf(y), 1 - below])
    place[1, below > 0.99] = law.sf(y[below > 0.99])
    return place


class RowLaws(ABC):
    @abstractmethod
    def place(self, y: Floats, at: Indices) -> Floats: ...

    @abstractmethod
    def quantile(self, place: Floats, at: Indices) -> Floats: ...

    @abstractmethod
    def logpdf(self, y: Floats, at: Indices) -> Floats: ...

    @abstractmethod
    def expect(self, function: Function) -> Floats:
        """The mean of a smooth function, for each row."""

    def pmf(self, y: Floats, at: Indices) -> Floats:
        return np.zeros(y.size)


class Ramp:
    """Densities on (0, 1) that run from `left` to `right` over each piece, with a column for each row."""

    def __init__(self, edges: Floats, left: Floats, right: Floats) -> None:
        self.edges, self.left, self.right = edges, left, right

    @cached_property
    def totals(self) -> Floats:
        masses = (self.left + self.right) * (np.diff(self.edges) / 2)[:, None]
        return np.pad(masses[:-1].cumsum(axis=0), [(1, 0), (0, 0)])

    def height(self, u: Floats, at: Indices) -> Floats:
        piece, along = locate(self.edges, u)
        return self.left[piece, at] * (1 - along) + self.right[piece, at] * along

    def below(self, u: Floats, at: Indices) -> Floats:
        piece, along = locate(self.edges, u)
        mean = self.left[piece, at] * (1 - along / 2) + self.right[piece, at] * along / 2
        return self.totals[piece, at] + (u - self.edges[piece]) * mean

    def inverse(self, q: Floats, at: Indices) -> Floats:
        piece, last = np.zeros(q.size, int), len(self.left) - 1
        for stride in 2 ** np.arange(last.bit_length())[::-1]:
            further = np.minimum(piece + stride, last)
            piece = np.where(self.totals[further, at] <= q, further, piece)
        left, width, rest = self.left[piece, at], np.diff(self.edges)[piece], q - self.totals[piece, at]
        height = np.sqrt(np.maximum(left**2 + 2 * rest * (self.right[piece, at] - left) / width, 0))
        return self.edges[piece] + np.minimum(2 * rest / (left + height), width)


class Tilted(RowLaws):
    """The `base` law, tilted by the outputs `eta`. The share `floor` stays untilted, so that nothing which
    the base allows is ruled out."""

    def __init__(self, base: UnivariateLaw, ladder: Ladder, eta: Floats, floor: float) -> None:
        self.base, self.ladder, areas = base, ladder, ladder.areas[:, None]
        self.heights = floor + (1 - floor) * normalised(ladder.statistics.T @ eta, areas)[1] / areas
        left, right = self.heights[ladder.left], self.heights[ladder.right]
        self.ramps = Ramp(ladder.edges, left, right), Ramp(1 - ladder.edges[::-1], right[::-1], left[::-1])

    def place(self, y: Floats, at: Indices) -> Floats:
        return self._tilted(place_in(self.base, y), at)

    def quantile(self, place: Floats, at: Indices) -> Floats:
        y, late = np.empty(at.size), place[1] < np.minimum(place[0], 0.01)
        y[~late] = self.base.ppf(self.ramps[0].inverse(place[0, ~late], at[~late]).clip(0, 1))
        y[late] = self.base.isf(self.ramps[1].inverse(place[1, late], at[late]).clip(0, 1))
        return y

    def logpdf(self, y: Floats, at: Indices) -> Floats:
        return self.base.logpdf(y) + np.log(self.ramps[0].height(self.base.cdf(y), at))

    def pmf(self, y: Floats, at: Indices) -> Floats:
        masses = self.base.pmf(y)
        on = masses > 0
        after = place_in(self.base, y[on])
        before = (after + np.array([[-1], [1]]) * masses[on]).clip(0, 1)
        masses[on] = gap(self._tilted(before, at[on]), self._tilted(after, at[on]))
        return masses

    def expect(self, function: Function) -> Floats:
        points, masses = self.base.rule(self.base.ppf(self.ladder.edges))
        upper = self.base.cdf(points)
        hats = self.ladder.shares((upper - self.base.pmf(points)).clip(0), upper) * masses
        return hats @ function(points) @ self.heights / (hats.sum(axis=1) @ self.heights)

    def _tilted(self, place: Floats, at: Indices) -> Floats:
        below = np.where(place[1] == 0, 1.0, self.ramps[0].below(place[0], at).clip(0, 1))
        tilted, late = np.array([below, 1 - below]), below > 0.99
        tilted[1, late] = self.ramps[1].below(place[1, late], at[late])
        return tilted


class Located(RowLaws):
    """The responses whose residuals in a `frame` follow `inner`, given that they lie between the `walls`."""

    def __init__(self, inner: Tilted, frame: Frame, eta: Floats, walls: Walls) -> None:
        self.inner, self.frame, self.eta, self.walls = inner, frame, eta, walls
        self.limits = frame.residuals(np.array(walls)[:, None], eta)
        self.first, self.last = (self._unbounded(r, np.arange(r.size)) for r in self.limits)
        self.mass = np.maximum(gap(self.first, self.last), 1e-300)

    def place(self, y: Floats, at: Indices) -> Floats:
        here = self._unbounded(self.frame.residuals(y.clip(*self.walls), self.eta[:, at]), at)
        return np.minimum(
            np.array([gap(self.first[:, at], here), gap(here, self.last[:, at])]) / self.mass[at], 1
        )

    def quantile(self, place: Floats, at: Indices) -> Floats:
        r = self.inner.quantile(np.array([self.first[0, at], self.last[1, at]]) + place * self.mass[at], at)
        return self.frame.values(r, self.eta[:, at]).clip(*self.walls)

    def logpdf(self, y: Floats, at: Indices) -> Floats:
        r, stretch = (
            self.frame.residuals(y, self.eta[:, at]),
            self.frame.scales(self.eta[:, at]) * self.mass[at],
        )
        log_f = self.inner.logpdf(r, at) + self.frame.warp.log_slope(y) - np.log(stretch)
        return np.where(self.walls.holds(y) & (np.abs(r) < FAR), log_f, -np.inf)

    def expect(self, function: Function) -> Floats:
        y, masses = self.rule()
        return (masses * function(y)).sum(axis=0) / masses.sum(axis=0)

    def rule(self) -> tuple[Floats, Floats]:
        """Gauss's points and masses, a column for each row. A panel that a wall cuts is shrunk to fit."""
        base, ladder = self.inner.base, self.inner.ladder
        breaks = np.union1d(base.breaks(), base.ppf(ladder.edges[1:-1]))[:, None]
        along, inside = (1 + NODES[:, None, None]) / 2, breaks.clip(*self.limits)
        u = base.cdf((breaks[:-1] + np.diff(breaks, axis=0) * along).ravel())
        r = inside[:-1] + np.diff(inside, axis=0) * along
        masses = (WEIGHTS[:, None, None] * np.diff(inside, axis=0) * base.pdf(r)).reshape(u.size, -1)
        y = self.frame.values(r.reshape(u.size, -1), self.eta).clip(*self.walls)
        return y, np.maximum(masses * (ladder.shares(u, u).T @ self.inner.heights), 1e-300)

    def _unbounded(self, r: Floats, at: Indices) -> Floats:
        return self.inner.place(np.where(np.abs(r) < FAR, r, np.copysign(np.inf, r)), at)


class Counted(RowLaws):
    """The law `inner`, rounded to the nearest point of a `lattice`."""

    def __init__(self, inner: Located, lattice: Lattice) -> None:
        self.inner, self.lattice = inner, lattice

    def place(self, y: Floats, at: Indices) -> Floats:
        return self.inner.place(self.lattice.edge_above(y), at)

    def quantile(self, place: Floats, at: Indices) -> Floats:
        return self._point(self.inner.quantile(place, at))

    def logpdf(self, y: Floats, at: Indices) -> Floats:
        return self.inner.logpdf(y, at)

    def pmf(self, y: Floats, at: Indices) -> Floats:
        point = self.lattice.nearest(y)
        return self.lattice.holds(y) * gap(
            self.place(point - self.lattice.step / 2, at), self.place(point, at)
        )

    def expect(self, function: Function) -> Floats:
        """Each point of the rule takes the mass up to halfway to the next: exact where none is missed."""
        y = self._point(np.sort(self.inner.rule()[0], axis=0))
        ties = np.diff(y, axis=0) == 0
        halves, rows = ((y[:-1] + y[1:]) / 2)[~ties], np.nonzero(~ties)[1]
        below = np.zeros(ties.shape)
        below[~ties] = self.place(halves, rows)[0]
        masses = np.diff(np.maximum.accumulate(below, axis=0), axis=0, prepend=0.0, append=1.0)
        return (masses * function(y)).sum(axis=0)

    def _point(self, y: Floats) -> Floats:
        """A wall is the edge of a cell, and belongs to the point inside it."""
        return (
            self.lattice.nearest(y.clip(*(self.inner.walls + np.array([0.5, -0.5]) * self.lattice.step)))
            + 0.0
        )
