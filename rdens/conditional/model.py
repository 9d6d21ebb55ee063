"""The covariates' side of `KDEConvex`."""

import warnings
from dataclasses import dataclass
from typing import Any

from rdens.choice.estimate import Estimate
from rdens.conditional.estimate import fit_conditional
from rdens.conditional.reading import read_regression
from rdens.conditional.response import Response
from rdens.conditional.results import ConditionalResults
from rdens.conditional.table import Levels, Table
from rdens.data.observations import Observations
from rdens.errors import ConvergenceError, ConvergenceWarning
from rdens.solvers.options import Options


@dataclass(eq=False)
class Covariates:
    """The `table`, the `levels` of a response that is a category, and any `formula` that they came from."""

    levels: Levels | None
    table: Table
    formula: Any = None

    def fit(self, model: Any, options: Options) -> ConditionalResults:
        """`model` is the `KDEConvex` of the response alone."""
        if (
            options.method not in ("auto", "native")
            or options.solver is not None
            or options.start is not None
        ):
            raise ValueError("A fit with covariates has one solver; leave out method, solver and start.")
        if self.levels is None:
            plain: Estimate = model._choice(Options(progress=False)).estimate
            response = Response.of(model._checked(plain, Options())._estimate)
        else:
            response = Response.of_categories(model._statement.data, self.levels)
        results = ConditionalResults(fit_conditional(response, self.table, options), self.formula)
        if results.converged:
            return results
        if options.maxiter is None:
            raise ConvergenceError(
                f"The fit failed its certificate, at {results.certificate}. Raise tol.", results
            )
        warnings.warn(
            f"maxiter was reached at {results.certificate}. Raise it.", ConvergenceWarning, stacklevel=3
        )
        return results


def read_covariates(
    endog: Any,
    exog: Any,
    weights: Any,
    freq_weights: Any,
    missing: str,
    is_bare: bool,
    numeric: dict[str, Any],
) -> tuple[Observations, Covariates]:
    """The response and its covariates. `numeric` holds the options that only a number can have."""
    if not is_bare:
        raise ValueError(
            "With exog the model is chosen from the data; leave out alpha, regularizer, scale and grid."
        )
    data, levels, table = read_regression(endog, exog, weights, freq_weights, missing)
    if levels and (given := [name for name, value in numeric.items() if value is not None]):
        raise ValueError(
            f"{given[0]}= needs a response of numbers, but endog holds categories; leave it out."
        )
    return data, Covariates(levels, table)
