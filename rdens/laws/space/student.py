"""Student's t distribution within a box, in any dimension: the tail of a multivariate predictive law.

Given its earlier coordinates, each coordinate of a t is again a t, with one more degree of freedom.
Walking through the coordinates, each within its ends, gives the chance of a box, quadrature and draws
alike (Genz and Bretz, 2002).
"""

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.data.scales import Asinh
from rdens.laws.law import Law, Section
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.line.scaled import ScaledLaw
from rdens.numerics.algebra.moments import lower_root
from rdens.numerics.arrays import Floats

# Quasi-random walks for the law's own mass and moments, and for a chance at each of many points.
# They give about 1e-4 and 1e-3, of a part that holds a small share of the whole.
MANY_WALKS, FEW_WALKS = 2**15, 2**7
BATCH = 2048  # points whose walks are held at once
TINY = 1e-300
# Where a one-dimensional law is tabulated, in asinh of the standard coordinate. Beyond 8, log f is linear.
TABLE = np.r_[-100:-8:0.5, -8:8:0.01, 8:100.1:0.5]


class Student(NamedTuple):
    """centre + root @ z within [low, high], for a standard t vector z; `root` is lower triangular."""

    centre: Floats
    root: Floats
    df: float
    low: Floats
    high: Floats

    def take(self, axes: list[int]) -> "Student":
        """The t of these axes, in this order. It ignores the other axes' ends."""
        root = lower_root(self.root[axes])
        return Student(self.centre[axes], root, self.df, self.low[axes], self.high[axes])

    def log_leading(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """At values of the leading axes: their log-density, and the others' centres and stretches."""
        k = x.shape[1]
        sizes = np.diag(self.root)[:k]
        with np.errstate(over="ignore", invalid="ignore"):
            z = (x - self.centre[:k]) / sizes @ np.linalg.inv(self.root[:k, :k] / sizes[:, None]).T
            radius = np.hypot.reduce(z, axis=1, initial=math.sqrt(self.df))
            centres = self.centre[k:] + z @ self.root[k:, :k].T
        constant = math.lgamma((self.df + k) / 2) - math.lgamma(self.df / 2) - k / 2 * math.log(math.pi)
        log_f = constant + self.df / 2 * math.log(self.df) - (self.df + k) * np.log(radius)
        return log_f - np.log(sizes).sum(), centres, radius / math.sqrt(self.df + k)

    def walk(self, shares: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Points with each axis at its share of the room in [low, high], and the product of those rooms.

        The ends and the points are measured from the centre. An axis without a share is not drawn.
        """
        shape = np.broadcast_shapes(shares.shape[:-1], low.shape[:-1], high.shape[:-1])
        z, weights, squares = np.zeros((*shape, len(self.root))), np.ones(shape), np.full(shape, self.df)
        for j, row in enumerate(self.root):
            df, middle = self.df + j, z @ row
            stretch = np.sqrt(squares / df)
            first, last = ((end[..., j] - middle) / (row[j] * stretch) for end in (low, high))
            sign = np.where(first > 0, -1.0, 1.0)  # stay in the lower tail, where chances keep their digits
            start, stop = special.stdtr(df, sign * first), special.stdtr(df, sign * last)
            weights *= np.abs(stop - start)
            if j < shares.shape[-1]:
                chances = (start + shares[..., j] * (stop - start)).clip(1e-100, 1 - 1e-16)
                z[..., j] = stretch * (sign * special.stdtrit(df, chances)).clip(first, last)
                squares += z[..., j] ** 2
        return z @ self.root.T, weights

    def chances(self, low: Floats, high: Floats, walks: int) -> Floats:
        """The chance of each box, whose ends are rows, measured from the centre."""
        shares, weights = _cube_rule(len(self.root) - 1, walks)
        batches = (slice(first, first + BATCH) for first in range(0, len(low) + 1, BATCH))
        return np.concatenate([self.walk(shares, low[b, None], high[b, None])[1] @ weights for b in batches])


class StudentLaw(Law):
    """The first `ndim` axes of a `Student`. Its other axes matter through their ends alone."""

    def __init__(self, t: Student, ndim: int) -> None:
        self.t, self.ndim = t, ndim
        self._room = t.low - t.centre, t.high - t.centre
        inside = t.chances(self._room[0][None], self._room[1][None], MANY_WALKS)[0]
        self.log_inside = math.log(max(inside, TINY))

    def logpdf(self, x: Floats) -> Floats:
        t, k = self.t, self.ndim
        log_f, centres, stretches = t.log_leading(x)
        if len(t.root) > k:
            others = Student(t.centre[k:], t.root[k:, k:], t.df + k, t.low[k:], t.high[k:])
            with np.errstate(invalid="ignore"):
                ends = ((end - centres) / stretches[:, None] for end in (others.low, others.high))
                log_f += np.log(np.maximum(others.chances(next(ends), next(ends), FEW_WALKS), TINY))
        outside = ((x < t.low[:k]) | (x > t.high[:k]) | np.isinf(x)).any(axis=1)
        return np.where(outside & ~np.isnan(x).any(axis=1), -np.inf, log_f - self.log_inside)

    def cdf(self, x: Floats) -> Floats:
        t = self.t
        high = np.tile(t.high, (len(x), 1))
        high[:, :2] = x.clip(t.low[:2], t.high[:2])
        low = np.broadcast_to(self._room[0], high.shape)
        chances = t.chances(low, high - t.centre, FEW_WALKS) / math.exp(self.log_inside)
        return np.where((high == t.high).all(axis=1), 1.0, chances)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Walks, thinned in proportion to their weights."""
        draws, heaviest = np.empty((0, len(self.t.root))), self._walks[1].max()
        while len(draws) < count:
            points, weights = self.t.walk(rng.random((count - len(draws) + 64, draws.shape[1])), *self._room)
            draws = np.concatenate((draws, points[rng.random(len(points)) * heaviest <= weights]))
        return self._placed(draws[:count])

    def mode(self) -> Floats:
        """The centre; where the box leaves it out or tilts the law, the best of the quadrature's points."""
        points = self._placed(np.vstack((0 * self.t.centre, self._walks[0][:BATCH])))
        return points[self.logpdf(points).argmax()]

    def quadrature(self) -> tuple[Floats, Floats]:
        masses = self._walks[1] * _cube_rule(len(self.t.root), MANY_WALKS)[1]
        return self._placed(self._walks[0]), masses / masses.sum()

    def volume(self) -> float:
        return float(np.prod((self.t.high - self.t.low)[: self.ndim]))

    def curve(self) -> tuple[Floats, Floats]:
        return self.mode()[None], self.pdf(self.mode()[None])

    def tail_indices(self) -> Floats:
        """Each axis that is bounded on both sides lightens the others' tails by one power."""
        ends = np.array([self.t.low, self.t.high])
        index = self.t.df + np.isfinite(ends).all(axis=0).sum()
        return np.where(np.isinf(ends), index, np.inf)[:, : self.ndim]

    def marginal(self, axes: tuple[int, ...]) -> Law:
        bounded = np.flatnonzero(np.isfinite(self.t.low) | np.isfinite(self.t.high)).tolist()
        return student_law(self.t.take([*axes, *(k for k in bounded if k not in axes)]), len(axes))

    def conditional(self, given: dict[int, float]) -> Section | None:
        t, k = self.t.take([*given, *(j for j in range(len(self.t.root)) if j not in given)]), len(given)
        values = np.array(list(given.values()))
        if ((values < t.low[:k]) | (values > t.high[:k])).any():
            return None
        log_f, centres, stretches = t.log_leading(values[None])
        rest = Student(centres[0], stretches[0] * t.root[k:, k:], t.df + k, t.low[k:], t.high[k:])
        law = student_law(rest, self.ndim - k)
        return Section(law, float(log_f[0]) + law.log_inside - self.log_inside)

    @cached_property
    def _walks(self) -> tuple[Floats, Floats]:
        return self.t.walk(_cube_rule(len(self.t.root), MANY_WALKS)[0], *self._room)

    def _placed(self, points: Floats) -> Floats:
        return (self.t.centre + points).clip(self.t.low, self.t.high)[:, : self.ndim].copy()


class StudentLine(ScaledLaw):
    """One axis of a `Student`: its own density, and for all else a table of it on the asinh scale."""

    def __init__(self, law: StudentLaw) -> None:
        self.law, self.log_inside = law, law.log_inside
        ends = float(law.t.low[0]), float(law.t.high[0])
        scale = Asinh(float(law.t.centre[0].clip(*ends)), min(float(law.t.root[0, 0]), ends[1] - ends[0]))
        y = np.unique(TABLE.clip(*scale.forward(np.array(ends).clip(-1e305, 1e305))))
        x = scale.inverse(y).clip(*ends)
        log_f = self.logpdf(x) - scale.log_slope(x)
        super().__init__(PiecewiseLaw(y, log_f[:-1], log_f[1:], 0.0), scale, ends)

    def logpdf(self, x: Floats) -> Floats:
        return self.law.logpdf(x[:, None])

    def ends(self) -> Floats:
        return np.array(self.exact)

    def tail_indices(self) -> Floats:
        return self.law.tail_indices()


def student_law(t: Student, ndim: int) -> StudentLaw | StudentLine:
    """The law of the first `ndim` axes."""
    return StudentLaw(t, ndim) if ndim > 1 else StudentLine(StudentLaw(t, 1))


@cache
def _cube_rule(ndim: int, count: int) -> tuple[Floats, Floats]:
    """Points and weights on the unit cube. They crowd towards its faces, which stand for the far tails."""
    if ndim == 0:
        return np.empty((1, 0)), np.ones(1)
    from scipy.stats import qmc

    even = qmc.Sobol(ndim, scramble=False).random(count) + 0.5 / count
    weights = (even * (1 - even)).prod(axis=1)
    return even**2 * (3 - 2 * even), weights / weights.sum()
