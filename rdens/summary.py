"""What `summary()` says about a fit."""

from typing import TYPE_CHECKING

import numpy as np

from rdens.tables import Entries, TextSummary, numbers

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults


def summarise(res: "KDEConvexResults") -> TextSummary:
    blocks = {"Convex density estimate": _fit_entries(res), "Certificate": _certificate_entries(res)}
    return TextSummary(blocks, _notes(res))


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


def _certificate_entries(res: "KDEConvexResults") -> Entries:
    certificate = res.certificate
    return [
        ("Solver", res._fit.report.solver),
        ("Iterations", f"{res.iterations}"),
        ("Scope", certificate.scope),
        ("Primal value", f"{certificate.primal_value:.10g}"),
        ("Dual value", f"{certificate.dual_value:.10g}"),
        ("Duality gap", f"{certificate.duality_gap:.1e}"),
        ("Relative gap", f"{certificate.relative_gap:.1e}"),
        ("Primal infeasibility", f"{certificate.primal_infeasibility:.1e}"),
        ("Dual infeasibility", f"{certificate.dual_infeasibility:.1e}"),
        ("Converged", f"{'yes' if res.converged else 'NO'} (tol {certificate.tol:.0e})"),
    ]


def _notes(res: "KDEConvexResults") -> list[str]:
    notes = [res._estimate.reason] if res._estimate.reason else []
    if (atoms := res.atoms)[0].size:
        listed = ", ".join(f"{mass:.3g} at {value:.6g}" for value, mass in zip(*atoms, strict=True))
        notes.append(f"Point masses were set aside, and pdf is the rest: {listed}.")
    notes += res._estimate.notes
    if res._statement.data.reduced is not None:
        notes.append("The data were binned chunk by chunk, and every figure is that of the binned data.")
    if res.scale is not None:
        notes.append(
            f"lam and the certificate are on the {res.scale} scale; all else is in the data's units."
        )
    if res._fit.space.scope == "grid":
        notes.append("A grid was used: the certificate covers the problem on that grid.")
    if (path := res._fit.path) is not None:
        notes.append(f"lam was chosen from the data, as the best of {len(path)} fits; see plot('path').")
    if res.certificate.gain is not None:
        notes.append(
            "The certificate covers the convex functions on the final mesh, not all convex functions."
        )
        notes.append(
            f"Re-meshing took {res.iterations} rounds. The last few gained {res.certificate.gain:.1e}, "
            f"against a limit of {res.certificate.gain_tol:.1e}."
        )
    if res.llf == -np.inf:
        sample = res._statement.data
        weights = np.ones(len(sample.rows)) if sample.row_weights is None else sample.row_weights
        outside = weights[sample.log_likelihoods(res._law) == -np.inf]
        count = int(outside.sum() if sample.counted else np.count_nonzero(outside))
        notes.append(f"{count} observation(s) lie where the density is 0, as alpha > 1 allows.")
    return notes
