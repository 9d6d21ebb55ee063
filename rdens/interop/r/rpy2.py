"""A fit as an R object, through rpy2."""

from typing import Any

import numpy as np

from rdens.interop.r.medde_fields import medde_fields

try:
    from rpy2 import rinterface, robjects
except ImportError as error:
    raise ImportError("This needs R and rpy2: from a clone of rdens, run pip install '.[r]'.") from error


def to_medde(res: Any) -> Any:
    with robjects.default_converter.context():
        fit = robjects.ListVector({name: _to_r(value) for name, value in medde_fields(res).items()})
        fit.rclass = robjects.StrVector(["medde"])
    return fit


def _to_r(value: Any) -> Any:
    array = np.asarray(value)
    if array.dtype.kind in "Ub":
        return (robjects.StrVector if array.dtype.kind == "U" else robjects.BoolVector)(
            array.ravel().tolist()
        )
    vector = rinterface.FloatSexpVector.from_memoryview(array.astype(float).flatten("F").data)
    if array.ndim > 1:
        vector.do_slot_assign("dim", rinterface.IntSexpVector(array.shape))
    return vector
