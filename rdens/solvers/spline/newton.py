"""An active set of knots for

    minimise  sum w u + sum c exp(-u) + lam sum abs(D u).

Newton steps move u among the splines with the present knots, whose jumps keep their signs; a knot is dropped
when its jump reaches 0. Then knots are added where the multiplier h leaves the tube abs(h) <= lam.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel
from rdens.solvers.spline.basis import WIDTH, Basis, Line, build, from_jumps, to_jumps
from rdens.solvers.spline.multipliers import multipliers

# Rows of a grid's `table`: trapezoid widths, and the most mass that h = 1 can move to a node.
WIDTHS, REACH = range(2)
# Rows of a `state`: u; the multipliers h; and at each knot, the sign and the size of its jump.
U, H, SIGNS, JUMPS = range(4)
MOST_STEPS = 2000  # a warm start takes a few for each knot
HIGHEST, LOWEST = 600.0, -300.0  # of log f: short of overflow, and so low that the mass counts as 0
SMALL_MOVE = 0.05  # below it a series is good to 2e-13, and much quicker than exp
LEAVING = 0.01  # of its ceiling: a mass that a step overdraws by this much has not settled


class Accuracy(NamedTuple):
    """A fit is done when a Newton step gains under `goal`, and abs(h) is at most (1 + `overshoot`) lam."""

    goal: float
    overshoot: float


class Work(NamedTuple):
    """At each node: the `masses` of f, the `ceilings` that they have at the optimum, the `step` of u, and the
    masses after a `trial` of it. For each B-spline: the Hessian's `bands`, and the `changes` of the jumps."""

    masses: Floats
    ceilings: Floats
    step: Floats
    trial: Floats
    bands: Floats
    changes: Floats


@kernel
def improve(line: Line, weights: Floats, lam: float, accuracy: Accuracy, state: Floats) -> int:
    """Turn `state` into the fit at `lam`. Returns the number of steps, negated on failure."""
    size, widths, rows = weights.size, line.table[WIDTHS], np.empty((4, weights.size))
    totals = np.empty((line.steps.shape[0], size + 2))
    basis = Basis(np.empty(size + 2, np.int64), np.empty((size, WIDTH)), totals, np.empty((size, 2)))
    work = Work(rows[0], rows[1], rows[2], rows[3], np.empty((size + 4, WIDTH)), np.empty(size + 4))
    for j in range(size):
        work.masses[j] = widths[j] * math.exp(min(-state[U, j], HIGHEST))
        work.ceilings[j] = min(weights[j] + lam * line.table[REACH, j], 1.0)
    pieces = build(basis, line, state[SIGNS])
    for taken in range(1, MOST_STEPS + 1):
        gain = _newton_step(basis, pieces, weights, lam, state[SIGNS], work)
        longest = min(_blocking_length(basis, pieces, work.changes, state), 1.0)
        length = _line_search(widths, state[U], gain, longest, work)
        if not length >= 0.0:
            break
        settled = _take_step(weights, state[U], length, work) and length == 1.0 and gain < accuracy.goal
        changed = _move_jumps(basis, pieces, work.changes, length, state)
        if settled and not changed:
            h, starts = state[H], basis.starts[: pieces + 1]
            multipliers(line, starts, lam, state[SIGNS], work.step, h)
            changed = _add_knots(line, h, lam * (1.0 + accuracy.overshoot), state[SIGNS])
            if not changed:
                return taken
        if changed:
            pieces = build(basis, line, state[SIGNS])
    return -taken


@leaf_kernel
def _take_step(weights: Floats, u: Floats, length: float, work: Work) -> bool:
    """Move u, and overwrite the step with P_n - f. Returns False if a mass is still on its way out.

    There f is taken to first order in the step, so that it meets the moment conditions exactly, as h needs.
    """
    masses, ceilings, step, trial, _, _ = work
    settled = True
    for j in range(u.size):
        settled &= masses[j] * (step[j] - 1.0) <= LEAVING * ceilings[j]
        u[j] += length * step[j]
        step[j], masses[j] = weights[j] - masses[j] * (1.0 - step[j]), trial[j]
    return settled


@leaf_kernel
def _newton_step(basis: Basis, pieces: int, weights: Floats, lam: float, signs: Floats, work: Work) -> float:
    """Fill in the step of u and the changes of the jumps. Returns the objective's rate of fall."""
    starts, values, totals, _ = basis
    masses, _, step, _, bands, changes = work
    count = pieces + totals.shape[0]
    for a in range(count + 2):  # the banded solve reads two rows past the end
        changes[a] = -lam * signs[starts[a + 1]] if a < pieces - 1 else 0.0
        bands[a, 0] = bands[a, 1] = bands[a, 2] = 0.0
    from_jumps(totals, changes[:count])
    for s in range(pieces):
        r0 = r1 = r2 = h00 = h01 = h02 = h11 = h12 = h22 = 0.0
        for j in range(starts[s], starts[s + 1]):
            b0, b1, b2, mass = values[j, 0], values[j, 1], values[j, 2], masses[j]
            excess, m0, m1 = mass - weights[j], mass * b0, mass * b1
            r0, r1, r2 = r0 + excess * b0, r1 + excess * b1, r2 + excess * b2
            h00, h01, h02 = h00 + m0 * b0, h01 + m0 * b1, h02 + m0 * b2
            h11, h12, h22 = h11 + m1 * b1, h12 + m1 * b2, h22 + mass * b2 * b2
        changes[s], changes[s + 1], changes[s + 2] = changes[s] + r0, changes[s + 1] + r1, changes[s + 2] + r2
        bands[s, 0], bands[s, 1], bands[s, 2] = bands[s, 0] + h00, bands[s, 1] + h01, h02
        bands[s + 1, 0], bands[s + 1, 1], bands[s + 2, 0] = bands[s + 1, 0] + h11, h12, h22
    gain = _solve_banded(bands, changes, count)
    for s in range(pieces):
        c0, c1, c2 = changes[s], changes[s + 1], changes[s + 2]
        for j in range(starts[s], starts[s + 1]):
            step[j] = c0 * values[j, 0] + c1 * values[j, 1] + c2 * values[j, 2]
    to_jumps(totals, changes[:count])
    return gain


