"""The candidates in two dimensions: total variation, and concave fits.

A concave fit ends at the hull of its data, and the logarithm of any tail added to it would outweigh all that
it gains inside. So a held-out point beyond the hull is scored only by the probability of being there.
"""

import math
from abc import abstractmethod

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.choice.candidates import Candidate, Trial
from rdens.choice.evidence import Evidence
from rdens.choice.folds import Folds
from rdens.choice.path import density_floor
from rdens.choice.plane_fits import lam_path, path_options, triangles_for
from rdens.data.observations import Ends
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
SMALL = 100  # observations; with more, so little lies beyond the data that open ends gain nothing
DRAWS = 10_000  # for a fit's mass beyond a hull; their error is about 1 in the log-likelihood of 1,000 points
ON_HULL = 1e-9  # a point that is outside by no more than this, in the data's spread, is so only by rounding


def plane_candidates(evidence: Evidence, bounds: tuple[Ends, ...]) -> list[Candidate]:
    """Among equals, the first is chosen. Total variation at alpha = 1/2 is slower, and seldom better."""
    concave = [OneMode(RenyiFamily(alpha), Concave(), bounds) for alpha in (1, 0.5)]
    opened = tuple(
        (-math.inf if low is None else low, math.inf if high is None else high) for low, high in bounds
    )
    _check_reach(evidence, concave)
    candidates: list[Candidate] = [*concave, TotalVariation(RenyiFamily(1), Penalty(), bounds)]
    if evidence.size <= SMALL and opened != bounds:
        candidates.append(TotalVariation(RenyiFamily(1), Penalty(), opened, remark=", open ends"))
    return candidates


def _check_reach(evidence: Evidence, concave: list["OneMode"]) -> None:
    """If no grid resolves the data and they reject every concave fit, say what the grid lacks."""
    try:
        triangles_for(concave[0].problem(evidence))
    except ValueError:
        if not any(candidate.accepted_fit(evidence) for candidate in concave):
            raise


class PlaneCandidate(Candidate):
    @abstractmethod
    def _refit(self, fold: Problem, whole: Fit) -> Fit:
        """The fit to a fold, from the one to all the evidence."""

    def _losses(self, whole: Fit, evidence: Evidence, folds: Folds) -> Floats:
        frame, floor = robust_frame(evidence.points), density_floor(self.problem(evidence), evidence.size)
        losses = []
        for fold, tests in zip(folds.training, folds.tests, strict=True):
            problem, places = self.problem(evidence, fold), evidence.places[tests]
            law, hull = self._refit(problem, whole).law(), _Hull(evidence.points[fold.points > 0], frame)
            kept, beyond = self._shares(law, hull, problem.sample.effective_size)
            losses.append(-np.log(np.where(hull.holds(places), kept * law.pdf(places) + floor, beyond)))
        return np.concatenate(losses)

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
        return None if whole is None else Trial(self._losses(whole, evidence, folds), 0.0)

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
        trial = Trial(self._losses(best.fit, evidence, folds), 0.0)
        return trial if evidence.is_thinned else trial._replace(lam=best.lam, path=table)

    def _refit(self, fold: Problem, whole: Fit) -> Fit:
        return solve(fold, path_options(fold, whole), whole.space, whole.lam)

    def _shares(self, law: Law, hull: _Hull, size: float) -> tuple[float, float]:
        outside = np.count_nonzero(~hull.holds(law.sample(DRAWS, np.random.default_rng(0))))
        return 1.0, (outside + 1) / (DRAWS + 1)
