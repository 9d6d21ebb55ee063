"""`Concave()` above one dimension, without a grid, by re-meshing; docs/multivariate.md derives it.

Each round solves for the best u that is convex and linear on a mesh of data points. It then shakes that
u, with more data points among the vertices, and takes the lower hull as the next mesh. A small shake
changes the mesh only where u is flat, so the next round starts from the same function, with new freedom.
The `level` is the gain that a round is expected to bring. It sets the shake and the round's accuracy.

Above two dimensions a mesh has too many creases for shakes to flip, so after the first rounds each round
is a stage of descent. That also bounds the optimum from below, and so knows when to stop.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rdens.errors import NoSolutionError
from rdens.numerics.family import RenyiFamily
from rdens.numerics.mesh.frame import magnification
from rdens.numerics.progress import progress_bar
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import NATIVE_TOL, Fit, Report
from rdens.problem.spaces.simplicial import Triangulation
from rdens.solvers.options import SAFETY, Options
from rdens.solvers.remesh.descent import Descent, Schedule
from rdens.solvers.remesh.nodes import MeshFit, RadialCloud, Round
from rdens.solvers.remesh.pooling import pool

MAX_ROUNDS = 1000  # ten times what the most awkward samples have needed
COLD, DECAY = 0.03, 0.3  # the highest level, and its fastest fall in a round
ACCURACY = 0.3  # times the level; stopping short leaves the creases that press least slightly convex
HIGHEST_PEAK = 1e7  # f^rho's mean over its value at the mode; no fit without an atom has come near
COARSE_ROUNDS = 2  # before descent, which is slow to find the scale of heavy tails
FINEST_GAP = 1e-6  # below it, descent's steps grow faster than shaken rounds
LONGEST_STAGE = 600  # steps; a sample that needs more, for its outliers or weights, is quicker shaken
POLISH_LEVEL = 1e-4  # the interior-point method restarts best from about this far
POLISH_TRIES = 5


def solve_by_remeshing(problem: Problem, space: None, options: Options, lam: None = None) -> Fit:
    alpha, ndim, size = problem.family.alpha, problem.sample.ndim, problem.sample.effective_size
    if alpha < 1 - 1 / ndim and options.start is None:
        options = replace(options, start=_pilot(problem))
    usual = default_gap(size) if ndim > 2 else default_gain(size) / min(max(alpha, 0.5), 1)
    cloud, limit = RadialCloud(problem), options.tol or usual
    with progress_bar(options.progress, "Re-meshing", " hulls") as advance:
        search = Search(cloud, options, limit, advance)
        if ndim > 2:
            search.descend()
        search.shake()
        fit, _, h, _ = _polish(cloud, search.best, options.tol or NATIVE_TOL)
    _check_peak(cloud, fit)
    mesh = Triangulation(cloud.rows[fit.chosen], fit.mesh.simplices, cloud.frame, fit.mesh.margin)
    report = Report("re-meshing", search.rounds, gain=search.gain, gain_tol=limit)
    return Fit(mesh, fit.u, cloud.rho, fit.unit / magnification(cloud.frame), report, h)


def _pilot(problem: Problem) -> Fit | None:
    """A rough fit at a larger alpha. Below 1 - 1/d, a coarse mesh can grow an atom that the answer lacks."""
    alpha, safe = problem.family.alpha, 1 - 1 / problem.sample.ndim
    family = RenyiFamily((alpha + safe) / 2 if alpha < safe - 0.3 else safe)
    try:
        return solve_by_remeshing(replace(problem, family=family), None, Options(tol=1e-3, progress=False))
    except NoSolutionError:  # the fit itself will meet the atom, and name the caller's alpha
        return None


def default_gain(size: float) -> float:
    """In the plane, the limit on the last rounds' gain in mean log-likelihood, or its like for other alphas.

    It is far below the sampling error, 1 / sqrt(size), and tightest where rounds are cheapest.
    """
    return min(max(2e-12 * size * size, 1e-7), 0.05 / math.sqrt(size))


def default_gap(size: float) -> float:
    """Above the plane, the limit on descent's gap. The polished fit is some ten times closer than that."""
    return min(max(5e-8 * size, FINEST_GAP), 5e-4)


def patience(limit: float) -> int:
    """The number of last rounds that the limit is held against: the smallest gains take longest to find."""
    return min(max(round(20 * (1e-7 / limit) ** 0.75), 4), 20)


