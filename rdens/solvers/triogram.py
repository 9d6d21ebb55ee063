"""Total variation of the gradient in the plane, for u linear on the triangles of a grid.

As on any grid, integrals follow the trapezoid rule, which leaves no room for an atom at any alpha.
"""

import math
from typing import cast

import numpy as np

from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily, log_drop
from rdens.numerics.mesh.frame import magnification
from rdens.numerics.mesh.simplex_integrals import anchored, log_power_mean
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.lattice import Triangles
from rdens.problem.spaces.simplicial import BinnedMesh, Simplicial
from rdens.solvers.interior_point import WEIGHT, interior_point
from rdens.solvers.mesh_system import MeshSystem
from rdens.solvers.options import Options

MAX_STEPS = 300  # ten times the usual
FIRST_GAP = 0.1  # about what the best cone is off by
SOFTENING = 1e3  # with a tenth of this, outliers at 1e4 take twice the steps; with more, steps grow too
# Of a crease's cost, in its weight on the central path: the goal then stays above its rounding.
OWN_SIZE = 1e-3


class TriogramSystem(MeshSystem):
    """Creases yield more than on a mesh of data points, and slender cells' most of all.

    Far from the data, the forces on a node are so small that the rounding of stiff creases would drown them.
    Yielding changes only the steps, not the solution that they approach.
    """

    def __init__(self, grid: BinnedMesh, prices: Floats, u: Floats, unit: float, rho: float) -> None:
        super().__init__(grid.mesh, grid.cells, grid.volumes / unit, grid.weights, rho, strict=True)
        self._softening = SOFTENING * np.sqrt(prices / np.median(prices))
        self.rows[WEIGHT] += OWN_SIZE * prices * self.creases.sizes(1 + np.abs(u))

    def factorise(self, theta: Floats) -> None:
        super().factorise(theta + self._softening * self._give)


def solve_triogram(problem: Problem, space: Triangles, options: Options, lam: float) -> Fit:
    return solve_keeping_system(problem, space, options, lam)[0]


def triogram_lams(problem: Problem, space: Triangles) -> tuple[float, float]:
    """A usual lam, and one so small that it is as good as none. In the plane, lam has no units."""
    return 1e-3, 1e-12


def solve_keeping_system(
    problem: Problem, space: Triangles, options: Options, lam: float
) -> tuple[Fit, TriogramSystem]:
    """The fit, and the last Newton system on the way to it."""
    grid, family = space.discretise(problem), problem.family
    prices = np.asarray(grid.stated(problem.regularizer.terms(lam)[0], family, 1.0)[0].limits()[1])
    u, unit = _start(grid, family, prices, options.start)
    system = TriogramSystem(grid, prices, u, unit, family.rho)
    h, maxiter = np.zeros(prices.size), options.maxiter or MAX_STEPS
    found = interior_point(system, u, h, -prices, prices, FIRST_GAP, options.goal, maxiter)
    u, unit = anchored(found.u, grid.cells, grid.volumes, family.rho)
    report = Report("interior point", found.steps)
    return Fit(space, u, family.rho, unit / magnification(space.frame), report, found.h, lam), system


def _start(
    grid: BinnedMesh, family: RenyiFamily, prices: Floats, earlier: Fit | None
) -> tuple[Floats, float]:
    """The best of a few cones and the earlier fit, each at its best multiple."""
    mesh, rho = grid.mesh, family.rho
    cone = np.hypot(np.linalg.norm(mesh.points, axis=1), 0.3)
    shapes = [slope * (cone - cone.min()) for slope in 4.0 ** -np.arange(-2, 3 + math.log(cone.max(), 4))]
    if earlier is not None and earlier.rho == rho and np.isfinite(earlier.u).all():
        shapes.append(cast(Simplicial, earlier.space).values_at(earlier.u, grid.space.nodes))

    def score(u: Floats) -> float:
        cost = grid.weights @ u + prices @ np.abs(mesh.creases.of(u))
        return log_drop(float(cost), rho) + log_power_mean(u, grid.cells, grid.volumes, family.alpha, rho)

    return anchored(min(shapes, key=score), grid.cells, grid.volumes, rho)
