"""The certificate of a gridless one-dimensional concave fit, over all convex functions, in one fused pass.

It shares the solver's way of skipping tents that cannot be violated; the tests hold that to a plain sum.
"""

import math

import numpy as np

from rdens.certificate.measures import FAILED, Integrals, Measures, objectives
from rdens.numerics.arrays import Floats, Indices, kernel
from rdens.numerics.line.integrals import MASS, interpolate, knot_integrals
from rdens.numerics.line.tents import (
    coarse_cells,
    data_masses,
    doubtful_cells,
    knot_residual,
    places_of,
    split_cells,
    tent_masses,
)
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit


def measure(problem: Problem, fit: Fit) -> Measures:
    (x, w), nodes = problem.sample.distinct, fit.space.nodes
    knots = x.searchsorted(nodes)
    mass, mean_u, power, data_mean, bend, excess = _measure(x, w, nodes, knots, fit.u, fit.rho, fit.unit)
    if not power > 0 or problem.family.alpha <= 0:
        return FAILED
    primal, dual = objectives(problem.family, fit.unit, Integrals(mass, mean_u, power), data_mean, 0.0)
    return Measures(primal, dual, (data_mean - mean_u) / power, bend, excess)


def curve(problem: Problem, fit: Fit) -> tuple[Floats, Floats]:
    """h(t), the integral of F_n - F up to t, at every data point."""
    (x, w), nodes = problem.sample.distinct, fit.space.nodes
    knots = x.searchsorted(nodes)
    if not _spans_data(x, knots, nodes):
        return x.copy(), np.full(x.size, np.nan)
    tents = tent_masses(x, w, knots, fit.u, fit.rho, fit.unit)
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
    x: Floats, w: Floats, nodes: Floats, knots: Indices, u: Floats, rho: float, unit: float
) -> tuple[float, float, float, float, float, float]:
    """The integrals of f, f u and f^alpha; the data's mean of u; and the two infeasibilities."""
    if not _spans_data(x, knots, nodes):
        return math.nan, math.nan, math.nan, math.nan, math.inf, math.inf
    cells = coarse_cells(x, w, knots)
    places = places_of(knots, cells.ends)
    data, fitted = data_masses(cells.points, cells.masses, places), np.empty((u.size + 1, 3))
    power = knot_integrals(nodes, u, rho, unit, fitted)
    mass = mean_u = data_mean = 0.0
    for k in range(u.size):
        mass += fitted[k, MASS]
        mean_u += fitted[k, MASS] * u[k]
        data_mean += data[k] * u[k]

    excess = knot_residual(data, fitted, u, power)
    while True:
        tents = tent_masses(cells.points, cells.masses, places, u, rho, unit)
        doubtful, splits = doubtful_cells(cells, places, tents)
        if splits == 0:
            break
        cells = split_cells(x, w, cells, doubtful, splits)
        places = places_of(knots, cells.ends)
    for j in range(tents.size):
        excess = max(excess, tents[j])
    return mass, mean_u, power, data_mean, _concavity(nodes, u), excess


@kernel
def _concavity(nodes: Floats, u: Floats) -> float:
    """The most by which u, relative to 1 + abs(u), lies above its greatest convex minorant."""
    corners, count = np.empty(u.size, np.int64), 0
    for j in range(u.size):
        while count > 1:
            a, b = corners[count - 2], corners[count - 1]
            if u[b] < interpolate(nodes[b], nodes[a], nodes[j], u[a], u[j]):
                break
            count -= 1
        corners[count] = j
        count += 1
    worst = 0.0
    for k in range(count - 1):
        a, b = corners[k], corners[k + 1]
        for j in range(a + 1, b):
            below = interpolate(nodes[j], nodes[a], nodes[b], u[a], u[b])
            worst = max(worst, (u[j] - below) / (1.0 + abs(u[j])))
    return worst
