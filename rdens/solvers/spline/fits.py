"""Setting up a grid for the active set of knots, and starting it."""

import math

import numpy as np

from rdens.arrays import Floats, kernel
from rdens.numerics.differences import ROUNDING
from rdens.solvers.spline.basis import multipliers
from rdens.solvers.spline.newton import NOISE, REACH, WIDTHS, Line, U


@kernel
def line_of(nodes: Floats, weights: Floats, order: int) -> Line:
    """The grid of these `nodes`, for data that are binned to `weights` and for subsets of them."""
    size, first, last = nodes.size, nodes.size, 0
    steps, table = np.zeros((order - 1, size)), np.zeros((3, size))
    for j in range(size):
        table[WIDTHS, j] = (nodes[min(j + 1, size - 1)] - nodes[max(j - 1, 0)]) / 2
        table[REACH, j] = 2.0**order / table[WIDTHS, j] ** (order - 1)
        for d in range(min(j, order - 1)):
            steps[d, j] = (nodes[j] - nodes[j - d - 1]) / (d + 1)
        if weights[j] > 0.0:
            first, last = min(first, j), j
    from_left, from_right, split = weights.copy(), weights.copy(), 0
    multipliers(steps, size, from_left)
    multipliers(steps, 0, from_right)
    for j in range(size):
        table[NOISE, j] = ROUNDING * min(abs(from_left[j]), from_right[j])
        split += abs(from_left[j]) < from_right[j]
    # Beyond the data abs(h) only falls, so no knot lies more than two nodes past them.
    return Line(steps, table, max(first - 2, 0), min(last + 2, size - 1), split)


@kernel
def stiffest_start(nodes: Floats, weights: Floats, line: Line) -> Floats:
    """A state with no knot: the normal with the data's moments at order 3, and below that the uniform."""
    mean = variance = mass = 0.0
    for j in range(nodes.size):
        mean += weights[j] * nodes[j]
    for j in range(nodes.size):
        variance += weights[j] * (nodes[j] - mean) ** 2
    state, curvature = np.zeros((3, nodes.size)), 0.5 / variance if line.steps.shape[0] == 2 else 0.0
    for j in range(nodes.size):
        state[U, j] = curvature * (nodes[j] - mean) ** 2
        mass += line.table[WIDTHS, j] * math.exp(-state[U, j])
    for j in range(nodes.size):
        state[U, j] += math.log(mass)
    return state
