"""The exceptions and warnings that rdens raises beyond ValueError and TypeError."""

from typing import Any


class ConvergenceError(RuntimeError):
    """A fit failed its certificate. `results` holds the last iterate, where there is one."""

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


class NoSolutionError(ValueError):
    """No density solves the problem as stated: its optimum would put an atom on a point."""


class ConvergenceWarning(UserWarning):
    """The caller's `maxiter` stopped a fit before it met its certificate."""
