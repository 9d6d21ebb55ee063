"""A scikit-learn regressor that predicts whole distributions. It needs the extra `rdens[sklearn]`."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.validation import check_is_fitted, validate_data

from rdens.conditional.predictions import Predictions
from rdens.interop.sklearn import read_sample_weight, weight_options
from rdens.model import KDEConvex
from rdens.numerics.arrays import Floats

FOLDS = 5  # few, since a prediction that leaves out only its own row gives that row's response away


class ConvexRegressor(RegressorMixin, BaseEstimator):
    """The distribution of y given numeric features, from `KDEConvex(y, exog=X)`.

    Parameters
    ----------
    base
        Any regressor. Its cross-fitted prediction becomes one more covariate, and so supplies the location
        wherever it predicts better than the fit's own terms.

    Attributes
    ----------
    results_
        The `ConditionalResults`.
    base_
        The fitted copy of `base`, or None.

    Examples
    --------
    >>> from rdens.datasets import faithful
    >>> eruptions, waiting = faithful().T
    >>> ConvexRegressor().fit(waiting[:, None], eruptions).predict_quantiles([[80]], [0.2, 0.9]).round()
    array([[4., 5.]])
    """

    def __init__(self, base: Any = None) -> None:
        self.base = base

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Whole `sample_weight`s are counts, and any others are relative."""
        rows, values = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        weights, self.base_ = read_sample_weight(sample_weight, len(rows)), None
        if np.ptp(values[weights > 0].astype(float)) == 0:
            raise ValueError("y has one value, as if of one class, but a distribution needs two or more.")
        if self.base is not None:
            options = {} if sample_weight is None else {"sample_weight": weights}
            folds = KFold(min(FOLDS, len(rows)), shuffle=True, random_state=0)
            self.base_ = clone(self.base).fit(rows, values, **options)
            rows = np.column_stack(
                (rows, cross_val_predict(self.base, rows, values, cv=folds, params=options))
            )
        self.results_ = KDEConvex(values, exog=rows, **weight_options(weights)).fit(progress=False)
        return self

    def predict_distribution(self, X: ArrayLike) -> Predictions:
        """One distribution for each row of X."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        results: Any = self.results_
        return results.predict(
            rows if self.base_ is None else np.column_stack((rows, self.base_.predict(rows)))
        )

    def predict(self, X: ArrayLike) -> Floats:
        """The mean for each row of X."""
        return self.predict_distribution(X).mean()

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike = (0.05, 0.5, 0.95)) -> Floats:
        """A row for each row of X, and a column for each of the `quantiles`."""
        levels = np.asarray(quantiles, float).reshape(-1, 1)
        if not ((levels >= 0) & (levels <= 1)).all():
            raise ValueError(f"quantiles must lie between 0 and 1, such as 0.95; got {quantiles!r}.")
        return self.predict_distribution(X).ppf(levels).T
