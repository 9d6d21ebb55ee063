"""A fit as the fields of the R package's `medde` object: plain values only."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rdens.certificate import Certificate
from rdens.interop.r.terms import in_r_terms
from rdens.io.document import to_text
from rdens.laws.distribution import Distribution
from rdens.notes import notes_on, on_reading
from rdens.numerics.arrays import Floats
from rdens.problem.arguments import state_model

Fields = dict[str, Any]
Curve = tuple[Floats, Floats]

DISPLAY_NODES = 101  # along each axis of a surface: smooth at the size of a page
LEAST_POINTS = 200  # of a curve, half of them even in x and half in probability: still smooth to the eye
OF_CERTIFICATE = (
    *("scope", "primal_value", "dual_value", "duality_gap"),
    *("relative_gap", "primal_infeasibility", "dual_infeasibility", "tol"),
)


def medde_fields(res: Any, total: float = 1.0, axes: Any = None) -> Fields:
    """`y` or `z` integrates to `total`. `axes` is a count or the nodes to show a surface on."""
    found, certificate = res._estimate, best_certificate(res)
    return shared_fields(res, partial(_stored_curve, res), total, axes) | {
        **{name: getattr(certificate, name) for name in OF_CERTIFICATE},
        "knots": res.knots,
        "alpha": res.alpha,
        "lam": math.nan if res.lam is None else res.lam,
        "scale": res.scale or "plain",
        "description": found.description,
        "notes": in_r_terms("\n".join(notes_on(found, certificate))),
    }


def best_certificate(res: Any) -> Certificate:
    """The one over all convex functions, if the fit has been given a proof."""
    proof = res._fit.proof
    return res.certificate if proof is None else res.certificate.prove(proof.goal)


def shared_fields(res: Any, curve: Callable[[], Curve], total: float = 1.0, axes: Any = None) -> Fields:
    """What fits and mixtures both have. `state` is the saved record less the data."""
    data, record, fields = res._estimate.asked.data, res._record(), {}
    record["data"] |= {"rows": None, "weights": None}
    if data.ndim == 1:
        x, y = curve()
        fields = {"x": x, "y": total * y}
    elif data.ndim == 2:
        x, y = state_model(data, grid=DISPLAY_NODES if axes is None else axes).problem().given_nodes()
        fields = surface_fields(res, x, y, total)
    # Any other misfit takes milliseconds, so it waits to be asked for.
    is_quick = data.exact and data.ndim == 1
    return fields | {
        "status": "OPTIMAL" if res.converged else "UNKNOWN",
        "phi": np.column_stack((data.rows, data.log_likelihoods(res._law))),
        "logLik": res.llf,
        "nobs": float(res.nobs),
        **({"misfit": res.misfit, "rejected": res._estimate.misfit.rejected} if is_quick else {}),
        "variables": list(data.axis_names),
        "step": float(res.step),
        **({"atoms": res.atoms[0], "atom_masses": res.atoms[1]} if res.atoms[0].size else {}),
        "reading": in_r_terms("\n".join(on_reading(res._estimate.asked))),
        "weights": np.empty(0) if data.row_weights is None else data.row_weights,
        "state": to_text(record),
    }


def _stored_curve(res: Any) -> Curve:
    """A smooth curve is thinned between its knots where it would outweigh the data in a saved file."""
    x, y = res._curve()
    stride = min(x.size // LEAST_POINTS, 4 * x.size // len(res._estimate.asked.data.rows))
    if stride < 2 or res.scale:
        return x, y
    knots = res._fit.space.nodes
    kept = knots.searchsorted(x, "right") > knots.searchsorted(x)
    kept[::stride] = kept[-1] = True
    return x[kept], y[kept]


def surface_fields(source: Distribution, x: Floats, y: Floats, total: float = 1.0) -> Fields:
    """x, y and z, as contour, image and persp take them."""
    return {"x": x, "y": y, "z": total * source.pdf(np.dstack(np.meshgrid(x, y, indexing="ij")))}
