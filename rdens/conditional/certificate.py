"""The proof that each tilt is optimal. It uses the problem and the coefficients, and nothing of the solver.

With t_i the statistics of row i, a_i its window's shares of the nodes, and v the variances:

    primal(b) = sum_i w_i (log sum_k a_ik exp(T_k' eta_i) - t_i' eta_i) + sum_c b_c^2 / (2 v_c)
    dual(p) = -sum_i w_i sum_k p_ik log(p_ik / a_ik) - sum_c v_c g_c^2 / 2,   g = sum_i w_i X_i' (t_i - T p_i)

Any probability vectors p_i give a lower bound. A censored row's t_i is its mean under the fit, as in EM.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy import special

from rdens.certificate.measures import Measures
from rdens.conditional.members import Member
from rdens.conditional.newton import Batches, Predictor
from rdens.conditional.tilts import TiltLikelihood, normalised
from rdens.numerics.checks import as_number


def certify(problem: Batches, tilt: Predictor) -> Measures:
    """Both objectives are per observation. With no coefficient there is nothing to choose, and both are 0."""
    primal = entropy = strayed = 0.0
    moments = np.zeros(tilt.coef.size)
    for _, features, weights, likelihood in problem if tilt.blocks else ():
        rows, design = cast(TiltLikelihood, likelihood), tilt.design(features)
        eta, statistics = tilt(features, design), rows.ladder.statistics
        observed, (totals, p) = rows.completed(eta), normalised(statistics.T @ eta, rows.windows)
        primal += weights @ (totals - (observed * eta).sum(axis=0))
        entropy -= weights @ special.rel_entr(p, rows.windows).sum(axis=0)
        strayed, residuals = (
            max(strayed, np.abs(p.sum(axis=0) - 1).max()),
            (observed - statistics @ p) * weights,
        )
        for j, columns in design.items():
            moments[tilt.groups[j]] += columns @ residuals[j]
    primal = float(primal + tilt.precisions @ tilt.coef**2 / 2) / problem.total
    dual = float(entropy - moments**2 @ (0.5 / tilt.precisions)) / problem.total
    return Measures(primal, dual, (primal - dual) / max(1.0, abs(primal)), 0.0, float(strayed))


class ConditionalCertificate:
    """The attributes of a `Certificate`, for the tilts of a fit. Values are sums, and the rest are the worst.

    Its `scope` is "terms": the terms, their penalties, and any location and scale are part of the problem.
    """

    scope = "terms"

    def __init__(self, members: Sequence[Member], tol: float) -> None:
        self._members, self.tol = members, tol
        self._measures = [certify(member.problem(), member.tilt) for member in members]
        table = np.array(self._measures)
        self.primal_value, self.dual_value = table[:, :2].sum(axis=0).tolist()
        self.relative_gap, self.primal_infeasibility, self.dual_infeasibility = (
            table[:, 2:5].max(axis=0).tolist()
        )
        self.duality_gap = self.primal_value - self.dual_value
        self.passed = all(measures.within(tol) for measures in self._measures)

    def verify(self, tol: float | None = None) -> bool:
        """Recompute everything from the data and the fit; True if all is within `tol` (the fit's own)."""
        return type(self)(self._members, self.tol if tol is None else as_number(tol, "tol", above=0.0)).passed

    def __repr__(self) -> str:
        return f"Certificate(scope={self.scope!r}, relative_gap={self.relative_gap:.1e}, tol={self.tol:.0e})"
