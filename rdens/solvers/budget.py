"""A budget on the roughness, met by finding its multiplier: the lam at which the fit spends it exactly."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rdens.errors import NoSolutionError
from rdens.numerics.differences import SOLUTION_FLOOR, jumps_of
from rdens.problem import Problem
from rdens.regularizers import Penalty
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.solution import Options, Solution
from rdens.solvers.taut_string import solve_taut_string
from rdens.spaces.grid import GridProblem
from rdens.spaces.tube import least_lam


def string_on_budget(problem: Problem, budget: float) -> Solution:
    def spend(lam: float) -> tuple[Solution, float]:
        solution = solve_taut_string(problem, lam)
        return solution, np.abs(np.diff(problem.family.inverse_link(np.exp(solution.log_density())))).sum()

    narrowest = least_lam(problem)
    if (most := spend(narrowest)[1]) < budget:
        raise NoSolutionError(
            f"A fit without a grid can spend a budget of {most:.6g} at most; the rest would go on "
            "spikes of no width at the data points. Lower the budget, or give a grid."
        )
    return search_for_lam(spend, budget, max(narrowest, 0.05), narrowest)


def grid_on_budget(grid: GridProblem, penalty: Penalty, budget: float, options: Options) -> Solution:
    precise = replace(options, tol=0.01 * (options.tol or 1e-8))

    def spend(lam: float) -> tuple[Solution, float]:
        solution = solve_on_grid(grid, precise, lam)
        unit = solution.unit
        jumps, rounding = jumps_of(grid.differences(unit), solution.u, SOLUTION_FLOOR)
        jumps, spans = np.maximum(np.abs(jumps) - rounding * (penalty.p == 1), 0.0), grid.spans(unit)
        roughness = float(spans @ (jumps / spans) ** penalty.p)
        return solution, roughness * penalty.price_factor(grid.family, unit) * grid.family.affine(unit)[0]

    typical = 1e-3 / penalty.price_factor(grid.family, grid.scales[0])
    return search_for_lam(spend, budget, typical, 1e-16 * typical)


def search_for_lam(
    spend: Callable[[float], tuple[Solution, float]], budget: float, guess: float, least: float
) -> Solution:
    """The fit within the budget that comes nearest to it; roughness falls as lam grows."""
    from scipy.optimize import brentq

    tried: dict[float, tuple[Solution, float]] = {}

    def overspent(log_lam: float) -> float:
        if log_lam not in tried:
            tried[log_lam] = spend(math.exp(log_lam))
        excess = (tried[log_lam][1] - budget) / (tried[log_lam][1] + budget)
        return 0.0 if abs(excess) < 1e-11 else excess

    low = high = math.log(guess)
    while overspent(low) < 0 and low > math.log(least):
        low, high = max(low - 2, math.log(least)), low
    while overspent(high) > 0 and high < math.log(guess) + 200:
        low, high = high, high + 2
    if overspent(low) > 0 > overspent(high):
        brentq(overspent, low, high, xtol=1e-14, disp=False)
    return tried[min((log_lam for log_lam in tried if not overspent(log_lam) > 1e-9), default=high)][0]
