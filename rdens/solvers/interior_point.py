"""A primal-dual interior-point method, with Mehrotra's predictor and corrector, for min F(u) + J(D u).

Optimality is grad F = D'h, with each h_i in an interval: [0, inf) for the constraint (D u)_i >= 0,
[-lam, lam] for total variation, the whole line for an equation. Each finite end is a side, with the
`room` left to it and a `part` of (D u)_i = lower part - upper part; the method drives room * part to 0.
Eliminating the parts leaves

    [ H  -D'   ] [du]   [ D'h - grad F                ]
    [ D  theta ] [dh] = [ sum sign target / room - D u ]      theta = sum part / room, over a row's sides.

The central path is weighted, room * part = mu * weight, since rows can differ in scale by many orders.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel

# Rows of the table that describes the sides.
SIGN, ROOM, PART, TARGET = range(4)
# Rows of `System.rows`.
JUMP, ROUNDING, WEIGHT = range(3)
LARGEST_MU = 0.3  # a larger gap forgets the start
NEAR_GOAL = 30.0  # times the goal: close enough to stop once progress stalls, and still within the tolerance


class System(Protocol):
    """F, D and the Newton system.

    `linearise` refreshes `rows`, whose three rows begin with D u, a bound on its rounding, and
    the path's weights.
    """

    rows: Floats

    def linearise(self, u: Floats, h: Floats) -> tuple[float, float]:
        """Evaluate at (u, h). Return the size of grad F - D'h, and the part of it that mu must wait for."""

    def factorise(self, theta: Floats) -> None: ...

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        """(du, dh), given the lower block of the right-hand side."""

    def step_limit(self, u: Floats, du: Floats) -> float:
        """The longest step, at most 1, over which the quadratic model of F can be trusted."""


class PrimalDual(NamedTuple):
    u: Floats
    h: Floats
    steps: int
    error: float


def interior_point(
    system: System,
    u: Floats,
    h: Floats,
    low: Floats,
    high: Floats,
    mu: float,
    goal: float,
    maxiter: int,
    *,
    warm: bool = False,
) -> PrimalDual:
    """Start at the gap `mu` from u, which need not be feasible, and h strictly between `low` and `high`.

    A `warm` u is close to the answer, so the rows that are well inside their ends keep their values.
    Returns the best iterate once the gap and the residual reach `goal`, or stop falling.
    """
    residual, unsettled = system.linearise(u, h)
    owners, sides = _centre(h, low, high, system.rows, mu, warm)
    theta, right = np.empty((2, h.size))
    best, stalled, infeasible, length = PrimalDual(u, h, 0, math.inf), 0, mu if warm else 1.0, 1.0
    for steps in range(maxiter + 1):
        mu, mismatch = _prepare(owners, sides, system.rows, theta, right)
        error = max(residual, mu, mismatch, infeasible)
        stalled = 0 if error < 0.7 * best.error or best.error > NEAR_GOAL * goal else stalled + 1
        if error < best.error or (best.error > 1e-3 and error < math.inf):
            best = PrimalDual(u, h, steps, error)
        if error <= goal or stalled > 4 or steps == maxiter or not error < math.inf:
            break
        system.factorise(theta)
        du, dh = system.solve(right)
        if owners.size:
            # Keep mu from outrunning the residual, which F's curvature renews at every step. Only far from
            # the answer may mu rise again: near it, that would start a cycle.
            lagging = min((10.0 if unsettled > 0.05 else 0.5) * mu, 0.01 * unsettled, 0.01)
            floor = max(lagging, 1e-20 * goal, mu * (1.0 - length))
            _correct(owners, sides, system.rows, dh, mu, floor, right)
            du, dh = system.solve(right)
        primal, dual = _advance(owners, sides, dh, system.step_limit(u, du), 0.99 if length > 0.5 else 0.9)
        u, h = u + primal * du, h + dh
        infeasible, length = infeasible * (1.0 - primal), min(primal, dual)
        residual, unsettled = system.linearise(u, h)
    return best._replace(steps=steps)


