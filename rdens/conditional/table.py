"""Covariates from any container: numbers and flags as they are, and categories as codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rdens.data.containers import (
    Columns,
    as_series,
    columns_of,
    entries_of,
    is_instance,
    is_plain,
    series_name,
)
from rdens.data.inputs import AUTOMATIC_NAME, as_floats
from rdens.numerics.arrays import Floats

MOST_LEVELS = 500  # each is a row of a dense Hessian
Levels = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Table:
    """`values` has a row for each covariate. One that has `levels` is a category, and holds their numbers."""

    names: tuple[str, ...]
    levels: tuple[Levels | None, ...]
    values: Floats

    @classmethod
    def read(cls, exog: Any) -> "Table":
        """Missing values become NaN."""
        columns = split(exog)
        names = tuple(name for name, _ in columns)
        if len(set(names)) < len(names):
            raise ValueError(f"exog repeats a column's name among {list(names)}; rename or drop the copies.")
        values, levels = zip(*(read_column(column, name) for name, column in columns), strict=True)
        return cls(names, levels, _stacked(values))

    def take(self, rows: Any) -> "Table":
        """These complete rows, with only the levels that they hold."""
        values, levels = zip(*map(held_levels, self.values[:, rows], self.levels), strict=True)
        for name, own in zip(self.names, levels, strict=True):
            if own and len(own) > MOST_LEVELS:
                raise ValueError(
                    f"The covariate {name!r} has {len(own):,} categories, and the limit is {MOST_LEVELS}. "
                    "Leave it out if it is an identifier, convert it if it holds numbers, or pool its levels."
                )
        return Table(self.names, levels, np.array(values))

    def matched(self, exog: Any) -> Floats:
        """The `values` of new rows. Columns are found by name, or by position where a side has no names."""
        row = entries_of(exog) if len(self.names) > 1 and getattr(exog, "ndim", 0) == 1 else None
        columns = dict(row or split(exog))
        unnamed = len(columns) == 1 and columns_of(exog) is None
        unnamed |= any(all(map(AUTOMATIC_NAME.fullmatch, names)) for names in (columns, self.names))
        if absent := [name for name in self.names if name not in columns]:
            if not (unnamed and len(columns) == len(self.names)):
                raise ValueError(
                    f"The covariates are {list(self.names)}, but the new rows have {list(columns)}, without "
                    f"{absent[0]!r}. Pass a data frame or a dict with every covariate."
                )
            columns = dict(zip(self.names, columns.values(), strict=True))
        values = _stacked(
            [coded(columns[name], name, own) for name, own in zip(self.names, self.levels, strict=True)]
        )
        if (holes := np.argwhere(np.isnan(values))).size:
            raise ValueError(
                f"The covariate {self.names[holes[0, 0]]!r} is missing in row {holes[0, 1]}. "
                "Fill it in, or leave that row out."
            )
        return values


def split(exog: Any) -> Columns:
    """The named columns of a table, of an array of rows, or of one column."""
    columns = columns_of(exog)
    if columns is None and (is_plain(exog) or getattr(exog, "ndim", 1) > 1):
        array = np.array(exog, object) if isinstance(exog, list | tuple) else np.asanyarray(exog)
        if array.ndim > 2:
            raise ValueError(f"exog must be n values or n rows of columns; got shape {array.shape}.")
        columns = [(f"x{k + 1}", column) for k, column in enumerate(array.T)] if array.ndim == 2 else None
    if columns == []:
        raise ValueError("exog has no columns; give at least one covariate, or leave exog out.")
    return columns or [(series_name(exog) or "x1", exog)]


def read_column(column: Any, name: str) -> tuple[Floats, Levels | None]:
    """The numbers; or for text and categorical types, the codes and their levels."""
    import pandas as pd

    labels = _unwrapped(column)
    is_text = getattr(labels, "dtype", np.dtype(float)).kind in "OUT" and (
        isinstance(labels, pd.Categorical) or any(isinstance(label, str) for label in labels.flat)
    )
    if not is_text:
        values = as_floats(column, f"The column {name!r}")
        if np.isinf(values).any():
            raise ValueError(f"The column {name!r} holds an infinite value; remove or replace it.")
        return values, None
    codes, levels = pd.factorize(labels.ravel(), sort=True)
    plain = (level if isinstance(level, str | int | float) else str(level) for level in levels.tolist())
    return np.where(codes < 0, np.nan, codes).reshape(labels.shape), tuple(plain)


def coded(column: Any, name: str, levels: Levels | None) -> Floats:
    """New values of a column that has these levels, or with None is a number."""
    values, own = read_column(column, name)
    if levels is None:
        return values if own is None else as_floats(column, f"The column {name!r}")
    known = ~np.isnan(values)
    seen, places = np.unique(values[known], return_inverse=True)
    labels = seen.tolist() if own is None else [own[int(code)] for code in seen]
    if unseen := [label for label in labels if label not in levels]:
        raise ValueError(
            f"The column {name!r} holds {unseen[0]!r}, which the fit never saw. Use one of "
            f"{list(levels[:10])}{' and the rest' * (len(levels) > 10)}, or fit again with such rows."
        )
    values[known] = np.array([levels.index(label) for label in labels], float)[places]
    return values


def held_levels(values: Floats, levels: Levels | None) -> tuple[Floats, Levels | None]:
    """A column numbered again, without the levels that it lacks."""
    if levels is None:
        return values, None
    seen, codes = np.unique(values, return_inverse=True)
    return codes.astype(float), tuple(levels[int(code)] for code in seen)


def _unwrapped(column: Any) -> Any:
    """An array that keeps text as text, or a pandas Categorical."""
    import pandas as pd

    if is_instance(getattr(column, "dtype", None), "pandas", "CategoricalDtype"):
        return pd.Categorical(column)
    if is_instance(column, "rpy2.rinterface", "Sexp") and "factor" in column.rclass:
        return pd.Categorical.from_codes(np.maximum(np.array(column), 0) - 1, list(column.do_slot("levels")))
    if isinstance(column, list | tuple):
        return np.array(column, object)
    series = None if is_plain(column) else as_series(column)
    return np.asarray(column if series is None else series.to_numpy())


def _stacked(columns: Any) -> Floats:
    """A single value serves every row."""
    shapes = {column.shape for column in columns} - {()}
    if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
        raise ValueError(f"The covariates must be single columns of one length; got shapes {sorted(shapes)}.")
    return np.array(np.broadcast_arrays(*map(np.atleast_1d, columns)))
