"""A one-dimensional density whose power rho (for rho = 0, its logarithm) is piecewise linear."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from rdens.laws.law import UnivariateLaw
from rdens.laws.line import segments
from rdens.laws.line.segments import DROP, LOG_PEAK, REACH, Z, cut_into_slabs
from rdens.numerics.arrays import Floats
from rdens.numerics.family import log_drops
from rdens.numerics.line.panels import subdivide

DEEPEST = 60.0  # breaks follow a segment until f has fallen by exp(-60), past all that a sum can see
# With these, log f moves by under 0.05 on most chords, and jumps by under 1e-3 between any two.
LEAST_CHORDS, CHORDS_PER_PANEL = 1000, 6


class PiecewiseLaw(UnivariateLaw):
    """Serves concave fits, step functions (equal ends) and densities linear on a grid (rho = 1).

    `log_left` and `log_right` hold log f at the two ends of each segment. At a jump f takes the larger
    value. Rounding in the total mass is divided out.
    """

    def __init__(self, knots: Floats, log_left: Floats, log_right: Floats, rho: float) -> None:
        self.rho = rho
        self.knots, self.log_left, self.log_right, self._at_knots, self._levels, self._table, self.mass = (
            segments.normalise(knots.copy(), log_left.copy(), log_right.copy(), rho)
        )

    @classmethod
    def from_transform(cls, knots: Floats, u: Floats, rho: float, unit: float) -> "PiecewiseLaw":
        """From a convex Box-Cox transform. For rho > 0 the density ends where 1 - rho u reaches 0."""
        log_f = -log_drops(u, rho) - math.log(unit)
        if rho > 0:
            knots, base = knots.copy(), 1 - rho * u
            inside = np.flatnonzero(base > 0)
            for inner, outer in ((inside[0], inside[0] - 1), (inside[-1], inside[-1] + 1)):
                if 0 <= outer < knots.size:
                    share = base[inner] / (base[inner] - base[outer])
                    end = knots[inner] + share * (knots[outer] - knots[inner])
                    knots[outer] = end if end != knots[inner] else np.nextafter(end, knots[outer])
        return cls(knots, log_f[:-1], log_f[1:], rho)

    @classmethod
    def from_chords(cls, knots: Floats, logpdf: Callable[[Floats], Floats]) -> "PiecewiseLaw":
        """Log-linear pieces through a density that is smooth between the knots, and may jump at them.

        A chord through a cell's two Gauss points holds the cell's mass to the fourth order of its width.
        """
        inset = np.diff(knots) * (1 - 3**-0.5) / 2
        first, second = logpdf(knots[:-1] + inset), logpdf(knots[1:] - inset)
        with np.errstate(invalid="ignore"):
            overhang = np.nan_to_num((second - first) * (3**0.5 - 1) / 2, posinf=0.0, neginf=0.0)
        return cls(knots, first - overhang, second + overhang, 0.0)

    @classmethod
    def like(cls, law: UnivariateLaw) -> "PiecewiseLaw":
        """Any law without atoms in this form, to about 1e-4."""
        if isinstance(law, cls):
            return law
        breaks = law.breaks()
        chords = max(CHORDS_PER_PANEL, LEAST_CHORDS // breaks.size)
        return cls.from_chords(subdivide(breaks, chords), law.logpdf)

    def moved(self, origin: float, unit: float) -> "PiecewiseLaw":
        """The law of (X - origin) / unit."""
        knots, shift = (self.knots - origin) / unit, math.log(unit)
        return PiecewiseLaw(knots, self.log_left + shift, self.log_right + shift, self.rho)

    def interpolated_at(self) -> Floats | None:
        return self.knots if self.rho == 1 else None

    def breaks(self) -> Floats:
        slabs = cut_into_slabs(self._table[:, Z], np.minimum(self._table[:, DROP], DEEPEST), self.rho)
        origin, reach = self._table[slabs.segment, : REACH + 1].T
        return np.union1d(self.knots, (origin + reach * slabs.ends[:, 0]).clip(*self.knots[[0, -1]]))

    @cached_property
    def _mirror(self) -> "PiecewiseLaw":
        return PiecewiseLaw(-self.knots[::-1], self.log_right[::-1], self.log_left[::-1], self.rho)

    def pdf(self, x: Floats) -> Floats:
        return segments.density(x, self.knots, self._at_knots, self._table, self.rho, False)

    def logpdf(self, x: Floats) -> Floats:
        return segments.density(x, self.knots, self._at_knots, self._table, self.rho, True)

    def dlogpdf(self, x: Floats) -> Floats:
        """The right derivative, the left one at the upper end, and 0 where f is."""
        row = self._table[np.searchsorted(self.knots[1:-1], x, side="right")].T
        log_f = self.logpdf(x)
        with np.errstate(all="ignore"):
            slope = -row[Z] / row[REACH] * np.exp(self.rho * (row[LOG_PEAK] - log_f))
        return np.where(log_f == -np.inf, 0.0, slope + 0.0)

    def cdf(self, x: Floats) -> Floats:
        return segments.cumulative(x, self.knots, self._levels, self._table, self.rho)

    def sf(self, x: Floats) -> Floats:
        return self._mirror.cdf(-x)

    def ppf(self, q: Floats) -> Floats:
        return segments.quantile(q, self.knots, self._levels, self._table, self.rho)

    def isf(self, q: Floats) -> Floats:
        return 0.0 - self._mirror.ppf(q)

    def mode(self) -> float:
        """The peak, or the middle of the first flat top."""
        top = self._at_knots >= self._at_knots.max() - 1e-12
        first = last = int(top.argmax())
        while last + 1 < top.size and top[last + 1] and self._table[last, DROP] < 1e-12:
            if self._table[last, LOG_PEAK] < self._at_knots[first] - 1e-12:
                break
            last += 1
        return float(self.knots[first] + (self.knots[last] - self.knots[first]) / 2)

    def volume(self) -> float:
        return float(np.diff(self.knots)[self._table[:, LOG_PEAK] > -np.inf].sum())

    @cached_property
    def _rule(self) -> tuple[Floats, Floats, Floats]:
        """Gauss points, log f and masses."""
        table = self._table[self._table[:, LOG_PEAK] > -np.inf]
        slabs = cut_into_slabs(table[:, Z], table[:, DROP], self.rho)
        origin, reach, _, log_peak = table[slabs.segment, : LOG_PEAK + 1].T[:, :, None]
        masses = np.abs(reach) * np.exp(log_peak) * slabs.weights
        return (origin + reach * slabs.t).ravel(), (log_peak - slabs.fall).ravel(), masses.ravel()

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._rule[0], self._rule[2]

    def log_quadrature(self) -> tuple[Floats, Floats]:
        return self._rule[1], self._rule[2]

    def curve(self) -> tuple[Floats, Floats]:
        if not np.array_equal(self.log_left[1:], self.log_right[:-1]) or not self._table[:, Z].any():
            sides = np.column_stack((self.log_left, self.log_right))
            return self.knots.repeat(2)[1:-1], np.exp(sides.ravel())
        even = np.linspace(0.0, 1.0, 400)
        span = self.knots[-1] - self.knots[0]
        x = np.unique(np.concatenate((self.knots, self.ppf(even), self.knots[0] + span * even[:-1])))
        return x, self.pdf(x)
