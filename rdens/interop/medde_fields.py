"""A fit as the fields of the R package's `medde` object."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from rdens.arguments import state_model
from rdens.arrays import Floats
from rdens.io.document import to_text
from rdens.io.estimates import write_estimate

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults

DISPLAY_NODES = 101


def medde_fields(res: "KDEConvexResults", total: float = 1.0, axes: Any = None) -> dict[str, Any]:
    """Plain values only. `state` is the saved fit less its data, which `phi` and `weights` hold."""
    sample, certificate = res._statement.data, res.certificate
    if res.ndim == 1:
        x, y = res._curve()
        curve = {"x": x, "y": total * y}
    else:
        curve = _surface(res, total, axes) if res.ndim == 2 else {}
    record = write_estimate(res._estimate)
    record["data"] |= {"rows": None, "weights": None}
    return curve | {
        "status": "OPTIMAL" if res.converged else "UNKNOWN",
        "phi": np.column_stack((sample.rows, res._law.logpdf(sample.rows))),
        "logLik": res.llf,
        "entropy": res.entropy(),
        "duality_gap": res.duality_gap,
        "multipliers": certificate.multipliers,
        "multiplier_nodes": certificate.nodes,
        "scope": certificate.scope,
        "knots": res.knots,
        "alpha": res.alpha,
        "lam": math.nan if res.lam is None else res.lam,
        "nobs": float(res.nobs),
        "description": res._estimate.description,
        "variables": list(res.model.endog_names),
        "weights": np.empty(0) if sample.row_weights is None else sample.row_weights,
        "state": to_text(record),
    }


def _surface(res: "KDEConvexResults", total: float, axes: Any) -> dict[str, Floats]:
    """x, y and z, as contour, image and persp take them. `axes` is a count or the nodes, as for a grid."""
    shown = state_model(res._statement.data, grid=DISPLAY_NODES if axes is None else axes).problem()
    x, y = shown.given_nodes()
    return {"x": x, "y": y, "z": total * res.pdf(np.dstack(np.meshgrid(x, y, indexing="ij")))}
