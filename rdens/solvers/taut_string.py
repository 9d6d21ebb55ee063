"""Monotone fits and total variation of order 1, without a grid and for every alpha.

F is the shortest path from (lo, 0) to (hi, 1) through a tube around F_n: Grenander's estimator has a
wall on one side only. The string is pulled through a few of the data's gates, and gates that it
misses are added until it misses none.
"""

import math

import numpy as np

from rdens.errors import NoSolutionError
from rdens.numerics.arrays import Flags, Floats, Indices, kernel
from rdens.problem.convex import MAX_NODES, Problem
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.steps import Steps, Tube, tube_of
from rdens.solvers.options import Options

STRIDE = 64  # between the first gates of a large sample
SPARSE_ROUNDS = 5  # after these, every gate is opened
HIGHEST_LOG_F = 700.0  # a little short of overflow
PINCH = 1e-12  # walls that just meet would pinch a step to nothing, so they are moved apart by this share


def solve_taut_string(problem: Problem, space: None, options: Options, lam: float | None = None) -> Fit:
    x, w = problem.sample.distinct
    tube = _passable_tube(problem, lam)
    chosen = np.zeros(x.size, dtype=bool)
    chosen[:: STRIDE if x.size > STRIDE**2 else 1] = True
    string = np.array([[tube.start, tube.end], [0.0, 1.0]])
    margin, rounds = -math.inf, 0
    while True:
        points, gates, missed = _open_gates(x, w, tube, string, margin, chosen)
        if rounds and not missed:
            break
        corners, sides = _pull(gates)
        string = np.array([gates[0, corners], gates[1 + sides, corners]])
        touched, rounds = points[corners], rounds + 1
        margin = 0.0 if lam is None else math.sqrt(STRIDE) / x.size if rounds < SPARSE_ROUNDS else math.inf
        # Against a single wall the string only moves away from the gates that it has cleared.
        if chosen.all() or (lam is None and rounds == 2):
            break
    knots, masses = _steps(w, tube, string[0], touched[1:-1], sides[1:-1])
    log_f = np.log(masses) - np.log(np.diff(knots))
    if (top := log_f.max()) > HIGHEST_LOG_F:
        low, high = knots[log_f.argmax() :][:2]
        raise ValueError(
            f"The density between {low:g} and {high:g} would be too high for floating point. "
            "Raise such tiny values to 1e-300, or give a grid."
        )
    return Fit(Steps(knots), top - log_f, 0.0, math.exp(-top), Report("taut string", rounds), lam=lam)


def rough_string(
    x: Floats, w: Floats, lumps: Floats, ends: tuple[float, float], lam: float
) -> tuple[Floats, Floats]:
    """The knots and heights of total variation at `lam`, to a few digits, for trying many fits.

    Each sorted x stands for a run of points of weight w, of which `lumps` lies at x itself.
    """
    gates = np.empty((3, x.size + 2))
    middles, room = w.cumsum() - w / 2, np.maximum(lam - lumps / 2, PINCH)
    gates[0, 1:-1], gates[1, 1:-1], gates[2, 1:-1] = x, middles - room, middles + room
    first, last = int(x[0] == ends[0]), x.size + int(x[-1] < ends[1])
    gates[:, first], gates[:, last] = (ends[0], 0, 0), (ends[1], 1, 1)
    corners, sides = _pull(np.ascontiguousarray(gates[:, first : last + 1]))
    knots, levels = gates[0, first + corners], gates[1 + sides, first + corners]
    return knots, np.maximum(levels[1:] - levels[:-1], 0.0) / (knots[1:] - knots[:-1])


def least_lam(problem: Problem) -> float:
    """The narrowest tube through which a string can pass."""
    (x, w), (low, high) = problem.sample.distinct, problem.domain[0]
    return float(max(w.max() / 2, w[0] * (x[0] == low), w[-1] * (x[-1] == high)))


def string_lams(problem: Problem, space: None) -> tuple[float, float]:
    """A usual lam and the least one, if a string can spend the problem's budget."""
    narrowest = least_lam(problem)
    roughest = solve_taut_string(problem, None, Options(), narrowest)
    if (share := roughest.space.spent(problem, roughest)) < 1:
        raise NoSolutionError(
            f"A fit without a grid can spend {share:.4g} of this budget at most; the rest would go on "
            "spikes of no width at the data points. Lower the budget, or give a grid."
        )
    return max(narrowest, 0.05), narrowest


def _passable_tube(problem: Problem, lam: float | None) -> Tube:
    """The tube of a monotone fit, or of total variation at `lam`, if a density fits in it."""
    tube = tube_of(problem, lam)
    if lam is None:
        held_ends, extent = problem.regularizer.holds_ends, problem.sample.extent[0]
        for held, end, extreme in zip(held_ends, tube[:2], extent, strict=True):
            if held and end == extreme:
                raise _atom_at_end(problem, end)
        return tube
    if lam < (narrowest := least_lam(problem)) * (1 - PINCH):
        raise NoSolutionError(
            f"With lam={lam:g} the fit would put an atom on a data point: lam must be at least half of "
            "every point's weight, and the whole weight at an end of the domain. "
            f"Use lam >= {narrowest * 1.00001:.6g}, leave lam to be chosen, or give a grid."
        )
    lam = max(lam, narrowest) * (1 + PINCH)
    return tube._replace(below=lam, above=lam)


