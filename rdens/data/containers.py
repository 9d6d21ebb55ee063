"""What a container holds: its columns, their names and its row labels.

Frames are read through narwhals. R's objects are read through rpy2's low-level interface alone, since an
active converter cannot alter that.
"""

import numbers
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats

Columns = list[tuple[str, Any]]
PLAIN = (np.ndarray, list, tuple, float, range, numbers.Number, np.generic, type(None))


def is_plain(values: Any) -> bool:
    """Whether numpy reads the values as they are, with no labels to lose."""
    return isinstance(values, PLAIN) and not (isinstance(values, np.ndarray) and values.dtype.names)


def is_dask(values: Any) -> bool:
    """Whether the values are a Dask array, series or frame."""
    return hasattr(values, "__dask_graph__") and hasattr(values, "to_delayed")


def together(*columns: Any) -> list[Any]:
    """The columns, with any that are Dask's computed as one, so that their rows stay paired."""
    if sum(map(is_dask, columns)) < 2:
        return list(columns)
    from rdens.data.dask_columns import computed_as_one

    computed = iter(computed_as_one(list(filter(is_dask, columns))))
    return [next(computed) if is_dask(column) else column for column in columns]


def is_instance(values: Any, module: str, *classes: str) -> bool:
    """`isinstance` for a library's classes, without importing the library."""
    library = sys.modules.get(module)
    return any(isinstance(values, getattr(library, name, ())) for name in classes)


def as_series(values: Any) -> Any:
    """One column of any data frame library as a narwhals series; None for anything else."""
    import narwhals as nw

    is_extension = is_instance(values, "pandas.api.extensions", "ExtensionArray")
    if is_extension or is_instance(values, "pandas", "Index"):
        values = sys.modules["pandas"].Series(values)
    elif is_instance(values, "pyarrow", "Array"):
        values = sys.modules["pyarrow"].chunked_array([values])
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return None
    native = series.to_native()
    if is_instance(getattr(native, "type", None), "pyarrow", "DictionaryType"):  # or nulls become values
        return as_series(native.cast(native.type.value_type))
    return series


def columns_of(values: Any) -> Columns | None:
    """The name and the values of each column of a table; None for anything else."""
    if is_plain(values):
        return None
    if isinstance(values, np.ndarray):
        return [(name, values[name]) for name in values.dtype.names or ()]
    if is_instance(values, "rpy2.rinterface", "Sexp"):
        return r_columns(values)
    if is_instance(values, "xarray", "Dataset"):
        dims = values.dims
        return [(str(name), array.transpose(*dims, missing_dims="ignore")) for name, array in values.items()]
    if isinstance(values, Mapping):
        return list(zip(map(str, values), together(*values.values()), strict=True))
    if is_instance(values, "xarray", "DataArray"):
        return entries_of(values) if values.ndim > 1 else None
    return _frame_columns(values)


def entries_of(values: Any, names: tuple[str, ...] = ()) -> Columns | None:
    """The entries along a last axis that is labelled with text or these `names`, like a row of a frame."""
    if is_instance(values, "pandas", "Series"):
        labels, take = values.index, values.iloc.__getitem__
    elif is_instance(values, "xarray", "DataArray") and values.ndim:
        labels, take = values.indexes.get(values.dims[-1]), lambda j: values[..., j]
    else:
        return None
    if labels is None or not (
        any(isinstance(label, str) for label in labels) or set(map(str, labels)) == set(names)
    ):
        return None
    return [(str(label), take(j)) for j, label in enumerate(labels)]


def series_name(values: Any) -> str | None:
    """The name that the user gave to one column. A Dask array's `name` is only a key of its graph."""
    if is_plain(values) or is_instance(values, "dask.array", "Array"):
        return None
    name = getattr(values, "name", None)
    return None if name is None or str(name) == "" else str(name)


def row_labels(values: Any) -> Any:
    """The pandas index that labels the rows, or None where rows are known only by position."""
    if is_instance(values, "pandas", "Series", "DataFrame"):
        return values.index
    if is_instance(values, "xarray", "DataArray", "Dataset"):
        return values.indexes.get(next(iter(values.dims), None))
    return None


def _frame_columns(values: Any) -> Columns | None:
    import narwhals as nw

    names = None
    if is_instance(values, "pandas", "DataFrame"):  # narwhals refuses repeated names
        names, values = values.columns, values.set_axis(range(values.shape[1]), axis=1)
    elif is_instance(values, "pyarrow", "RecordBatch"):
        values = sys.modules["pyarrow"].Table.from_batches([values])
    frame = nw.from_native(values, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    names = frame.columns if names is None else names
    return [(str(name), column) for name, column in zip(names, frame.iter_columns(), strict=True)]


def r_call(function: str, *arguments: Any) -> Any:
    from rpy2 import rinterface

    return rinterface.baseenv[function](*arguments)


def r_floats(value: Any, name: str) -> np.ndarray:
    """An R vector, matrix or array, with NA as NaN, or masked among 64-bit integers."""
    if "integer64" in value.rclass:  # bit64 keeps each integer's bits in a double, and NA as the least
        return np.ma.masked_equal(_doubles(r_call("unclass", value)).view(np.int64), np.iinfo(np.int64).min)
    if not (r_call("is.numeric", value)[0] or r_call("is.logical", value)[0]):
        raise ValueError(f"{name} holds an R {r_call('class', value)[0]}; convert it to numbers first.")
    return _doubles(value)


def r_columns(value: Any) -> Columns | None:
    """The named columns of an R data frame or matrix."""
    if "data.frame" in value.rclass:
        return [(name, r_call("[[", value, j + 1)) for j, name in enumerate(r_call("names", value))]
    if not r_call("is.matrix", value)[0] or r_call("is.null", names := r_call("colnames", value))[0]:
        return None
    return list(zip(names, r_floats(value, "The matrix").T, strict=True))


def _doubles(value: Any) -> Floats:
    shape = r_call("dim", value)
    array = np.array(r_call("as.double", r_call("unclass", value)))
    return array if r_call("is.null", shape)[0] else array.reshape(tuple(shape), order="F")
