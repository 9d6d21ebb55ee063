"""The difference operator D of a one-dimensional grid: the jumps in a derivative of u.

D is applied as repeated differences, each followed by a scaling, so that it removes constants exactly
and the rounding in D'h telescopes. Its explicit rows serve for factorising and for bounding rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats, kernel, leaf_kernel

ROUNDING = 1e-15
SOLUTION_FLOOR = 10.0  # a returned u is good to an ulp of abs(u) plus this, the largest shift of its origin


class Differences(NamedTuple):
    """`rates[k]` scales difference k + 1; row i of D is `stencils[i]`, on the nodes from i."""

    rates: Floats
    stencils: Floats


@kernel
def differences(nodes: Floats, order: int, unit: float, sign: float) -> Differences:
    rates = np.empty((order, nodes.size))
    for k in range(1, order + 1):
        for i in range(nodes.size - k):
            rates[k - 1, i] = sign if k == order else k * unit / (nodes[i + k] - nodes[i])
    stencils = np.empty((max(nodes.size - order, 0), order + 1))
    for i in range(stencils.shape[0]):
        stencils[i, 0] = 1.0
        for k in range(order):  # the transpose, from the last difference to the first
            previous = 0.0
            for j in range(k + 1):
                scaled = stencils[i, j] * rates[order - 1 - k, i + j]
                stencils[i, j], previous = previous - scaled, scaled
            stencils[i, k + 1] = previous
    return Differences(rates, stencils)


@leaf_kernel
def apply(rates: Floats, stencils: Floats, u: Floats, floor: float, jumps: Floats, noise: Floats) -> None:
    """Fill the front of `jumps`, which is as long as u, with D u.

    `noise` gets a bound on the effect of rounding u, which is good to an ulp of abs(u) + floor.
    """
    for j in range(u.size):
        jumps[j] = u[j]
    for k in range(rates.shape[0]):
        for i in range(u.size - k - 1):
            jumps[i] = (jumps[i + 1] - jumps[i]) * rates[k, i]
    for i in range(stencils.shape[0]):
        size = 0.0
        for j in range(stencils.shape[1]):
            size += abs(stencils[i, j]) * (abs(u[i + j]) + floor)
        noise[i] = ROUNDING * size


@leaf_kernel
def apply_transpose(rates: Floats, stencils: Floats, h: Floats, masses: Floats, noise: Floats) -> None:
    """Fill `masses` with D'h, and `noise` with a bound on the effect of rounding h."""
    for j in range(masses.size):
        masses[j], noise[j] = h[j] if j < h.size else 0.0, 0.0
    for k in range(rates.shape[0] - 1, -1, -1):
        previous = 0.0
        for i in range(masses.size - k - 1):
            scaled = masses[i] * rates[k, i]
            masses[i], previous = previous - scaled, scaled
        masses[max(masses.size - k - 1, 0)] = previous
    for i in range(h.size):
        for j in range(stencils.shape[1]):
            noise[i + j] += ROUNDING * abs(stencils[i, j] * h[i])


@leaf_kernel
def residual_size(residuals: Floats, noise: Floats, u: Floats, power_integral: float) -> float:
    """The size of P_n - f - D'h beyond rounding: its mass up to any node, or its effect on the objective."""
    running = largest = effect = 0.0
    for j in range(u.size):
        running += residuals[j]
        largest = max(largest, abs(running) - noise[j])
        effect += max(abs(residuals[j]) - noise[j], 0.0) * abs(u[j])
    return max(largest, effect / power_integral) if running == running else math.inf


def jumps_of(operator: Differences, u: Floats, floor: float = 0.0) -> tuple[Floats, Floats]:
    """D u, and the bound on its rounding."""
    jumps, noise = np.empty((2, u.size))
    apply(*operator, u, floor, jumps, noise)
    return jumps[: len(operator.stencils)], noise[: len(operator.stencils)]
