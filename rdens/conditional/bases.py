"""The laws that the tilt of a residual may start from."""

import math

import numpy as np
from scipy import special

from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats

# Every base has its median at 0, and its outer two of these quantiles SPAN apart, so each suits one scale.
MATCHED, SPAN = np.array([0.2, 0.5, 0.8]), 1.8


class StudentLaw(UnivariateLaw):
    """Student's t with these degrees of `freedom`."""

    def __init__(self, freedom: float) -> None:
        self.freedom, self.unit = freedom, SPAN / 2 / special.stdtrit(freedom, MATCHED[2])

    def logpdf(self, x: Floats) -> Floats:
        peak = -special.betaln(self.freedom / 2, 0.5) - math.log(self.unit * math.sqrt(self.freedom))
        return peak - (self.freedom + 1) / 2 * np.log1p(x * x / (self.freedom * self.unit**2))

    def dlogpdf(self, x: Floats) -> Floats:
        return -(self.freedom + 1) * x / (self.freedom * self.unit**2 + x * x)

    def cdf(self, x: Floats) -> Floats:
        return special.stdtr(self.freedom, x / self.unit)

    def sf(self, x: Floats) -> Floats:
        return self.cdf(-x)

    def ppf(self, q: Floats) -> Floats:
        return np.where(q == 0, -np.inf, self.unit * special.stdtrit(self.freedom, q))

    def isf(self, q: Floats) -> Floats:
        return -self.ppf(q)

    def breaks(self) -> Floats:
        return self.unit * np.sinh(np.linspace(-12, 12, 49))


class BurrLaw(UnivariateLaw):
    """The log of Burr's law, whose upper tail is (1 + exp(t))^-shape. It nears the log of Weibull's as the
    `shape` grows. A `sign` of -1 mirrors it."""

    def __init__(self, shape: float, sign: int) -> None:
        low, middle, high = np.log((1 - MATCHED) ** (-1 / shape) - 1)
        self.shape, self.middle, self.rate = shape, middle, sign * (high - low) / SPAN

    def logpdf(self, x: Floats) -> Floats:
        t = self.middle + self.rate * x
        return math.log(self.shape * abs(self.rate)) - np.logaddexp(0, -t) - self.shape * np.logaddexp(0, t)

    def dlogpdf(self, x: Floats) -> Floats:
        return self.rate * (1 - (self.shape + 1) * special.expit(self.middle + self.rate * x))

    def cdf(self, x: Floats) -> Floats:
        return self._tail(x, self.rate < 0)

    def sf(self, x: Floats) -> Floats:
        return self._tail(x, self.rate > 0)

    def ppf(self, q: Floats) -> Floats:
        return self._leaving(q, self.rate < 0)

    def isf(self, q: Floats) -> Floats:
        return self._leaving(q, self.rate > 0)

    def breaks(self) -> Floats:
        return np.sinh(np.linspace(-4.5, 4.5, 49))

    def _tail(self, x: Floats, is_short: bool) -> Floats:
        log_short = -self.shape * np.logaddexp(0, self.middle + self.rate * x)
        return np.exp(log_short) if is_short else -np.expm1(log_short)

    def _leaving(self, q: Floats, is_short: bool) -> Floats:
        with np.errstate(divide="ignore"):
            t = np.log(np.expm1(-(np.log(q) if is_short else np.log1p(-q)) / self.shape))
        return (t - self.middle) / self.rate


WORKING = StudentLaw(7.0)  # nearly as efficient as least squares for normal errors, and no outlier moves it
# None is normal or Weibull's own, since a new row can be an outlier.
BASES: dict[str, UnivariateLaw] = {f"t {freedom}": StudentLaw(freedom) for freedom in (3, 5, 10, 30)}
BASES |= {f"Burr {sign * shape}": BurrLaw(shape, sign) for shape in (2.5, 15) for sign in (1, -1)}
