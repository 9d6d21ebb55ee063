"""A scikit-learn density estimator. It needs the extra `rdens[sklearn]`."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

try:
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError(
        'rdens.sklearn needs scikit-learn 1.6 or later: pip install "rdens[sklearn]".'
    ) from error

from rdens.data.dimensions import MAX_DIMENSIONS
from rdens.laws.distribution import as_generator
from rdens.mixture.model import ConvexMixture
from rdens.model import KDEConvex
from rdens.numerics.arrays import Floats, Seed
from rdens.numerics.checks import as_count
from rdens.problem.regularizers import Regularizer
from rdens.solvers.options import Options

FLAT = 1e-7  # in standard deviations of the columns: less spread along an axis is rounding, even of float32
# Along such an axis the data have no density. They get a narrow one, whose variance is near the 1e-6 that
# GaussianMixture adds, and whose heavy tails keep one stray value from deciding a score.
ACROSS_FLAT = stats.t(3, scale=1e-3)


class ConvexDensity(DensityMixin, BaseEstimator):
    """The predictive density of a `KDEConvex` or `ConvexMixture` fit, which is positive everywhere.

    Data with more than `max_joint` columns, or that lie in a plane, are first turned to the principal axes
    of their standardised columns. The leading axes are fitted jointly, and each other axis on its own, as
    if independent. An axis with no spread gets a narrow fixed density.

    Parameters
    ----------
    alpha, regularizer, scale, bounds
        As for `KDEConvex`. With none of the first three, the data choose the model, which above two
        dimensions is a mixture if they show clusters. `scale` and `bounds` need axes that are not turned.
    n_components
        A number or "auto" fits a `ConvexMixture`, in place of the first three options.
    max_joint
        The most axes that are fitted jointly, from 1 to 6. Each one more costs several times the time.

    Attributes
    ----------
    results_
        The fits: that of the joint axes, then one for each other axis with some spread.
    centre_, axes_
        The fits are of `(X - centre_) @ axes_`. These are 0 and the identity unless the data were turned.

    Examples
    --------
    >>> from rdens.datasets import faithful
    >>> density = ConvexDensity(n_components=2).fit(faithful()[:, :1])
    >>> density.score_samples([[2.0], [3.0], [9.0]]).argsort()
    array([2, 1, 0])
    """

    def __init__(
        self,
        alpha: float | None = None,
        regularizer: Regularizer | None = None,
        *,
        n_components: int | str | None = None,
        scale: str | None = None,
        bounds: Any = None,
        max_joint: int = 4,
    ) -> None:
        self.alpha = alpha
        self.regularizer = regularizer
        self.n_components = n_components
        self.scale = scale
        self.bounds = bounds
        self.max_joint = max_joint

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rows of X; y is ignored. Whole `sample_weight`s are counts, and any others are relative."""
        self._check_options()
        self.__dict__ = copy(self)._fitted(X, sample_weight).__dict__  # a failure leaves the old fit whole
        return self

    def _fitted(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        weights = read_sample_weight(sample_weight, len(rows))
        rows, weights = rows[weights > 0], weights[weights > 0]
        self.centre_, self.axes_, rank = _principal_axes(rows, weights)
        if rank == rows.shape[1] <= self.max_joint:
            self.centre_, self.axes_ = np.zeros(rank), np.eye(rank)
        elif self.scale is not None or self.bounds is not None:
            raise ValueError(
                f"scale and bounds need data with at most max_joint={self.max_joint} columns, none of them "
                f"constant or a combination of others; X has {rows.shape[1]}, of rank {rank}."
            )
        z, joint = (rows - self.centre_) @ self.axes_, min(rank, int(self.max_joint))
        self._blocks, self._rank = [slice(joint) if joint > 1 else 0, *range(joint, rank)], rank
        self.results_ = [self._fit_block(z[:, block], weights) for block in self._blocks]
        self._parts = [results.predictive() for results in self.results_]
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """The log-density at each row of X; for an atom or a count in one column, the log-probability."""
        check_is_fitted(self)
        z = (validate_data(self, X, dtype=np.float64, reset=False) - self.centre_) @ self.axes_
        scores = [part.loglikeobs(z[:, block]) for part, block in zip(self._parts, self._blocks, strict=True)]
        flat = ACROSS_FLAT.logpdf(z[:, self._rank :]).sum(axis=1)
        return np.sum(scores, axis=0) + flat + np.linalg.slogdet(self.axes_)[1]

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """The total log-density of the rows of X, as for `KernelDensity`; y is ignored."""
        scores = self.score_samples(X)
        weights = read_sample_weight(sample_weight, len(scores))
        return float(weights[weights > 0] @ scores[weights > 0])

    def sample(self, n_samples: int = 1, random_state: Seed = None) -> Floats:
        """Independent draws, as the rows of an array."""
        check_is_fitted(self)
        count, rng = (
            as_count(n_samples, "n_samples"),
            as_generator(check_random_state(None) if random_state is None else random_state),
        )
        draws = [part.rvs(count, rng) for part in self._parts]
        flat = ACROSS_FLAT.rvs((count, len(self.axes_) - self._rank), rng)
        return self.centre_ + np.linalg.solve(self.axes_.T, np.column_stack((*draws, flat)).T).T

    def _check_options(self) -> None:
        if as_count(self.max_joint, "max_joint") > MAX_DIMENSIONS:
            raise ValueError(f"max_joint must be at most {MAX_DIMENSIONS}, not {self.max_joint}.")
        if self.n_components is not None and self._names_a_fit():
            raise ValueError(
                "A mixture's components are log-concave; leave out alpha, regularizer and scale."
            )

    def _names_a_fit(self) -> bool:
        return not (self.alpha is None and self.regularizer is None and self.scale is None)

    def _fit_block(self, z: Floats, weights: Floats) -> Any:
        options: dict[str, Any] = {"bounds": self.bounds} | weight_options(weights)
        if self.n_components is not None:
            return ConvexMixture(z, self.n_components, **options).fit(progress=False)
        # Above two dimensions a single fit has one mode.
        if z.shape[1:] > (2,) and not self._names_a_fit():
            mixture = ConvexMixture(z, **options)
            if mixture._shows_clusters():
                return mixture.fit(progress=False)
        remedy = "Set n_components to 2 or more, which allows several clusters"
        remedy += ", and leave out alpha, regularizer and scale" * self._names_a_fit()
        model = KDEConvex(z, self.alpha, self.regularizer, scale=self.scale, **options)
        return model._fit(Options(progress=False), remedy)


def weight_options(weights: Floats) -> dict[str, Any]:
    """Whole weights are counts, and any others are relative."""
    name = "freq_weights" if (weights == weights.round()).all() else "weights"
    return {name: weights} if (weights != 1).any() else {}


def read_sample_weight(sample_weight: ArrayLike | None, size: int) -> Floats:
    if sample_weight is None:
        return np.ones(size)
    weights = np.asarray(sample_weight, float) * np.ones(size if np.isscalar(sample_weight) else ())
    if weights.shape != (size,) or not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError(f"sample_weight needs one finite value of 0 or more for each of the {size} rows.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero; some rows must have a positive weight.")
    return weights


def _principal_axes(rows: Floats, weights: Floats) -> tuple[Floats, Floats, int]:
    """The mean, the matrix that gives the standardised columns' principal components, and their rank."""
    shares, ranges = weights / weights.sum(), np.ptp(rows, axis=0)
    if not ranges.any():
        raise ValueError(
            "Every row of X is the same, but a density needs two distinct rows of positive weight."
        )
    centre, ranges = rows[0] + shares @ (rows - rows[0]), np.where(ranges > 0, ranges, 1.0)
    z = (rows - centre) / ranges * np.sqrt(shares)[:, None]
    sds = np.where(z.any(axis=0), np.linalg.norm(z, axis=0), 1.0)
    _, spreads, axes = np.linalg.svd(np.linalg.qr(z / sds, mode="r"))
    axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return centre, axes.T / (ranges * sds)[:, None], int(np.count_nonzero(spreads > FLAT))
