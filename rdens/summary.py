"""What `summary()` says about a fit."""

import math
from typing import TYPE_CHECKING

from rdens.certificate import Certificate
from rdens.certificate.proof import is_cheap
from rdens.notes import notes_on
from rdens.tables import Entries, TextSummary, numbers

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults


def summarise(res: "KDEConvexResults") -> TextSummary:
    shown = res.certificate
    if shown.scope == "mesh" and (res._fit.proof is not None or is_cheap(res._problem)):
        proven = shown.prove(res._fit.proof.goal if res._fit.proof else None)
        shown = proven if math.isfinite(proven.duality_gap) else shown
    blocks = {"Convex density estimate": _fit_entries(res), "Certificate": _certificate_entries(res, shown)}
    return TextSummary(blocks, notes_on(res, shown))


def _fit_entries(res: "KDEConvexResults") -> Entries:
    found, data = res._estimate, res._statement.data
    entries = [
        ("Variable", ", ".join(res.model.endog_names)),
        ("No. observations", f"{res.nobs}"),
        *([] if data.exact else [(kind, f"{count}") for kind, count in data.kinds().items()]),
        ("Class", res.regularizer.describe(found.statement.family)),
        *([("Scale", res.scale)] if res.scale else []),
        ("alpha", f"{res.alpha:g} ({res._problem.family.name})"),
        *([] if res.lam is None else [("lam", f"{res.lam:.6g}")]),
        ("Grid nodes" if res._fit.space.scope == "grid" else "Knots", f"{len(res.knots)}"),
        ("Log-likelihood", f"{res.llf:.8g}"),
        ("Misfit", f"{found.distance:.3g} ({'REJECTED' if found.misfit.rejected else 'not rejected'})"),
        ("Mass", f"{found.scaled_law.mass:.10f}"),
        ("Mean", numbers(res.mean())),
    ]
    if not res.atoms[0].size:  # with atoms there is none
        entries.append(("Shannon entropy", f"{res.entropy():.6g}"))
        entries.append(("Renyi entropy (alpha)", f"{res.entropy(res.alpha):.6g}"))
    return entries


def _certificate_entries(res: "KDEConvexResults", certificate: Certificate) -> Entries:
    return [
        ("Solver", res._fit.report.solver),
        ("Iterations", f"{res.iterations}"),
        ("Scope", certificate.scope),
        ("Primal value", f"{certificate.primal_value:.10g}"),
        ("Dual value", f"{certificate.dual_value:.10g}"),
        ("Duality gap", f"{certificate.duality_gap:z.1e}"),
        ("Relative gap", f"{certificate.relative_gap:z.1e}"),
        ("Primal infeasibility", f"{certificate.primal_infeasibility:z.1e}"),
        ("Dual infeasibility", f"{certificate.dual_infeasibility:z.1e}"),
        ("Converged", f"{'yes' if res.converged else 'NO'} (tol {certificate.tol:.0e})"),
    ]
