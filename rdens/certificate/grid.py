"""The certificate of a fit on a one-dimensional grid, for the problem on that grid."""

import math

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.measures import FAILED, Measures, dual_entropy
from rdens.problem.differences import apply_transpose, jumps_of, residual_size
from rdens.problem.grid import GridProblem
from rdens.problem.regularizers import Penalty
from rdens.problem.statement import Problem
from rdens.solvers.solution import Solution

SCOPE = "grid"


def measure(problem: Problem, solution: Solution) -> Measures:
    with np.errstate(all="ignore"):  # a failed solve may hold anything
        return measure_on(problem.on_grid(solution.nodes), solution)


def measure_on(grid: GridProblem, solution: Solution) -> Measures:
    family, regularizer, unit = grid.family, grid.regularizer, solution.unit
    u = solution.u[grid.free]
    if not 0 < unit < math.inf or not np.isfinite(u).all() or np.isfinite(solution.u).sum() != u.size:
        return FAILED
    log_f = solution.log_density()[grid.free]
    masses = grid.widths * np.exp(log_f)
    power_integral = float(masses @ (1 - family.rho * u))
    operator = grid.differences(unit)
    jumps, rounding = jumps_of(operator, u, floor=10.0)
    # What a unit of log f is worth in u, at each row.
    bases = np.maximum(1 - family.rho * u, 1.0)
    local = np.max([bases[j:][: jumps.size] for j in range(grid.order + 1)], axis=0)
    h = solution.multipliers / np.float64(unit) ** (grid.order - 1)

    # slack = J(D u) + J*(-h) + h'D u, row by row; it vanishes at the optimum.
    infeasibility = conjugate = unspent = 0.0
    if isinstance(regularizer, Penalty):
        p, spans, factor = regularizer.p, grid.spans(unit), regularizer.price_factor(family, unit)
        lam = (solution.lam or 0.0) * factor
        if p == 1 or lam == 0:
            h, conjugates, ideal = np.clip(h, -lam, lam), np.zeros(h.size), 0.0
        else:
            conjugates = spans * (p - 1) * lam * (np.abs(h) / (lam * p)) ** (p / (p - 1))
            ideal = -np.sign(h) * spans * (np.abs(h) / (lam * p)) ** (1 / (p - 1))
        jumps = np.clip(ideal, jumps - rounding, jumps + rounding)
        roughness = spans * np.abs(jumps / spans) ** p
        slack, conjugate = lam * roughness + conjugates + h * jumps, float(conjugates.sum())
        if regularizer.budget is not None:
            budget = regularizer.budget / (factor * family.affine(unit)[0])
            infeasibility = max(roughness.sum() / budget - 1, 0.0)
            conjugate, unspent = conjugate + lam * budget, lam * (budget - roughness.sum())
    else:
        h, jumps = np.maximum(h, 0.0), np.clip(0.0, jumps - rounding, jumps + rounding)
        slack = h * np.abs(jumps)
        infeasibility = float(np.maximum(-jumps, 0.0) @ (grid.typical_multipliers(unit) / local))

    moved, noise = np.empty((2, u.size))
    apply_transpose(*operator, h, moved, noise)
    residuals, lost_mass = grid.weights - masses - moved, 1 - masses.sum()
    # Where alpha < 1 the tails can dominate the objective, so the gap must also be small in terms of log f.
    relative_gap = max((slack.sum() + abs(unspent)) / power_integral, (slack / local).sum())
    stretch, shift = family.affine(unit)
    gap = slack.sum() + unspent + (residuals - np.clip(residuals, -noise, noise)) @ u
    return Measures(
        dual_entropy(family, log_f, grid.widths) - stretch * conjugate,
        float(stretch * gap + shift * lost_mass),
        float(relative_gap),
        float(infeasibility),
        residual_size(residuals, noise, u, power_integral),
    )


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """h for each row of D, at the middle of the row's nodes."""
    grid = problem.on_grid(solution.nodes)
    h = np.array(solution.multipliers)
    left, right = (grid.nodes[first:][: h.size] for first in (grid.order // 2, (grid.order + 1) // 2))
    return left + (right - left) / 2, h
