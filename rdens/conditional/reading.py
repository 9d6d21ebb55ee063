"""From what the user passed to a response and its covariates, row for row."""

from dataclasses import replace
from typing import Any

import numpy as np

from rdens.conditional.table import Levels, Table, coded, held_levels, read_column, split
from rdens.data.containers import is_dask
from rdens.data.inputs import check_aligned
from rdens.data.interval_sample import four_ends
from rdens.data.observations import Observations
from rdens.data.reading import as_intervals, read_observations, table_of
from rdens.data.sample import read_weights
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import check_choice

MOST_CLASSES = 50  # of a response
MOST_CELLS = 2500  # of its table against one covariate, for a dense Hessian


def read_regression(
    endog: Any, exog: Any, weights: Any, freq_weights: Any, missing: str
) -> tuple[Observations, Levels | None, Table]:
    """The response, its levels if it is a category, and the covariates. Rows of no weight are left out."""
    check_choice(missing, "missing", ("raise", "drop"))
    if is_dask(endog) or is_dask(exog):
        raise ValueError("A fit with covariates needs its rows in memory; call compute() on Dask data first.")
    table, intervals, name, levels = Table.read(exog), as_intervals(endog), None, None
    labelled = endog if intervals is None else intervals._labelled
    check_aligned(labelled, exog, ("endog", "exog"))
    if intervals is None:
        name, column = _only_column(endog)
        endog, levels = read_column(column, name)
    elif intervals.counts is not None:
        raise ValueError("A histogram has no rows to match with exog; give Intervals with freq_weights.")
    holes = np.isnan(response_ends(endog, None)).any(axis=0)
    if holes.size != table.values.shape[1]:
        raise ValueError(
            f"endog has {holes.size} rows and exog has {table.values.shape[1]}; they must match."
        )
    given = read_weights(labelled, holes.size, weights, freq_weights)
    given = np.ones(holes.size) if given is None else given
    absent = np.vstack((np.isnan(table.values), holes, np.isnan(given)))
    if missing == "raise" and absent.any():
        raise ValueError(
            f"{absent.any(axis=0).sum()} of {holes.size} rows have a missing value, such as in "
            f"{[*table.names, 'endog', 'weights'][absent.any(axis=1).argmax()]!r}. "
            'Fill them in, or pass missing="drop" to leave them out.'
        )
    kept = ~absent.any(axis=0) & (given > 0)
    if levels is not None:
        endog[kept], levels = held_levels(endog[kept], levels)
        _check_classes(levels or (), table)
    marked = {"weights" if freq_weights is None else "freq_weights": np.where(kept, given, np.nan)}
    data: Any = read_observations(endog, missing="drop", **marked)
    return replace(data, names=(name,) if name else data.names or ("y",)), levels, table.take(kept)


def response_ends(endog: Any, levels: Levels | None) -> Floats:
    """Values, categories or intervals, as the four rows of `four_ends`."""
    if (given := as_intervals(endog)) is None:
        name, column = _only_column(endog)
        return four_ends(np.atleast_1d(coded(column, name, levels)))
    return four_ends(table_of(given))


def _only_column(endog: Any) -> tuple[str, Any]:
    columns = split(endog)
    if len(columns) > 1:
        raise ValueError(f"With covariates, endog must be one column, not {len(columns)}; fit each in turn.")
    name, column = columns[0]
    return "y" if name == "x1" and getattr(endog, "name", None) != name else name, column


def _check_classes(levels: Levels, table: Table) -> None:
    if not 1 < len(levels) <= MOST_CLASSES:
        raise ValueError(
            f"A response that is a category needs 2 to {MOST_CLASSES} levels, but endog has {len(levels):,}. "
            "Convert it if it holds numbers, or pool its rare levels."
        )
    for name, own in zip(table.names, table.levels, strict=True):
        if own and len(own) * len(levels) > MOST_CELLS:
            raise ValueError(
                f"The {len(levels)} levels of endog and the {len(own)} of {name!r} make over {MOST_CELLS:,} "
                "pairs. Pool some levels, or leave that covariate out."
            )
