"""Rough densities to start from on a one-dimensional grid, as drops: -log f at the free nodes.

A flat start takes hundreds of steps on heavy tails, where u must grow by many orders of magnitude.
"""

import math

import numpy as np

from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.family import box_coxes, log_drops
from rdens.numerics.line.binning import locate
from rdens.numerics.line.differences import ROW_ROUNDING
from rdens.numerics.line.integrals import interpolate
from rdens.problem.spaces.base import Fit
from rdens.solvers.active_set.rounds import concave_knots
from rdens.solvers.grid.stated import GridProblem

USABLE_DROP = 30.0  # a start whose mean log-density is further down than this is worse than none
PILOT_GOAL = 1e-5  # the interior-point method starts from a gap far above this anyway
SMOOTH_H = 1 / 30  # a smooth h stays this far below the price, as it must turn within a few rows
ROUGH_U = 2000.0  # a generous guess at D u for p = 2, in units of its stencil


def earlier_drops(stated: GridProblem, start: Fit | None) -> Floats | None:
    """An earlier fit, if it has values at these nodes and gives these data a usable density."""
    grid, nodes = stated.grid, stated.grid.space.nodes
    if start is None or start.u.shape != nodes.shape or not np.array_equal(start.space.nodes, nodes):
        return None
    drops = -start.log_density()[grid.free] - math.log(stated.unit)
    return drops if np.isfinite(drops).all() and grid.weights @ drops < USABLE_DROP else None


def pilot_drops(stated: GridProblem) -> Floats:
    """The Hellinger fit to the binned data, with Cauchy tails beyond them, made monotone if need be."""
    (nodes, weights), unit, widths = (stated.grid.nodes, stated.grid.weights), stated.unit, stated.widths
    touched = weights.nonzero()[0]
    if touched.size < 2:
        drops = 2 * np.log1p(np.abs(nodes - nodes[touched]) / unit)
    else:
        knots, u, pilot_unit, _ = concave_knots(nodes[touched], weights[touched], -0.5, PILOT_GOAL)
        drops = _hellinger_drops(nodes, knots, u, unit, math.log(pilot_unit / unit), widths)
    first = stated.terms[0]
    if (first.order, first.p) == (1, None):
        uphill = slice(None, None, -int(first.sign))
        drops = np.minimum.accumulate(drops[uphill])[uphill]
    return drops + math.log(widths @ np.exp(-drops))


def flattened(stated: GridProblem, drops: Floats) -> Floats:
    """Under a penalty, the pilot with its transform scaled down for as long as that lowers the objective."""
    rho, alpha = stated.family.rho, stated.family.alpha
    if (penalty := stated.penalty) is None or rho > 0:
        return drops
    (term, operator), widths = penalty, stated.widths
    shape = box_coxes(drops - drops.min(), rho)
    cost = term.value(operator.apply(shape)[0])
    least, scale = math.inf, 1.0
    while True:
        trial = log_drops(scale * shape, rho)
        log_mass = np.log(widths @ np.exp(-trial))
        trial += log_mass
        misfit = stated.grid.weights @ box_coxes(trial, rho) - widths @ box_coxes(trial, alpha)
        value = float(misfit + cost * (scale * np.exp(-rho * log_mass)) ** term.p)
        if not value < least - 0.01:
            return drops
        drops, least, scale = trial, value, scale / 10


def within_reach(stated: GridProblem, drops: Floats) -> Floats:
    """Under a penalty, the pilot with each node's mass no further from the data's than D'h may move it."""
    if (penalty := stated.penalty) is None:
        return drops
    (term, operator), widths, weights = penalty, stated.widths, stated.grid.weights
    largest_h = np.full(operator.size, SMOOTH_H * term.price)
    if term.p == 2:  # h = -2 price D u
        base = np.exp(max(-stated.family.rho, 0.0) * drops)[1:][: operator.size]
        largest_h *= ROUGH_U * base * np.abs(operator.differences.stencils[:, 1])
    reach = operator.transposed(largest_h)[1] / ROW_ROUNDING  # abs(D)'h
    masses = np.minimum(np.maximum(widths * np.exp(-drops), weights - reach), weights + reach)
    return np.log(widths / masses)


@kernel
def _hellinger_drops(
    nodes: Floats, knots: Floats, u: Floats, unit: float, shift: float, widths: Floats
) -> Floats:
    """The drops of a fit with these knots, raised by `shift`. No node gets more than all the mass."""
    drops, k, lowest = np.empty(nodes.size), 0, math.exp(-shift)
    for j in range(nodes.size):
        inside = min(max(nodes[j], knots[0]), knots[-1])
        k = locate(knots, inside, k)
        root = 1.0 + 0.5 * interpolate(inside, knots[k], knots[k + 1], u[k], u[k + 1])
        root = max(root, math.sqrt(widths[j] * lowest)) * (1.0 + abs(nodes[j] - inside) / unit)
        drops[j] = shift + 2.0 * math.log(root)
    return drops
