"""Total variation of the gradient in the plane, for u linear on the triangles of a grid.

As on any grid, integrals follow the trapezoid rule, which leaves no room for an atom at any alpha.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats
from rdens.numerics.family import RenyiFamily, log_drop
from rdens.numerics.frame import magnification, standardise
from rdens.numerics.simplex_integrals import anchored, log_power_mean
from rdens.solvers.budget import search_for_lam
from rdens.solvers.interior_point import interior_point
from rdens.solvers.mesh_system import MeshSystem
from rdens.solvers.solution import Options, Solution
from rdens.spaces.lattice import Lattice, crease_prices, crease_sizes, trapezoid_rule

MAX_STEPS = 300


class Triogram(NamedTuple):
    """A solution, and the last Newton system on the way to it."""

    solution: Solution
    system: MeshSystem


def solve_triogram(lattice: Lattice, family: RenyiFamily, lam: float, options: Options) -> Triogram:
    mesh, rho = lattice.mesh, family.rho
    points, areas = trapezoid_rule(mesh)
    prices = lam * crease_prices(mesh)
    u, unit = _start(lattice, family, prices, options.start)
    system = MeshSystem(mesh.creases, points, areas / unit, lattice.weights, rho, strict=True)
    goal, maxiter = 0.01 * (options.tol or 1e-8), options.maxiter or MAX_STEPS
    found = interior_point(system, u, np.zeros(prices.size), -prices, prices, 0.1, goal, maxiter)
    u, unit = anchored(found.u, points, areas, rho)
    solution = Solution(
        "triogram",
        lattice.nodes,
        u,
        rho,
        unit / magnification(lattice.frame),
        "interior point",
        found.steps,
        found.h,
        lam,
        mesh.simplices,
        frame=lattice.frame,
    )
    return Triogram(solution, system)


def triogram_on_budget(lattice: Lattice, family: RenyiFamily, budget: float, options: Options) -> Solution:
    precise = Options(tol=0.1 * (options.tol or 1e-8), maxiter=options.maxiter)

    def spend(lam: float) -> tuple[Solution, float]:
        solution = solve_triogram(lattice, family, lam, precise).solution
        roughness = float(crease_prices(lattice.mesh) @ crease_sizes(lattice.mesh, solution.u))
        return solution, roughness * family.affine(solution.unit)[0]

    return search_for_lam(spend, budget, 1e-3, 1e-12)


def _start(
    lattice: Lattice, family: RenyiFamily, prices: Floats, earlier: Solution | None
) -> tuple[Floats, float]:
    """The best of a few cones and the earlier fit, each at its best multiple."""
    mesh, rho = lattice.mesh, family.rho
    points, areas = trapezoid_rule(mesh)
    cone = np.hypot(np.linalg.norm(mesh.points, axis=1), 0.3)
    shapes = [slope * (cone - cone.min()) for slope in 4.0 ** -np.arange(-2, 3 + math.log(cone.max(), 4))]
    if (
        earlier is not None
        and earlier.frame is not None
        and earlier.rho == rho
        and np.isfinite(earlier.u).all()
    ):
        shapes.append(
            earlier.mesh().interpolate(earlier.u, standardise(lattice.nodes, earlier.frame), extend=True)
        )

    def score(u: Floats) -> float:
        cost = lattice.weights @ u + prices @ np.abs(mesh.creases.of(u))
        return log_drop(float(cost), rho) + log_power_mean(u, points, areas, family.alpha, rho)

    return anchored(min(shapes, key=score), points, areas, rho)
