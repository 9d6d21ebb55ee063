"""The fit to a resample of the rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from rdens.conditional.estimate import Conditional, fit_conditional
from rdens.conditional.response import Response
from rdens.errors import ConvergenceError
from rdens.inference.bootstrap import refitted
from rdens.solvers.options import Options


def resampled(fit: Conditional, rng: np.random.Generator) -> Conditional:
    """The response keeps its reading of ties and its plain model. A row's copies are left out together."""
    response, weights = fit.response, fit.response.weights
    data: Any = response.data
    if data.counted or data.weighted[1] is None:
        counts, counted = rng.multinomial(round(data.nobs), weights / weights.sum()).astype(float), True
    else:
        counts, counted = (
            weights * np.bincount(rng.integers(weights.size, size=weights.size), None, weights.size),
            False,
        )
    drawn = replace(data, rows=data.rows[counts > 0], row_weights=counts[counts > 0], counted=counted)
    if response.plain is None:
        response = Response.of_categories(drawn, response.levels or ())
    else:
        response = Response.of(refitted(response.plain, drawn))
    table = replace(fit.table, values=fit.table.values[:, counts > 0])
    refit = fit_conditional(response, table, Options(progress=False), whole=True)
    if not refit.certificate.passed:
        raise ConvergenceError(f"The fit failed its certificate, at {refit.certificate}.")
    return refit