@leaf_kernel
def _solve_banded(bands: Floats, x: Floats, count: int) -> float:
    """Overwrite b with the x that solves H x = b, and return b'x. Row a of `bands` is H[a, a : a + 3]."""
    product = 0.0
    for a in range(count):  # where f vanishes H is singular: the ridge gives a long step, which is cut short
        bands[a, 0] += 1e-14 * bands[a, 0] + 1e-30 * abs(x[a]) + 1e-200
    for a in range(count):
        pivot = abs(bands[a, 0])
        near, far = bands[a, 1] / pivot, bands[a, 2] / pivot
        bands[a + 1, 0] -= near * bands[a, 1]
        bands[a + 1, 1] -= near * bands[a, 2]
        bands[a + 2, 0] -= far * bands[a, 2]
        x[a + 1], x[a + 2] = x[a + 1] - near * x[a], x[a + 2] - far * x[a]
        product += x[a] * x[a] / pivot
        x[a], bands[a, 1], bands[a, 2] = x[a] / pivot, near, far
    for a in range(count - 1, -1, -1):
        x[a] -= bands[a, 1] * x[a + 1] + bands[a, 2] * x[a + 2]
    return product


@leaf_kernel
def _closing_length(change: float, state: Floats, j: int) -> float:
    """The length of step at which the jump at node j reaches 0."""
    return -state[JUMPS, j] / change if change * state[SIGNS, j] < 0.0 else math.inf


@leaf_kernel
def _blocking_length(basis: Basis, pieces: int, changes: Floats, state: Floats) -> float:
    length = math.inf
    for s in range(1, pieces):
        length = min(length, _closing_length(changes[s - 1], state, basis.starts[s]))
    return max(length, 0.0)


@leaf_kernel
def _move_jumps(basis: Basis, pieces: int, changes: Floats, length: float, state: Floats) -> bool:
    """Returns whether a knot was dropped."""
    dropped = False
    for s in range(1, pieces):
        j = basis.starts[s]
        if _closing_length(changes[s - 1], state, j) <= length:
            state[SIGNS, j], state[JUMPS, j], dropped = 0.0, 0.0, True
        else:
            state[JUMPS, j] += length * changes[s - 1]
    return dropped


@leaf_kernel
def _line_search(widths: Floats, u: Floats, gain: float, length: float, work: Work) -> float:
    """A length of at most `length` that lowers the objective, or NaN. The trial masses are those there."""
    masses, ceilings, step, trial, _, _ = work
    for j in range(u.size):  # no mass may grow far past the most that it can have at the optimum
        if length * step[j] < -1.0 and widths[j] > 0.0 and u[j] + length * step[j] < -LOWEST:
            length = min(length, max(u[j] + math.log(ceilings[j] / widths[j]), 1.0) / -step[j])
    for _ in range(60):
        curved = 0.0  # the objective's rise above its tangent
        for j in range(u.size):
            move = length * step[j]
            if abs(move) < SMALL_MOVE:
                rest = 1 / 2 - move * (1 / 6 - move * (1 / 24 - move * (1 / 120 - move * (1 / 720))))
                trial[j] = masses[j] * (1.0 - move + move * move * rest)
            else:
                drop = u[j] + move
                trial[j] = widths[j] * math.exp(min(-drop, HIGHEST)) if -drop > LOWEST else 0.0
            curved += trial[j] - masses[j] * (1.0 - move)
        if curved <= 0.9 * length * gain + 1e-13:  # Armijo's rule, with room for rounding
            return length
        length *= 0.4
    return math.nan


@leaf_kernel
def _add_knots(line: Line, h: Floats, wall: float, signs: Floats) -> bool:
    """Add a knot at each peak of abs(h) beyond `wall`. Returns whether any was new."""
    added, begin = False, line.first + line.steps.shape[0] + 1
    for j in range(begin, line.last + 1):
        size, sign = abs(h[j]), math.copysign(1.0, h[j])
        if size > wall and signs[j] == 0.0:
            falls_left = j == begin or sign * h[j - 1] < size
            if falls_left and (j == line.last or sign * h[j + 1] <= size):
                signs[j], added = -sign, True
    return added
