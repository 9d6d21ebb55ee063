"""Turn what users pass into plain floats, or say why that cannot be done."""

import decimal
import math
import numbers
from typing import Any

import numpy as np

from rdens.arrays import Floats

TEXT = "text; convert it to numbers first, for instance with pandas.to_numeric"
REMEDIES = {
    "c": "complex values; pass the real part or the modulus",
    "M": "dates; convert them to numbers, such as days since an origin",
    "m": "durations; convert them to numbers, such as seconds",
    "U": TEXT,
    "S": TEXT,
    "T": TEXT,
}


def as_floats(values: Any, name: str, *, copy: bool = True) -> Floats:
    """A C-ordered float array, with NaN for every kind of missing value."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be numbers in rows of equal length: {error}") from None
    kind = array.dtype.kind
    if kind == "O":
        array = np.array([_as_float(item, name) for item in array.flat]).reshape(array.shape)
    elif kind in "iu":
        _check_integers_fit(array, name)
    elif kind not in "fb":
        remedy = REMEDIES.get(kind, f"values of type {array.dtype}; pass plain numbers")
        raise ValueError(f"{name} holds {remedy}.")
    if type(values) is not np.ndarray and np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    return np.array(array, dtype=np.float64, order="C", copy=copy or None)


def column_names(values: Any) -> tuple[str, ...] | None:
    """The names that a series or a data frame carries."""
    if hasattr(values, "columns") and len(values.shape) == 2:
        return tuple(map(str, values.columns))
    name = getattr(values, "name", None)
    return None if name is None else (str(name),)


def in_order(values: Any, names: tuple[str, ...]) -> Any:
    """Of a data frame that has all of several `names`, those columns in order; else the values as given."""
    if len(names) > 1 and hasattr(values, "iloc") and hasattr(values, "columns"):
        columns = column_names(values) or ()
        if len(set(names)) == len(names) and set(names) <= set(columns):
            return values.iloc[:, [columns.index(name) for name in names]]
    return values


def check_aligned(values: Any, weights: Any, name: str) -> None:
    """Rows are matched by position, which is ambiguous for pandas objects with different indexes."""
    left, right = getattr(values, "index", None), getattr(weights, "index", None)
    if left is not None and hasattr(left, "equals") and hasattr(right, "equals") and not left.equals(right):
        raise ValueError(
            f"endog and {name} have different pandas indexes. Align them with {name}.loc[endog.index], "
            f"or pass {name}.to_numpy() to match rows by position."
        )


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
    if array.size == 0 or array.ndim not in (1, 2):
        return
    for column in np.atleast_2d(array.T)[:8]:
        low, high = int(column.min()), int(column.max())
        largest = max(abs(low), abs(high))
        if largest > 2**53 and 0 < high - low < 1e-10 * largest:
            raise ValueError(
                f"{name} holds integers too large for floating point to tell apart; "
                f"subtract an offset such as {low} first."
            )
