"""What the R package calls. Each R function makes one `call`, which never lets an exception cross over."""

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rdens.checks import as_count
from rdens.densities.distribution import Distribution
from rdens.errors import ConvergenceError
from rdens.interop.medde import medde_model
from rdens.interop.medde_fields import medde_fields
from rdens.io.densities import read_density, read_law
from rdens.io.document import from_text
from rdens.io.estimates import read_estimate
from rdens.io.fields import Field
from rdens.model import KDEConvex
from rdens.regularizers import Concave, Decreasing, Increasing, Penalty
from rdens.results import KDEConvexResults

REGULARIZERS = {kind.__name__: kind for kind in (Concave, Decreasing, Increasing, Penalty)}
R_TERMS = [
    (
        r'pass missing="drop" to leave them out',
        "leave them out with na.omit(), or na.rm = TRUE in kde_convex()",
    ),
    (r"\(NaN, NA or masked\)", "(NA or NaN)"),
    (r"\bendog\b", "x"),
    (r"bounds=\(([^)]*)\)", r"bounds = c(\1)"),
    (r"(?<=\(|\s)None(?=[,)])", "NA"),
    (r"\bNone\b", "NULL"),
    (r"\b(Concave|Decreasing|Increasing|Penalty)\(", lambda match: match[0].lower()),
    (r"bootstrap\(\)", "resampling"),
]
MEDDE_TERMS = [(r"\bgrid(?==| must| needs)", "v"), (r"\bweights(?= needs| holds)", "w"), (r"\btol\b", "rtol")]


def call(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The `value` of the function `name`, or its `error` and that error's `kind`; and its `warnings`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            outcome = {"value": FUNCTIONS[name](**arguments)}
        except (ValueError, TypeError, ConvergenceError) as error:
            outcome = {"error": _in_r_terms(str(error), name), "kind": type(error).__name__}
    return outcome | {"warnings": [_in_r_terms(str(warning.message), name) for warning in caught]}


def _in_r_terms(message: str, name: str) -> str:
    for pattern, replacement in R_TERMS + MEDDE_TERMS * (name == "medde"):
        message = re.sub(pattern, replacement, message)  # type: ignore[call-overload]
    return message


def _named(model: KDEConvex, names: Any) -> KDEConvex:
    model._statement.data.names = None if names is None else tuple(np.atleast_1d(names).tolist())
    return model


def medde(x: Any, names: Any, v: Any, lam: Any, alpha: Any, dorder: Any, w: Any, rtol: Any) -> dict[str, Any]:
    model, total = medde_model(np.atleast_1d(x), v, lam, alpha, dorder, w)
    return medde_fields(_named(model, names).fit(tol=rtol), total, v)


def kde_convex(
    x: Any, names: Any, regularizer: dict[str, Any], bounds: Any, start: str | None, model: Any, fit: Any
) -> dict[str, Any]:
    if bounds is not None:
        bounds = np.where(np.isnan(bounds), np.array(None), bounds).tolist()
    shape = REGULARIZERS[regularizer.pop("kind")](**regularizer)
    built = _named(KDEConvex(np.atleast_1d(x), regularizer=shape, bounds=bounds, **model), names)
    options = built._options(start=None, **fit)
    earlier = from_text(start, "start", lambda record: read_density(record["density"])[0]) if start else None
    return medde_fields(built._fit(replace(options, start=earlier)))


@lru_cache(maxsize=8)
def _distribution(state: str) -> Distribution:
    return Distribution(from_text(state, "This fit", lambda record: read_law(record["density"])), ())


def _results(state: str, phi: Any, weights: Any) -> KDEConvexResults:
    def read(record: Field) -> KDEConvexResults:
        record["data"]["kind"].text()
        record.value["data"]["rows"] = phi[:, 0] if phi.shape[1] == 2 else phi[:, :-1]
        record.value["data"]["weights"] = np.asarray(weights) if np.size(weights) else None
        return KDEConvex._results_of(read_estimate(record))

    return from_text(state, "This fit", read)


def evaluate(state: str, method: str, at: Any, smoothing: dict[str, Any] | None = None) -> Any:
    """`smoothing` holds the fit's data, and the bandwidth."""
    if smoothing is None:
        return getattr(_distribution(state), method)(at)
    bandwidth = smoothing.pop("bandwidth")
    return getattr(_results(state, **smoothing).smooth(bandwidth), method)(at)


def draw(state: str, n: Any, seed: Any, data: dict[str, Any] | None) -> Any:
    """With the fit's `data`, a concave fit in one or two dimensions is smoothed first."""
    source, count = _distribution(state), as_count(n, "n", least=0)
    if data is not None and source.ndim < 3:
        res = _results(state, **data)
        source = res.smooth() if res.regularizer.concave else source
    return source.rvs(count, np.random.default_rng(seed))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "medde": medde,
    "kde_convex": kde_convex,
    "evaluate": evaluate,
    "draw": draw,
    "conf_int": lambda state, data, at, level: _results(state, **data).conf_int(at, level),
    "summary": lambda state, data: _results(state, **data).summary().as_text(),
}
