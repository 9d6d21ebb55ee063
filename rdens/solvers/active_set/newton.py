"""Newton's method for the values of u at a set of knots, dropping knots to keep u convex."""

import math

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.family import height
from rdens.numerics.line.integrals import DIAGONAL, MASS, UPPER, knot_integrals
from rdens.numerics.line.tents import data_masses, depth, knot_residual


@leaf_kernel
def _solve_tridiagonal(u: Floats, data: Floats, fitted: Floats, step: Floats, ratio: Floats) -> None:
    """Solve H step = fitted mass - data; `ratio` is scratch space."""
    eliminated = carried = 0.0
    for k in range(u.size):
        diagonal, upper = fitted[k, DIAGONAL], fitted[k, UPPER]
        # Where f vanishes H is singular: the floor gives a long step, which convexity then cuts short.
        floor = max(1e-13 * diagonal, 1e-7 * data[k] / (1.0 + abs(u[k])), 1e-305)
        pivot = max(diagonal - eliminated, floor)
        step[k], ratio[k] = (fitted[k, MASS] - data[k] - carried) / pivot, upper / pivot
        eliminated, carried = upper * ratio[k], upper * step[k]
    for k in range(u.size - 2, -1, -1):
        step[k] -= ratio[k] * step[k + 1]


@leaf_kernel
def _flattening_step(knots: Floats, u: Floats, step: Floats, k: int) -> float:
    """The step length at which the kink at knot k vanishes."""
    closing = -depth(knots, step, k)
    if closing <= 0.0:
        return math.inf
    room = depth(knots, u, k)
    return room / closing if room > 1e-15 * abs(u[k]) else 0.0


@leaf_kernel
def _objective(data: Floats, u: Floats, power_integral: float, rho: float) -> float:
    value = power_integral / (rho + 1.0)
    for k in range(u.size):
        value += data[k] * u[k]
    return value


@leaf_kernel
def _recentre(u: Floats, rho: float, unit: float) -> float:
    """Change the unit, if need be, to keep the peak near f = 1, where u has all its digits."""
    least = math.inf
    for k in range(u.size):
        least = min(least, u[k])
    if abs(least) * max(1.0, abs(rho)) < 0.6 or rho * least >= 1.0:
        return unit
    for k in range(u.size):
        u[k] = (u[k] - least) / (1.0 - rho * least)
    return unit / height(least, rho)


@kernel
def newton(
    t: Floats, masses: Floats, places: Indices, u: Floats, rho: float, unit: float, goal: float, steps: int
) -> tuple[Indices, Floats, float, int]:
    """Take at most `steps` steps towards a `knot_residual` of `goal`. Overwrites `places` and `u`.

    Returns the places of the knots that remain, u there, the unit, and the steps taken.
    """
    knots, step, trial = np.empty(u.size), np.empty(u.size), np.empty(u.size)
    fitted = np.empty((u.size + 1, 3))
    data, power_integral, previous = knots, 1.0, math.inf
    stale, taken = True, 0
    while True:
        size = u.size
        if stale:
            trial = trial[:size]
            for k in range(size):
                knots[k] = t[places[k]]
            data = data_masses(t, masses, places)
            power_integral = knot_integrals(knots, u, rho, unit, fitted)
        residual = knot_residual(data, fitted, u, power_integral)
        at_noise = 0.9 * previous < residual < 1e-10
        if (residual <= goal and taken > 0) or residual < 1e-14 or at_noise or taken >= steps:
            return places, u, unit, taken
        _solve_tridiagonal(u, data, fitted, step, trial)

        length, slope, blocked = 1.0, 0.0, math.inf
        for k in range(size):
            slope += (data[k] - fitted[k, MASS]) * step[k]
            if rho < 0.0 and step[k] < 0.0:
                length = min(length, 0.8 * (1.0 - rho * u[k]) / (rho * step[k]))
            if 0 < k < size - 1:
                blocked = min(blocked, _flattening_step(knots, u, step, k))
        length = min(length, blocked)

        value = _objective(data, u, power_integral, rho)
        while True:
            for k in range(size):
                trial[k] = u[k] + length * step[k]
            if length == 0.0:
                break
            power_integral = knot_integrals(knots, trial, rho, unit, fitted)
            rise = _objective(data, trial, power_integral, rho) - value
            if rise <= 0.1 * length * slope + 1e-14 * abs(value):
                break
            length *= 0.4
            if not length > 1e-200:
                return places, u, unit, taken + 1

        # Neighbours never go together: one may look flat only because the other is an ulp away.
        kept, dropped = 1, False
        for k in range(1, size):
            flat = length == blocked and k < size - 1 and _flattening_step(knots, u, step, k) <= length
            dropped = flat and not dropped
            if not dropped:
                places[kept], trial[kept] = places[k], trial[k]
                kept += 1
        places, u, trial = places[:kept], trial[:kept], u
        before, unit = unit, _recentre(u, rho, unit)
        stale = kept < size or unit != before
        previous = residual if kept == size else math.inf
        taken += 1
