"""The certificate of a total-variation fit in the plane, for the problem on its triangulated grid."""

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.measures import FAILED, Measures
from rdens.certificate.mesh import Balance
from rdens.problem import Problem
from rdens.regularizers import Penalty
from rdens.solvers.solution import Solution
from rdens.spaces.lattice import crease_prices, crease_sizes, trapezoid_rule

SCOPE = "grid"


def measure(problem: Problem, solution: Solution) -> Measures:
    mesh, u, lam, penalty = solution.mesh(), solution.u, solution.lam, problem.regularizer
    balance = Balance(problem, solution, mesh, *trapezoid_rule(mesh))
    assert isinstance(penalty, Penalty) and solution.multipliers is not None
    if lam is None or lam != (penalty.lam or lam) or not balance.keeps_the_mean():
        return FAILED
    prices = crease_prices(mesh)
    h, sizes = np.clip(solution.multipliers, -lam * prices, lam * prices), crease_sizes(mesh, u)
    # J(D u) + J*(-h) + h'D u vanishes at the optimum.
    roughness = float(prices @ sizes)
    slack = lam * roughness + float(h @ np.copysign(sizes, mesh.creases.of(u)))
    if penalty.budget is None:
        return balance.measures(h, slack, 0.0)
    budget = penalty.budget / problem.family.affine(solution.unit)[0]
    return balance.measures(
        h, slack + lam * (budget - roughness), max(roughness / budget - 1, 0.0), lam * budget
    )


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """The middle of each inner edge, and its multiplier, which lies between -lam and lam."""
    mesh = solution.mesh()
    assert solution.multipliers is not None
    return solution.nodes[mesh.creases.vertices[:, :2]].mean(axis=1), solution.multipliers / crease_prices(
        mesh
    )
