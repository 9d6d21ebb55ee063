"""The primal and the dual of the finite-difference scheme in the plane, through cvxpy.

Variables are relative to a pilot density, and areas to its peak. Each side recovers the other from its
multipliers.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np

from rdens.arrays import Floats
from rdens.data.sample import Sample
from rdens.numerics.family import RenyiFamily, log_drops
from rdens.numerics.frame import magnification, standardise
from rdens.problem import Problem
from rdens.regularizers import Concave
from rdens.solvers import conic
from rdens.solvers.remesh.rounds import solve_by_remeshing
from rdens.solvers.solution import Options, Solution
from rdens.spaces.hessians import HessianGrid

Report = tuple[str, int, float]
LOWEST_PILOT = 0.03  # for alpha >= 1, whose tails on a grid can be far above those of the gridless fit


def solve_hessians(grid: HessianGrid, family: RenyiFamily, options: Options) -> Solution:
    lattice, rho = grid.lattice, family.rho
    pilot = _pilot(grid, family)
    unit = float(grid.areas @ pilot)
    side = _dual if options.method == "dual" else _primal
    g, h, (label, steps, tol) = side(grid, family, pilot, grid.areas / unit, options)
    u = np.full(grid.free.size, np.inf)
    with np.errstate(all="ignore"):  # a failed solve may hold anything; the certificate judges it
        least = g.min()
        u[grid.free] = (g - least) / (-rho * least if rho else 1.0)
        unit /= float(family.link(least)) * magnification(lattice.frame)
    return Solution(
        "hessians",
        lattice.nodes,
        u,
        rho,
        unit,
        label,
        steps,
        h,
        simplices=lattice.mesh.simplices,
        tol=tol,
        frame=lattice.frame,
    )


def _pilot(grid: HessianGrid, family: RenyiFamily) -> Floats:
    """A rough gridless fit to the binned data, at the free nodes, with peak 1."""
    nodes = grid.lattice.mesh.points[grid.free]
    weights = np.where(grid.weights > 0, np.maximum(grid.weights, 1e-6), 0.0)
    binned = Problem(Sample(nodes, weights), RenyiFamily(min(max(family.alpha, 0.6), 1.0)), Concave(), ())
    fit = solve_by_remeshing(binned, Options(tol=1e-3, progress=False))
    assert fit.frame is not None
    drops = log_drops(fit.mesh().interpolate(fit.u, standardise(nodes, fit.frame), extend=True), fit.rho)
    drops = np.maximum(drops + math.log(fit.unit * (grid.weights / grid.areas).max()), 0.0)  # no cusp fits
    return np.exp(-np.minimum(drops - drops.min(), 30.0)) + (LOWEST_PILOT if family.rho >= 0 else 0.0)


def _in_cones(grid: HessianGrid, rows: Any) -> list[Any]:
    count = grid.cones
    cones = cp.SOC(rows[:count], cp.vstack([rows[count : 2 * count], rows[2 * count : 3 * count]]), axis=0)
    return [cones, rows[3 * count :] >= 0]


def _primal(
    grid: HessianGrid, family: RenyiFamily, pilot: Floats, areas: Floats, options: Options
) -> tuple[Floats, Floats, Report]:
    """Minimise w'g + c'psi(g), with D g in the cones."""
    x, z = cp.Variable(pilot.size), cp.Variable(grid.operator.shape[0])
    scale = np.ones(x.size) if family.rho > 0 else family.inverse_link(pilot)
    g = x + scale if family.rho == 0 else cp.multiply(scale, x)
    rows = grid.scales(scale if family.rho < 0 else np.ones(x.size))
    link = cp.multiply(1 / rows, grid.operator @ g) == z
    objective = grid.weights @ g + conic.psi_integral(family, x, scale, areas)
    report = conic.run(cp.Problem(cp.Minimize(objective), [link, *_in_cones(grid, z)]), options)
    return g.value, -link.dual_value / rows, report


def _dual(
    grid: HessianGrid, family: RenyiFamily, pilot: Floats, areas: Floats, options: Options
) -> tuple[Floats, Floats, Report]:
    """Maximise -c'psi*(-f), where c f = w - D'h and h is in the cones."""
    y, scaled_h = cp.Variable(pilot.size, nonneg=True), cp.Variable(grid.operator.shape[0])
    masses = areas * pilot
    typical = grid.scales(masses + grid.weights) / math.sqrt(masses.max())
    h = cp.multiply(typical, scaled_h)
    rows = np.sqrt(masses * (abs(grid.operator.T) @ typical + masses))
    balance = cp.multiply(1 / rows, cp.multiply(masses, y) + grid.operator.T @ h - grid.weights) == 0
    objective = conic.entropy_integral(family, y, pilot, areas)
    report = conic.run(cp.Problem(cp.Maximize(objective), [balance, *_in_cones(grid, scaled_h)]), options)
    return balance.dual_value / rows, h.value, report