def _atom_at_end(problem: Problem, end: float) -> NoSolutionError:
    x, (low, high) = problem.sample.distinct[0], problem.domain[0]
    rounded = round(1 / max(np.diff(x).min() / (high - low), 1 / MAX_NODES)) + 1
    nodes = rounded if rounded <= min(MAX_NODES, 50 * x.size) else math.isqrt(x.size)
    return NoSolutionError(
        f"An observation lies exactly at the closed end {end:g}, so a monotone fit would put an atom there. "
        f"Give a grid whose step is the data's rounding, such as grid={max(nodes, 4)}, or move the bound."
    )


def _steps(w: Floats, tube: Tube, knots: Floats, touched: Indices, sides: Indices) -> tuple[Floats, Floats]:
    """The knots and each step's mass, summed from the weights so that tiny steps keep their digits."""
    # On the lower wall a knot's own weight belongs to the step before it, on the upper wall to the next.
    firsts = np.concatenate(([0], touched + 1 - sides, [w.size]))
    masses, holding = np.zeros(sides.size + 1), np.diff(firsts) > 0
    masses[holding] = np.add.reduceat(w, firsts[:-1][holding])
    masses += np.diff(np.concatenate(([0.0], np.where(sides, tube.above, -tube.below), [0.0])))
    with np.errstate(over="ignore", invalid="ignore"):  # a step too high for floating point stays a step
        heights = masses / np.diff(knots)
        level = np.abs(heights[:-1] / heights[1:] - 1) <= 1e-12
    bends = np.flatnonzero(np.concatenate(([True], ~level)))
    return np.append(knots[bends], knots[-1]), np.add.reduceat(masses, bends)


@kernel
def _open_gates(
    x: Floats, w: Floats, tube: Tube, string: Floats, margin: float, chosen: Flags
) -> tuple[Indices, Floats, int]:
    """Choose the data points at which the string comes within `margin` of a wall.

    Returns the chosen points; their place, lower wall and upper wall, between the two fixed ends; and
    how many new ones the string misses.
    """
    points, gates = np.empty(x.size + 2, np.int64), np.empty((3, x.size + 2))
    gates[0, 0], gates[1, 0], gates[2, 0] = tube.start, 0.0, 0.0
    count, missed, i, before = 1, 0, 0, 0.0
    if x[0] == tube.start:
        i, before = 1, w[0]
    for k in range(string.shape[1] - 1):
        left, right, level = string[0, k], string[0, k + 1], string[1, k]
        slope = (string[1, k + 1] - level) / (right - left)
        while i < x.size and x[np.uint64(i)] < right:
            at = np.uint64(i)
            after, height = before + w[at], level + slope * (x[at] - left)
            lower, upper = after - tube.below, before + tube.above
            room = min(height - lower, upper - height)
            if chosen[at] or not room > margin:
                missed += not (chosen[at] or room > -1e-14)
                chosen[at], points[count] = True, i
                gates[0, count], gates[1, count], gates[2, count] = x[at], min(lower, upper), upper
                count += 1
            i, before = i + 1, after
    gates[0, count], gates[1, count], gates[2, count] = tube.end, 1.0, 1.0
    return points[: count + 1], gates[:, : count + 1].copy(), missed


@kernel
def _pull(gates: Floats) -> tuple[Indices, Indices]:
    """The gates at which the string bends, ends included, and whether it touches the upper wall there.

    From the last fixed corner, one chain hugs each wall; a chain that is crossed gives up its first link.
    """
    size = gates.shape[1]
    chains, heads, tails = np.empty((2, size), np.int64), np.zeros(2, np.int64), np.zeros(2, np.int64)
    corners, sides = np.zeros(size, np.int64), np.zeros(size, np.int64)
    count, apex_x, apex_y = 1, gates[0, 0], 0.0
    for i in range(1, size):
        for side in range(2):
            x, y, sign, other = gates[0, i], gates[1 + side, i], 2.0 * side - 1.0, 1 - side
            if abs(y) == math.inf or (i == size - 1 and side == 0):
                continue
            while tails[side] > heads[side]:
                last, from_x, from_y = chains[side, tails[side] - 1], apex_x, apex_y
                if tails[side] > heads[side] + 1:
                    previous = chains[side, tails[side] - 2]
                    from_x, from_y = gates[0, previous], gates[1 + side, previous]
                last_x, last_y = gates[0, last], gates[1 + side, last]
                if sign * ((y - last_y) * (last_x - from_x) - (last_y - from_y) * (x - last_x)) > 0.0:
                    break
                tails[side] -= 1
            while tails[side] == heads[side] and tails[other] > heads[other]:
                first = chains[other, heads[other]]
                first_x, first_y = gates[0, first], gates[1 + other, first]
                turn = (y - first_y) * (first_x - apex_x) - (first_y - apex_y) * (x - first_x)
                if first == i or sign * turn >= 0.0:
                    break
                corners[count], sides[count], apex_x, apex_y = first, other, first_x, first_y
                count += 1
                heads[other] += 1
            chains[side, tails[side]] = i
            tails[side] += 1
    for link in range(heads[1], tails[1]):
        corners[count], sides[count] = chains[1, link], 1
        count += 1
    return corners[:count], sides[:count]
