"""A law that was fitted on another scale, in the data's units."""

from functools import cached_property

import numpy as np

from rdens.data.scales import Scale
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.numerics.line.panels import gauss_rule

# The longest panel, in y. On every scale x grows at most like exp(y), so Gauss's rule then holds for x^8.
LONGEST_PANEL = 0.5
FARTHEST = 750.0  # beyond this |y|, exp(y) overflows or vanishes


class ScaledLaw(UnivariateLaw):
    """The law of X, where scale.forward(X) has the law `base`, which has no atoms.

    `exact` are values of x, such as the data's extremes and the bounds. Where the support ends at one of
    them it ends there exactly, although the scale's round trip may move it by a few floats.
    """

    def __init__(self, base: UnivariateLaw, scale: Scale, exact: tuple[float, ...] = ()) -> None:
        self.base, self.scale, self.exact, self.mass = base, scale, exact, base.mass

    def logpdf(self, x: Floats) -> Floats:
        log_f = self.base.logpdf(self._forward(x))
        with np.errstate(invalid="ignore"):
            return np.where(log_f == -np.inf, log_f, log_f + self.scale.log_slope(x))

    def dlogpdf(self, x: Floats) -> Floats:
        y = self._forward(x)
        with np.errstate(all="ignore"):
            slope = self.base.dlogpdf(y) * np.exp(self.scale.log_slope(x)) + self.scale.dlog_slope(x)
        return np.where(self.base.logpdf(y) == -np.inf, 0.0, slope)

    def cdf(self, x: Floats) -> Floats:
        return self.base.cdf(self._forward(x))

    def sf(self, x: Floats) -> Floats:
        return self.base.sf(self._forward(x))

    def ppf(self, q: Floats) -> Floats:
        return self._inverse(self.base.ppf(q))

    def isf(self, q: Floats) -> Floats:
        return self._inverse(self.base.isf(q))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self._inverse(self.base.sample(count, rng))

    def unscaled(self) -> tuple[UnivariateLaw, Scale]:
        return self.base, self.scale

    def breaks(self) -> Floats:
        x = np.unique(self._inverse(self._panels))
        return x[np.isfinite(x)]

    def trusts(self, x: Floats) -> np.ndarray:
        """A scale bends the straight lines between a grid's nodes into ripples, which are no modes."""
        nodes = self.base.interpolated_at()
        return super().trusts(x) if nodes is None else np.isin(x, self._inverse(nodes))

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._inverse(self._rule[0]), self._rule[1]

    def log_quadrature(self) -> tuple[Floats, Floats]:
        y, masses = self._rule
        log_slope = self.scale.log_slope(self._inverse(y))
        kept = np.isfinite(log_slope)  # x can round onto the end of a scale
        return self.base.logpdf(y[kept]) + log_slope[kept], masses[kept]

    @cached_property
    def _panels(self) -> Floats:
        breaks = self.base.breaks()
        first, last = breaks[[0, -1]].clip(-FARTHEST, FARTHEST)
        return np.union1d(breaks, np.arange(first, last, LONGEST_PANEL))

    @cached_property
    def _rule(self) -> tuple[Floats, Floats]:
        y, weights = (part.ravel() for part in gauss_rule(self._panels[:-1], self._panels[1:]))
        masses = weights * self.base.pdf(y)
        return y[masses > 0], masses[masses > 0]

    @cached_property
    def _ends(self) -> tuple[Floats, Floats]:
        """The ends of the support, in x and in y."""
        y = self.base.ends()
        x = self.scale.inverse(y)
        for value, image in zip(self.exact, self.scale.forward(np.array(self.exact, float)), strict=True):
            x = np.where((y == image) & np.isfinite(y), value, x)
        return x, y

    def _forward(self, x: Floats) -> Floats:
        """Rounding moves no point out of the support."""
        (low, high), ends = self._ends
        y = self.scale.forward(x)
        return np.where((x >= low) & (x <= high), y.clip(*ends), y)

    def _inverse(self, y: Floats) -> Floats:
        (low, high), (first, last) = self._ends
        return np.where(y <= first, low, np.where(y >= last, high, self.scale.inverse(y).clip(low, high)))


def on_scale(base: UnivariateLaw, scale: Scale, exact: tuple[float, ...] = ()) -> UnivariateLaw:
    """`ScaledLaw`, or on the plain scale the law itself."""
    return base if scale.name is None else ScaledLaw(base, scale, exact)
