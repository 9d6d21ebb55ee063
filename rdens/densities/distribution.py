"""The public, vectorised methods of every fitted distribution."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rdens.arrays import Floats, Seed
from rdens.checks import as_count, as_number, check_choice
from rdens.data.inputs import as_floats, in_order
from rdens.densities.law import Law, UnivariateLaw
from rdens.numerics.moments import moments


class Distribution:
    """A fitted distribution, with the method names of scipy.stats.

    Results have the shape of their argument; in d >= 2 dimensions points have shape (..., d), and the
    columns of a data frame are matched by name where they have the fit's names.
    """

    def __init__(self, law: Law, names: tuple[str, ...]) -> None:
        self._law, self._names = law, names

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._law.ndim

    def pdf(self, x: ArrayLike) -> Floats:
        """The density; 0 outside the support."""
        return self._map(self._law.pdf, x)

    evaluate = pdf

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log-density; -inf outside the support."""
        return self._map(self._law.logpdf, x)

    def dlogpdf(self, x: ArrayLike) -> Floats:
        """The derivative of the log-density, from the right at a knot; 0 outside the support."""
        return self._map(self._line("dlogpdf").dlogpdf, x)

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x)."""
        return self._map(self._line("cdf").cdf, x)

    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x), accurate far into the right tail."""
        return self._map(self._line("sf").sf, x)

    def ppf(self, q: ArrayLike) -> Floats:
        """The quantile function; NaN outside [0, 1]."""
        return self._map(self._line("ppf").ppf, q)

    def isf(self, q: ArrayLike) -> Floats:
        """The inverse of `sf`."""
        return self._map(self._line("isf").isf, q)

    def hazard(self, x: ArrayLike) -> Floats:
        """pdf / sf; 0 where the density is."""
        self._line("hazard")
        density = self.pdf(x)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(density == 0, 0.0, density / self.sf(x))[()]

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Floats:
        """Independent draws, of shape `size` (with a last axis of length d in d >= 2)."""
        lengths = () if size is None else size if np.iterable(size) else (size,)
        shape = tuple(as_count(length, "size", least=0) for length in lengths)
        draws = self._law.sample(math.prod(shape), as_generator(random_state))
        return draws.reshape(shape + draws.shape[1:])[()]

    def mean(self) -> Any:
        """The mean: a number, or a vector in d >= 2."""
        points, masses = self._law.quadrature()
        centre = points[masses.argmax()]
        return centre + masses @ (points - centre)

    def cov(self) -> Floats:
        """The d x d covariance matrix."""
        points, masses = self._law.quadrature()
        return moments((points - self.mean()).reshape(masses.size, -1), masses)[1]

    def var(self) -> Any:
        """The variance, of each axis in d >= 2."""
        return self.std() ** 2

    def std(self) -> Any:
        """The standard deviation, of each axis in d >= 2."""
        points, masses = self._law.quadrature()
        return np.hypot.reduce((points - self.mean()).T * np.sqrt(masses), axis=-1)

    def moment(self, order: int) -> Any:
        """E[X^order], of each axis in d >= 2."""
        points, masses = self._law.quadrature()
        return masses @ points ** as_count(order, "order", least=0)

    def median(self) -> float:
        """The quantile at 1/2."""
        return float(self._line("median").ppf(np.array([0.5]))[0])

    def mode(self) -> Any:
        """A point of highest density."""
        return self._law.mode()

    def interval(self, confidence: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """The central interval that holds this much probability."""
        self._line("interval")
        tail = (1 - as_floats(confidence, "confidence")) / 2
        if not np.all((tail >= 0) & (tail <= 0.5)):
            raise ValueError(f"confidence must lie between 0 and 1, such as 0.95; got {confidence!r}.")
        return self.ppf(tail), self.isf(tail)

    def entropy(self, order: float = 1) -> float:
        """The Renyi entropy log(integral of f^order) / (1 - order); Shannon's at order 1."""
        if order == math.inf:
            return -float(self.logpdf(self.mode()))
        excess = as_number(order, "order") - 1
        if order == 0:
            return math.log(self._law.volume())
        log_f, masses = self._law.log_quadrature()
        kept = (masses > 0) & (log_f > -np.inf)
        log_f, masses = log_f[kept], masses[kept]
        shannon = -float(masses @ log_f)
        exponent = excess * (log_f + shannon)
        if exponent.max() < 30:  # keeps its digits as the order nears 1
            return shannon - (math.log1p(masses @ np.expm1(exponent)) / excess if excess else 0.0)
        return shannon - float(special.logsumexp(exponent + np.log(masses))) / excess

    def marginal(self, axis: int | str) -> "Distribution":
        """The one-dimensional distribution along an axis, given by number or by name."""
        if isinstance(axis, str):
            check_choice(axis, "axis", self._names)
            axis = self._names.index(axis)
        if as_count(axis, "axis", least=-self.ndim) >= self.ndim:
            raise ValueError(f"axis must be below {self.ndim}, the number of dimensions; got {axis}.")
        return Distribution(self._law.marginal(int(axis) % self.ndim), (self._names[int(axis)],))

    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats.rv_continuous`."""
        from rdens.densities.scipy_adapter import ScipyDistribution

        return ScipyDistribution(Distribution(self._line("to_scipy"), self._names))()

    def plot(self, *, ax: Any = None, **style: Any) -> Any:
        """Draw the density on matplotlib axes, as a line or as contours, and return them."""
        from rdens.densities.picture import draw_density

        return draw_density(self, ax, style)

    @property
    def support(self) -> Floats:
        """Points to draw the density at: `plt.plot(res.support, res.density)`."""
        return self._curve()[0]

    @property
    def density(self) -> Floats:
        """The density at `support`."""
        return self._curve()[1]

    def _curve(self) -> tuple[Floats, Floats]:
        return self._law.curve()

    def _line(self, method: str) -> UnivariateLaw:
        if not isinstance(self._law, UnivariateLaw):
            raise ValueError(f"{method} needs one dimension, not {self.ndim}; try marginal(axis).{method}.")
        return self._law

    def _map(self, function: Callable[[Floats], Floats], x: ArrayLike) -> Floats:
        points = np.require(as_floats(in_order(x, self._names), "The argument", copy=False), requirements="W")
        if self.ndim == 1:
            return function(points.reshape(-1)).reshape(points.shape)[()]
        if points.shape[-1:] != (self.ndim,) and points.shape != (0,):
            raise ValueError(f"Points must have shape (..., {self.ndim}); got {points.shape}.")
        return function(points.reshape(-1, self.ndim)).reshape(points.shape[:-1] if points.size else -1)[()]


def as_generator(random_state: Seed) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    return np.random.default_rng(random_state)
