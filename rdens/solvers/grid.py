"""The native solver on a one-dimensional grid, in time linear in the nodes."""

import math
from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.problem.family import RenyiFamily, box_coxes, log_drops
from rdens.problem.grid import GridProblem
from rdens.problem.regularizers import Penalty
from rdens.solvers.grid_system import GridSystem, MassSystem
from rdens.solvers.interior_point import Iterate, System, interior_point
from rdens.solvers.pilot import flattened, pilot_drops
from rdens.solvers.solution import Options, Solution

FIRST_TRY, LAST_TRY = 120, 500


def solve_on_grid(grid: GridProblem, options: Options, lam: float | None = None) -> Solution:
    """Solve for a shape, or for a penalty with p = 1 or 2 at `lam`."""
    family, unit = grid.family, grid.scales[0]
    goal = 0.01 * (options.tol or 1e-8)
    if grid.nodes.size <= grid.order:  # no row of D is left
        u = box_coxes(-np.log(grid.weights * unit / grid.widths), family.rho)
        return grid_solution(grid, u, 0.0, np.empty(0), unit, "closed form", 0)
    price = math.inf
    if isinstance(grid.regularizer, Penalty) and lam is not None:
        price = lam * grid.regularizer.price_factor(family, unit)

    def attempt(alpha: float, drops: Floats, maxiter: int) -> tuple[Solution, Iterate]:
        stage = grid if alpha == family.alpha else replace(grid, family=RenyiFamily(alpha))
        origin, found = _iterate(stage, unit, price, drops, goal, maxiter)
        return grid_solution(stage, found.u, origin, found.h, unit, "interior point", found.steps, lam), found

    with np.errstate(all="ignore"):  # a failing solve may hold anything; the certificate judges it
        drops = pilot_drops(grid, unit, options.start)
        solution, found = attempt(
            family.alpha, flattened(grid, unit, drops, price), options.maxiter or FIRST_TRY
        )
        if options.maxiter or found.error <= 30 * goal:
            return solution
        # Every alpha has the same dual constraints, so a fit at one is a good start for the next.
        steps, drops = found.steps, flattened(replace(grid, family=RenyiFamily(0.5)), unit, drops, price)
        for alpha in np.linspace(0.5, family.alpha, 1 + min(math.ceil(abs(family.alpha - 0.5) / 0.4), 12)):
            solution, found = attempt(float(alpha), drops, LAST_TRY)
            steps += found.steps
            if found.error < 1e-3:
                drops = np.minimum(-solution.log_density()[grid.free] - math.log(unit), drops + 30)
    return replace(solution, iterations=steps)


def _iterate(
    grid: GridProblem, unit: float, price: float, drops: Floats, goal: float, maxiter: int
) -> tuple[float, Iterate]:
    """The origin of the variable, and the last iterate, from a start at -log f = `drops`."""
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
    if grid.family.rho > 0:
        masses = grid.widths / unit * np.exp(-drops)
        system, h = MassSystem(inner), np.concatenate((h, masses))
        low, high = np.concatenate((low, 0 * masses)), np.concatenate((high, masses + np.inf))
    found = interior_point(system, inner.transform(drops), h, low, high, 0.1, goal, maxiter)
    return inner.origin, found._replace(h=found.h[: zeros.size])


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
