"""The difference operator D of a one-dimensional grid: the jumps in a derivative of u.

D is applied as repeated differences, each followed by a scaling, so that it removes constants exactly
and the rounding in D'h telescopes. Its explicit rows serve for factorising and for bounding rounding.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel

ROW_ROUNDING = 1e-15  # the relative error of a sum of four products, a few ulps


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
def apply(operator: Differences, u: Floats, floor: float, jumps: Floats, rounding: Floats) -> None:
    """Fill the front of `jumps`, which is as long as u, with D u.

    `rounding` gets a bound on the effect of rounding u, which is good to an ulp of abs(u) + floor.
    """
    rates, stencils = operator
    for j in range(u.size):
        jumps[j] = u[j]
    for k in range(rates.shape[0]):
        for i in range(u.size - k - 1):
            jumps[i] = (jumps[i + 1] - jumps[i]) * rates[k, i]
    for i in range(stencils.shape[0]):
        size = 0.0
        for j in range(stencils.shape[1]):
            size += abs(stencils[i, j]) * (abs(u[i + j]) + floor)
        rounding[i] = ROW_ROUNDING * size


@leaf_kernel
def apply_transpose(operator: Differences, h: Floats, masses: Floats, rounding: Floats) -> None:
    """Fill `masses` with D'h, and `rounding` with a bound on the effect of rounding h."""
    rates, stencils = operator
    for j in range(masses.size):
        masses[j], rounding[j] = h[j] if j < h.size else 0.0, 0.0
    for k in range(rates.shape[0] - 1, -1, -1):
        previous = 0.0
        for i in range(masses.size - k - 1):
            scaled = masses[i] * rates[k, i]
            masses[i], previous = previous - scaled, scaled
        masses[max(masses.size - k - 1, 0)] = previous
    for i in range(h.size):
        for j in range(stencils.shape[1]):
            rounding[i + j] += ROW_ROUNDING * abs(stencils[i, j] * h[i])


@leaf_kernel
def residual_size(residuals: Floats, rounding: Floats, u: Floats, power_integral: float) -> float:
    """The size of P_n - f - D'h beyond rounding: its mass up to any node, or its effect on the objective."""
    running = largest = effect = 0.0
    for j in range(u.size):
        running += residuals[j]
        largest = max(largest, abs(running) - rounding[j])
        effect += max(abs(residuals[j]) - rounding[j], 0.0) * abs(u[j])
    return max(largest, effect / power_integral) if running == running else math.inf
