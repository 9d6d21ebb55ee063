"""The R package's functions that make fits: from its arguments, to the fields of its objects."""

from typing import Any

import numpy as np

from rdens import comparison, selection
from rdens.data.inputs import as_floats
from rdens.data.intervals import Intervals
from rdens.data.reading import from_surv
from rdens.interop.r.fields import fields_of
from rdens.interop.r.files import in_r, untested
from rdens.interop.r.handles import Handle, results
from rdens.interop.r.medde import medde_model
from rdens.interop.r.medde_fields import Fields
from rdens.mixture.model import ConvexMixture
from rdens.model import KDEConvex
from rdens.problem.regularizers import Concave, Decreasing, Increasing, Penalty

Data = dict[str, Any]  # the `kind` of data, its `parts`, and the variables' `names`
Options = dict[str, Any]


def _counted_intervals(lower: Any, upper: Any, counts: Any = None, window: Any = None) -> Intervals:
    given = Intervals(lower, upper, window=window)
    given.counts = counts
    return given


REGULARIZERS = {kind.__name__: kind for kind in (Concave, Decreasing, Increasing, Penalty)}
READERS: dict[str, Any] = {
    "points": np.atleast_1d,
    "Surv": from_surv,
    "intervals": _counted_intervals,
    "right_censored": Intervals.right_censored,
    "rounded": Intervals.rounded,
    "histogram": Intervals.histogram,
}


def read_data(data: Data) -> Any:
    return READERS[data["kind"]](*data["parts"])


def integer64(bits: Any, name: str) -> Any:
    """bit64 keeps each integer's bits in a double, and NA as the least integer."""
    return as_floats(np.ma.masked_equal(np.asarray(bits).view(np.int64), np.iinfo(np.int64).min), name)


def intervals(data: Data) -> Fields:
    given = read_data(data)
    return {"lower": given.lower, "upper": given.upper, "count": given.counts, "window": given.window}


def medde(data: Data, v: Any, lam: Any, alpha: Any, dorder: Any, w: Any, rtol: Any) -> Fields:
    if data["kind"] != "points":
        raise ValueError("medde() takes exact values, as in REBayes; give intervals to kde_convex().")
    model, total = medde_model(read_data(data), v, lam, alpha, dorder, w)
    _name(model._statement, data)
    return fields_of(model.fit(tol=rtol), total, v) | {"mass": total}


def kde_convex(data: Data, model: Options, fit: Options, start: Handle | None) -> Fields:
    built = KDEConvex(read_data(data), **_in_python(model))
    _name(built._statement, data)
    return fields_of(built.fit(start=results(start) if start else None, **fit))


def select(data: Data, among_alphas: bool, options: Options) -> Fields:
    search: Any = selection.select_alpha if among_alphas else selection.select
    chosen = search(read_data(data), **_in_python(options))
    _name(chosen.fit._statement, data)
    return in_r(chosen)


def mixture(data: Data, model: Options, fit: Options) -> Fields:
    built = ConvexMixture(read_data(data), **_in_python(model))
    _name(built._asked, data)
    _name(built._statement, data)
    return fields_of(built.fit(**fit))


def compare(samples: list[Data], tested: bool, options: Options) -> Fields:
    first, second = map(read_data, samples)
    result = comparison.compare(first, second, **_in_python(options))
    for fit, data in zip(result.fits, samples, strict=True):
        _name(fit._statement, data)
    return in_r(result) if tested else untested(result)


def _in_python(options: Options) -> Options:
    """R's NA for the data's extreme is None, and its regularizers are lists."""
    if (bounds := options.get("bounds")) is not None:
        options["bounds"] = np.where(np.isnan(bounds), np.array(None), bounds).tolist()
    if (regularizer := options.get("regularizer")) is not None:
        options["regularizer"] = REGULARIZERS[regularizer.pop("kind")](**regularizer)
    return options


def _name(statement: Any, data: Data) -> None:
    names = data["names"]
    statement.data.names = None if names is None else (names,) if isinstance(names, str) else tuple(names)


OFFERED = (integer64, intervals, medde, kde_convex, select, mixture, compare)
