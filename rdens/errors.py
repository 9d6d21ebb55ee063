"""The exceptions and warnings that rdens raises beyond ValueError and TypeError."""

from typing import Any


class ConvergenceError(RuntimeError):
    """A fit failed its certificate. `results` holds the last iterate, where there is one.

    >>> from rdens import KDEConvex, datasets
    >>> try:
    ...     KDEConvex(datasets.star_velocities(), alpha=1).fit(tol=1e-30)
    ... except ConvergenceError as error:
    ...     print(error.results.converged)
    False
    """

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


class NoSolutionError(ValueError):
    """No density solves the problem as stated: its optimum would put an atom on a point.

    >>> from rdens import Decreasing, KDEConvex
    >>> KDEConvex([0, 1, 2], regularizer=Decreasing(), bounds=(0, None)).fit()  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    rdens.errors.NoSolutionError: An observation lies exactly at the closed end 0, ...
    """


class ConvergenceWarning(UserWarning):
    """The caller's `maxiter` stopped a fit before it met its certificate, or a loaded fit does not meet it.

    >>> import warnings
    >>> from rdens import KDEConvex
    >>> with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
    ...     KDEConvex([0, 1, 1.1, 1.2, 4], alpha=1).fit(maxiter=1).converged
    False
    """


class MisfitWarning(UserWarning):
    """The data reject the model that was fitted: it is the best in its class, but the class is wrong.

    >>> import warnings
    >>> from rdens import KDEConvex, datasets
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     res = KDEConvex(datasets.faithful()[:, 0], alpha=1).fit()  # one mode, for data with two
    >>> caught[0].category.__name__
    'MisfitWarning'
    """
