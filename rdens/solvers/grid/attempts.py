"""The native solver on a one-dimensional grid, in time linear in the nodes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats
from rdens.numerics.family import RenyiFamily, box_coxes, log_drops
from rdens.regularizers import Penalty
from rdens.solvers.grid.node_rows import MassSystem, PoleSystem
from rdens.solvers.grid.pilot import earlier_drops, flattened, pilot_drops, within_reach
from rdens.solvers.grid.system import SHARE, GridSystem
from rdens.solvers.interior_point import System, interior_point
from rdens.solvers.solution import Options, Solution
from rdens.spaces.grid import GridProblem

WARM_TRY, FIRST_TRY, LATER_TRIES = 60, 120, 800  # steps
WARM_GAP, COLD_GAP = 0.01, 0.1


class Attempt(NamedTuple):
    solution: Solution
    error: float


def solve_on_grid(grid: GridProblem, options: Options, lam: float | None = None) -> Solution:
    """Solve for a shape, or for a penalty with p = 1 or 2 at `lam`."""
    family, unit = grid.family, grid.scales[0]
    if grid.nodes.size <= grid.order:  # no row of D is left
        u = box_coxes(-np.log(grid.weights * unit / grid.widths), family.rho)
        return grid_solution(grid, u, 0.0, np.empty(0), unit, "closed form", 0)
    goal, steps, attempts = 0.01 * (options.tol or 1e-8), 0, []
    with np.errstate(all="ignore"):  # a failing solve may hold anything; the certificate judges it
        for attempt in _attempts(grid, options, lam, goal):
            steps += attempt.solution.iterations
            attempts.append(attempt)
            if attempt.error <= 30 * goal or options.maxiter:
                break
    return replace(min(attempts, key=lambda attempt: attempt.error).solution, iterations=steps, lam=lam)


def _attempts(grid: GridProblem, options: Options, lam: float | None, goal: float) -> Iterator[Attempt]:
    """Ever slower and surer ways to solve. The first is enough unless f spans very many orders."""
    family, unit, price = grid.family, grid.scales[0], math.inf
    if isinstance(grid.regularizer, Penalty) and lam is not None:
        price = lam * grid.regularizer.price_factor(family, unit)
    earlier = earlier_drops(grid, unit, options.start)
    if earlier is not None:
        yield _attempt(grid, price, earlier, family.rho > 0, goal, options.maxiter or WARM_TRY, WARM_GAP)
    pilot = pilot_drops(grid, unit)
    drops = within_reach(grid, unit, flattened(grid, unit, pilot, price), price)
    yield _attempt(grid, price, drops, family.rho > 0, goal, options.maxiter or FIRST_TRY)
    if family.rho > -0.1:
        yield _attempt(grid, price, drops, True, goal, LATER_TRIES)
    # Every alpha has the same dual constraints, so a fit at one is a good start for the next.
    ladder = np.linspace(0.5, family.alpha, 1 + min(math.ceil(abs(family.alpha - 0.5) / 0.4), 12))
    for rung, alpha in enumerate(ladder):
        stage = replace(grid, family=RenyiFamily(alpha))
        drops = within_reach(stage, unit, flattened(stage, unit, pilot, price), price) if rung == 0 else drops
        attempt = _attempt(stage, price, drops, alpha > 0.9, goal, LATER_TRIES)
        if alpha < 0 and attempt.error > 30 * goal:
            yield attempt._replace(error=math.inf)
            attempt = _attempt(stage, price, drops, True, goal, LATER_TRIES)
        yield attempt if rung == ladder.size - 1 else attempt._replace(error=math.inf)
        if attempt.error < 1e-3:
            drops = np.minimum(-attempt.solution.log_density()[grid.free] - math.log(unit), drops + 30)


def _attempt(
    grid: GridProblem,
    price: float,
    drops: Floats,
    node_rows: bool,
    goal: float,
    maxiter: int,
    gap: float = COLD_GAP,
) -> Attempt:
    """One run of the interior-point method, from -log f = `drops`."""
    unit = grid.scales[0]
    typical, softness = grid.typical_multipliers(unit), None
    zeros = np.zeros(typical.size)
    if not isinstance(grid.regularizer, Penalty):
        h, low, high = 0.3 * typical, zeros, zeros + np.inf
    elif grid.regularizer.p == 1:
        h, low, high, typical = zeros, zeros - price, zeros + price, np.minimum(typical, price)
    else:
        h, low, high, softness = zeros, zeros - np.inf, zeros + np.inf, grid.spans(unit) / (2 * price)
    inner = GridSystem(grid, unit, typical, softness)
    system: System = inner
    if node_rows:
        if grid.family.rho < -0.1:
            system, masses = PoleSystem(inner), 0.01 * inner.table[SHARE]
        else:
            system, masses = MassSystem(inner), grid.widths / unit * np.exp(-drops)
        h = np.concatenate((h, masses))
        low, high = np.concatenate((low, 0 * masses)), np.concatenate((high, masses + np.inf))
    found = interior_point(system, inner.transform(drops), h, low, high, gap, goal, maxiter)
    solution = grid_solution(
        grid, found.u, inner.origin, found.h[: zeros.size], unit, "interior point", found.steps
    )
    return Attempt(solution, found.error)


def grid_solution(
    grid: GridProblem,
    v: Floats,
    origin: float,
    h: Floats,
    unit: float,
    solver: str,
    steps: int,
    lam: float | None = None,
) -> Solution:
    """Record u = v + origin, where origin is 0 or the pole 1/rho, in the unit that puts the peak at 1."""
    rho, least = grid.family.rho, v.min()
    base = -rho * least if origin else 1 - rho * least
    u = np.full(grid.all_nodes.size, np.inf)
    u[grid.free] = (v - least) / base
    peak = np.exp(np.log(base) / rho) if origin else np.exp(-log_drops(np.array([least]), rho)[0])
    multipliers = h * np.float64(unit) ** (grid.order - 1)
    return Solution("grid", grid.all_nodes, u, rho, float(unit / peak), solver, steps, multipliers, lam)
