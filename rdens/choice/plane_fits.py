"""Fits on a grid in the plane, choosing the grid and lam if need be."""

import math
from dataclasses import replace

import numpy as np

from rdens.choice.path import Path, Step, density_floor, follow_path
from rdens.data.unrounded import even_picks, rounding_steps, unrounded
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.plane_grid import PICKS, axis_nodes, cells_for
from rdens.numerics.progress import progress_bar
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.hessians import HessianLattice
from rdens.problem.spaces.lattice import Triangles, Triogram
from rdens.problem.spaces.strips import Strips
from rdens.solvers.options import Options
from rdens.solvers.table import Solver, solve_with
from rdens.solvers.triogram import solve_keeping_system

STIFFEST = 0.3  # over sqrt(n): a lam at which sampling noise alone makes no crease
STIFFEST_GIVEN = 0.1  # on the user's grid ties are not spread, and only a high lam smooths them away
RATIO = 1.8  # between the path's values of lam; the error changes by a few percent over such a step
LEAST_LAM = 0.15  # over n; below it, one observation pays for a spike of its own
FREEDOM_COST = 1.0  # Akaike's
PATH_ERROR = 10.0  # over n, as a tolerance; solvers aim at a hundredth of it, which is 0.1 in the score


def solve_on_plane(solver: Solver, problem: Problem, options: Options) -> Fit:
    if problem.regularizer.concave:
        return solve_with(solver, problem, options, HessianLattice.over(problem.sample, _axes(problem)), None)
    space = triangles_for(problem)
    if not problem.regularizer.automatic:
        return solve_with(solver, problem, options, space, None)
    best, table = lam_path(problem, space, options.progress)
    return replace(solve_with(solver, problem, replace(options, start=best.fit), space, best.lam), path=table)


def triangles_for(problem: Problem) -> Triangles:
    """The grid for total variation."""
    if problem.grid is None:
        return Strips.following(problem)
    return Triogram.over(problem.sample, problem.given_nodes())


def _axes(problem: Problem) -> tuple[Floats, ...]:
    """The user's nodes, or else upright ones that follow the data."""
    if problem.grid is not None:
        return problem.given_nodes()
    cloud, size = unrounded(problem.sample), problem.sample.effective_size
    columns = np.sort(cloud.places[even_picks(cloud.weights, PICKS)].T)
    axes = zip(columns, problem.domain, rounding_steps(problem.sample), strict=True)
    return tuple(axis_nodes(values, size, ends, cells_for(size), step) for values, ends, step in axes)


def path_options(problem: Problem, start: Fit | None) -> Options:
    """For a fit that is only scored."""
    return Options(tol=min(1e-2, PATH_ERROR / problem.sample.effective_size), start=start)


def lam_path(problem: Problem, space: Triangles, progress: bool | None) -> Path:
    """Ties reward spikes, so the fits are scored with ties spread over their rounding cells."""
    size, weights = problem.sample.effective_size, space.unrounded_weights(problem.sample)
    floor = density_floor(problem, size)
    with progress_bar(progress, "Choosing lam", " fits") as advance:

        def evaluate(lam: float, start: Fit | None) -> Step:
            fit, system = solve_keeping_system(problem, space, path_options(problem, start), lam)
            freedom = system.degrees_of_freedom() - 1
            advance(f"lam {lam:.2g}")
            loss = -size * float(weights @ np.log(np.exp(fit.log_density()) + floor))
            return Step(lam, freedom, loss + FREEDOM_COST * freedom, fit)

        observations = min(len(problem.sample.distinct[0]), size)
        first = evaluate(STIFFEST / math.sqrt(size) if problem.grid is None else STIFFEST_GIVEN, None)
        return follow_path(evaluate, first, LEAST_LAM / size, RATIO, observations)
