"""Fits, mixtures and other distributions as the fields of the R package's objects: plain values only."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from rdens.arguments import state_model
from rdens.arrays import Floats
from rdens.certificate import Certificate
from rdens.densities.distribution import Distribution
from rdens.interop.r_handles import Results, state_of
from rdens.interop.r_terms import in_r_terms
from rdens.mixture.results import ConvexMixtureResults
from rdens.notes import notes_on
from rdens.results import KDEConvexResults

Fields = dict[str, Any]

DISPLAY_NODES = 101  # along each axis of a surface: smooth at the size of a page
LEAST_POINTS = 200  # of a curve, half of them even in x and half in probability: still smooth to the eye
NO_WEIGHTS = np.empty(0)
OF_CERTIFICATE = (
    *("scope", "primal_value", "dual_value", "duality_gap"),
    *("relative_gap", "primal_infeasibility", "dual_infeasibility", "tol"),
)


def fields_of(res: Results) -> Fields:
    return mixture_fields(res) if isinstance(res, ConvexMixtureResults) else medde_fields(res)


def medde_fields(res: KDEConvexResults, total: float = 1.0, axes: Any = None) -> Fields:
    """`y` or `z` integrates to `total`. `axes` is a count or the nodes to show a surface on."""
    found = res._estimate
    statement, certificate = found.statement, best_certificate(res)
    has_atoms = statement.atoms.size > 0
    return _shared_fields(res, total, axes) | {
        **{name: getattr(certificate, name) for name in OF_CERTIFICATE},
        "knots": res.knots,
        "alpha": res.alpha,
        "lam": math.nan if res.lam is None else res.lam,
        "scale": res.scale or "plain",
        "description": found.description,
        "notes": in_r_terms("\n".join(notes_on(res, certificate))),
        **({"atoms": statement.atoms, "atom_masses": statement.atom_masses} if has_atoms else {}),
    }


def mixture_fields(res: ConvexMixtureResults) -> Fields:
    chosen = ", whose number was chosen from the data" * res._estimate.chosen
    return _shared_fields(res, 1.0, None) | {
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


def best_certificate(res: KDEConvexResults) -> Certificate:
    """The one over all convex functions, if the fit has been given a proof."""
    proof = res._fit.proof
    return res.certificate if proof is None else res.certificate.prove(proof.goal)


def _shared_fields(res: Results, total: float, axes: Any) -> Fields:
    data, fields = res._estimate.statement.data, {}
    if data.ndim == 1:
        x, y = _stored_curve(res)
        fields = {"x": x, "y": total * y}
    elif data.ndim == 2:
        x, y = state_model(data, grid=DISPLAY_NODES if axes is None else axes).problem().given_nodes()
        fields = surface_fields(res, x, y, total)
    is_quick = (
        data.exact and data.ndim == 1
    )  # any other misfit takes milliseconds, so it waits to be asked for
    return fields | {
        "status": "OPTIMAL" if res.converged else "UNKNOWN",
        "phi": np.column_stack((data.rows, data.log_likelihoods(res._law))),
        "logLik": res.llf,
        "nobs": float(res.nobs),
        **({name: ON_DEMAND[name](res) for name in ("misfit", "rejected")} if is_quick else {}),
        "variables": list(data.axis_names),
        "weights": NO_WEIGHTS if data.row_weights is None else data.row_weights,
        "state": state_of(res),
    }


def _stored_curve(res: Results) -> tuple[Floats, Floats]:
    """A smooth curve is thinned between its knots where it would outweigh the data in a saved file."""
    x, y = res._curve()
    stride = min(x.size // LEAST_POINTS, 4 * x.size // len(res._estimate.statement.data.rows))
    if stride < 2 or not isinstance(res, KDEConvexResults) or res.scale:
        return x, y
    knots = res._fit.space.nodes
    kept = knots.searchsorted(x, "right") > knots.searchsorted(x)
    kept[::stride] = kept[-1] = True
    return x[kept], y[kept]


def surface_fields(source: Distribution, x: Floats, y: Floats, total: float = 1.0) -> Fields:
    """x, y and z, as contour, image and persp take them."""
    return {"x": x, "y": y, "z": total * source.pdf(np.dstack(np.meshgrid(x, y, indexing="ij")))}


# Fields that are large or slow, which R's `$` fetches when they are asked for.
ON_DEMAND: dict[str, Callable[[Any], Any]] = {
    "entropy": lambda res: math.nan if res._estimate.statement.atoms.size else res.entropy(),
    "misfit": lambda res: res.misfit,
    "rejected": lambda res: res._estimate.misfit.rejected,
    "multipliers": lambda res: res.certificate.multipliers,
    "multiplier_nodes": lambda res: res.certificate.nodes,
    "params": lambda res: res.params,
    "simplices": lambda res: res.simplices + 1,
    "gain": lambda res: res.certificate.gain,
    "gain_tol": lambda res: res.certificate.gain_tol,
    "regularizer": lambda res: {"kind": type(res.regularizer).__name__, **asdict(res.regularizer)},
    "inconsistency": lambda res: getattr(res.certificate, "inconsistency", None),
    "solver": lambda res: res._fit.report.solver,
    "iterations": lambda res: res.iterations,
    "counts": lambda res: {
        kind: float(count) for kind, count in res._estimate.statement.data.kinds().items()
    },
    "components": lambda res: list(map(medde_fields, res.components)),
}
