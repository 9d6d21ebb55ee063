"""What `summary()` says about a fit, in Python and in R."""

import math

import numpy as np

from rdens.certificate import Certificate
from rdens.certificate.proof import is_cheap
from rdens.choice.estimate import Estimate
from rdens.laws.distribution import Distribution
from rdens.notes import notes_on
from rdens.tables import Entries, TextSummary, numbers


def summarise(found: Estimate) -> TextSummary:
    shown, proof = found.certificate, found.fit.proof
    if shown.scope == "mesh" and (proof is not None or is_cheap(found.problem)):
        proven = shown.prove(proof.goal if proof else None)
        shown = proven if math.isfinite(proven.duality_gap) else shown
    blocks = {
        "Convex density estimate": _fit_entries(found),
        "Certificate": _certificate_entries(found, shown),
    }
    return TextSummary(blocks, notes_on(found, shown))


def quantile_text(found: Estimate, *levels: float) -> str:
    values = found.reached(np.array(levels))
    return ", ".join("not reached" if np.isnan(value) else numbers(value) for value in values)


def _fit_entries(found: Estimate) -> Entries:
    statement, fit = found.statement, found.fit
    data, family = statement.data, statement.family
    fitted = Distribution(found.law, data.axis_names)
    entries = [
        ("Variable", ", ".join(data.axis_names)),
        ("No. observations", f"{data.nobs}"),
        *([] if data.exact else [(kind, f"{count}") for kind, count in data.kinds().items()]),
        ("Class", found.regularizer.describe(family)),
        *([("Scale", statement.scale.name)] if statement.scale.name else []),
        ("alpha", f"{family.alpha:g} ({family.name})"),
        *([] if fit.lam is None else [("lam", f"{fit.lam:.6g}")]),
        (
            "Grid nodes" if fit.space.scope == "grid" else "Knots",
            f"{len(fit.space.nodes[fit.space.shown(fit)])}",
        ),
        ("Log-likelihood", f"{found.log_likelihood:.8g}"),
        ("Misfit", f"{found.distance:.3g} ({'REJECTED' if found.misfit.rejected else 'not rejected'})"),
        ("Mass", f"{found.law.mass:.10f}"),
        ("Mean", numbers(fitted.mean())),
        *([("Median", quantile_text(found, 0.5))] if data.ndim == 1 else []),
    ]
    if not statement.atoms.size:  # with atoms there is none
        entries.append(("Shannon entropy", f"{fitted.entropy():.6g}"))
        entries.append(("Renyi entropy (alpha)", f"{fitted.entropy(family.alpha):.6g}"))
    return entries


def _certificate_entries(found: Estimate, certificate: Certificate) -> Entries:
    return [
        ("Solver", found.fit.report.solver),
        ("Iterations", f"{found.fit.report.iterations}"),
        ("Scope", certificate.scope),
        ("Primal value", f"{certificate.primal_value:.10g}"),
        ("Dual value", f"{certificate.dual_value:.10g}"),
        ("Duality gap", f"{certificate.duality_gap:z.1e}"),
        ("Relative gap", f"{certificate.relative_gap:z.1e}"),
        ("Primal infeasibility", f"{certificate.primal_infeasibility:z.1e}"),
        ("Dual infeasibility", f"{certificate.dual_infeasibility:z.1e}"),
        ("Converged", f"{'yes' if found.certificate.passed else 'NO'} (tol {certificate.tol:.0e})"),
    ]
