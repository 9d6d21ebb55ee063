"""The certificate of a fit to intervals."""

from dataclasses import replace

from rdens.censoring.completion import Completion
from rdens.certificate import Certificate
from rdens.numerics.checks import as_number
from rdens.numerics.line.binning import bin_linearly
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit

LOOSEST = 1e-4  # of the self-consistency, unless the caller's own tolerance is looser still


def consistency_limit(tol: float) -> float:
    """A fit whose gap is `tol` may be off by far more than that in probability, so more is allowed."""
    return max(min(100 * tol, LOOSEST), tol)


class CensoredCertificate(Certificate):
    """The problem for intervals is not convex, so this proves a stationary point, not a global optimum.

    It certifies the convex fit to some weighted points, and that those are the intervals as that fit
    spreads them.

    Attributes
    ----------
    inconsistency, inconsistency_tol
        The largest gap between the distribution functions of the points that were fitted and of the
        intervals as the fit spreads them; and its limit.

    Examples
    --------
    >>> from rdens import Intervals, KDEConvex
    >>> certificate = KDEConvex(Intervals.histogram([3, 9, 4], [0, 1, 2, 3])).fit().certificate
    >>> certificate.scope, certificate.inconsistency < 1e-6
    ('self-consistent', True)
    """

    def __init__(self, completion: Completion, problem: Problem, fit: Fit, tol: float) -> None:
        super().__init__(problem, fit, tol)
        self._completion = completion
        fitted = bin_linearly(completion.cells.nodes, *problem.sample.distinct)
        self.inconsistency = completion.inconsistency(fitted, fit.law())
        self.inconsistency_tol = consistency_limit(tol)
        self.passed = self.passed and self.inconsistency <= self.inconsistency_tol

    @property
    def scope(self) -> str:
        return "self-consistent"

    def verify(self, tol: float | None = None) -> bool:
        tol = self.tol if tol is None else as_number(tol, "tol", above=0.0)
        afresh = replace(self._completion, data=replace(self._completion.data))
        return CensoredCertificate(afresh, replace(self._problem), self._fit, tol).passed

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, inconsistency={self.inconsistency:.1e})"
