"""A budget on the roughness, met by finding its multiplier: the lam at which the fit spends it exactly."""

import math
from collections.abc import Callable
from dataclasses import replace

from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Space
from rdens.solvers.options import Options

STRIDE = 2.0  # in log lam, while looking for a bracket
FURTHEST = 200.0  # in log lam, above the guess
NEAR_ENOUGH, OVERSPENT = 1e-11, 1e-9  # shares of the budget: the first ends the search, the second fails it


def meet_budget(
    run: Callable[..., Fit],
    problem: Problem,
    space: Space | None,
    options: Options,
    guess: float,
    least: float,
) -> Fit:
    """The fit within the budget that comes nearest to it; roughness falls as lam grows."""
    from scipy.optimize import brentq

    precise = replace(options, tol=options.goal)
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
