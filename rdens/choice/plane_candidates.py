"""The candidates in two dimensions: total variation, and concave fits.

A concave fit ends at the hull of its data, and the logarithm of any tail added to it would outweigh all that
it gains inside. So a held-out point beyond the hull is scored only by the probability of being there.
"""

import math
from abc import abstractmethod
from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.choice.candidates import Candidate, Trial
from rdens.choice.estimate import Estimate
from rdens.choice.evidence import Evidence
from rdens.choice.folds import Folds
from rdens.choice.path import density_floor
from rdens.choice.plane_fits import lam_path, path_options, triangles_for
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.inference.misfit import misfit_of
from rdens.laws.law import Law
from rdens.numerics.arrays import Flags, Floats
from rdens.numerics.family import RenyiFamily
from rdens.numerics.mesh.frame import robust_frame, standardise
from rdens.problem.convex import Problem
from rdens.problem.regularizers import Concave, Penalty
from rdens.problem.spaces.base import Fit
from rdens.solvers.options import Options
from rdens.solvers.table import solve

CONCAVE_TOL = 3e-3  # a concave fit's last gains are in its own data, and do not show in held-out ones
# By alpha, in log-likelihood. At equal scores total variation tends to have the smaller L1 error.
HANDICAPS = {1.0: 1.0, 0.5: 4.0}
SMALL = 100  # observations; with more, so little lies beyond the data that open ends gain nothing
OPEN_HANDICAP = -1.5  # at equal scores, open ends have the smaller error on so few points
DRAWS = 10_000  # for a fit's mass beyond a hull; their error is about 1 in the log-likelihood of 1,000 points
ON_HULL = 1e-9  # a point that is outside by no more than this, in the data's spread, is so only by rounding


def plane_candidates(evidence: Evidence, bounds: tuple[Ends, ...]) -> list[Candidate]:
    """Among equals, the first is chosen. Total variation at alpha = 1/2 is slower, and seldom better."""
    concave = [
        OneMode(RenyiFamily(alpha), Concave(), bounds, handicap=cost) for alpha, cost in HANDICAPS.items()
    ]
    opened = tuple(
        (-math.inf if low is None else low, math.inf if high is None else high) for low, high in bounds
    )
    _check_reach(evidence, concave)
    candidates: list[Candidate] = [*concave, TotalVariation(RenyiFamily(1), Penalty(), bounds)]
    if evidence.size <= SMALL and opened != bounds:
        candidates.append(TotalVariation(RenyiFamily(1), Penalty(), opened, handicap=OPEN_HANDICAP))
    return candidates


def _check_reach(evidence: Evidence, concave: list["OneMode"]) -> None:
    """If no grid resolves the data and they reject every concave fit, say what the grid lacks."""
    try:
        triangles_for(concave[0].problem(evidence))
    except ValueError:
        if not any(candidate.accepted_fit(evidence) for candidate in concave):
            raise


class PlaneCandidate(Candidate):
    def problem(self, evidence: Evidence) -> Problem:
        return Problem(evidence.sample, self.family, self.regularizer, self.bounds)

    @abstractmethod
    def _refit(self, fold: Problem, whole: Fit) -> Fit:
        """The fit to a fold, from the one to all the evidence."""

    def _losses(self, whole: Fit, evidence: Evidence, folds: Folds) -> Floats:
        problem, losses = self.problem(evidence), np.empty(folds.tested.size)
        size, floor = evidence.size * (1 - 1 / max(len(folds), 2)), density_floor(problem, evidence.size)
        frame = robust_frame(evidence.points)
        for fold, weights in enumerate(folds.training):
            sample, tests = (
                Sample(evidence.points, weights, reduced=(math.ceil(size), size)),
                folds.tests(fold),
            )
            law = self._refit(replace(problem, sample=sample), whole).law()
            places, hull = evidence.places[folds.tested[tests]], _Hull(evidence.points[weights > 0], frame)
            kept, beyond = self._shares(law, hull, size)
            losses[tests] = -np.log(np.where(hull.holds(places), kept * law.pdf(places) + floor, beyond))
        return losses

    @abstractmethod
    def _shares(self, law: Law, hull: "_Hull", size: float) -> tuple[float, float]:
        """The factor on the law's density within the hull of `size` points, and the probability beyond it."""


class _Hull:
    def __init__(self, points: Floats, frame: Floats) -> None:
        try:
            self._sides, self._frame = ConvexHull(standardise(points, frame)).equations, frame
        except QhullError:
            raise ValueError("The points of a fold lie on a line.") from None
        self.corners = len(self._sides)

    def holds(self, points: Floats) -> Flags:
        return (self._sides[:, :2] @ standardise(points, self._frame).T + self._sides[:, 2:]).max(
            axis=0
        ) <= ON_HULL


class OneMode(PlaneCandidate):
    """A concave fit. It is out of the running if the data reject it."""

    def accepted_fit(self, evidence: Evidence) -> Fit | None:
        fit = solve(self.problem(evidence), Options(tol=CONCAVE_TOL, progress=False))
        return None if misfit_of(evidence.sample, fit.law()).rejected else fit

    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        whole = self.accepted_fit(evidence)
        return None if whole is None else Trial(self, self._losses(whole, evidence, folds), self.handicap)

    def stands_by(self, found: Estimate) -> bool:
        return not found.misfit.rejected

    def _refit(self, fold: Problem, whole: Fit) -> Fit:
        return solve(fold, Options(tol=CONCAVE_TOL, start=whole, progress=False))

    def _shares(self, law: Law, hull: _Hull, size: float) -> tuple[float, float]:
        """A new point falls outside about as often as the sample's own points are corners."""
        beyond = min(hull.corners, size) / (size + 1)
        return 1 - beyond, beyond


class TotalVariation(PlaneCandidate):
    """The grid and lam are chosen once, on all the evidence."""

    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        problem = self.problem(evidence)
        best, table = lam_path(problem, triangles_for(problem), progress=False)
        trial = Trial(self, self._losses(best.fit, evidence, folds), self.handicap, best.freedom)
        return trial if evidence.is_thinned else trial._replace(lam=best.lam, path=table)

    def _refit(self, fold: Problem, whole: Fit) -> Fit:
        return solve(fold, path_options(fold, whole), whole.space, whole.lam)

    def _shares(self, law: Law, hull: _Hull, size: float) -> tuple[float, float]:
        outside = np.count_nonzero(~hull.holds(law.sample(DRAWS, np.random.default_rng(0))))
        return 1.0, (outside + 1) / (DRAWS + 1)
