"""The Renyi family of entropies, in the form that users see and the form that solvers use.

Solvers work with the Box-Cox transform u of the density, which keeps its digits near alpha = 1 and 0.
With rho = alpha - 1, and lengths (or volumes) measured in a `unit` that puts the peak near 1:

    f = (1 - rho u)^(1/rho)      Psi = (f^alpha - 1) / alpha      Psi' = -f      Psi'' = f^(1 - rho)

The transform g of the public API is an increasing affine function of u.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.checks import as_number

NAMES = {2.0: "Pearson", 1.0: "Shannon", 0.5: "Hellinger", 0.0: "empirical likelihood"}


@kernel
def log_drop(u: float, rho: float) -> float:
    """-log f at u; infinite where f is 0."""
    if rho == 0.0:
        return u
    if rho * u >= 1.0:
        return math.copysign(math.inf, rho)
    return -math.log1p(-rho * u) / rho


@kernel
def box_cox(drop: float, rho: float) -> float:
    """The u at which -log f equals `drop`."""
    if rho == 0.0:
        return drop
    return -math.expm1(-rho * drop) / rho


@kernel
def height(u: float, rho: float) -> float:
    """f at u."""
    if rho == -0.5 and u > -2.0:
        return 1.0 / (1.0 + 0.5 * u) ** 2
    if abs(rho + 1 / 3) < 1e-16 and rho * u < 1.0:  # the default in three dimensions
        return 1.0 / (1.0 - rho * u) ** 3
    if rho == 1.0:
        return max(1.0 - u, 0.0)
    return math.exp(-log_drop(u, rho))


@kernel
def log_drops(u: Floats, rho: float) -> Floats:
    """`log_drop` of each element."""
    drops = np.empty(u.size)
    for i in range(u.size):
        drops[i] = log_drop(u[i], rho)
    return drops


def box_coxes(drops: Floats, rho: float) -> Floats:
    """`box_cox` of each element."""
    return -np.expm1(-rho * drops) / rho if rho else drops


def anchor(v: Floats, origin: float, rho: float) -> tuple[Floats, float]:
    """For u = v + origin, with origin 0 or the pole 1/rho: that shape with min u = 0, and its peak f."""
    least = v.min()
    base = -rho * least if origin else 1 - rho * least
    return (v - least) / base, np.exp(np.log(base) / rho if origin else -log_drop(float(least), rho))


@dataclass(frozen=True)
class RenyiFamily:
    """The convex function psi of order `alpha`, its conjugate, and the link f = -psi'(g).

    With beta = alpha / (alpha - 1), psi(g) is max(-g, 0)^beta / beta for alpha > 1, exp(-g) for
    alpha = 1, -log g for alpha = 0, and -g^beta / beta otherwise (Koenker and Mizera, 2010).

    >>> hellinger = RenyiFamily(0.5)
    >>> float(hellinger.psi(4.0)), float(hellinger.link(4.0))
    (0.25, 0.0625)
    """

    alpha: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "alpha", as_number(self.alpha, "alpha"))

    @property
    def rho(self) -> float:
        """alpha - 1: a convex g means a rho-concave density."""
        return self.alpha - 1.0

    @property
    def name(self) -> str:
        """The usual name of the entropy."""
        return NAMES.get(self.alpha, "Renyi")

    def link(self, g: ArrayLike) -> Floats:
        """The density f = -psi'(g); infinite outside the domain of psi."""
        g = np.asarray(g, dtype=float)
        with np.errstate(divide="ignore", over="ignore"):
            if self.rho == 0:
                return np.exp(-g)
            return np.maximum(-np.sign(self.rho) * g, 0.0) ** (1 / self.rho)

    def inverse_link(self, f: ArrayLike) -> Floats:
        """The g that gives the density f."""
        f = np.asarray(f, dtype=float)
        with np.errstate(divide="ignore", over="ignore"):
            return -np.log(f) if self.rho == 0 else -np.sign(self.rho) * f**self.rho

    def psi(self, g: ArrayLike) -> Floats:
        """psi(g); infinite outside its domain."""
        g = np.asarray(g, dtype=float)
        if self.rho == 0:
            return self.link(g)
        base = np.maximum(-np.sign(self.rho) * g, 0.0)
        with np.errstate(divide="ignore", over="ignore"):
            if self.alpha == 0:
                return -np.log(base)
            value = abs(self.rho) / self.alpha * base ** (self.alpha / self.rho)
        return np.where((g < 0) & (self.rho < 0), np.inf, value)[()]

    def conjugate(self, y: ArrayLike) -> Floats:
        """psi*(y) = sup over g of y g - psi(g). The dual maximises the integral of -psi*(-f)."""
        y = np.asarray(y, dtype=float)
        f = np.abs(y)
        with np.errstate(divide="ignore", over="ignore"):
            if self.rho == 0:
                value = special.xlogy(f, f) - f
            elif self.alpha == 0:
                value = -1.0 - np.log(f)
            else:
                value = np.sign(self.rho) * f**self.alpha / self.alpha
        return np.where(y > 0, np.inf, value)[()]

    def affine(self, unit: float) -> tuple[float, float]:
        """(stretch, shift) such that g = stretch * u + shift, in the data's units."""
        if self.rho == 0:
            return 1.0, math.log(unit)
        size = math.exp(min(-self.rho * math.log(unit), 709.0))
        return abs(self.rho) * size, -math.copysign(size, self.rho)
