"""Integrals of powers of f over a segment on which the Box-Cox transform u is linear.

Everything is anchored at the segment's denser end, where f = f0 and b0 = 1 - rho u0. If u rises by
b0 z along the segment, then f = f0 (1 - rho z t)^(1/rho) for t in [0, 1].
"""

import math

import numpy as np

from rdens.numerics.arrays import Floats, leaf_kernel
from rdens.numerics.family import box_cox, height, log_drop

RECIPROCALS = 1.0 / np.arange(1.0, 257.0)
MASS, DIAGONAL, UPPER = range(3)


@leaf_kernel
def segment_moments(z: float, power: float, rho: float, out: Floats) -> None:
    """Fill out[k] with M_k, the integral of t^k (1 - rho z t)_+^(power/rho) over [0, 1], for z >= 0.

    By parts, (power + (k + 1) rho) z M_k = k M_(k-1) - (f(1) / f0)^(power + rho).
    """
    count = out.size
    if z * max(abs(power), 4.0 * abs(rho)) <= 0.04 * count * count:  # higher moments cancel sooner
        # The binomial series gives the last moment and the far end; the recurrence is stable downwards.
        term, far_end, moment = 1.0, 1.0, RECIPROCALS[count - 1]
        for n in range(RECIPROCALS.size - count):  # six dimensions need up to 200 terms
            term *= (n * rho - power) * z * RECIPROCALS[n]
            far_end += term
            moment += term * RECIPROCALS[np.uint64(n + count)]
            if abs(term) < 1e-16:
                break
        far_end *= 1.0 - rho * z
        for k in range(count - 1, 0, -1):
            out[k] = moment
            moment = ((power + (k + 1) * rho) * z * moment + far_end) * RECIPROCALS[k - 1]
        out[0] = moment
        return
    drop = log_drop(z, rho)
    if rho < 0.0 and power < -rho * (count + 0.5):
        # Near a pole of the recurrence. With b = 1 - rho z t, take differences of the integrals of
        # b^(power/rho + k), since t = (b - 1) / (-rho z).
        for k in range(count):
            out[k] = box_cox(drop, power + (k + 1) * rho) / z
        for k in range(1, count):
            for j in range(count - 1, k - 1, -1):
                out[j] = (out[j] - out[j - 1]) / (-rho * z)
        return
    far_end = math.exp(-(power + rho) * drop)
    out[0] = box_cox(drop, power + rho) / z
    for k in range(1, count):
        out[k] = (k * out[k - 1] - far_end) / ((power + (k + 1) * rho) * z)


@leaf_kernel
def hat_masses(left: float, right: float, rho: float, pair: Floats) -> tuple[float, float]:
    """The integrals of (1 - t) f and t f as u runs from `left` to `right`; `pair` is scratch space."""
    dense = min(left, right)
    peak = height(dense, rho)
    if peak == 0.0:
        return 0.0, 0.0
    segment_moments(abs(right - left) / (1.0 - rho * dense), 1.0, rho, pair)
    near, far = peak * (pair[0] - pair[1]), peak * pair[1]
    return (near, far) if left <= right else (far, near)


@leaf_kernel
def cell_masses(u: Floats, rho: float, lefts: Floats, rights: Floats, pair: Floats) -> None:
    """`hat_masses` between each value of u and the next."""
    # Most cells are short. About their middles a fixed run of the binomial series is exact, and vectorises.
    for j in range(u.size - 1):
        y = (u[j + 1] - u[j]) / (2.0 - rho * (u[j] + u[j + 1]))
        term, even, odd = 0.5, 0.5, 0.0
        for n in range(0, 12, 2):
            term *= (n * rho - 1.0) * RECIPROCALS[n] * y
            odd += term * RECIPROCALS[n + 2]
            term *= ((n + 1) * rho - 1.0) * RECIPROCALS[n + 1] * y
            even += term * RECIPROCALS[n + 2]
        lefts[j], rights[j] = even - odd, even + odd
    for j in range(u.size - 1):
        middle = 0.5 * (u[j] + u[j + 1])
        if abs(u[j + 1] - u[j]) * max(0.5, abs(rho)) < 0.12 * (1.0 - rho * middle):
            f = height(middle, rho)
            lefts[j], rights[j] = f * lefts[j], f * rights[j]
        else:
            lefts[j], rights[j] = hat_masses(u[j], u[j + 1], rho, pair)


@leaf_kernel
def hat_derivatives(
    left: float, right: float, rho: float, triple: Floats
) -> tuple[float, float, float, float, float]:
    """`hat_masses`, then the integrals of Psi'' times (1 - t)^2, t (1 - t) and t^2, for the price of one."""
    dense = min(left, right)
    peak = height(dense, rho)
    if peak == 0.0:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    inverse_base = 1.0 / (1.0 - rho * dense)
    z = abs(right - left) * inverse_base
    segment_moments(z, 1.0 - rho, rho, triple)
    # f = Psi'' (1 - rho u)
    far_mass = peak * (triple[1] - rho * z * triple[2])
    near_mass = peak * (triple[0] - rho * z * triple[1]) - far_mass
    peak *= inverse_base
    far, cross = peak * triple[2], peak * (triple[1] - triple[2])
    near = peak * (triple[0] - triple[1]) - cross
    if left <= right:
        return near_mass, far_mass, near, cross, far
    return far_mass, near_mass, far, cross, near


@leaf_kernel
def interpolate(x: float, a: float, b: float, at_a: float, at_b: float) -> float:
    """Linear interpolation from the lower value, so that a huge one costs no digits."""
    if at_a <= at_b:
        return at_a + (at_b - at_a) * ((x - a) / (b - a))
    return at_b + (at_a - at_b) * ((b - x) / (b - a))


@leaf_kernel
def knot_integrals(knots: Floats, u: Floats, rho: float, unit: float, out: Floats) -> float:
    """Return the integral of f^alpha, and fill row k of `out`, which has one spare row, for knot k.

    The columns are MASS, that of f under the knot's hat function, and the DIAGONAL and UPPER entries
    of the Hessian of the integral of Psi(u).
    """
    triple = out[-1]
    mass = diagonal = power_integral = 0.0
    for k in range(u.size):
        length = left = right = near = cross = far = 0.0
        if k < u.size - 1:
            length = (knots[k + 1] - knots[k]) / unit
            left, right, near, cross, far = hat_derivatives(u[k], u[k + 1], rho, triple)
        out[k, MASS], out[k, DIAGONAL] = mass + length * left, diagonal + length * near
        out[k, UPPER] = length * cross
        power_integral += out[k, MASS] * (1.0 - rho * u[k])  # f^alpha = f (1 - rho u)
        mass, diagonal = length * right, length * far
    return power_integral
