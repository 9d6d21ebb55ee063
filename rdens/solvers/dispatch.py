"""The one entry point to the solvers: pick the one that fits the problem, or say what is missing."""

import numpy as np

from rdens.arrays import Floats
from rdens.errors import NoSolutionError
from rdens.problem import Problem
from rdens.regularizers import Concave, Penalty
from rdens.solvers.active_set.rounds import solve_active_set
from rdens.solvers.budget import grid_on_budget, string_on_budget
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.solution import Options, Solution
from rdens.solvers.taut_string import solve_taut_string
from rdens.spaces.grid import GridProblem


def uses_cvxpy(problem: Problem, options: Options) -> bool:
    regularizer = problem.regularizer
    has_native = not isinstance(regularizer, Penalty) or regularizer.p in (1, 2)
    if options.method == "auto":
        return options.solver is not None or not has_native
    if options.method == "native" and options.solver is not None:
        raise ValueError("solver= is for method='primal' or 'dual'; leave it out with method='native'.")
    if options.method == "native" and not has_native:
        raise ValueError("The native solver handles p = 1 and p = 2; use method='auto', 'primal' or 'dual'.")
    return options.method != "native"


def has_gridless_solver(problem: Problem) -> bool:
    regularizer = problem.regularizer
    if isinstance(regularizer, Concave):
        return problem.family.alpha > 0
    return not isinstance(regularizer, Penalty) or (regularizer.p, regularizer.order) == (1, 1)


def solve(
    problem: Problem, options: Options, nodes: Floats | None = None, lam: float | None = None
) -> Solution:
    """Solve a one-dimensional problem on `nodes`, or without a grid. `lam` stands in for a missing one."""
    regularizer, budget = problem.regularizer, None
    if isinstance(regularizer, Penalty):
        lam, budget = regularizer.lam or lam, regularizer.budget
    if nodes is None:
        if isinstance(regularizer, Concave):
            return solve_active_set(problem, options)
        return solve_taut_string(problem, lam) if budget is None else string_on_budget(problem, budget)
    grid = problem.on_grid(nodes)
    _check_bounded(grid)
    if uses_cvxpy(problem, options) and grid.nodes.size > grid.order:
        from rdens.solvers.conic_grid import solve_with_cvxpy

        return solve_with_cvxpy(grid, options, lam)
    if isinstance(regularizer, Penalty) and budget is not None:
        return grid_on_budget(grid, regularizer, budget, options)
    return solve_on_grid(grid, options, lam)


def _check_bounded(grid: GridProblem) -> None:
    """A penalty leaves polynomials free; none that is 0 on the data may be positive at every other node."""
    if not isinstance(grid.regularizer, Penalty) or grid.order == 1:
        return
    touched, last = np.flatnonzero(grid.weights).tolist(), grid.nodes.size - 1
    in_one_cell = touched[-1] - touched[0] <= 1
    if touched in ([0], [last]) or (grid.order == 3 and (in_one_cell or touched == [0, last])):
        raise NoSolutionError(
            f"The data touch only {len(touched)} of the grid's nodes, so a penalty of order {grid.order} "
            "lets the fit collapse onto them. Use a lower order, a finer grid, or wider bounds."
        )