@kernel
def _centre(
    h: Floats, low: Floats, high: Floats, rows: Floats, mu: float, warm: bool
) -> tuple[Indices, Floats]:
    """The row that owns each side, and the table of sides."""
    count = 0
    for i in range(h.size):
        count += int(low[i] > -math.inf) + int(high[i] < math.inf)
    owners, sides, k = np.empty(count, np.int64), np.empty((4, count)), 0
    for sign in (1.0, -1.0):
        for i in range(h.size):
            end = low[i] if sign > 0.0 else high[i]
            if sign * end > -math.inf:
                room = sign * (h[i] - end)
                actual, central = max(sign * rows[JUMP, i], 0.0), mu * rows[WEIGHT, i] / room
                owners[k], sides[SIGN, k], sides[ROOM, k] = i, sign, room
                sides[PART, k] = sides[TARGET, k] = max(actual, central) if warm else actual + central
                k += 1
    return owners, sides


@leaf_kernel
def _prepare(
    owners: Indices, sides: Floats, rows: Floats, theta: Floats, right: Floats
) -> tuple[float, float]:
    """Fill theta and the predictor's right-hand side. Return mu, and how far D u is from its parts."""
    for row in range(theta.size):
        theta[row], right[row] = 0.0, 0.0
    for k in range(owners.size):
        i = np.uint64(owners[k])
        theta[i] += sides[PART, k] / sides[ROOM, k]
        right[i] -= sides[SIGN, k] * sides[PART, k]
    gap = mismatch = 0.0
    for k in range(owners.size):
        i = np.uint64(owners[k])
        price = sides[ROOM, k] / rows[WEIGHT, i]
        gap += price * sides[PART, k]
        mismatch += price * max(abs(rows[JUMP, i] + right[i]) - rows[ROUNDING, i], 0.0)
    for row in range(theta.size):
        # Chasing rounding would only stir u.
        if abs(rows[JUMP, row] + right[row]) > 0.3 * rows[ROUNDING, row]:
            right[row] = -rows[JUMP, row]
    return gap / max(owners.size, 1), mismatch / max(owners.size, 1)


@leaf_kernel
def _correct(
    owners: Indices, sides: Floats, rows: Floats, dh: Floats, mu: float, floor: float, right: Floats
) -> None:
    """From the predictor dh, set the corrector's targets for room * part, and add them to `right`."""
    # Where the predictor changes room by the fraction r, it changes part by the fraction -(1 + r).
    fastest = 1.0
    for k in range(owners.size):
        r = sides[TARGET, k] = sides[SIGN, k] * dh[np.uint64(owners[k])] / sides[ROOM, k]
        fastest = max(fastest, max(-r, 1.0 + r))
    length, total = 1.0 / fastest, 0.0
    for k in range(owners.size):
        r, product = sides[TARGET, k], sides[ROOM, k] * sides[PART, k]
        weight = rows[WEIGHT, np.uint64(owners[k])]
        total += product / weight * (1.0 + length * r) * (1.0 - length * (1.0 + r))
    aim = min(max(mu * (total / (owners.size * mu)) ** 3, floor), LARGEST_MU)
    trust = length if length > 0.1 else 0.0  # the second-order term of a short predictor only misleads
    for k in range(owners.size):
        i, r = np.uint64(owners[k]), sides[TARGET, k]
        sides[TARGET, k] = aim * rows[WEIGHT, i] + trust * sides[ROOM, k] * sides[PART, k] * r * (1.0 + r)
        right[i] += sides[SIGN, k] * sides[TARGET, k] / sides[ROOM, k]


@leaf_kernel
def _advance(
    owners: Indices, sides: Floats, dh: Floats, limit: float, fraction: float
) -> tuple[float, float]:
    """Move the parts and the rooms, each at most `fraction` of the way to 0; return the two step lengths.

    dh is scaled in place, so that h and its rooms take exactly the same step.
    """
    primal = dual = 0.0
    for k in range(owners.size):
        r = sides[SIGN, k] * dh[np.uint64(owners[k])] / sides[ROOM, k]
        change = sides[TARGET, k] = sides[TARGET, k] / (sides[ROOM, k] * sides[PART, k]) - 1.0 - r
        primal, dual = max(primal, -change), max(dual, -r)
    primal, dual = min(limit, fraction / primal), min(1.0, fraction / dual)
    for i in range(dh.size):
        dh[i] *= dual
    for k in range(owners.size):
        sides[ROOM, k] += sides[SIGN, k] * dh[np.uint64(owners[k])]
        sides[PART, k] *= 1.0 + primal * sides[TARGET, k]
    return primal, dual
