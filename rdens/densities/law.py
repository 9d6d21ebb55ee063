"""What a fitted distribution must supply; `Distribution` builds the public methods on it."""

from abc import ABC, abstractmethod

import numpy as np

from rdens.arrays import Floats


class Law(ABC):
    """A probability density. Points are flat arrays in one dimension, and have shape (m, d) above."""

    ndim: int
    mass: float = 1.0  # before any rounding was divided out

    @abstractmethod
    def logpdf(self, x: Floats) -> Floats: ...

    def pdf(self, x: Floats) -> Floats:
        return np.exp(self.logpdf(x))

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def mode(self) -> Floats | float: ...

    @abstractmethod
    def quadrature(self) -> tuple[Floats, Floats]:
        """Points and masses that integrate smooth functions against the density."""

    def log_quadrature(self) -> tuple[Floats, Floats]:
        """log f and the masses, at points that integrate functions of f against the density."""
        points, masses = self.quadrature()
        return self.logpdf(points), masses

    @abstractmethod
    def volume(self) -> float:
        """The length, area or volume of the set where the density is positive."""

    @abstractmethod
    def curve(self) -> tuple[Floats, Floats]:
        """Points, and the density there, to draw it by."""

    def marginal(self, axis: int) -> "Law":
        return self


class UnivariateLaw(Law):
    """A density on the line."""

    ndim = 1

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

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.ppf(rng.random(count))
