"""Standardising a response: r = (g(y) - m(x)) / s(x), with m and log s fitted under Student's t."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rdens.conditional.bases import WORKING
from rdens.conditional.newton import Part
from rdens.conditional.tilts import EVERY_KIND, SIMPLE
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats

PARTS = Part("location", (0,), EVERY_KIND), Part("scale", (1,), (*SIMPLE, "product", "surface"))
FAR = 1e100  # a residual that stands for infinity, and can be squared
TINY = 1e-300


@dataclass(frozen=True)
class Warp:
    """g(y) = (y - origin) / unit."""

    origin: float
    unit: float
    name: ClassVar[str] = "plain"

    def forward(self, y: Floats) -> Floats:
        return (y - self.origin) / self.unit

    def inverse(self, g: Floats) -> Floats:
        return self.origin + self.unit * g

    def log_slope(self, y: Floats) -> Floats:
        return np.full(y.shape, -math.log(self.unit))


class LogWarp(Warp):
    """The log of (y - origin) / unit up to 1, and its tangent beyond, where a log would leave t no mean."""

    name = "log"

    def forward(self, y: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log((ratio := super().forward(y)).clip(0, 1)) + np.maximum(ratio - 1, 0)

    def inverse(self, g: Floats) -> Floats:
        return super().inverse(np.exp(np.minimum(g, 0)) + np.maximum(g, 0))

    def log_slope(self, y: Floats) -> Floats:
        return super().log_slope(y) - np.log(super().forward(y).clip(TINY, 1))


@dataclass(frozen=True)
class Frame:
    """Two outputs give m = centre + spread * eta_0 and s = least + spread * exp(eta_1), for the `warp`."""

    warp: Warp
    centre: float
    spread: float
    least: float

    def scales(self, eta: Floats) -> Floats:
        return self.least + self.spread * np.exp(eta[1].clip(-100, 100))

    def residuals(self, y: Floats, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            g = self.warp.forward(y) - self.centre - self.spread * eta[0]
            return (g / self.scales(eta)).clip(-FAR, FAR)

    def values(self, r: Floats, eta: Floats) -> Floats:
        return self.warp.inverse(self.centre + self.spread * eta[0] + self.scales(eta) * r)


class LocationLikelihood:
    """For `ends` with four rows: each cell's and each window's. The information is Fisher's for exact values,
    less the share that a cell leaves open.

    As in REML, each row gains its leverage times log s, or a close fit of m would pass for a small scale.
    """

    def __init__(self, frame: Frame, ends: Floats, law: UnivariateLaw = WORKING) -> None:
        self.frame, self.ends, self.law, self.leverages = frame, ends, law, np.zeros(ends.shape[1])
        self.wide, self.cut = (
            np.flatnonzero(ends[0] < ends[1]),
            np.flatnonzero(np.isfinite(ends[2:]).any(axis=0)),
        )

    def values(self, eta: Floats) -> Floats:
        return self._terms(eta)[0][0]

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats, Floats]:
        (terms, chances), scales, freedom = self._terms(eta), self.frame.scales(eta), WORKING.freedom
        rates = np.array([self.frame.spread / scales, 1 - self.frame.least / scales])
        fisher = np.array([[freedom + 1], [2 * freedom]]) / (freedom + 3) * (1 - chances.clip(0, 1))
        return terms[0], terms[1:] * rates, np.eye(2)[..., None] * (fisher * rates**2)

    def _terms(self, eta: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood with its slopes in m / s and log s, and each cell's chance given its window."""
        r, chances = self.frame.residuals(self.ends[0], eta), np.zeros(eta.shape[1])
        pull, jacobian = (
            -self.law.dlogpdf(r),
            self.frame.warp.log_slope(self.ends[0]) - np.log(self.frame.scales(eta)),
        )
        terms = np.array([self.law.logpdf(r) + jacobian, pull, r * pull - 1])
        terms[:, self.wide] = self._interval(self.ends[:2, self.wide], eta[:, self.wide])
        terms[:, self.cut] -= self._interval(self.ends[2:, self.cut], eta[:, self.cut])
        chances[self.wide] = np.exp(terms[0, self.wide].clip(max=0))
        terms[0] += self.leverages * np.log(self.frame.scales(eta) / self.frame.spread)
        terms[2] += self.leverages
        return terms, chances

    def _interval(self, ends: Floats, eta: Floats) -> Floats:
        r = self.frame.residuals(ends, eta)
        f, chance = self.law.pdf(r), np.maximum(self.law.between(r[0], r[1]), TINY)
        return np.array([np.log(chance), (f[0] - f[1]) / chance, (r[0] * f[0] - r[1] * f[1]) / chance])
