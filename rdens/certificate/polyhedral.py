"""The certificate of a one-dimensional `Concave()` fit, over all convex functions."""

import numpy as np

from rdens.arrays import Floats, Indices, kernel
from rdens.certificate.measures import FAILED, Measures
from rdens.numerics.integrals import MASS, knot_integrals
from rdens.numerics.tents import (
    coarse_cells,
    data_masses,
    depth,
    doubtful_cells,
    knot_residual,
    places_of,
    split_cells,
    tent_masses,
)
from rdens.problem import Problem
from rdens.solvers.solution import Solution

SCOPE = "exact"


def measure(problem: Problem, solution: Solution) -> Measures:
    x, w = problem.sample.distinct
    family, unit = problem.family, solution.unit
    knots = x.searchsorted(solution.nodes)
    if not _spans_data(x, knots, solution.nodes):
        return FAILED
    power_integral, mean_u, gap, lost_mass, bend, excess = _measure(x, w, knots, solution.u, family.rho, unit)
    stretch, shift = family.affine(unit)
    if family.rho == 0:
        dual_value = mean_u + (1.0 + shift) * (1.0 - lost_mass)
    else:
        dual_value = shift * power_integral / family.alpha
    # As f = -psi'(g), primal - dual is the integral of g against P_n - f.
    return Measures(dual_value, stretch * gap + shift * lost_mass, gap / power_integral, bend, excess)


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """h(t), the integral of F_n - F up to t, at every data point."""
    x, w = problem.sample.distinct
    nodes, knots = solution.nodes, x.searchsorted(solution.nodes)
    tents = tent_masses(x, w, knots, solution.u, solution.rho, solution.unit)
    segment = np.minimum(nodes.searchsorted(x, side="right"), nodes.size - 1)
    a, b = nodes[segment - 1], nodes[segment]
    return x.copy(), 0.0 - tents * (x - a) * ((b - x) / (b - a))


@kernel
def _spans_data(x: Floats, knots: Indices, nodes: Floats) -> bool:
    for k in range(knots.size):
        if knots[k] >= x.size or x[knots[k]] != nodes[k] or (k > 0 and knots[k] <= knots[k - 1]):
            return False
    return knots[0] == 0 and knots[-1] == x.size - 1


@kernel
def _measure(
    x: Floats, w: Floats, knots: Indices, u: Floats, rho: float, unit: float
) -> tuple[float, float, float, float, float, float]:
    cells = coarse_cells(x, w, knots)
    places = places_of(knots, cells.ends)
    nodes, fitted = np.empty(u.size), np.empty((u.size + 1, 3))
    for k in range(u.size):
        nodes[k] = x[knots[k]]
    data = data_masses(cells.points, cells.masses, places)
    power_integral = knot_integrals(nodes, u, rho, unit, fitted)

    mean_u = gap = lost_mass = bend = 0.0
    for k in range(u.size):
        mean_u += fitted[k, MASS] * u[k]
        gap += (data[k] - fitted[k, MASS]) * u[k]
        lost_mass += data[k] - fitted[k, MASS]
        if 0 < k < u.size - 1:
            bend = max(bend, -depth(nodes, u, k) / (1.0 + abs(u[k])))

    excess = knot_residual(data, fitted, u, power_integral)
    while True:
        tents = tent_masses(cells.points, cells.masses, places, u, rho, unit)
        doubtful, splits = doubtful_cells(cells, places, tents)
        if splits == 0:
            break
        cells = split_cells(x, w, cells, doubtful, splits)
        places = places_of(knots, cells.ends)
    for j in range(tents.size):
        excess = max(excess, tents[j])
    return power_integral, mean_u, gap, lost_mass, bend, excess
