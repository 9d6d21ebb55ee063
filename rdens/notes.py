"""The sentences under a summary, in Python and in R. None of them costs a proof or a further fit."""

import numpy as np

from rdens.certificate import Certificate
from rdens.choice.estimate import Estimate
from rdens.laws.distribution import Distribution
from rdens.problem.statement import Statement

MOST_LISTED = 8
NARROW = 0.9  # of the data's standard deviation; 200 points in the plane reach about 0.95


def notes_on(found: Estimate, shown: Certificate | None = None) -> list[str]:
    """`shown` is the certificate in the summary, where that is not the fit's own."""
    on_certificate = _on_certificate(found, shown or found.certificate)
    return [*_on_model(found), *_on_narrowness(found), *on_certificate, *_on_lost_rows(found)]


def on_reading(statement: Statement) -> list[str]:
    """How the windows and the ties were read."""
    reading, masses, notes = statement.reading, statement.atom_masses, []
    if np.isfinite(seen := statement.data.seen).any():
        sides = [
            f"{side} {end:.6g}"
            for side, end in zip(("above", "at most"), seen, strict=True)
            if np.isfinite(end)
        ]
        notes.append(
            f"The windows show nothing else, so the fit is conditional on a value {' and '.join(sides)}."
        )
    if reading.discrete:
        where = f"in steps of {reading.step:g}" if reading.step else "as a table of levels"
        notes.append(f"The values were read as discrete, {where}, and pdf is the smooth curve behind them.")
    if masses.size:
        heaviest = np.sort(np.argsort(-masses, kind="stable")[:MOST_LISTED])
        listed = ", ".join(f"{masses[k]:.3g} at {reading.atoms[k]:.6g}" for k in heaviest)
        more = f", and {masses.size - MOST_LISTED} more" * (masses.size > MOST_LISTED)
        notes.append(f"Point masses were set aside, and pdf is the rest: {listed}{more}.")
    return notes


def _on_model(found: Estimate) -> list[str]:
    notes = [found.reason] if found.reason else []
    notes += on_reading(found.statement)
    if found.statement.data.reduced is not None:
        notes.append("The data were binned chunk by chunk, and every figure is that of the binned data.")
    if scale := found.statement.scale.name:
        on_scale = "The certificate is" if found.fit.lam is None else "lam and the certificate are"
        notes.append(f"{on_scale} on the {scale} scale; all else is in the data's units.")
    if found.fit.path is not None:
        notes.append(
            f"lam was chosen from the data, as the best of {len(found.fit.path)} fits; see plot('path')."
        )
    return notes + found.notes


def _on_narrowness(found: Estimate) -> list[str]:
    if found.fit.space.scope != "mesh":
        return []
    points, weights = found.statement.continuous.points().distinct
    share = np.min(Distribution(found.law, ()).std() / np.sqrt(weights @ (points - weights @ points) ** 2))
    return [
        f"The fit ends at the data's hull, so a standard deviation is only {share:.0%} of the data's. "
        "For spreads and tails, use smooth() or predictive()."
    ] * bool(share < NARROW)


def _on_certificate(found: Estimate, shown: Certificate) -> list[str]:
    if found.fit.space.scope == "grid":
        return ["A grid was used: the certificate covers the problem on that grid."]
    if found.certificate.scope != "mesh":
        return []
    notes = [f"Re-meshing took {found.fit.report.iterations} rounds."]
    if shown.scope == "mesh":
        return [
            *notes,
            "The gap is that of the final mesh, and not the problem's: another mesh may do better.",
            "certificate.prove() bounds the gap over all convex functions.",
        ]
    notes.append(
        f"It is proven that no convex function improves the objective by over {shown.duality_gap:.1e}."
    )
    return notes + [f"The proof did not reach its goal, a relative gap of {shown.tol:.1e}."] * (
        not shown.passed
    )


def _on_lost_rows(found: Estimate) -> list[str]:
    if found.statement.family.alpha <= 1 or found.log_likelihood > -np.inf:
        return []
    data = found.statement.continuous
    weights = data.weights_or_ones
    outside = weights[data.log_likelihoods(found.law) == -np.inf]
    count = int(outside.sum() if data.counted else np.count_nonzero(outside))
    return [f"{count} observation(s) lie where the density is 0, as alpha > 1 allows."]
