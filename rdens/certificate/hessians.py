"""The certificate of the finite-difference scheme in the plane, for the problem on its grid."""

import math

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.measures import FAILED, Measures, dual_entropy
from rdens.numerics.frame import magnification
from rdens.problem import Problem
from rdens.solvers.solution import Solution
from rdens.spaces.hessians import HessianGrid
from rdens.spaces.lattice import Lattice

SCOPE = "grid"


def measure(problem: Problem, solution: Solution) -> Measures:
    grid, family, h = _grid(problem, solution), problem.family, solution.multipliers
    u = solution.u[grid.free]
    if h is None or not 0 < solution.unit < math.inf or (np.isfinite(solution.u) != grid.free).any():
        return FAILED
    log_f, areas = solution.log_density()[grid.free], grid.areas / magnification(grid.lattice.frame)
    masses = areas * np.exp(log_f)
    excess = grid.weights - masses
    bend = grid.shortfalls(grid.operator @ u) / grid.scales(1 + np.abs(u))
    imbalance = np.abs(excess - grid.operator.T @ (h + grid.shortfalls(h))).sum()
    (stretch, shift), gap = family.affine(solution.unit), float(excess @ u)
    return Measures(
        dual_entropy(family, log_f, areas),
        stretch * gap + shift * float(excess.sum()),
        gap / float(masses @ (1 - family.rho * u)),
        float(bend.max()),
        float(imbalance),
    )


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """The nodes that have a cone, and the 2 x 2 multiplier of the Hessian at each."""
    grid = _grid(problem, solution)
    assert solution.multipliers is not None
    trace, difference, mixed = solution.multipliers[: 3 * grid.cones].reshape(3, -1)
    centres = grid.centres[: grid.cones]
    places = np.unravel_index(centres, grid.lattice.shape)
    steps = np.array([np.gradient(axis)[at] for axis, at in zip(grid.lattice.axes, places, strict=True)])
    matrices = np.array([[trace + difference, mixed], [mixed, trace - difference]]) * steps * steps[:, None]
    return solution.nodes[centres], matrices.transpose(2, 0, 1)


def _grid(problem: Problem, solution: Solution) -> HessianGrid:
    return HessianGrid(Lattice(problem.sample, tuple(map(np.unique, solution.nodes.T))))
