"""From a problem to its solution, making the choices that the user left open: the grid and lam."""

from dataclasses import replace

from rdens.arrays import Floats
from rdens.fitting.grid_choice import automatic_nodes, resolve_peak
from rdens.fitting.tuning import choose_lam
from rdens.problem import Problem
from rdens.regularizers import Penalty
from rdens.solvers.dispatch import has_gridless_solver, solve, uses_cvxpy
from rdens.solvers.solution import Options, Solution


def estimate(problem: Problem, options: Options) -> Solution:
    if problem.sample.ndim > 1:
        from rdens.fitting.multivariate import estimate_multivariate

        return estimate_multivariate(problem, options)
    on_grid = uses_cvxpy(problem, options) or not has_gridless_solver(problem)
    nodes: Floats | None = None
    if problem.grid is not None:
        (nodes,) = problem.given_nodes()
    elif not has_gridless_solver(problem):
        nodes = automatic_nodes(problem)

    tuned = None
    if isinstance(problem.regularizer, Penalty) and problem.regularizer.automatic:
        tuned = choose_lam(problem, nodes)
        options = replace(options, start=tuned)
    lam = None if tuned is None else tuned.lam

    if on_grid and nodes is None:
        nodes = automatic_nodes(problem, lam)
    solution = solve(problem, options, nodes, lam)
    if problem.grid is None and problem.family.alpha <= 0 and not has_gridless_solver(problem):
        solution = resolve_peak(problem, solution, lambda finer: solve(problem, options, finer, lam))
    return solution if tuned is None else replace(solution, path=tuned.path)
