"""`Concave()` in two and three dimensions, without a grid, by re-meshing; docs/multivariate.md derives it.

Each round solves for the best u that is convex and linear on a mesh of data points. It then shakes that
u, with more data points among the vertices, and takes the lower hull as the next mesh. A small shake
changes the mesh only where u is flat, so the next round starts from the same function, with new freedom.

The `level` is the gain that a round is expected to bring. It sets the shake and the round's accuracy.
"""

import math
from dataclasses import replace

from rdens.errors import NoSolutionError
from rdens.numerics.family import RenyiFamily
from rdens.numerics.frame import magnification
from rdens.problem import MOST_VERTICES, Problem
from rdens.progress import progress_bar
from rdens.solvers.options import Options
from rdens.solvers.remesh.cloud import Cloud, MeshFit, Round
from rdens.spaces.base import Fit, Report
from rdens.spaces.triangulation import Triangulation

MAX_ROUNDS = 1000
COLD, DECAY = 0.03, 0.3  # the highest level, and its fastest fall in a round
ACCURACY = 0.3  # times the level; stopping short leaves the creases that press least slightly convex
HIGHEST_PEAK = 1e7


def solve_by_remeshing(problem: Problem, space: None, options: Options, lam: None = None) -> Fit:
    alpha, ndim = problem.family.alpha, problem.sample.ndim
    if alpha < 1 - 1 / ndim and options.start is None:
        options = replace(options, start=_pilot(problem))
    usual = default_gain(problem.sample.effective_size) / min(max(alpha, 0.5), 1)
    gain_tol = options.tol or usual
    cloud = Cloud(problem, MOST_VERTICES if ndim == 3 and gain_tol >= usual else math.inf)
    best, rounds, gain = _run_rounds(cloud, options, gain_tol)
    fit, _, h, _ = _polish(cloud, best, options.tol or 1e-8)
    _check_peak(cloud, fit)
    mesh = Triangulation(cloud.rows[fit.chosen], fit.mesh.simplices, cloud.frame, fit.mesh.slack)
    report = Report("re-meshing", rounds, gain=gain, gain_tol=gain_tol)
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
    """The limit on the last rounds' gain in mean log-likelihood, or in its like for other alphas."""
    return min(max(2e-12 * size * size, 1e-7), 0.05 / math.sqrt(size))


def patience(gain_tol: float) -> int:
    """The number of last rounds that the limit is held against: the smallest gains take longest to find."""
    return min(max(round(0.015 * gain_tol**-0.45), 4), 20)


def _run_rounds(cloud: Cloud, options: Options, gain_tol: float) -> tuple[MeshFit, int, float]:
    """The best fit, the number of rounds, and the gain of the last few."""
    best = fit = cloud.cold_start() if options.start is None else cloud.warm_start(options.start)
    level = COLD if options.start is None else gain_tol
    window = patience(gain_tol)
    scores: list[float] = []
    rounds, gain = 0, math.inf
    with progress_bar(options.progress, "Re-meshing", " rounds") as advance:
        while True:
            solved = cloud.relax(fit, level if rounds else max(level, 1e-3), ACCURACY * level)
            before, fit, rounds = fit.score, solved.fit, rounds + 1
            _check_peak(cloud, fit)
            if solved.error <= max(level, 1e-6):  # otherwise u may not be convex, and its score too good
                # A round that loses, or only wins back a loss, holds the level up but cannot raise it.
                swing = min(abs(before - fit.score), 0.7 * level)
                level = min(max(best.score - fit.score, swing, DECAY * max(level, gain_tol)), COLD)
                best = fit if fit.score < best.score else best
                scores.append(best.score)
                gain = scores[-1 - window] - best.score if len(scores) > window else math.inf
            advance(f"{fit.u.size} vertices, gain {gain:.1e}, limit {gain_tol:.0e}")
            if max(gain, level) <= gain_tol or rounds == (options.maxiter or MAX_ROUNDS):
                return best, rounds, gain
            fit = cloud.shake(solved, level)


def _polish(cloud: Cloud, fit: MeshFit, tol: float) -> Round:
    """Solve to the certificate's accuracy. Slivers can put that out of reach, and a tiny shake moves them."""
    solved = cloud.relax(fit, 1e-4, 0.01 * tol, strict=True)
    for _ in range(5):
        if solved.error <= 0.5 * tol:
            break
        solved = cloud.relax(cloud.shake(solved, 1e-8), 1e-4, 0.01 * tol, strict=True)
    return solved


def _check_peak(cloud: Cloud, fit: MeshFit) -> None:
    """Raise if f^rho at the mode is a vanishing fraction of its mean."""
    if -cloud.rho * (fit.weights @ fit.u) > HIGHEST_PEAK:
        ndim, mode = cloud.points.shape[1], cloud.rows[fit.chosen[fit.u.argmin()]]
        raise NoSolutionError(
            f"An atom is forming at the mode, {mode}: alpha={cloud.alpha:g} is too small for the weight "
            f"near that point. Use an alpha well above 1 - 1/d = {1 - 1 / ndim:.3g}"
            + (", or an explicit grid." if ndim == 2 else ".")
        )
