"""The R package's functions for fits with covariates. R evaluates the formula, and holds the saved record."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from rdens.conditional.results import ConditionalResults
from rdens.data.reading import as_intervals
from rdens.interop.r.files import REBUILT, in_r
from rdens.interop.r.fitting import Data, Options, _in_python, read_data
from rdens.interop.r.handles import MOST_KEPT
from rdens.interop.r.medde_fields import Fields
from rdens.io.document import from_text, to_text
from rdens.loading import read_record
from rdens.model import KDEConvex

Column = dict[str, Any]  # its `values`; for a factor these count from 1 among its `levels`


@lru_cache(MOST_KEPT)
def opened(state: str) -> Any:
    return from_text(state, "This fit", lambda record: read_record(record, ("conditional",)))


@in_r.register
def conditional_fields(result: ConditionalResults) -> Fields:
    return {
        "kind": "conditional",
        "state": to_text(result._record()),
        "response": result.endog_names[0],
        "covariates": list(result.exog_names),
        "categories": result.categories and list(map(str, result.categories)),
        "nobs": float(result.nobs),
        "duality_gap": result.duality_gap,
        "status": "OPTIMAL" if result.converged else "NOT CONVERGED",
    }


def conditional(
    response: Data, name: str, covariates: dict[str, Column], model: Options, fit: Options
) -> Fields:
    endog: Any = _response(response)
    if intervals := as_intervals(endog):
        intervals.name = name
    endog = intervals or {name: endog}
    return in_r(KDEConvex(endog, exog=_table(covariates), **_in_python(model)).fit(**fit))


def conditional_predict(
    state: str, covariates: dict[str, Column] | None, method: str, at: Any, seed: Any
) -> Any:
    """A method of the predictions. `at` is nothing, numbers, or a response for each row."""
    rows = opened(state).predict(covariates and _table(covariates))
    if method == "rvs":
        return rows.ppf(np.random.default_rng(seed).random((at, len(rows))))
    return getattr(rows, method)(*([] if at is None else [_response(at) if isinstance(at, dict) else at]))


def conditional_field(state: str, name: str) -> Any:
    return getattr(opened(state), name)


def conditional_summary(state: str) -> str:
    return opened(state).summary().as_text()


def conditional_verify(state: str, tol: Any) -> bool:
    return opened(state).certificate.verify(tol)


def conditional_bootstrap(handle: str, statistic: Callable[[Fields], Any], options: Options) -> Fields:
    return in_r(opened(handle).bootstrap(lambda refit: statistic(in_r(refit)), **options))


def conditional_scene(state: str, options: Options, view: Options) -> Any:
    from rdens.interop.r.scenes import panels_of  # matplotlib is slow to import

    ticks: list[str] = []

    def plot(ax: Any, log: str | None) -> None:
        ax.set(**{f"{axis}scale": "log" for axis in log or ""})
        opened(state).plot(ax=ax, **{name: value for name, value in options.items() if value is not None})
        table = opened(state)._fit.table
        ticks[:] = map(str, dict(zip(table.names, table.levels, strict=True)).get(ax.get_xlabel()) or ())

    return panels_of(plot, **view)[0] | {"ticks": ticks}


def _response(data: Data) -> Any:
    return read_data(data) if "kind" in data else _column(data)


def _table(covariates: dict[str, Column]) -> dict[str, Any]:
    return {name: _column(column) for name, column in covariates.items()}


def _column(column: Column) -> Any:
    import pandas as pd

    if column["levels"] is None:
        return column["values"]
    return pd.Categorical.from_codes(np.nan_to_num(column["values"]).astype(int) - 1, column["levels"])


REBUILT["conditional"] = opened
OFFERED = (
    *(conditional, conditional_predict, conditional_field, conditional_summary),
    *(conditional_verify, conditional_bootstrap, conditional_scene),
)
