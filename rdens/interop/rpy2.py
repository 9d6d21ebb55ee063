"""R's vectors as data, and a fit as an R object, through rpy2."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rdens.interop.medde_fields import medde_fields

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults

try:
    from rpy2 import rinterface, robjects
except ImportError as error:
    raise ImportError("This needs R and rpy2: from a clone of rdens, run pip install '.[r]'.") from error


def from_r(value: Any) -> Any:
    """An R vector, matrix or data frame as floats, with NaN for NA; any other value as it is."""
    if not isinstance(value, rinterface.Sexp):
        return value
    base = rinterface.baseenv  # the low-level interface, which no active converter alters
    columns = list(value) if "data.frame" in value.rclass else [value]
    for column in columns:
        if not (base["is.numeric"](column)[0] or base["is.logical"](column)[0]):
            raise ValueError(f"The data hold an R {base['class'](column)[0]}; convert it to numbers first.")
    matrix = base["as.matrix"](value)
    array = np.array(base["as.double"](matrix)).reshape(tuple(base["dim"](matrix)), order="F")
    names = base["colnames"](matrix)
    if base["is.null"](names)[0]:
        return array
    import pandas as pd

    return pd.DataFrame(array, columns=list(names))


def to_medde(res: "KDEConvexResults") -> Any:
    with robjects.default_converter.context():
        fit = robjects.ListVector({name: _to_r(value) for name, value in medde_fields(res).items()})
        fit.rclass = robjects.StrVector(["medde"])
    return fit


def _to_r(value: Any) -> Any:
    array = np.asarray(value)
    if array.dtype.kind == "U":
        return robjects.StrVector(array.ravel().tolist())
    vector = rinterface.FloatSexpVector.from_memoryview(array.astype(float).flatten("F").data)
    if array.ndim > 1:
        vector.do_slot_assign("dim", rinterface.IntSexpVector(array.shape))
    return vector
