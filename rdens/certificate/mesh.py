"""The certificate of a multivariate fit, over the functions that are linear on its mesh."""

import math

import numpy as np

from rdens.arrays import Floats, Indices
from rdens.certificate.measures import FAILED, Measures
from rdens.numerics.frame import magnification, standardise
from rdens.numerics.hull import Hull
from rdens.numerics.mesh import Mesh
from rdens.numerics.simplex_integrals import hat_integrals, log_power_mean
from rdens.problem import Problem
from rdens.solvers.solution import Solution

SCOPE = "mesh"


class Balance:
    """The data's weight and the fit's mass at each vertex of a mesh, with f integrated over `simplices`."""

    def __init__(
        self, problem: Problem, solution: Solution, mesh: Mesh, simplices: Indices, volumes: Floats
    ) -> None:
        assert solution.frame is not None
        self.family, self.solution, self.mesh = problem.family, solution, mesh
        rows, self.weights = problem.sample.distinct
        self.points = standardise(rows, solution.frame)
        self.simplices, self.volumes = simplices, volumes / (solution.unit * magnification(solution.frame))
        self.shared = self.mesh.bin(self.points, self.weights)
        self.fitted = hat_integrals(solution.u, self.simplices, self.volumes, solution.rho)[0]

    def keeps_the_mean(self) -> bool:
        """False if a point lies outside the mesh, or was shared out wrongly. Long triangles cost 8 digits."""
        moved = np.abs(self.shared @ self.mesh.points - self.weights @ self.points).max()
        return bool(
            moved <= (1e-7 + 10 * self.mesh.slack) * (1 + self.weights @ np.abs(self.points).sum(axis=1))
        )

    def measures(self, h: Floats, slack: float, infeasibility: float, conjugate: float = 0.0) -> Measures:
        """Given feasible multipliers, J(D u) + J*(-h) + h'D u, the primal infeasibility and J*(-h)."""
        family, u, unit, fitted = self.family, self.solution.u, self.solution.unit, self.fitted
        residuals = self.shared - fitted - self.mesh.creases.transposed(h, u.size)
        stretch, shift = family.affine(unit)
        power_integral = float(fitted @ (1 - family.rho * u))
        if family.rho == 0:
            entropy = fitted @ u + (1 + shift) * fitted.sum()
        elif family.alpha == 0:
            log_f = log_power_mean(u, self.simplices, self.volumes, 0.0, family.rho) - math.log(unit)
            entropy = (1 + log_f) * self.volumes.sum() * unit
        else:
            entropy = shift * power_integral / family.alpha
        # As f = -psi'(g), primal - dual is the slack, plus the integral of g against the residual.
        gap = slack + float(residuals @ u)
        return Measures(
            float(entropy) - stretch * conjugate,
            stretch * gap + shift * (1 - float(fitted.sum())),
            gap / power_integral,
            infeasibility,
            float(np.abs(residuals).sum()),
        )


def measure(problem: Problem, solution: Solution) -> Measures:
    mesh, h = solution.mesh(), solution.multipliers
    balance, creases = Balance(problem, solution, mesh, mesh.simplices, mesh.volumes), mesh.creases
    covers = Hull(balance.points).is_tiled_by(mesh) and balance.keeps_the_mean()
    if not covers or h is None or h.size != len(creases.vertices):
        return FAILED
    h, jumps = np.maximum(h, 0.0), creases.of(solution.u)
    bend = np.max(-jumps / creases.sizes(1 + np.abs(solution.u)), initial=0.0)
    return balance.measures(h, float(h @ jumps), float(bend))


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """The centre of each interior facet, and the multiplier of the jump in g's slope across it."""
    creases, nodes = solution.mesh().creases, solution.nodes
    assert solution.multipliers is not None
    facets, far = nodes[creases.vertices[:, :-2]], nodes[creases.vertices[:, -1]]
    edges = np.concatenate((facets[:, 1:], far[:, None]), axis=1) - facets[:, :1]
    altitudes = np.abs(np.linalg.qr(edges.transpose(0, 2, 1)).R[:, -1, -1])
    return facets.mean(axis=1), solution.multipliers * creases.coefficients[:, -1] * altitudes
