"""Spline fits on one grid: quick ones for many values of lam and many folds, and exact ones."""

import math

import numpy as np

from rdens.numerics.arrays import Floats, kernel
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.grid import Grid
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.grid.stated import GridProblem
from rdens.solvers.options import Options
from rdens.solvers.spline.basis import Line
from rdens.solvers.spline.newton import REACH, SIGNS, WIDTHS, Accuracy, H, U, improve

ROUGH = Accuracy(1e-4, 0.05)  # enough to find the knots on the way down to a lam
EXACT = Accuracy(1e-15, 1e-11)
DESCENT = 4.0  # between the lams of that way: knots move only a few nodes at a time
NO_KNOTS = 1e300  # a lam that no h reaches
MOST_NODES = 2000  # on finer grids knots take so many steps to move that the interior-point method is quicker


class Splines:
    """The splines of one `order` on `nodes`, for data binned to `weights` and for subsets of those data.

    Lengths are in `unit`, and so is lam. A fit is a `state`; see `newton`.
    """

    def __init__(self, nodes: Floats, weights: Floats, widths: Floats, order: int, unit: float) -> None:
        self.weights, self.steps, self.failed = weights, 0, False
        self.line, self.start = _set_up(nodes, weights, order, unit)
        self.line.table[WIDTHS] = widths / unit

    def stiffest(self, accuracy: Accuracy) -> tuple[Floats | None, float]:
        """The fit with no knot, and the least lam that gives it."""
        state = self.at(NO_KNOTS, self.start, accuracy)
        return state, math.nan if state is None else float(np.abs(state[H]).max())

    def at(
        self, lam: float, start: Floats, accuracy: Accuracy, weights: Floats | None = None
    ) -> Floats | None:
        """The fit at `lam`, or None on failure. Other `weights` may stand in for the grid's."""
        state, weights = start.copy(), self.weights if weights is None else weights
        steps = improve(self.line, weights, lam, accuracy, state)
        self.steps, self.failed = self.steps + abs(steps), self.failed or steps < 0
        return state if steps > 0 else None

    def exactly(self, lam: float) -> Floats | None:
        """The fit at `lam`, by way of larger ones."""
        state, reached = self.stiffest(ROUGH)
        while state is not None and reached > lam:
            reached = max(reached / DESCENT, lam)
            state = self.at(reached, state, ROUGH)
        return None if state is None else self.at(lam, state, EXACT)


def takes_splines(problem: Problem) -> bool:
    kinds = [(term.order, term.p, term.cap) for term in problem.regularizer.terms()]
    return problem.family.alpha == 1 and kinds in ([(2, 1, None)], [(3, 1, None)])


def solve_splines(problem: Problem, space: Grid, options: Options, lam: float | None = None) -> Fit:
    """Where the active set fails, or would be slow, the interior-point method takes over."""
    stated = GridProblem.of(problem, space, lam)
    if space.nodes.size > MOST_NODES or options.maxiter or not stated.terms:
        return solve_on_grid(problem, space, options, lam)
    order, price = stated.terms[0].order, float(stated.terms[0].limits()[1])
    splines = Splines(space.nodes, stated.grid.weights, stated.grid.widths, order, stated.unit)
    state = splines.exactly(min(price, NO_KNOTS))
    if state is None:
        return solve_on_grid(problem, space, options, lam)
    return stated.fit(state[U], 0.0, state[H, order:], Report("active set of knots", splines.steps))


@kernel
def knot_count(signs: Floats) -> int:
    """Neighbouring jumps of one sign are a single knot, which lies between nodes."""
    count, before = 0, 0.0
    for sign in signs:
        count, before = count + (sign != 0.0 and sign != before), sign
    return count


@kernel
def _set_up(nodes: Floats, weights: Floats, order: int, unit: float) -> tuple[Line, Floats]:
    """The grid, and a state with no knot: the normal with the data's moments at order 3, else the uniform."""
    size, first, last, mean = nodes.size, nodes.size, 0, 0.0
    steps, table, state = np.zeros((order - 1, size)), np.zeros((2, size)), np.zeros((SIGNS + 2, size))
    for j in range(size):
        table[WIDTHS, j] = (nodes[min(j + 1, size - 1)] - nodes[max(j - 1, 0)]) / (2 * unit)
        table[REACH, j] = 2.0**order / table[WIDTHS, j] ** (order - 1)
        for d in range(min(j, order - 1)):
            steps[d, j] = (nodes[j] - nodes[j - d - 1]) / ((d + 1) * unit)
        if weights[j] > 0.0:
            first, last = min(first, j), j
            mean += weights[j] * (nodes[j] - nodes[first])
    variance = mass = 0.0
    for j in range(size):
        state[U, j] = ((nodes[j] - nodes[first] - mean) / unit) ** 2
        variance += weights[j] * state[U, j]
    for j in range(size):
        state[U, j] *= 0.5 / variance if order == 3 else 0.0
        mass += table[WIDTHS, j] * math.exp(-state[U, j])
    for j in range(size):
        state[U, j] += math.log(mass)
    # Beyond the data abs(h) only falls, so no knot lies more than two nodes past them.
    return Line(steps, table, max(first - 2, 0), min(last + 2, size - 1)), state
