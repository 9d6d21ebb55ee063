"""Turn what users pass into plain floats, or say why that cannot be done."""

import decimal
import math
import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rdens.data import containers
from rdens.data.containers import Columns, columns_of, is_instance, is_plain, row_labels
from rdens.numerics.arrays import Floats

EXACT_INTEGERS = 2**53  # floats hold every integer up to this
MOST_COLUMNS = 8  # a wider array is no sample, and is not worth a pass over each column
# The names that pandas, polars, numpy, R and rdens itself give to columns that have none.
AUTOMATIC_NAME = re.compile(r"(column_|f|V|X|x)?\d+")
TEXT = "text; convert it to numbers first, for instance with pandas.to_numeric"
REMEDIES = {
    "c": "complex values; pass the real part or the modulus",
    "M": "dates; convert them to numbers, such as days since an origin",
    "m": "durations; convert them to numbers, such as seconds",
    **dict.fromkeys("UST", TEXT),
}


def as_floats(values: Any, name: str, *, copy: bool = True) -> Floats:
    """A C-ordered float array from any container, with NaN for every kind of missing value."""
    if not is_plain(values):
        values = _unwrap(values, name)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be numbers in rows of equal length: {error}") from None
    masked = type(values) is not np.ndarray and np.ma.isMaskedArray(values)
    kind = array.dtype.kind
    if kind == "O":
        array = _from_objects(array, name)
    elif kind in "iu":
        _check_integers_fit(values if masked else array, name)
    elif kind not in "fb":
        remedy = REMEDIES.get(kind, f"values of type {array.dtype}; pass plain numbers")
        raise ValueError(f"{name} holds {remedy}.")
    if masked:
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    return np.array(array, dtype=np.float64, order="C", copy=copy or None)


def column_names(values: Any) -> tuple[str, ...] | None:
    """The names that a series or a table carries."""
    if containers.is_dask(values) and hasattr(values, "columns") and values.ndim == 2:  # without computing it
        return tuple(map(str, values.columns))
    if (columns := columns_of(values)) is not None:
        return tuple(name for name, _ in columns)
    name = containers.series_name(values)
    is_one_column = getattr(values, "ndim", 1) == 1 or values.shape[1:] == (1,)
    return (name,) if name is not None and is_one_column else None


def in_order(values: Any, names: tuple[str, ...]) -> Any:
    """Points to evaluate a fit at, with their columns matched to the fit's `names`.

    Columns are taken by position only where one side has no names of the user's choosing.
    """
    if is_plain(values):
        return values
    columns = columns_of(values) or (containers.entries_of(values, names) if len(names) > 1 else None)
    if columns is None:
        return values
    labels = [label for label, _ in columns]
    if len(set(names)) == len(names) and all(labels.count(name) == 1 for name in names):
        return _stack([columns[labels.index(name)] for name in names], "The argument")
    if len(names) == 1 or tuple(labels) == names or _are_automatic(labels) or _are_automatic(names):
        return _stack(columns, "The argument")
    unmatched = [name for name in names if labels.count(name) != 1] or names
    raise ValueError(
        f"The fit's columns are {list(names)}, but the points have {labels}, with no single column "
        f"{unmatched[0]!r}. Rename them, or pass an array to match columns by position."
    )


def check_aligned(first: Any, second: Any, names: tuple[str, str]) -> None:
    """Rows are matched by position, which is ambiguous where they are labelled in different ways."""
    left, right = row_labels(first), row_labels(second)
    if left is not None and right is not None and not left.equals(right):
        raise ValueError(
            f"{names[0]} and {names[1]} have different indexes. Align them, as in "
            f"{names[1]}.loc[{names[0]}.index], or pass {names[1]}.to_numpy() to match rows by position."
        )


def _are_automatic(names: Sequence[str]) -> bool:
    return all(AUTOMATIC_NAME.fullmatch(name) for name in names)


def _unwrap(values: Any, name: str) -> Any:
    """The contents of a table, a series or an R object, in a form that numpy reads without loss."""
    if (columns := columns_of(values)) is not None:
        return _stack(columns, name)
    if is_instance(values, "rpy2.rinterface", "Sexp"):
        return containers.r_floats(values, name)
    series = containers.as_series(values)
    if series is None:
        return values
    if series.dtype.is_integer() and series.null_count():  # to_numpy would round them to floats unseen
        return np.ma.masked_array(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    return series.to_numpy()


def _stack(columns: Columns, name: str) -> Floats:
    arrays = [as_floats(column, f"{name}'s column {label!r}", copy=False) for label, column in columns]
    if len({array.shape for array in arrays}) > 1:
        raise ValueError(f"{name} has columns of unequal shapes: {[array.shape for array in arrays]}.")
    for _, column in columns[1:]:
        check_aligned(columns[0][1], column, ("first_column", "other_column"))
    return np.stack(arrays, axis=-1) if arrays else np.empty((0, 0))


def _from_objects(array: np.ndarray, name: str) -> Floats:
    floats = np.array([_as_float(item, name) for item in array.flat]).reshape(array.shape)
    if (np.abs(floats) > EXACT_INTEGERS).any():
        whole = np.reshape([isinstance(item, numbers.Integral) for item in array.flat], array.shape)
        _check_integers_fit(np.ma.masked_array(array, ~whole), name)
    return floats


def _as_float(item: Any, name: str) -> float:
    if isinstance(item, numbers.Real | decimal.Decimal | np.bool_) and not isinstance(item, np.timedelta64):
        return float(item)
    if item is None or item is np.ma.masked or type(item).__name__ == "NAType":
        return math.nan
    if isinstance(item, str | bytes):
        remedy = TEXT
    elif isinstance(item, complex):
        remedy = REMEDIES["c"]
    elif hasattr(item, "isoformat"):
        remedy = REMEDIES["M"]
    else:
        remedy = f"a {type(item).__name__}; pass a list or an array of numbers"
    raise ValueError(f"{name} holds {remedy} (found {item!r:.40}).")


def _check_integers_fit(array: np.ndarray, name: str) -> None:
    """Refuse a column whose range floating point would cut into under a million steps."""
    if array.ndim not in (1, 2) or array.shape[1:] > (MOST_COLUMNS,):
        return
    for column in array.T if array.ndim == 2 else [array]:
        present = column.compressed() if isinstance(column, np.ma.MaskedArray) else column
        low, high = (int(present.min()), int(present.max())) if present.size else (0, 0)
        largest = max(abs(low), abs(high))
        if largest > EXACT_INTEGERS and 0 < high - low < 1e-10 * largest:
            raise ValueError(
                f"{name} holds integers too large for floating point to tell apart; "
                f"subtract an offset such as {low} first."
            )
