"""The certificate of a fit on a one-dimensional grid, for the problem on that grid."""

import math
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.measures import FAILED, Measures, dual_entropy
from rdens.numerics.differences import SOLUTION_FLOOR, apply_transpose, jumps_of, residual_size
from rdens.problem import Problem
from rdens.regularizers import Penalty
from rdens.solvers.solution import Solution
from rdens.spaces.grid import GridProblem

SCOPE = "grid"


class Regularized(NamedTuple):
    """The regularizer's part in the certificate, standardised.

    `slack` is J(D u) + J*(-h) + h'D u by row, and `unspent` the budget's share of it; both vanish at the
    optimum. `h` is made feasible.
    """

    h: Floats
    slack: Floats
    infeasibility: float = 0.0
    conjugate: float = 0.0
    unspent: float = 0.0


@np.errstate(all="ignore")  # a failed solve may hold anything
def measure(problem: Problem, solution: Solution) -> Measures:
    grid, family, unit = problem.on_grid(solution.nodes), problem.family, solution.unit
    u = solution.u[grid.free]
    finite = np.isfinite(u).all() and np.isfinite(solution.u).sum() == u.size
    if solution.multipliers is None or not 0 < unit < math.inf or not finite:
        return FAILED
    log_f = solution.log_density()[grid.free]
    masses, bases = grid.widths * np.exp(log_f), 1 - family.rho * u
    power_integral = float(masses @ bases)
    operator = grid.differences(unit)
    jumps, rounding = jumps_of(operator, u, SOLUTION_FLOOR)
    # What a unit of log f is worth in u, at each row.
    local = np.max([bases[j:][: jumps.size] for j in range(grid.order + 1)], axis=0, initial=1.0)
    h = solution.multipliers / np.float64(unit) ** (grid.order - 1)
    if isinstance(grid.regularizer, Penalty):
        part = _penalty_part(grid, grid.regularizer, solution, h, jumps - rounding, jumps + rounding)
    else:
        h, jumps = np.maximum(h, 0.0), np.clip(0.0, jumps - rounding, jumps + rounding)
        bends = np.maximum(-jumps, 0.0) @ (grid.typical_multipliers(unit) / local)
        part = Regularized(h, h * np.abs(jumps), float(bends))

    moved, noise = np.empty((2, u.size))
    apply_transpose(*operator, part.h, moved, noise)
    residuals, slack = grid.weights - masses - moved, part.slack.sum()
    gap = slack + part.unspent + (residuals - np.clip(residuals, -noise, noise)) @ u
    stretch, shift = family.affine(unit)
    return Measures(
        dual_entropy(family, log_f, grid.widths) - stretch * part.conjugate,
        float(stretch * gap + shift * (1 - masses.sum())),
        # Where alpha < 1 the tails can dominate the objective, so the gap must be small in log f too.
        float(max((slack + abs(part.unspent)) / power_integral, (part.slack / local).sum())),
        part.infeasibility,
        residual_size(residuals, noise, u, power_integral),
    )


def _penalty_part(
    grid: GridProblem, penalty: Penalty, solution: Solution, h: Floats, least: Floats, most: Floats
) -> Regularized:
    """D u is known only to lie between `least` and `most`, the reach of rounding."""
    p, spans, factor = penalty.p, grid.spans(solution.unit), penalty.price_factor(grid.family, solution.unit)
    lam = (solution.lam or 0.0) * factor
    if p == 1 or lam == 0:
        h, conjugates, jumps = np.clip(h, -lam, lam), np.zeros(h.size), np.clip(0.0, least, most)
    else:
        slopes = (np.abs(h) / (lam * p)) ** (1 / (p - 1))
        conjugates, jumps = (
            spans * (p - 1) * lam * slopes**p,
            np.clip(-np.sign(h) * spans * slopes, least, most),
        )
    roughness = spans * np.abs(jumps / spans) ** p
    slack, conjugate = lam * roughness + conjugates + h * jumps, float(conjugates.sum())
    if penalty.budget is None:
        return Regularized(h, slack, conjugate=conjugate)
    budget = penalty.budget / (factor * grid.family.affine(solution.unit)[0])
    left = budget - float(roughness.sum())
    return Regularized(h, slack, max(-left, 0.0) / max(budget, 1.0), conjugate + lam * budget, lam * left)


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """h for each row of D, at the middle of the row's nodes."""
    return problem.on_grid(solution.nodes).row_places, np.array(solution.multipliers)
