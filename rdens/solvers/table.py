"""Which solver takes which problem: the one entry point to them all."""

import math
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import NamedTuple

from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Space
from rdens.problem.spaces.steps import has_tube
from rdens.solvers.active_set.rounds import solve_active_set
from rdens.solvers.grid.attempts import grid_lams, solve_on_grid
from rdens.solvers.options import Options
from rdens.solvers.spline.fits import solve_splines, takes_splines
from rdens.solvers.taut_string import solve_taut_string, string_lams

STRIDE = 2.0  # in log lam, while looking for a bracket of a budget's multiplier
FURTHEST = 200.0  # in log lam, above the guess
NEAR_ENOUGH, OVERSPENT = 1e-11, 1e-9  # shares of the budget: the first ends the search, the second fails it

Lams = tuple[float, float]  # a guess at the lam that spends a budget, and the least one to try


class Solver(NamedTuple):
    """`refusal` says why it cannot take a problem, or is empty. `run` takes (problem, space, options, lam).

    A solver without a grid finds its own space, and is given None. One that takes prices but not budgets
    has `lams`, which tells the search for the budget's price where to look.
    """

    on_line: bool
    on_grid: bool
    in_cvxpy: bool
    refusal: Callable[[Problem], str]
    run: Callable[..., Fit]
    lams: Callable[..., Lams] | None = None


def _deferred(module: str, name: str) -> Callable:
    """A function whose module costs a good part of a second to import."""
    return lambda *arguments: getattr(import_module(f"rdens.solvers.{module}"), name)(*arguments)


def _unless(takes: Callable[[Problem], bool], reason: str) -> Callable[[Problem], str]:
    return lambda problem: "" if takes(problem) else reason


def _is_quadratic_at_most(problem: Problem) -> bool:
    return all(term.p in (None, 1, 2) for term in problem.regularizer.terms())


def _has_knots(problem: Problem) -> bool:
    return problem.regularizer.concave and problem.family.alpha > 0


def _is_concave(problem: Problem) -> bool:
    return problem.regularizer.concave


def _is_priced(problem: Problem) -> bool:
    return not problem.regularizer.concave


def _conic_refusal(problem: Problem) -> str:
    return NO_SOLID_GRIDS if problem.sample.ndim > 2 else NO_CONIC_PRICES * _is_priced(problem)


solve_line, solve_plane = _deferred("conic.scaling", "solve_line"), _deferred("conic.scaling", "solve_plane")
solve_by_remeshing = _deferred("remesh.rounds", "solve_by_remeshing")
solve_triogram = _deferred("triogram", "solve_triogram")
triogram_lams = _deferred("triogram", "triogram_lams")

NEEDS_GRID = "This fit needs a grid."
POWERS = "The native solver handles p = 1 and p = 2; use method='auto', 'primal' or 'dual'."
NO_NATIVE_CONES = "In two dimensions Concave() on a grid needs cvxpy; leave out the method or the grid."
NO_CONIC_PRICES = "In two dimensions a Penalty is solved natively; leave out method and solver."
NO_SOLID_GRIDS = "cvxpy needs a grid, and grids have at most 2 dimensions; leave out method and solver."

# In order of preference.
SOLVERS = (
    Solver(True, False, False, _unless(_has_knots, NEEDS_GRID), solve_active_set),
    Solver(True, False, False, _unless(has_tube, NEEDS_GRID), solve_taut_string, string_lams),
    Solver(True, True, False, _unless(takes_splines, POWERS), solve_splines),
    Solver(True, True, False, _unless(_is_quadratic_at_most, POWERS), solve_on_grid, grid_lams),
    Solver(True, True, True, lambda problem: "", solve_line),
    Solver(False, False, False, _unless(_is_concave, NEEDS_GRID), solve_by_remeshing),
    Solver(False, True, False, _unless(_is_priced, NO_NATIVE_CONES), solve_triogram, triogram_lams),
    Solver(False, True, True, _conic_refusal, solve_plane),
)


def pick(problem: Problem, options: Options, *, on_grid: bool = False) -> Solver:
    """The first solver that suits the options and takes the problem; `on_grid` rules out the gridless."""
    if options.method == "native" and options.solver is not None:
        raise ValueError("solver= is for method='primal' or 'dual'; leave it out with method='native'.")
    on_line, on_grid = problem.sample.ndim == 1, on_grid or problem.grid is not None or bool(problem.counting)
    in_cvxpy = None if options.method == "auto" and options.solver is None else options.method != "native"
    for solver in SOLVERS:
        if solver.on_line == on_line and solver.on_grid >= on_grid and in_cvxpy in (None, solver.in_cvxpy):
            reason = solver.refusal(problem)
            if not reason:
                return solver
    raise ValueError(reason)


def is_gridless(problem: Problem) -> bool:
    """Whether the problem can be solved exactly, were no grid given."""
    on_line = problem.sample.ndim == 1
    return not problem.counting and any(
        solver.on_line == on_line and not solver.on_grid and not solver.refusal(problem) for solver in SOLVERS
    )


def solve(problem: Problem, options: Options, space: Space | None = None, lam: float | None = None) -> Fit:
    """Solve on a `space`, or with None without a grid. `lam` stands in for one that is left open."""
    return solve_with(pick(problem, options, on_grid=space is not None), problem, options, space, lam)


def solve_with(
    solver: Solver, problem: Problem, options: Options, space: Space | None, lam: float | None
) -> Fit:
    regularizer = problem.regularizer
    if solver.lams is not None and any(term.cap for term in regularizer.terms()):
        return _meet_budget(solver.run, problem, space, options, solver.lams(problem, space))
    return solver.run(problem, space, options, regularizer.given_lam or lam)


def _meet_budget(
    run: Callable[..., Fit], problem: Problem, space: Space | None, options: Options, lams: Lams
) -> Fit:
    """Search for the lam at which the fit spends the budget, or nearly; roughness falls as lam grows."""
    from scipy.optimize import brentq

    precise, (guess, least) = replace(options, tol=options.goal), lams
    tried: dict[float, tuple[Fit, float]] = {}

    def excess(log_lam: float) -> float:
        if log_lam not in tried:
            fit = run(problem, space, precise, math.exp(log_lam))
            tried[log_lam] = fit, fit.space.spent(problem, fit)
        share = (tried[log_lam][1] - 1) / (tried[log_lam][1] + 1)
        return 0.0 if abs(share) < NEAR_ENOUGH else share

    low = high = math.log(guess)
    while excess(low) < 0 and low > math.log(least):
        low, high = max(low - STRIDE, math.log(least)), low
    while excess(high) > 0 and high < math.log(guess) + FURTHEST:
        low, high = high, high + STRIDE
    if excess(low) > 0 > excess(high):
        brentq(excess, low, high, xtol=1e-14, disp=False)
    return tried[min((log_lam for log_lam in tried if not excess(log_lam) > OVERSPENT), default=high)][0]
