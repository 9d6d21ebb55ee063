"""The one-dimensional `Concave()` fit without a grid, for alpha > 0: an active set of knots.

Each round solves for u at the knots, then adds the most violated point of every segment. Rounds work
on binned cells, which are split only where a knot may hide, so the cost is about one pass over the data.
"""

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel
from rdens.numerics.line.integrals import MASS, interpolate, knot_integrals
from rdens.numerics.line.tents import (
    coarse_cells,
    doubtful_cells,
    places_of,
    split_cells,
    tent_masses,
    violation,
)
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.knots import Knots
from rdens.solvers.active_set.newton import newton
from rdens.solvers.options import Options

MAX_ROUNDS = 400  # each round can double the knots, so only cycling gets near this
FINE_TUNING = 0.25  # cells are split once the worst tent holds less than this share of a cell's mass
FIRST_ACCURACY = 3e-2  # early knots will move, so solving for them any better is wasted


def solve_active_set(problem: Problem, space: None, options: Options, lam: None = None) -> Fit:
    rho = problem.family.rho
    goal = 1e-13 if options.tol is None else max(1e-5 * options.tol, 1e-14)  # Newton's last digits are cheap
    nodes, u, unit, steps = concave_knots(*problem.sample.distinct, rho, goal, options.maxiter, options.start)
    return Fit(Knots(nodes), u, rho, unit, Report("active set", steps))


def concave_knots(
    x: Floats, w: Floats, rho: float, goal: float, maxiter: int | None = None, start: Fit | None = None
) -> tuple[Floats, Floats, float, int]:
    """The knots, u there, the unit and the steps taken, for sorted distinct x with positive weights."""
    if start is None or not isinstance(start.space, Knots):
        knots, u = np.array([0, x.size - 1]), np.zeros(2)
    else:
        knots, u = _carry_over(x, start.space.nodes, start.u)
    return _active_set(x, w, knots, u, rho, goal, maxiter or 50_000 + x.size)


@kernel
def _carry_over(x: Floats, nodes: Floats, values: Floats) -> tuple[Indices, Floats]:
    """The data points nearest the earlier knots, and a convex u there that is 0 at its least."""
    knots, u = np.empty(nodes.size, np.int64), np.empty(nodes.size)
    count, segment, least, greatest = 0, 0, np.inf, -np.inf
    for k in range(nodes.size):
        knot = x.size - 1 if k == nodes.size - 1 else min(np.searchsorted(x, nodes[k]), x.size - 1)
        knot = 0 if k == 0 else knot
        if count > 0 and knot == knots[count - 1]:
            continue
        while segment < nodes.size - 2 and x[knot] > nodes[segment + 1]:
            segment += 1
        value = interpolate(x[knot], nodes[segment], nodes[segment + 1], values[segment], values[segment + 1])
        knots[count], u[count] = knot, value
        least, greatest = min(least, value), max(greatest, value)
        count += 1
    for k in range(count):
        # A start this steep says little about other data, and would be slow to undo.
        u[k] = u[k] - least if greatest - least < 1e9 else 0.0
    return knots[:count], u[:count]


@kernel
def _add_knots(
    t: Floats, places: Indices, u: Floats, tents: Floats, threshold: float
) -> tuple[Indices, Floats, float]:
    """Add the most violated point of each segment; also return the largest tent mass among them."""
    more_places, more_u = np.empty(2 * places.size, np.int64), np.empty(2 * places.size)
    count, largest = 0, 0.0
    for k in range(places.size):
        more_places[count], more_u[count] = places[k], u[k]
        count += 1
        if k == places.size - 1:
            break
        a, b = t[places[k]], t[places[k + 1]]
        best, worst = -1, -1.0
        for j in range(places[k] + 1, places[k + 1]):
            if tents[j] > threshold and violation(tents[j], t[j], a, b) > worst:
                best, worst = j, violation(tents[j], t[j], a, b)
        if best >= 0:
            more_places[count], more_u[count] = best, interpolate(t[best], a, b, u[k], u[k + 1])
            largest = max(largest, tents[best])
            count += 1
    return more_places[:count], more_u[:count], largest


@kernel
def _gather(values: np.ndarray, places: Indices) -> np.ndarray:
    out = np.empty(places.size, values.dtype)
    for k in range(places.size):
        out[k] = values[places[k]]
    return out


@kernel
def _active_set(
    x: Floats, w: Floats, knots: Indices, u: Floats, rho: float, goal: float, maxiter: int
) -> tuple[Floats, Floats, float, int]:
    cells = coarse_cells(x, w, knots)
    places = places_of(knots, cells.ends)
    # The unit that gives the starting density a mass of 1.
    span, fitted, unit = x[-1] - x[0], np.empty((u.size + 1, 3)), 0.0
    knot_integrals(_gather(x, knots), u, rho, span, fitted)
    for k in range(u.size):
        unit += span * fitted[k, MASS]

    steps, accuracy = 0, FIRST_ACCURACY
    for _ in range(MAX_ROUNDS):
        t = cells.points
        places, u, unit, taken = newton(t, cells.masses, places, u, rho, unit, accuracy, maxiter - steps)
        steps += taken
        if steps >= maxiter:
            break
        tents = tent_masses(t, cells.masses, places, u, rho, unit)
        more_places, more_u, largest = _add_knots(t, places, u, tents, 100.0 * goal)
        splits = 0
        if largest * t.size < FINE_TUNING:  # what is left to gain is on the scale of a cell
            doubtful, splits = doubtful_cells(cells, places, tents)
            if splits > 0:
                knots = _gather(cells.ends, more_places)
                cells = split_cells(x, w, cells, doubtful, splits)
                more_places = places_of(knots, cells.ends)
        if largest > 0.0:
            accuracy = max(goal, min(0.5 * accuracy, 0.3 * largest))
        elif splits == 0:
            if accuracy <= goal:
                break
            accuracy = goal
        places, u = more_places, more_u
    return _gather(cells.points, places), u, unit, steps
