"""The fields of every kind of distribution that the R package holds, and those that it fetches later."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from rdens.interop.r.handles import Results, keep
from rdens.interop.r.medde_fields import Fields, medde_fields, shared_fields
from rdens.laws.distribution import Distribution
from rdens.mixture.results import ConvexMixtureResults


def fields_of(res: Results, total: float = 1.0, axes: Any = None) -> Fields:
    """R is likely to ask about these results next, so they are kept."""
    fields = _mixture_fields(res) if isinstance(res, ConvexMixtureResults) else medde_fields(res, total, axes)
    keep(fields["state"], res)
    return fields


def _mixture_fields(res: ConvexMixtureResults) -> Fields:
    chosen = ", whose number was chosen from the data" * res._estimate.chosen
    return shared_fields(res, res._curve) | {
        "proportions": res.weights_,
        "n_components": float(res.n_components),
        "logLik_history": res.llf_history,
        "description": f"a mixture of {res.n_components} log-concave component(s){chosen}",
    }


def distribution_fields(derived: Distribution) -> Fields:
    """For a distribution that has no data of its own."""
    fields: Fields = {"variables": list(derived._names)}
    if derived.ndim == 1:
        fields["x"], fields["y"] = derived._curve()
    return fields | ({"bandwidth": derived.bandwidth} if hasattr(derived, "bandwidth") else {})


# Fields that are large or slow, which R fetches on demand. Any others are attributes of the results.
ON_DEMAND: dict[str, Callable[[Any], Any]] = {
    "entropy": lambda res: math.nan if res.atoms[0].size else res.entropy(),
    "rejected": lambda res: res._estimate.misfit.rejected,
    "multipliers": lambda res: res.certificate.multipliers,
    "multiplier_nodes": lambda res: res.certificate.nodes,
    "simplices": lambda res: res.simplices + 1,
    "gain": lambda res: res.certificate.gain,
    "gain_tol": lambda res: res.certificate.gain_tol,
    "regularizer": lambda res: {"kind": type(res.regularizer).__name__, **asdict(res.regularizer)},
    "inconsistency": lambda res: getattr(res.certificate, "inconsistency", None),
    "solver": lambda res: res._fit.report.solver,
    "counts": lambda res: {kind: float(count) for kind, count in res._estimate.asked.data.kinds().items()},
    "followed": lambda res: np.array(res._estimate.statement.data.followed),
    "fitted": lambda res: res._estimate.asked.data.fitted_values(res._law),
    "predict": lambda res: res.predict(),
    "predict_proba": lambda res: res.predict_proba(),
    "components": lambda res: list(map(fields_of, res.components)),
}
