"""What `predict` returns: one distribution for each row, with methods that broadcast over the rows."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rdens.conditional.blend import Blend, RowLaw, probabilities
from rdens.conditional.estimate import Conditional
from rdens.conditional.laws import Function
from rdens.conditional.reading import response_ends
from rdens.conditional.table import coded
from rdens.data.inputs import as_floats
from rdens.data.reading import as_intervals
from rdens.io.document import Record, Saveable
from rdens.laws.distribution import Distribution, as_generator
from rdens.laws.regions import Region
from rdens.numerics.arrays import Floats, Seed
from rdens.numerics.checks import as_count


class Predictions(Saveable):
    """n distributions. `[i]` is an ordinary `Distribution`, and a slice or an array gives some of them.

    Arguments broadcast against the n rows, as for a frozen scipy distribution: a number or n values give n
    results, and a column of k values gives (k, n).

    If the response is a category, `pmf`, `loglikeobs`, `rvs` and `mode` use its labels, and all else uses
    their positions in the fit's `categories`.

    >>> from rdens import KDEConvex
    >>> x = np.linspace(0, 10, 300)
    >>> res = KDEConvex(x + np.random.default_rng(0).normal(size=300), exog=x).fit()
    >>> res.predict([2, 5, 8]).ppf([[0.16], [0.84]]).round()
    array([[1., 4., 7.],
           [3., 6., 9.]])
    """

    def __init__(self, fit: Conditional, values: Floats) -> None:
        self._fit, self._values = fit, values

    def __len__(self) -> int:
        return self._values.shape[1]

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, slice) or np.ndim(rows):
            return Predictions(self._fit, self._values[:, rows])
        one = Predictions(self._fit, self._values[:, [operator.index(rows)]])
        row = Distribution(RowLaw(self._fit.laws(one._values)), self._fit.response.data.axis_names)
        row._origin = one, "__getitem__", 0  # type: ignore[assignment]
        return row

    def pdf(self, x: ArrayLike) -> Floats:
        """The density. For a discrete response, each value's probability is spread over its cell."""
        return np.exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log-density."""
        return self._map(Blend.logpdf, x)

    def pmf(self, x: ArrayLike) -> Floats:
        """The probability of exactly x."""
        return self._map(Blend.pmf, self._coded(x))

    def loglikeobs(self, points: Any) -> Floats:
        """The score of each point or interval: its log-probability if it has one, or else its log-density."""
        if as_intervals(points) is None:
            return self._map(Blend.log_scores, self._coded(points))
        ends = response_ends(points, None)
        shape = self._shape(ends.shape[1:])
        values = np.broadcast_to(self._values, (len(self._values), *shape))
        return self._fit.log_likelihoods(np.array(np.broadcast_to(ends, (4, *shape))), values)

    def cdf(self, x: ArrayLike) -> Floats:
        """P(Y <= x)."""
        return self._map(Blend.cdf, x)

    def sf(self, x: ArrayLike) -> Floats:
        """P(Y > x)."""
        return self._map(Blend.sf, x)

    def ppf(self, q: ArrayLike) -> Floats:
        """The quantile function; NaN outside [0, 1]."""
        return self._map(Blend.ppf, probabilities(as_floats(q, "q")))

    def isf(self, q: ArrayLike) -> Floats:
        """The inverse of `sf`."""
        return self._map(Blend.isf, probabilities(as_floats(q, "q")))

    def hazard(self, x: ArrayLike) -> Floats:
        """pdf / sf; for a discrete response, P(Y = x) / P(Y >= x)."""
        is_discrete = self._fit.response.base.is_discrete
        rates = self._map(Blend.pmf, x) if is_discrete else self.pdf(x)
        with np.errstate(divide="ignore"):
            return np.divide(rates, self.sf(x) + rates * is_discrete, out=rates, where=rates > 0)

    def interval(self, confidence: ArrayLike = 0.95) -> tuple[Floats, Floats]:
        """The central interval that holds this much probability."""
        tail = (1 - as_floats(confidence, "confidence")) / 2
        if not np.all((tail >= 0) & (tail <= 0.5)):
            raise ValueError(f"confidence must lie between 0 and 1, such as 0.95; got {confidence!r}.")
        return self.ppf(tail), self.isf(tail)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Seed = None) -> Any:
        """Independent draws: one for each row, or of a shape `size` that ends with the number of rows."""
        lengths = () if size is None else size if np.iterable(size) else (size,)
        shape = self._shape(tuple(as_count(length, "size", least=0) for length in lengths))
        return self._labelled(self.ppf(as_generator(random_state).random(shape)))

    def median(self) -> Floats:
        """The quantile at 1/2."""
        return self.ppf(0.5)

    def mean(self) -> Floats:
        """The mean."""
        return self._centre + self._expect(lambda y: y - self._centre)

    def var(self) -> Floats:
        """The variance."""
        return self.std() ** 2

    def std(self) -> Floats:
        """The standard deviation."""
        unit = np.ptp(self._fit.response.data.extent)
        first, second = (self._expect(lambda y, k=k: ((y - self._centre) / unit) ** k) for k in (1, 2))  # type: ignore[misc]
        return unit * np.sqrt(np.maximum(second - first**2, 0.0))

    def moment(self, order: int) -> Floats:
        """E[Y^order]; infinite or NaN where the tails make it diverge."""
        return (
            self._each("moment", order)
            if as_count(order, "order", least=0) > 2
            else self._expect(lambda y: y**order)
        )

    def expect(self, func: Callable[[float], float]) -> Floats:
        """E[func(Y)]. `func` is called with one number at a time."""
        return self._each("expect", func)

    def expected_shortfall(self, level: ArrayLike = 0.95) -> Floats:
        """The mean of the quantiles above `level`."""
        return self._each_at("expected_shortfall", level)

    def restricted_mean(self, limit: ArrayLike) -> Floats:
        """E[min(Y, limit)]: the mean time survived within a horizon."""
        return self._each_at("restricted_mean", limit)

    def mode(self) -> Any:
        """A point of highest density; of a category, its likeliest label."""
        if (levels := self._fit.response.levels) is None:
            return self._each("mode")
        return self._labelled(self._map(Blend.pmf, np.arange(len(levels))[:, None]).argmax(axis=0))

    def modes(self) -> list[Floats]:
        """Each row's local maxima, highest first."""
        return [self[row].modes() for row in range(len(self))]

    def hdr(self, level: float = 0.95) -> list[Region]:
        """Each row's highest-density region."""
        return [self[row].hdr(level) for row in range(len(self))]

    def entropy(self, order: float = 1) -> Floats:
        """The Renyi entropy; Shannon's at order 1."""
        return self._each("entropy", order)

    def dlogpdf(self, x: ArrayLike) -> Floats:
        """The derivative of the log-density."""
        return self._each_at("dlogpdf", x)

    def _each(self, method: str, *arguments: Any) -> Floats:
        return np.array([getattr(self[row], method)(*arguments) for row in range(len(self))])

    def _each_at(self, method: str, x: ArrayLike) -> Floats:
        points, shape = self._columns(x)
        found = [getattr(self[row], method)(points[:, row]) for row in range(len(self))]
        return np.array(found).T.reshape(shape)

    @property
    def _centre(self) -> float:
        """Moments are taken about a point among the data, to keep their digits."""
        return float(self._fit.response.base.ppf(np.array([0.5]))[0])

    def _expect(self, function: Function) -> Floats:
        return np.concatenate([[], *(laws.expect(function) for _, laws in self._fit.batches(self._values))])

    def _coded(self, x: Any) -> Any:
        levels, name = self._fit.response.levels, self._fit.response.data.axis_names[0]
        return x if levels is None else coded(np.atleast_1d(np.array(x, object)), name, levels)

    def _labelled(self, codes: Floats) -> Any:
        levels = self._fit.response.levels
        return codes if levels is None else np.array(levels, object)[codes.astype(int)]

    def _shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(self) != 1 and shape[-1:] not in ((), (1,), (len(self),)):
            raise ValueError(
                f"Shape {shape} does not broadcast against {len(self)} rows. Give one value, one for each "
                "row, or a column such as np.array([0.1, 0.9])[:, None] for several in every row."
            )
        return np.broadcast_shapes(shape, (len(self),))

    def _columns(self, x: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
        """The argument with a column for each row, and the shape of the result."""
        points = as_floats(x, "The argument", copy=False)
        shape = self._shape(points.shape)
        return np.broadcast_to(points, shape).reshape(math.prod(shape) // max(len(self), 1), len(self)), shape

    def _map(self, method: Callable, x: ArrayLike) -> Floats:
        points, shape = self._columns(x)
        return self._fit.evaluate(method, points, self._values).reshape(shape)

    def _record(self) -> Record:
        from rdens.io.conditional import write_conditional

        return {"kind": "predictions", "fit": write_conditional(self._fit), "rows": self._values}

    def __repr__(self) -> str:
        return f"<Predictions of {self._fit.response.data.axis_names[0]} for {len(self)} rows>"
