"""Rough densities to start from on a one-dimensional grid, as -log f at the free nodes.

A flat start takes hundreds of steps on heavy tails, where u must grow by many orders of magnitude.
"""

import math

import numpy as np

from rdens.arrays import Floats
from rdens.numerics.differences import ROUNDING, apply_transpose, jumps_of
from rdens.numerics.family import box_coxes, log_drops
from rdens.regularizers import Decreasing, Increasing, Penalty
from rdens.solvers.active_set.rounds import concave_knots
from rdens.solvers.solution import Solution
from rdens.spaces.grid import GridProblem


def earlier_drops(grid: GridProblem, unit: float, start: Solution | None) -> Floats | None:
    """An earlier fit, if it has these nodes and gives these data a usable density."""
    if start is None or start.form != "grid" or not np.array_equal(start.nodes, grid.all_nodes):
        return None
    drops = -start.log_density()[grid.free] - math.log(unit)
    return drops if np.isfinite(drops).all() and grid.weights @ drops < 30 else None


def pilot_drops(grid: GridProblem, unit: float) -> Floats:
    """The Hellinger fit to the binned data."""
    nodes, widths, touched = grid.nodes, grid.widths / unit, grid.weights > 0
    if touched.sum() < 2:
        drops = 2 * np.log1p(np.abs(nodes - nodes[touched]) / unit)
    else:
        knots, u, pilot_unit, _ = concave_knots(nodes[touched], grid.weights[touched], -0.5, 1e-5)
        beyond = np.abs(nodes - np.clip(nodes, knots[0], knots[-1]))
        drops = log_drops(np.interp(nodes, knots, u), -0.5) + math.log(pilot_unit / unit)
        drops = np.maximum(drops, np.log(widths)) + 2 * np.log1p(beyond / unit)
    if isinstance(grid.regularizer, Decreasing):
        drops = np.minimum.accumulate(drops[::-1])[::-1]
    elif isinstance(grid.regularizer, Increasing):
        drops = np.minimum.accumulate(drops)
    return drops + math.log(widths @ np.exp(-drops))


def flattened(grid: GridProblem, unit: float, drops: Floats, price: float) -> Floats:
    """Under a penalty, the pilot with its transform scaled down for as long as that lowers the objective."""
    rho, alpha = grid.family.rho, grid.family.alpha
    if not isinstance(grid.regularizer, Penalty) or rho > 0:
        return drops
    p, widths, spans = grid.regularizer.p, grid.widths / unit, grid.spans(unit)
    shape = box_coxes(drops - drops.min(), rho)
    penalty = price * float(spans @ np.abs(jumps_of(grid.differences(unit), shape)[0] / spans) ** p)
    least, scale = math.inf, 1.0
    while True:
        trial = log_drops(scale * shape, rho)
        log_mass = np.log(widths @ np.exp(-trial))
        trial += log_mass
        fit = grid.weights @ box_coxes(trial, rho) - widths @ box_coxes(trial, alpha)
        value = float(fit + penalty * (scale * np.exp(-rho * log_mass)) ** p)
        if not value < least - 0.01:
            return drops
        drops, least, scale = trial, value, scale / 10


def within_reach(grid: GridProblem, unit: float, drops: Floats, price: float) -> Floats:
    """Under a penalty, the pilot with each node's mass no further from the data's than D'h may move it."""
    if not isinstance(grid.regularizer, Penalty):
        return drops
    operator, widths = grid.differences(unit), grid.widths / unit
    largest_h = np.full(len(operator.stencils), price / 30)  # a smooth h stays far below the bound
    if grid.regularizer.p == 2:  # h = -2 price D u / spans, at a guess of D u
        base = np.exp(max(-grid.family.rho, 0.0) * drops)[1:][: largest_h.size]
        largest_h *= 2000 * base * np.abs(operator.stencils[:, 1]) / grid.spans(unit)
    reach, unused = np.empty((2, widths.size))
    apply_transpose(*operator, largest_h, unused, reach)
    reach /= ROUNDING
    return np.log(widths / np.clip(widths * np.exp(-drops), grid.weights - reach, grid.weights + reach))
