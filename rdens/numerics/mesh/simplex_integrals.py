"""Integrals of powers of f over simplices on which the Box-Cox transform u is linear.

Most simplices are summed by the series of `simplex_series`. The rest, on which f varies widely, are
integrated here. Under the weight lambda_i lambda_j, a product of barycentric coordinates, u has a B-spline
density whose knots are its values at the vertices, with i and j repeated. Knot insertion writes that
B-spline as a convex combination of Bernstein polynomials between neighbouring values. So each integral is a
positive combination of the moments of a segment, and close or equal values cost no digits.
"""

import math
from functools import cache

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.family import height, log_drop
from rdens.numerics.line.integrals import segment_moments
from rdens.numerics.mesh.simplex_series import series, sum_series

# The `_insertion_plan`; f^power at the vertices; and space for the slots, the levels and the corners' order.
Insertion = tuple[tuple[Indices, Indices, Floats], Floats, Floats, Floats, Indices]


def second_moments(u: Floats, simplices: Indices, volumes: Floats, power: float, rho: float) -> Floats:
    """out[s, i, j], the integral of lambda_i lambda_j f^power over simplex s."""
    count, corners = simplices.shape
    if corners == 1:  # points, as in the trapezoid rule
        return (volumes[:, None] * _powers(u, power, rho)[simplices])[:, None]
    out = np.empty((count, corners, corners))
    wide = sum_series(series(power, rho, corners - 1, 2, 1e-16), u, simplices, volumes, 2, out.ravel())
    if wide.size:
        out[wide] = _by_knot_insertion(u, simplices[wide], volumes[wide], power, rho)
    return out


def hat_masses(u: Floats, simplices: Indices, volumes: Floats, rho: float, accuracy: float = 1e-16) -> Floats:
    """The mass of f under each vertex's hat function, to a relative `accuracy`."""
    return _first_moments(u, simplices, volumes, 1.0, rho, accuracy)


def hat_integrals(u: Floats, simplices: Indices, volumes: Floats, rho: float) -> tuple[Floats, Floats]:
    """The mass of f under each vertex's hat function, and each simplex's Hessian of the integral of Psi."""
    hessians = second_moments(u, simplices, volumes, 1.0 - rho, rho)
    return _masses(u, simplices, hessians, rho), hessians


@leaf_kernel
def add_hessian_product(hessians: Floats, simplices: Indices, vector: Floats, out: Floats) -> None:
    """Add to `out` the product of a vector with the sum of the simplices' Hessians."""
    for s in range(len(simplices)):
        for i in range(simplices.shape[1]):
            total = 0.0
            for j in range(simplices.shape[1]):
                total += hessians[s, i, j] * vector[np.uint64(simplices[s, j])]
            out[np.uint64(simplices[s, i])] += total


def log_power_mean(u: Floats, simplices: Indices, volumes: Floats, power: float, rho: float) -> float:
    """log(mean of f^power) / power over the mesh, which tends to the mean of log f at power 0."""
    if abs(power) < 1e-5:
        below, above = (log_power_mean(u, simplices, volumes, end, rho) for end in (-1e-5, 1e-5))
        return below + (above - below) * (power + 1e-5) / 2e-5
    return float(np.log(_first_moments(u, simplices, volumes, power, rho).sum() / volumes.sum())) / power


def anchored(u: Floats, simplices: Indices, volumes: Floats, rho: float) -> tuple[Floats, float]:
    """The same shape of f with min u = 0, and the unit that gives it mass 1."""
    u = (u - u.min()) / (1 - rho * u.min())
    return u, float(hat_masses(u, simplices, volumes, rho).sum())


def _first_moments(
    u: Floats, simplices: Indices, volumes: Floats, power: float, rho: float, accuracy: float = 1e-16
) -> Floats:
    """The integral of f^power under each vertex's hat function."""
    ndim, out = simplices.shape[1] - 1, np.zeros(u.size)
    wide = sum_series(series(power, rho, ndim, 1, accuracy), u, simplices, volumes, 1, out)
    if wide.size:
        integrate = _by_knot_insertion if ndim else second_moments
        moments = integrate(u, simplices[wide], volumes[wide], power, rho)
        out += np.bincount(simplices[wide].ravel(), np.einsum("sij->si", moments).ravel(), u.size)
    return out


