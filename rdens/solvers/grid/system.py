"""The Newton system of a one-dimensional grid problem, for `interior_point`.

The unknowns are interleaved: each u_j is followed by one multiplier for each term, that of the row beside
node j. That makes the matrix banded. It is factorised whole: the normal equations lose twice the digits,
and break down at order 3 on 300 nodes.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.algebra.banded import Factors, factorise, substitute
from rdens.numerics.arrays import Floats, kernel, leaf_kernel
from rdens.numerics.family import box_cox, box_coxes, height
from rdens.numerics.line.differences import Differences, apply, apply_transpose, residual_size
from rdens.solvers import interior_point as ipm
from rdens.solvers.grid.stated import GridProblem

# Rows of the table of nodes. SHARE is the part of the duality gap that the rows near a node are allowed.
DATA, CELL, HEIGHT, BASE, RESIDUAL, ROUNDING, CURVATURE, NODE_SCALE, SHARE, MOVED, MOVED_ROUNDING = range(11)
ROW_SCALE = 3  # follows the rows that `interior_point` reads
POLE_FROM = 0.1  # the abs(rho) beyond which the pole is the better origin
EVEN_SHARE = 0.1  # of the gap, spread evenly so that no row's weight vanishes
NEAREST_POLE = 0.9  # the share of the way to the pole that a step may go

Operators = tuple[Differences, ...]  # one for each term; the compiler sees how many, and so the bandwidth


class Transform(NamedTuple):
    """The variable is u - `origin`. `level` is the typical f^rho, which for rho > 0 it may not show."""

    rho: float
    origin: float
    level: float


class GridSystem:
    """F(u) = w'u + c'Psi(u), with lengths in the operators' unit; the last is of the highest order.

    Away from rho = 0 the origin is the pole u = 1/rho, so that densities far from 1 keep their digits.
    A quadratic penalty is the equation D u + `softness` h = 0.
    """

    def __init__(self, stated: GridProblem, typical_h: Floats, softness: Floats | None) -> None:
        grid, rho, operators = stated.grid, stated.family.rho, stated.operators
        self.rho, self.softness, last = rho, softness, operators[-1]
        self.origin = 1 / rho if abs(rho) > POLE_FROM else 0.0
        self.operators = tuple(operator.differences for operator in operators)
        self.count = sum(operator.size for operator in operators)
        cells = grid.widths / last.length
        self.table = _tabulate(grid.weights, cells, last.sizes, last.differences, typical_h)
        self.rows = np.empty((4, grid.nodes.size * len(operators)))
        self.factors = Factors.empty(grid.nodes.size * (len(operators) + 1), 2 * len(operators) + 1)

    def transform(self, drops: Floats) -> Floats:
        """The variable at which -log f equals `drops`."""
        return np.exp(-self.rho * drops) / -self.rho if self.origin else box_coxes(drops, self.rho)

    def linearise(self, u: Floats, h: Floats, level: float = 1.0) -> tuple[float, float]:
        transform = Transform(self.rho, self.origin, level)
        size = _linearise(self.table, self.operators, u, h, transform, self.rows)
        if self.softness is not None:
            self.rows[ipm.JUMP, : self.count] += self.softness * h
        return size, size

    def factorise(self, theta: Floats) -> None:
        diagonal = theta if self.softness is None else theta + self.softness
        _factorise(self.table, self.operators, self.rows, diagonal, self.factors)

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        return _solve(self.table, self.operators, self.rows, right, self.factors)

    def step_limit(self, u: Floats, du: Floats) -> float:
        return _step_limit(self.table, du, self.rho)


@kernel
def _tabulate(
    weights: Floats, cells: Floats, sizes: Floats, operator: Differences, typical_h: Floats
) -> Floats:
    table, count, total = np.empty((11, weights.size)), typical_h.size, 0.0
    for j in range(weights.size):
        own, near = min(j, count - 1), min(max(j - 1, 0), count - 1)
        table[DATA, j], table[CELL, j] = weights[j], cells[j]
        table[SHARE, j] = sizes[2, own] * sizes[0, own] / sizes[1, own]  # mass * span / reach
        total += table[SHARE, j] * (j < count)
        # Pivoting compares rows, so each node's equation is scaled to its natural size.
        table[NODE_SCALE, j] = 1.0 / (abs(operator.stencils[near, 1]) * typical_h[near])
    for j in range(weights.size):
        table[SHARE, j] = table[SHARE, j] / total + EVEN_SHARE / weights.size
    return table


@leaf_kernel
def _linearise(
    table: Floats, operators: Operators, v: Floats, h: Floats, transform: Transform, rows: Floats
) -> float:
    first = len(operators[0].stencils)
    apply_transpose(operators[0], h[:first], table[RESIDUAL], table[ROUNDING])
    for term in range(1, len(operators)):
        count = len(operators[term].stencils)
        apply_transpose(operators[term], h[first : first + count], table[MOVED], table[MOVED_ROUNDING])
        for j in range(v.size):
            table[RESIDUAL, j] += table[MOVED, j]
            table[ROUNDING, j] += table[MOVED_ROUNDING, j]
        first += count
    power_integral, first = _linearise_nodes(table, v, transform), 0
    for term in range(len(operators)):
        stencils = operators[term].stencils
        apply(operators[term], v, 0.0, rows[ipm.JUMP, first:], rows[ipm.ROUNDING, first:])
        for i in range(len(stencils)):
            size, row = 0.0, np.uint64(first + i)
            for j in range(stencils.shape[1]):
                base = table[BASE, np.uint64(i + j)] if transform.rho < 0.0 else transform.level
                size = max(size, abs(stencils[i, j]) * base)
            # A unit of log f is worth `base` units of u, so these weights hold every row to one accuracy.
            rows[ROW_SCALE, row] = 1.0 / size
            rows[ipm.WEIGHT, row] = min(table[SHARE, i] * size / abs(stencils[i, 1]), power_integral / h.size)
        first += len(stencils)
    return residual_size(table[RESIDUAL], table[ROUNDING], v, power_integral)


@leaf_kernel
def _linearise_nodes(table: Floats, v: Floats, transform: Transform) -> float:
    """Turn D'h in RESIDUAL into w - c f - D'h, and fill the curvatures. Return the integral of f^alpha."""
    (rho, origin, level), power_integral = transform, 0.0
    for j in range(v.size):
        base = -rho * v[j] if origin else 1.0 - rho * v[j]
        if not origin:
            f = height(v[j], rho)
        else:
            f = 1.0 / (base * base) if rho == -0.5 else math.exp(math.log(max(base, 0.0)) / rho)
        mass = table[CELL, j] * f
        residual = table[DATA, j] - mass - table[RESIDUAL, j]
        # Where h asks for much more mass, the tangent would overshoot: stiffen towards the secant.
        pressure = max(residual - table[ROUNDING, j], 0.0)
        if rho < 0.0:
            table[CURVATURE, j] = (mass + pressure * max(1.0, -rho)) / base
        else:
            table[CURVATURE, j] = mass + pressure / (1.0 + abs(v[j])) ** 2
        table[HEIGHT, j], table[BASE, j], table[RESIDUAL, j] = f, base, residual
        power_integral += mass * base
    return level if rho >= 0.0 else power_integral


@leaf_kernel
def _first_slot(operators: Operators, term: int) -> int:
    """Where the multiplier of a term's first row stands among the unknowns."""
    return (len(operators) + 1) * (len(operators[term].rates) // 2) + 1 + term


@leaf_kernel
def _factorise(table: Floats, operators: Operators, rows: Floats, theta: Floats, factors: Factors) -> None:
    bands, stride, half, first = factors.bands, len(operators) + 1, 2 * len(operators) + 1, 0
    for i in range(bands.shape[0]):
        for j in range(2 * half + 1):
            bands[i, j] = 0.0
    for j in range(table.shape[1]):
        bands[stride * j, half] = table[CURVATURE, j] * table[NODE_SCALE, j]
        for term in range(1, stride):  # a slot that no row takes stays an identity
            bands[stride * j + term, half] = 1.0
    for term in range(len(operators)):
        stencils, offset = operators[term].stencils, _first_slot(operators, term)
        for i in range(len(stencils)):
            slot, scale = np.uint64(stride * i + offset), rows[ROW_SCALE, np.uint64(first + i)]
            bands[slot, half] = theta[np.uint64(first + i)] * scale
            for j in range(stencils.shape[1]):
                across, node = stride * j - offset, np.uint64(i + j)
                bands[slot, np.uint64(half + across)] = stencils[i, j] * scale
                entry = -stencils[i, j] * table[NODE_SCALE, node]
                bands[np.uint64(stride * (i + j)), np.uint64(half - across)] = entry
        first += len(stencils)
    factorise(factors, half)


@kernel
def _solve(
    table: Floats, operators: Operators, rows: Floats, right: Floats, factors: Factors
) -> tuple[Floats, Floats]:
    stride, half = len(operators) + 1, 2 * len(operators) + 1
    x, du, dh = np.zeros(factors.pivots.size + 2 * half + 1), np.empty(table.shape[1]), np.empty(right.size)
    for j in range(du.size):
        x[stride * j] = -table[RESIDUAL, j] * table[NODE_SCALE, j]
    for solved in (False, True):
        first = 0
        for term in range(len(operators)):
            offset = _first_slot(operators, term)
            for i in range(len(operators[term].stencils)):
                slot, row = np.uint64(stride * i + offset), np.uint64(first + i)
                if solved:
                    dh[row] = x[slot]
                else:
                    x[slot] = right[row] * rows[ROW_SCALE, row]
            first += len(operators[term].stencils)
        if not solved:
            substitute(factors, half, x)
    for j in range(du.size):
        du[j] = x[stride * j]
    return du, dh


@leaf_kernel
def _step_limit(table: Floats, du: Floats, rho: float) -> float:
    """For rho <= 0: no node may near the pole, or much more than treble its mass."""
    length = 1.0
    for j in range(du.size):
        base, f = table[BASE, j], table[HEIGHT, j]
        if -du[j] * length * max(1.0, -rho) > 0.5 * base:
            if rho < 0.0:
                length = min(length, NEAREST_POLE * base / (rho * du[j]))
            ceiling = 3.0 * f + (table[DATA, j] + EVEN_SHARE / du.size) / table[CELL, j]
            length = min(length, base * box_cox(-math.log(ceiling / max(f, 1e-300)), rho) / du[j])
    return length
