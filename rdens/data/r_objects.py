"""R's vectors, matrices and data frames, as rpy2 hands them over.

Only rpy2's low-level interface is used, since an active converter cannot alter it.
"""

from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats


def r_call(function: str, *arguments: Any) -> Any:
    from rpy2 import rinterface

    return rinterface.baseenv[function](*arguments)


def r_floats(value: Any, name: str) -> np.ndarray:
    """A vector, matrix or array, with NA as NaN, or masked among 64-bit integers."""
    if "integer64" in value.rclass:  # bit64 keeps each integer's bits in a double, and NA as the least
        return np.ma.masked_equal(_doubles(r_call("unclass", value)).view(np.int64), np.iinfo(np.int64).min)
    if not (r_call("is.numeric", value)[0] or r_call("is.logical", value)[0]):
        raise ValueError(f"{name} holds an R {r_call('class', value)[0]}; convert it to numbers first.")
    return _doubles(value)


def r_columns(value: Any) -> list[tuple[str, Any]] | None:
    """The named columns of a data frame or a matrix."""
    if "data.frame" in value.rclass:
        return [(name, r_call("[[", value, j + 1)) for j, name in enumerate(r_call("names", value))]
    if not r_call("is.matrix", value)[0] or r_call("is.null", names := r_call("colnames", value))[0]:
        return None
    return list(zip(names, r_floats(value, "The matrix").T, strict=True))


def _doubles(value: Any) -> Floats:
    shape = r_call("dim", value)
    array = np.array(r_call("as.double", r_call("unclass", value)))
    return array if r_call("is.null", shape)[0] else array.reshape(tuple(shape), order="F")
