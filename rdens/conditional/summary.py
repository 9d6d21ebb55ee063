"""What `summary()` says about a fit with covariates."""

from rdens.conditional.calibration import calibration
from rdens.conditional.estimate import Conditional
from rdens.numerics.arrays import Floats
from rdens.tables import Entries, TextSummary

NOTES = [
    "A term shows what it changes, and its log evidence given the other terms: 3 is fair and 10 is strong.",
    "The certificate covers each tilt, given the terms, penalties, location and scale that were chosen.",
]


def summarise(fit: Conditional, llf: float, places: Floats) -> TextSummary:
    response, certificate, (misfit, group) = fit.response, fit.certificate, calibration(fit, places)
    data, members = response.data, zip(fit.members, fit.weights, strict=True)
    about = [
        ("Response", data.axis_names[0]),
        ("No. observations", f"{data.nobs}"),
        *([] if data.exact else [(kind, f"{count}") for kind, count in data.kinds().items()]),
        ("Log-likelihood", f"{llf:.8g}"),
        ("Leave-one-out score", f"{fit.score:.4g}"),
        ("Calibration", f"{misfit.distance:.3g} ({'REJECTED' if misfit.rejected else 'not rejected'})"),
        *((f"Weight of {member.name}", f"{weight:.2f}") for member, weight in members),
    ]
    proof = [
        ("Scope", certificate.scope),
        ("Primal value", f"{certificate.primal_value:.10g}"),
        ("Dual value", f"{certificate.dual_value:.10g}"),
        ("Duality gap", f"{certificate.duality_gap:z.1e}"),
        ("Relative gap", f"{certificate.relative_gap:z.1e}"),
        ("Converged", f"{'yes' if certificate.passed else 'NO'} (tol {certificate.tol:.0e})"),
    ]
    notes = [*NOTES, f"Calibration is worst among {group}, where sampling explains up to {misfit.limit:.3g}."]
    if not data.exact or (response.lattice and len(fit.members) > 1):
        notes.append(
            "The problem for intervals is not convex. The certificate covers the last convex fit of EM."
        )
    return TextSummary({"Density given covariates": about, "Terms": _terms(fit), "Certificate": proof}, notes)


def _terms(fit: Conditional) -> Entries:
    return [
        (
            " x ".join(fit.table.names[k] for k in covariates),
            f"{', '.join(parts)} ({gain:.1f})" if parts else "none",
        )
        for covariates, (gain, parts) in fit.contributions().items()
    ]
