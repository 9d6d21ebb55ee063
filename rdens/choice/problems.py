"""From a convex problem to its fit, making the choices that the user left open: the grid and lam."""

from dataclasses import replace

from rdens.choice.grid_choice import automatic_nodes, penalty_grid, resolve_peak
from rdens.choice.tuning import choose_lam
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.solvers.options import Options
from rdens.solvers.table import Solver, is_gridless, pick, solve_with


def solve_problem(problem: Problem, options: Options) -> Fit:
    solver = pick(problem, options)
    if not solver.on_grid and not problem.regularizer.automatic:
        return solve_with(solver, problem, options, None, None)
    if solver.on_line:
        return _solve_on_line(solver, problem, options)
    from rdens.choice.plane_fits import solve_on_plane  # its sparse algebra is slow to import

    return solve_on_plane(solver, problem, options)


def _solve_on_line(solver: Solver, problem: Problem, options: Options) -> Fit:
    grid, needs_grid = None, problem.grid is None and not is_gridless(problem)
    if problem.grid is not None:
        grid = Grid(*problem.given_nodes())
    elif needs_grid:
        grid = (
            Grid(automatic_nodes(problem))
            if problem.regularizer.concave and not problem.counting
            else penalty_grid(problem)
        )

    tuned = choose_lam(problem, grid) if problem.regularizer.automatic else None
    lam, options = (None, options) if tuned is None else (tuned.lam, replace(options, start=tuned.start))
    if solver.on_grid and grid is None:  # for cvxpy, the grid follows the gridless fit
        grid = Grid(automatic_nodes(problem, lam))
    fit = solve_with(solver, problem, options, grid, lam)
    if needs_grid and problem.family.alpha <= 0 and not problem.counting:
        fit = resolve_peak(problem, fit, lambda finer: solve_with(solver, problem, options, Grid(finer), lam))
    return fit if tuned is None else replace(fit, path=tuned.path)