def _by_knot_insertion(u: Floats, simplices: Indices, volumes: Floats, power: float, rho: float) -> Floats:
    count, corners = simplices.shape
    plan = _insertion_plan(corners - 1)
    powers, out = _powers(u, power, rho), np.empty((count, corners, corners))
    means = np.empty((corners - 1) * (corners + 1) + len(plan[0]))
    scratch, order = np.empty((2, corners + 1)), np.empty(corners, np.int64)
    _fill(u, simplices, volumes, power, rho, (plan, powers, means, scratch, order), out)
    return out


@cache
def _insertion_plan(ndim: int) -> tuple[Indices, Indices, Floats]:
    """The steps (left, right, lowest, highest), the results' slots, and the Beta densities in powers of t.

    A slot holds the mean of f^power under one B-spline, named by the sorted ranks of its knots.
    """
    size = ndim + 2
    steps: list[tuple[int, int, int, int]] = []

    @cache
    def slot(*ranks: int) -> int:
        low, high = ranks[0], ranks[-1]
        if high == low + 1:
            return low * size + ranks.count(high) - 1
        left, right = (slot(*sorted((*rest, low + 1))) for rest in (ranks[:-1], ranks[1:]))
        steps.append((left, right, low, high))
        return ndim * size + len(steps) - 1

    corners = range(ndim + 1)
    targets = [[slot(*sorted((*corners, i, j))) for j in corners] for i in corners]
    bernstein = [
        [size * math.comb(size - 1, k) * math.comb(k, q) * (-1.0) ** (k - q) for k in range(size)]
        for q in range(size)
    ]
    return np.array(steps, np.int64).reshape(-1, 4), np.array(targets), np.array(bernstein)


@kernel
def _powers(u: Floats, power: float, rho: float) -> Floats:
    out = np.empty(u.size)
    for v in range(u.size):
        out[v] = 0.0 if rho > 0.0 and height(u[v], rho) == 0.0 else math.exp(-power * log_drop(u[v], rho))
    return out


@leaf_kernel
def _fill(
    u: Floats, simplices: Indices, volumes: Floats, power: float, rho: float, work: Insertion, out: Floats
) -> None:
    (steps, targets, bernstein), powers, means, scratch, order = work
    corners, size = order.size, order.size + 1
    levels, moments = scratch[0], scratch[1]
    for s in range(len(simplices)):
        _sort_corners(u, simplices[s], levels, order)
        for k in range(corners - 1):
            peak = powers[np.uint64(simplices[s, np.uint64(order[k])])]
            z = (levels[k + 1] - levels[k]) / (1.0 - rho * levels[k]) if peak > 0.0 else 0.0
            segment_moments(z, power, rho, moments)
            for q in range(size):
                total = 0.0
                for j in range(q, size):
                    total += bernstein[q, np.uint64(j)] * moments[np.uint64(j)]
                means[np.uint64(k * size + q)] = peak * total
        for k in range(len(steps)):
            low, high = np.uint64(steps[k, 2]), np.uint64(steps[k, 3])
            inserted, span = levels[np.uint64(steps[k, 2] + 1)], levels[high] - levels[low]
            left, right = means[np.uint64(steps[k, 0])], means[np.uint64(steps[k, 1])]
            mixed = (inserted - levels[low]) * left + (levels[high] - inserted) * right
            means[np.uint64((corners - 1) * size + k)] = mixed / span if span > 0.0 else left
        scale = volumes[s] / (corners * size)
        for i in range(corners):
            for j in range(corners):
                value = scale * means[np.uint64(targets[i, j])]
                out[s, np.uint64(order[i]), np.uint64(order[j])] = 2.0 * value if i == j else value


@leaf_kernel
def _sort_corners(u: Floats, corners: Indices, levels: Floats, order: Indices) -> None:
    for i in range(corners.size):
        value, rank = u[np.uint64(corners[i])], 0
        for j in range(corners.size):
            other = u[np.uint64(corners[j])]
            rank += (other < value) | ((other == value) & (j < i))
        levels[np.uint64(rank)], order[np.uint64(rank)] = value, i


@kernel
def _masses(u: Floats, simplices: Indices, hessians: Floats, rho: float) -> Floats:
    """f = Psi'' (1 - rho u), and 1 - rho u is linear."""
    masses = np.zeros(u.size)
    for s in range(len(simplices)):
        for j in range(simplices.shape[1]):
            base = 1.0 - rho * u[np.uint64(simplices[s, j])]
            for i in range(simplices.shape[1]):
                masses[np.uint64(simplices[s, i])] += hessians[s, i, j] * base
    return masses
