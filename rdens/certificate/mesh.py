"""The certificate of a multivariate fit, over the functions that are linear on its mesh."""

import math

import numpy as np

from rdens.arrays import Floats
from rdens.certificate.measures import FAILED, Measures
from rdens.problem.frame import magnification, standardise
from rdens.problem.hull import Hull
from rdens.problem.simplex_integrals import hat_integrals, log_power_mean
from rdens.problem.statement import Problem
from rdens.solvers.solution import Solution

SCOPE = "mesh"


def measure(problem: Problem, solution: Solution) -> Measures:
    mesh, u, h = solution.mesh(), solution.u, solution.multipliers
    assert solution.frame is not None and h is not None
    rows, weights = problem.sample.distinct
    points = standardise(rows, solution.frame)
    if not Hull(points).is_tiled_by(mesh) or h.size != len(mesh.creases.vertices):
        return FAILED
    volumes = mesh.volumes / (solution.unit * magnification(solution.frame))
    fitted = hat_integrals(u, mesh.simplices, volumes, solution.rho)[0]
    shared = mesh.bin(points, weights)
    if (
        np.abs(shared @ mesh.points - weights @ points).max()
        > 1e-9 * (1 + weights @ np.abs(points).sum(axis=1)) + 10 * mesh.slack
    ):
        return FAILED
    excess = shared - fitted
    bend = np.max(-mesh.creases.of(u) / mesh.creases.sizes(1 + np.abs(u)), initial=0.0)
    imbalance = np.abs(excess - mesh.creases.transposed(np.maximum(h, 0.0), u.size)).sum()

    family, gap = problem.family, float(excess @ u)
    stretch, shift = family.affine(solution.unit)
    power_integral = float(fitted @ (1 - family.rho * u))
    if family.rho == 0:
        dual_value = fitted @ u + (1 + shift) * fitted.sum()
    elif family.alpha == 0:
        log_f = log_power_mean(u, mesh.simplices, volumes, 0.0, family.rho) - math.log(solution.unit)
        dual_value = (1 + log_f) * volumes.sum() * solution.unit
    else:
        dual_value = shift * power_integral / family.alpha
    # As f = -psi'(g), primal - dual is the integral of g against P_n - f.
    duality_gap = stretch * gap + shift * float(excess.sum())
    return Measures(float(dual_value), duality_gap, gap / power_integral, float(bend), float(imbalance))


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """The centre of each interior facet, and the multiplier of the jump in g's slope across it."""
    creases, nodes = solution.mesh().creases, solution.nodes
    assert solution.multipliers is not None
    facets, far = nodes[creases.vertices[:, :-2]], nodes[creases.vertices[:, -1]]
    edges = np.concatenate((facets[:, 1:], far[:, None]), axis=1) - facets[:, :1]
    altitudes = np.abs(np.linalg.qr(edges.transpose(0, 2, 1)).R[:, -1, -1])
    return facets.mean(axis=1), solution.multipliers * creases.coefficients[:, -1] * altitudes
