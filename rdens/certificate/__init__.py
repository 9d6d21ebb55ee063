"""The proof that a fit is optimal, built from the problem and the returned values, never a solver's word."""

import math
import sys
from dataclasses import replace
from functools import cached_property
from types import ModuleType

from rdens.arrays import Floats
from rdens.certificate import discrete, knots, steps
from rdens.certificate.measures import FAILED, Measures
from rdens.checks import as_number
from rdens.problem import Problem
from rdens.spaces.base import Fit
from rdens.spaces.knots import Knots
from rdens.spaces.steps import Steps

# Without a grid, the dual constraint holds at every data point and not just at the nodes. These check it
# in one fused pass; every other space has the general check.
GRIDLESS: dict[type, ModuleType] = {Knots: knots, Steps: steps}
USUAL_SHORTFALL = 20.0  # re-meshing can stop this many times its limit short of the optimum, but no more


def certify(problem: Problem, fit: Fit) -> Measures:
    """Measure a fit against the problem, which alone supplies the data, the terms and any grid."""
    space = fit.space
    is_candidate = (
        sys.float_info.min <= fit.unit < math.inf
        and fit.u.shape == (space.value_count,)
        and fit.rho == space.rho_for(problem.family)
        and problem.regularizer.admits(fit.lam)
        and space.suits(problem)
    )
    return GRIDLESS.get(type(space), discrete).measure(problem, fit) if is_candidate else FAILED


class Certificate:
    """Primal and dual values, evaluated separately, and how far each side is from feasible.

    Attributes
    ----------
    primal_value, dual_value, duality_gap
        In the units of the data, or of the model's scale.
    relative_gap, primal_infeasibility, dual_infeasibility
        Those of the standardised problem. The fit has `passed` if all are within `tol`.
    gain, gain_tol
        After re-meshing, what the last rounds gained, and its limit, which must hold too. Otherwise None.

    Examples
    --------
    >>> from rdens import KDEConvex
    >>> certificate = KDEConvex([0, 1, 1, 2, 4], alpha=1).fit().certificate
    >>> certificate.scope, certificate.verify(tol=1e-10)
    ('exact', True)
    """

    def __init__(self, problem: Problem, fit: Fit, tol: float) -> None:
        self._problem, self._fit, self.tol = problem, fit, tol
        measures = certify(problem, fit)
        self.primal_value, self.dual_value, self.relative_gap = measures[:3]
        self.primal_infeasibility, self.dual_infeasibility = measures[3:5]
        self.duality_gap = self.primal_value - self.dual_value
        self.gain, self.gain_tol = fit.report.gain, fit.report.gain_tol
        gain = max(measures.sure_gain / USUAL_SHORTFALL, self.gain or 0.0)
        self.passed = bool(measures.within(tol) and gain <= (self.gain_tol or tol))

    @property
    def scope(self) -> str:
        """The problem that is certified: "exact", "grid" or "mesh"."""
        return self._fit.space.scope

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        return GRIDLESS.get(type(self._fit.space), discrete).curve(self._problem, self._fit)

    @property
    def nodes(self) -> Floats:
        """Where the multipliers are given."""
        return self._curve[0]

    @property
    def multipliers(self) -> Floats:
        """The dual variable h, in the data's units."""
        return self._curve[1]

    def verify(self, tol: float | None = None) -> bool:
        """Recompute everything from the data and the fit; True if all is within `tol` (the fit's own)."""
        tol = self.tol if tol is None else as_number(tol, "tol", above=0.0)
        return Certificate(replace(self._problem), self._fit, tol).passed

    def __repr__(self) -> str:
        rounds = "" if self.gain is None else f", gain={self.gain:.1e}, gain_tol={self.gain_tol:.0e}"
        return (
            f"Certificate(scope={self.scope!r}, relative_gap={self.relative_gap:.1e}, "
            f"primal_infeasibility={self.primal_infeasibility:.1e}, "
            f"dual_infeasibility={self.dual_infeasibility:.1e}, tol={self.tol:.0e}{rounds})"
        )
