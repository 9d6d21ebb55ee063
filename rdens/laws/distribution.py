"""The public, vectorised methods of every fitted distribution."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rdens.data.inputs import as_floats, in_order
from rdens.data.reading import as_intervals, unweighted
from rdens.io.document import Record, Saveable
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.regions import Region, highest_region
from rdens.numerics.algebra.moments import moments
from rdens.numerics.arrays import Floats, Seed
from rdens.numerics.checks import as_count, as_level, as_number, check_choice

PANELS = 2000  # for `expect`, so that a jump of its function costs under 1e-4 in probability
Axis = int | str
Derived = TypeVar("Derived", bound="Distribution")


class Distribution(Saveable):
    """A fitted distribution, with the method names of scipy.stats.

    Results have the shape of their argument; in d >= 2 dimensions points have shape (..., d), and the
    columns of a data frame are matched by name where they have the fit's names. Fits make these.

    Examples
    --------
    The fit to two points is the uniform distribution between them.

    >>> from rdens import KDEConvex
    >>> flat = KDEConvex([2, 6], alpha=1).fit()
    >>> print(flat.pdf([3, 7]), flat.logpdf(7), flat.dlogpdf(3), flat.hazard(4))
    [0.25 0.  ] -inf 0.0 0.5
    >>> print(flat.cdf(3), flat.sf(3), flat.ppf(0.25), flat.isf(0.25), *flat.interval(0.5))
    0.25 0.75 3.0 5.0 3.0 5.0
    >>> print(np.round([flat.mean(), flat.median(), flat.var(), flat.moment(2), flat.entropy()], 2))
    [ 4.    4.    1.33 17.33  1.39]
    >>> print(flat.modes(), flat.hdr(0.5).intervals.shape, flat.rvs(3, random_state=0).shape)
    [4.] (1, 2) (3,)
    >>> print(flat.to_scipy().median())
    4.0

    The fit to the corners of a rectangle is uniform on it.

    >>> box = KDEConvex([[0, 0], [2, 0], [0, 1], [2, 1]], alpha=1).fit()
    >>> print(np.round([box.cdf([1, 0.5]), box.marginal(0).pdf(1), box.conditional({0: 1}).mean()], 2))
    [0.25 0.5  0.5 ]
    """

    _origin: tuple["Distribution", str, Any]  # the distribution, method and argument that this one came from

    def __init__(self, law: Law, names: tuple[str, ...]) -> None:
        self._law, self._names = law, names

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self._law.ndim

    def pdf(self, x: ArrayLike) -> Floats:
        """The density; 0 outside the support. For a discrete fit, that of the smooth curve behind it."""
        return self._map(self._law.pdf, x)

    evaluate = pdf

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log-density; -inf outside the support."""
        return self._map(self._law.logpdf, x)

    def pmf(self, x: ArrayLike) -> Floats:
        """The probability of exactly x, which is 0 unless x is an atom or a value of a discrete fit.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 0, 0, 1]).fit().pmf([0, 0.5, 1]).round(2)
        array([0.75, 0.  , 0.25])
        """
        return self._map(self._law.pmf, x)

    def loglikeobs(self, points: Any) -> Floats:
        """The score of each point or interval: its log-probability if it has one, or else its log-density.

        >>> from rdens import Intervals, KDEConvex
        >>> np.exp(KDEConvex([2, 6], alpha=1).fit().loglikeobs(Intervals([3, 4], [3, np.inf])))
        array([0.25, 0.5 ])
        """
        if (given := as_intervals(points)) is None:
            return self._map(self._law.log_scores, points)
        return unweighted(given).log_likelihoods(self._line("loglikeobs"))

    def dlogpdf(self, x: ArrayLike) -> Floats:
        """The derivative of the log-density, from the right at a knot; 0 outside the support."""
        return self._map(self._line("dlogpdf").dlogpdf, x)

    def cdf(self, x: ArrayLike) -> Floats:
        """P(X <= x); in two dimensions, that both coordinates are at most those of x."""
        if self.ndim > 2:
            raise ValueError(f"cdf needs one or two dimensions, not {self.ndim}; try marginal([i, j]).cdf.")
        return self._map(self._law.cdf if self.ndim == 1 else self._plane_cdf, x)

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
        """pdf / sf, and 0 where the density is; for a discrete fit, P(X = x) / P(X >= x)."""
        return self._map(self._line("hazard").hazard, x)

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
        return self.moment(1) if self._diverges(1) else centre + masses @ (points - centre)

    def cov(self) -> Floats:
        """The d x d covariance matrix."""
        if self._diverges(2):
            return np.where(np.eye(self.ndim), np.inf, np.nan)
        points, masses = self._law.quadrature()
        return moments((points - self.mean()).reshape(masses.size, -1), masses)[1]

    def var(self) -> Any:
        """The variance, of each axis in d >= 2."""
        return self.std() ** 2

    def std(self) -> Any:
        """The standard deviation, of each axis in d >= 2."""
        if self._diverges(2):
            return np.full(self.ndim, np.inf).squeeze()[()]
        points, masses = self._law.quadrature()
        return np.hypot.reduce((points - self.mean()).T * np.sqrt(masses), axis=-1)

    def moment(self, order: int) -> Any:
        """E[X^order], of each axis in d >= 2; infinite or NaN where heavy tails make it diverge."""
        order = as_count(order, "order", least=0)
        if self.ndim > 1:
            return np.array([self.marginal(axis).moment(order) for axis in range(self.ndim)])
        lower, upper = self._law.tail_indices()[:, 0] <= order
        if lower or upper:
            return np.float64(((-1) ** order * math.inf if lower else 0.0) + (math.inf if upper else 0.0))
        points, masses = self._law.quadrature()
        return masses @ points**order

    def expect(self, func: Callable[[float], float]) -> float:
        """E[func(X)], with any point masses. `func` is called with one number at a time.

        >>> from rdens import KDEConvex
        >>> round(KDEConvex([0, 10], alpha=1).fit().expect(lambda x: max(x - 6, 0)), 4)
        0.8
        """
        law = self._line("expect")
        if not callable(func):
            raise TypeError(f"func must be a function of one number, such as lambda x: x**2; got {func!r}.")
        points, masses = law.rule(law.ppf(np.sin(np.linspace(0, np.pi / 2, PANELS)) ** 2))
        return float(masses[masses > 0] @ np.vectorize(func, otypes=[float])(points[masses > 0]))

    def expected_shortfall(self, level: ArrayLike = 0.95) -> Floats:
        """The mean of the quantiles above `level`; inf if there is none. Far out, ask `predictive()`.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 10], alpha=1).fit().expected_shortfall([0.5, 0.9]).round(4)
        array([7.5, 9.5])
        """
        law = self._line("expected_shortfall")

        def shortfall(level: float) -> float:
            (start,) = law.ppf(np.array([level if math.isnan(level) else as_level(level)]))
            points, masses = law.rule(np.array([start]))
            excess = masses @ np.maximum(points - start, 0) if law.tail_indices()[1, 0] > 1 else math.inf
            return start + excess / (1 - level)

        return self._map(np.vectorize(shortfall, otypes=[float]), level)

    def restricted_mean(self, limit: ArrayLike) -> Floats:
        """E[min(X, limit)]: the mean time survived within a horizon, or the mean loss under a cap.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 10], alpha=1).fit().restricted_mean([4, 20]).round(4)
        array([3.2, 5. ])
        """
        law = self._line("restricted_mean")

        def restricted(limit: float) -> float:
            points, masses = law.rule(np.array([limit]))
            if limit == math.inf:
                return self.mean()
            return float(masses @ np.minimum(points, limit)) if law.tail_indices()[0, 0] > 1 else -math.inf

        with np.errstate(invalid="ignore"):
            return self._map(np.vectorize(restricted, otypes=[float]), limit)

    def median(self) -> float:
        """The quantile at 1/2."""
        return float(self._line("median").ppf(np.array([0.5]))[0])

    def mode(self) -> Any:
        """A point of highest density."""
        return self._law.mode()

    def modes(self) -> Floats:
        """Every local maximum of the density, highest first: shape (k,), or (k, d) in d >= 2.

        A flat top counts once, and so do maxima between which the density dips by less than 0.1%.
        A mixture on the line leaves out the small bumps where one component ends inside another.

        >>> from rdens import KDEConvex, datasets
        >>> KDEConvex(datasets.faithful()[:, 0]).fit().modes().shape
        (2,)
        """
        return self._law.modes()

    def hdr(self, level: float = 0.95) -> Region:
        """The highest-density region with the probability `level`.

        It has the density's `threshold`, `contains(points)` and, in one dimension, `intervals`.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 10], alpha=1).fit().hdr(0.8).intervals.round(6)
        array([[1., 9.]])
        """
        return highest_region(self._law, as_level(level), self._map)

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
        order = as_number(order, "order")
        return self._law.entropy(order) if order else math.log(self._law.volume())

    def marginal(self, axis: Axis | Sequence[Axis]) -> "Distribution":
        """The distribution of one axis or of a list of axes, each given by number or by name.

        >>> from rdens import KDEConvex
        >>> triangle = KDEConvex([[0, 0], [1, 0], [0, 1]], alpha=1).fit()
        >>> print(triangle.marginal(0).cdf(0.5).round(3))
        0.75
        """
        axes = self._axes([axis] if isinstance(axis, str) or not np.iterable(axis) else axis)
        law = self._law if axes == tuple(range(self.ndim)) else self._law.marginal(axes)
        return self._derive(Distribution(law, tuple(self._names[k] for k in axes)), "marginal", axes)

    def conditional(self, given: Mapping[Axis, float]) -> "Distribution":
        """The distribution of the other axes where some, by number or by name, have the `given` values.

        >>> from rdens import KDEConvex
        >>> triangle = KDEConvex([[0, 0], [1, 0], [0, 1]], alpha=1).fit()
        >>> print(triangle.conditional({0: 0.5}).mean().round(3))
        0.25
        """
        if not hasattr(given, "items"):
            raise TypeError(f"given must map axes to values, such as {{0: 1.5}}; got {given!r}.")
        axes = self._axes(list(given.keys()))
        if len(axes) == self.ndim:
            raise ValueError("given fixes every axis; leave at least one free, or use pdf().")
        values = [as_number(value, f"The value of axis {axis!r}") for axis, value in given.items()]
        section = self._law.conditional(dict(zip(axes, values, strict=True)))
        if section is None:
            raise ValueError(
                f"The density is 0 wherever {dict(zip(dict(given), values, strict=True))}, so there is no "
                "conditional distribution. A fit ends at the hull of its data, on which the outermost rows "
                "lie. Move further inside, or use predictive().conditional()."
            )
        names = tuple(name for k, name in enumerate(self._names) if k not in axes)
        return self._derive(
            Distribution(section.law, names), "conditional", list(zip(axes, values, strict=True))
        )

    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats.rv_continuous`."""
        from rdens.laws.scipy_adapter import ScipyDistribution

        return ScipyDistribution(Distribution(self._line("to_scipy"), self._names))()

    def plot(self, *, ax: Any = None, log: str | None = None, **style: Any) -> Any:
        """Draw the density on matplotlib axes, as a line, as contours or as a pairs plot, and return them.

        `log` names the logarithmic axes: "x", "y", "xy" or ""; by default heavy tails get them. `style` goes
        to the line or to the contours.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 1, 1, 2, 4]).fit().smooth().plot(log="y").get_yscale()
        'log'
        """
        from rdens.plots.picture.law import draw_density

        return draw_density(self._law, self._names, ax, style, log)

    @property
    def support(self) -> Floats:
        """Points to draw the density at: `plt.plot(res.support, res.density)`."""
        return self._curve()[0]

    @property
    def density(self) -> Floats:
        """The density at `support`."""
        return self._curve()[1]

    def _derive(self, derived: Derived, method: str, argument: Any = None) -> Derived:
        """Note where a distribution came from, so that it can be saved as the way there."""
        derived._origin = self, method, argument
        return derived

    def _record(self) -> Record:
        parent, method, argument = self._origin
        return {"kind": "derived", "from": parent._record(), "method": method, "argument": argument}

    def _diverges(self, order: int) -> bool:
        return bool(self._law.tail_indices().min() <= order)

    def _curve(self) -> tuple[Floats, Floats]:
        return self._law.curve()

    def _plane_cdf(self, points: Floats) -> Floats:
        known, values = ~np.isnan(points).any(axis=1), np.full(len(points), np.nan)
        values[known] = self._law.cdf(points[known]).clip(0, 1)
        return values

    def _axes(self, axes: Iterable[Axis]) -> tuple[int, ...]:
        numbers = tuple(map(self._axis, axes))
        if not numbers or len(set(numbers)) < len(numbers):
            raise ValueError(f"Name at least one axis, and none twice; got {axes!r}.")
        return numbers

    def _axis(self, axis: Axis) -> int:
        if isinstance(axis, str):
            check_choice(axis, "axis", self._names)
            return self._names.index(axis)
        if as_count(axis, "axis", least=-self.ndim) >= self.ndim:
            raise ValueError(f"axis must be below {self.ndim}, the number of dimensions; got {axis}.")
        return int(axis) % self.ndim

    def _line(self, method: str) -> UnivariateLaw:
        if not isinstance(self._law, UnivariateLaw):
            raise ValueError(f"{method} needs one dimension, not {self.ndim}; try marginal(axis).{method}.")
        return self._law

    def _map(self, function: Callable[[Floats], Any], x: ArrayLike) -> Any:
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
