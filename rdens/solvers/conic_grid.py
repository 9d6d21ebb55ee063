"""The primal and the dual of a one-dimensional grid problem, as the theory writes them, through cvxpy.

Lengths are in the grid's own unit, and variables are relative to a pilot density; that is all the
scaling there is. Each side recovers the other from its multipliers.
"""

from dataclasses import dataclass, replace
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from rdens.arrays import Floats
from rdens.regularizers import Penalty
from rdens.solvers import conic
from rdens.solvers.grid.attempts import grid_solution
from rdens.solvers.grid.pilot import flattened, pilot_drops
from rdens.solvers.solution import Options, Solution
from rdens.spaces.grid import GridProblem


@dataclass
class Standardised:
    """The problem's pieces for the table's g. The penalty is `price` times, or at most `budget` of,
    sum spans abs(D g / spans)^p."""

    grid: GridProblem
    widths: Floats
    spans: Floats
    operator: Any
    pilot: Floats
    typical_h: Floats
    price: float = 0.0
    budget: float = 0.0


def solve_with_cvxpy(grid: GridProblem, options: Options, lam: float | None = None) -> Solution:
    family, penalty, unit = grid.family, grid.regularizer, grid.scales[0]
    stencils, stretch = grid.differences(unit).stencils, abs(family.rho) or 1.0
    operator = sparse.diags_array(
        list(stencils.T), offsets=range(grid.order + 1), shape=(len(stencils), grid.nodes.size)
    )
    drops, typical = pilot_drops(grid, unit), grid.typical_multipliers(unit)
    parts = Standardised(
        grid, grid.widths / unit, grid.spans(unit), operator.tocsr(), np.exp(-drops), typical
    )
    if isinstance(penalty, Penalty):
        factor = penalty.price_factor(family, unit)
        if penalty.budget is not None:
            parts.budget = penalty.budget * stretch**penalty.p / (factor * family.affine(unit)[0])
            parts.pilot = np.exp(-flattened(grid, unit, drops, stretch**penalty.p / parts.budget))
        elif lam is not None:
            parts.price = lam * factor * stretch ** (1 - penalty.p)
            parts.pilot = np.exp(-flattened(grid, unit, drops, lam * factor))
    g, h, (label, steps, tol) = (_dual if options.method == "dual" else _primal)(parts, options)
    if isinstance(penalty, Penalty) and parts.budget:
        lam = _multiplier(parts, penalty.p, h) / (factor * stretch ** (1 - penalty.p))
    origin = 1 / family.rho if family.rho else 0.0
    with np.errstate(all="ignore"):
        return replace(grid_solution(grid, g / stretch, origin, h, unit, label, steps, lam), tol=tol)


def _primal(parts: Standardised, options: Options) -> tuple[Floats, Floats, tuple[str, int, float]]:
    """Minimise w'g + c'psi(g) + J(D g)."""
    grid, family = parts.grid, parts.grid.family
    x, z = cp.Variable(grid.nodes.size), cp.Variable(parts.spans.size)
    scale = np.ones(x.size) if family.rho > 0 else family.inverse_link(parts.pilot)
    g = x + scale if family.rho == 0 else cp.multiply(scale, x)
    rows = abs(parts.operator) @ (scale if family.rho < 0 else np.ones(x.size))
    rows *= np.sqrt(parts.spans * grid.scales[0] / grid.scales[1])
    link = cp.multiply(1 / rows, parts.operator @ g) == z
    objective, constraints = grid.weights @ g + conic.psi_integral(family, x, scale, parts.widths), [link]
    if not isinstance(grid.regularizer, Penalty):
        constraints.append(z >= 0)
    else:
        p = grid.regularizer.p
        jumps = cp.multiply(rows * parts.spans ** (1 / p - 1), z)
        if parts.budget:
            constraints.append(cp.pnorm(jumps / parts.budget ** (1 / p), p) <= 1)
        else:
            objective += cp.sum(cp.power(cp.abs(parts.price ** (1 / p) * jumps), p))
    report = conic.run(cp.Problem(cp.Minimize(objective), constraints), options)
    return g.value, -link.dual_value / rows, report


def _dual(parts: Standardised, options: Options) -> tuple[Floats, Floats, tuple[str, int, float]]:
    """Maximise -c'psi*(-f) - J*(-h), where c f = w - D'h."""
    grid, family = parts.grid, parts.grid.family
    y, scaled_h = cp.Variable(grid.nodes.size, nonneg=True), cp.Variable(parts.spans.size)
    h = cp.multiply(parts.typical_h, scaled_h)
    masses = parts.widths * parts.pilot
    rows = np.sqrt(masses * (abs(parts.operator.T) @ parts.typical_h))
    balance = cp.multiply(1 / rows, cp.multiply(masses, y) + parts.operator.T @ h - grid.weights) == 0
    objective, constraints = conic.entropy_integral(family, y, parts.pilot, parts.widths), [balance]
    if not isinstance(grid.regularizer, Penalty):
        constraints.append(scaled_h >= 0)
    else:
        p = grid.regularizer.p
        q = np.inf if p == 1 else p / (p - 1)
        weighted = cp.multiply(parts.spans ** (1 / q), h)
        if parts.budget:
            objective -= parts.budget ** (1 / p) * cp.pnorm(weighted, q)
        elif p == 1:
            constraints.append(cp.abs(h / parts.price) <= 1)
        else:
            size = ((p - 1) * parts.price) ** (1 / q) / (p * parts.price)
            objective -= cp.sum(cp.power(cp.abs(size * weighted), q))
    report = conic.run(cp.Problem(cp.Maximize(objective), constraints), options)
    return balance.dual_value / rows, h.value, report


def _multiplier(parts: Standardised, p: float, h: Floats) -> float:
    """The price at which the budget would be spent: J*(-h) is the same for both."""
    if p == 1:
        return float(np.abs(h).max())
    q = p / (p - 1)
    return float((parts.spans @ np.abs(h) ** q / parts.budget) ** (1 / q) / p)