class Search:
    """The `best` fit after so many `rounds`, and the `gain` that they suggest is still to come."""

    def __init__(
        self, cloud: RadialCloud, options: Options, limit: float, advance: Callable[[str], None]
    ) -> None:
        self.cloud, self.limit, self._advance = cloud, limit, advance
        self.best = cloud.cold_start() if options.start is None else cloud.warm_start(options.start)
        self.rounds, self.gain, self._most_rounds = 0, math.inf, options.maxiter or MAX_ROUNDS
        self._level = COLD if options.start is None else limit
        self._is_cold = options.start is None or options.start.rho != cloud.rho

    @property
    def is_over(self) -> bool:
        return self.gain <= self.limit or self.rounds >= self._most_rounds

    def shake(self, last_round: float = math.inf) -> None:
        """Relax and shake, until the last few rounds have gained less than the limit."""
        cloud, fit, level, window = self.cloud, self.best, self._level, patience(self.limit)
        scores: list[float] = []
        solved = None
        while not self.is_over and self.rounds < last_round:
            fit = fit if solved is None else cloud.shake(solved, level)
            solved = cloud.relax(fit, level if solved else max(level, 1e-3), ACCURACY * level)
            before, fit, self.rounds = fit.score, solved.fit, self.rounds + 1
            _check_peak(cloud, fit)
            if solved.error <= max(level, 1e-6):  # otherwise u may not be convex, and its score too good
                # A round that loses, or only wins back a loss, holds the level up but cannot raise it.
                swing = min(abs(before - fit.score), 0.7 * level)
                level = min(max(self.best.score - fit.score, swing, DECAY * max(level, self.limit)), COLD)
                self.best = fit if fit.score < self.best.score else self.best
                scores.append(self.best.score)
                self.gain = max(scores[-1 - window] - scores[-1], level) if len(scores) > window else math.inf
            self._advance(f"{fit.u.size} vertices, gain {self.gain:.1e}, limit {self.limit:.0e}")

    def descend(self) -> None:
        """Run stages of descent until their gap is within the limit, or no longer falls."""
        self.shake(COARSE_ROUNDS if self._is_cold else 1)
        if self.is_over:
            return
        cloud, fit, goal = self.cloud, self.best, max(self.limit, FINEST_GAP)
        hull, weights, groups = pool(cloud, goal)
        start = fit.mesh.interpolate(fit.u, hull.points, extend=True)
        note = lambda: self._advance(f"gap {self.gain:.1e}, limit {self.limit:.0e}")  # noqa: E731
        descent = Descent(hull, weights, start, fit.unit, cloud.rho, note)
        schedule = Schedule(descent, goal, cold=self._is_cold)
        while True:
            average = schedule.run()
            self.rounds, self.gain = self.rounds + 1, abs(descent.best_value - average.bound) / average.scale
            is_done = self.is_over or self.gain <= goal
            if is_done or not schedule.adapt(average, self.gain, goal) or schedule.steps > LONGEST_STAGE:
                break
        u = descent.best_u[groups] if groups.size else descent.best_u
        self.best = min(fit, cloud.beneath(u), key=lambda found: found.score)
        self._level = float(np.fmin(0.1 * self.gain, COLD))
        _check_peak(cloud, self.best)


def _polish(cloud: RadialCloud, fit: MeshFit, tol: float) -> Round:
    """Solve to the certificate's accuracy. Slivers can put that out of reach, and a tiny shake moves them."""
    solved = cloud.relax(fit, POLISH_LEVEL, SAFETY * tol, strict=True)
    for _ in range(POLISH_TRIES):
        if solved.error <= 0.5 * tol:
            break
        solved = cloud.relax(cloud.shake(solved, 1e-8), POLISH_LEVEL, SAFETY * tol, strict=True)
    return solved


def _check_peak(cloud: RadialCloud, fit: MeshFit) -> None:
    """Raise if f^rho at the mode is a vanishing fraction of its mean."""
    if -cloud.rho * (fit.weights @ fit.u) > HIGHEST_PEAK:
        ndim, mode = cloud.points.shape[1], cloud.rows[fit.chosen[fit.u.argmin()]]
        raise NoSolutionError(
            f"An atom is forming at the mode, {mode}: alpha={cloud.alpha:g} is too small for the weight "
            f"near that point. Use an alpha well above 1 - 1/d = {1 - 1 / ndim:.3g}"
            + (", or an explicit grid." if ndim == 2 else ".")
        )
