"""The proof that a fit is optimal, built from the problem and the returned values, never a solver's word."""

import math
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from types import ModuleType

from rdens.certificate import discrete, knots, steps
from rdens.certificate.measures import FAILED, Measures
from rdens.certificate.proof import default_goal, proven
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_number
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.knots import Knots
from rdens.problem.spaces.proof import Proof
from rdens.problem.spaces.steps import Steps

# Without a grid, the dual constraint holds at every data point and not just at the nodes. These check it
# in one fused pass; every other space has the general check.
GRIDLESS: dict[type, ModuleType] = {Knots: knots, Steps: steps}
USUAL_SHORTFALL = 20.0  # re-meshing can stop this many times its limit short of the optimum, but no more

# Searches for a proof, given a goal and `progress`.
Prover = Callable[[Problem, Fit, float, bool | None], Proof]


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

    def __init__(self, problem: Problem, fit: Fit, tol: float, prover: Prover | None = None) -> None:
        self._problem, self._fit, self.tol, self._prover = problem, fit, tol, prover
        self._measures = measures = certify(problem, fit)
        self._report(measures)
        gain = max(measures.sure_gain / USUAL_SHORTFALL, self.gain or 0.0)
        self.passed = bool(measures.within(tol) and gain <= (self.gain_tol or tol))

    def _report(self, measures: Measures) -> None:
        self.primal_value, self.dual_value, self.relative_gap = measures[:3]
        self.primal_infeasibility, self.dual_infeasibility = measures[3:5]
        self.duality_gap = self.primal_value - self.dual_value
        self.gain, self.gain_tol = self._fit.report.gain, self._fit.report.gain_tol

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

    def prove(self, tol: float | None = None, *, progress: bool | None = None) -> "Certificate":
        """A certificate with scope "exact": its `dual_value` bounds the objective over all convex functions.

        An exact certificate returns itself. The proof stays with the fit, and is saved with it.

        Parameters
        ----------
        tol : float, optional
            The goal for `relative_gap`, which at alpha = 1 is the most by which any log-concave density can
            exceed the fit's mean log-likelihood. The default is 0.05 / n, for the effective sample size n.
            If the goal is missed, the result has the gap that was proven, and has not `passed`.
        progress : bool, optional
            Whether to show a progress bar. By default, a terminal or a notebook gets one after two seconds.

        Examples
        --------
        >>> import numpy as np
        >>> from rdens import KDEConvex
        >>> res = KDEConvex(np.random.default_rng(0).normal(size=(50, 2)), alpha=1).fit()
        >>> exact = res.certificate.prove()
        >>> res.certificate.scope, exact.scope, 0 <= exact.duality_gap <= 0.05 / 50
        ('mesh', 'exact', True)
        """
        goal = default_goal(self._problem) if tol is None else as_number(tol, "tol", above=0.0)
        if self.scope == "exact":
            return self
        if self.scope != "mesh" or self._prover is None:
            raise ValueError(
                f"A certificate with scope {self.scope!r} has no proof beyond that scope. "
                "Proofs cover Concave() fitted to points with no grid."
            )
        known = self._fit.proof and ProvenCertificate(self, self._fit.proof, goal)
        if known and (known.passed or (known.proof.goal <= goal and known.relative_gap < math.inf)):
            return known
        found = ProvenCertificate(self, self._prover(self._problem, self._fit, goal, progress), goal)
        best = known if known and known.relative_gap < found.relative_gap else found
        self._fit.proof = best.proof._replace(goal=goal)
        return best

    def __repr__(self) -> str:
        rounds = "" if self.gain is None else f", gain={self.gain:.1e}, gain_tol={self.gain_tol:.0e}"
        return (
            f"Certificate(scope={self.scope!r}, relative_gap={self.relative_gap:.1e}, "
            f"primal_infeasibility={self.primal_infeasibility:.1e}, "
            f"dual_infeasibility={self.dual_infeasibility:.1e}, tol={self.tol:.0e}{rounds})"
        )


class ProvenCertificate(Certificate):
    """The certificate `on_mesh`, with its dual value and gap taken from a `proof` over all convex functions.

    It has `passed` if the fit is optimal on its mesh, and the proven `relative_gap` is within `tol`.
    """

    def __init__(self, on_mesh: Certificate, proof: Proof, tol: float) -> None:
        self._on_mesh, self.proof, self.tol = on_mesh, proof, tol
        self._problem, self._fit = on_mesh._problem, on_mesh._fit
        self._report(proven(self._problem, self._fit, proof, on_mesh._measures))
        self.gain = self.gain_tol = None  # evidence that the proof replaces
        self.passed = bool(on_mesh._measures.within(on_mesh.tol) and -on_mesh.tol <= self.relative_gap <= tol)

    @property
    def scope(self) -> str:
        return "exact"

    def verify(self, tol: float | None = None) -> bool:
        tol = self.tol if tol is None else as_number(tol, "tol", above=0.0)
        afresh = Certificate(replace(self._problem), self._fit, self._on_mesh.tol)
        return ProvenCertificate(afresh, self.proof, tol).passed

    def prove(self, tol: float | None = None, *, progress: bool | None = None) -> Certificate:
        is_enough = tol is None or as_number(tol, "tol", above=0.0) >= self.tol
        return self if is_enough else self._on_mesh.prove(tol, progress=progress)
