"""The Newton system of a one-dimensional grid problem, for `interior_point`.

The unknowns are interleaved, u_j at 2j and h_i beside its nodes, which makes the matrix banded. It is
factorised whole: the normal equations lose twice the digits, and break down at order 3 on 300 nodes.
"""

import math

import numpy as np

from rdens.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.banded import HALF, WIDTH, factorise, substitute
from rdens.numerics.differences import apply, apply_transpose, residual_size
from rdens.numerics.family import box_cox, box_coxes, height
from rdens.solvers import interior_point as ipm
from rdens.spaces.grid import GridProblem

# Rows of the table. The first eight describe the nodes, and the last two the rows of D.
DATA, CELL, HEIGHT, BASE, RESIDUAL, NOISE, CURVATURE, NODE_SCALE, ROW_SCALE, SHARE = range(10)


class GridSystem:
    """F(u) = w'u + c'Psi(u), with lengths in `unit`.

    Its variable is u - `origin`. Away from rho = 0 the origin is the pole u = 1/rho, so that densities
    far from 1 keep their digits. A quadratic penalty is the equation D u + `softness` h = 0.
    """

    def __init__(self, grid: GridProblem, unit: float, typical_h: Floats, softness: Floats | None) -> None:
        self.rho, self.softness = grid.family.rho, softness
        self.origin = 1 / self.rho if abs(self.rho) > 0.1 else 0.0
        self.operator = grid.differences(unit)
        size, self.count = grid.nodes.size, typical_h.size
        self.table = np.empty((10, size))
        self.table[DATA], self.table[CELL] = grid.weights, grid.widths / unit
        _, lengths, masses = grid.scales
        shares = masses * grid.spans(1.0) / lengths
        nearest_row = np.clip(np.arange(-1, size - 1), 0, self.count - 1)
        self.table[SHARE] = (shares / shares.sum() + 0.1 / size)[np.append(nearest_row[1:], -1)]
        # Pivoting compares rows, so each node's equation is scaled to its natural size.
        self.table[NODE_SCALE] = 1 / (np.abs(self.operator.stencils[:, 1]) * typical_h)[nearest_row]
        self.rows = np.empty((3, size))
        self.factors = (
            np.empty((2 * size + HALF, WIDTH)),
            np.empty((2 * size, HALF)),
            np.empty(2 * size, np.int64),
        )

    def transform(self, drops: Floats) -> Floats:
        """The variable at which -log f equals `drops`."""
        return np.exp(-self.rho * drops) / -self.rho if self.origin else box_coxes(drops, self.rho)

    def linearise(self, u: Floats, h: Floats, level: float = 1.0) -> tuple[float, float]:
        size = _linearise(self.table, *self.operator, u, h, self.rho, self.origin, level, self.rows)
        if self.softness is not None:
            self.rows[ipm.JUMP, : self.count] += self.softness * h
        return size, size

    def factorise(self, theta: Floats) -> None:
        softness = theta if self.softness is None else self.softness
        _factorise(self.table, self.operator.stencils, softness, *self.factors)

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        return _solve(self.table, right, *self.factors)

    def step_limit(self, u: Floats, du: Floats) -> float:
        return _step_limit(self.table, du, self.rho)


@leaf_kernel
def _linearise(
    table: Floats,
    rates: Floats,
    stencils: Floats,
    v: Floats,
    h: Floats,
    rho: float,
    origin: float,
    level: float,
    rows: Floats,
) -> float:
    """`level` is the typical f^rho, which for rho > 0 the iterate itself may not show."""
    apply_transpose(rates, stencils, h, table[RESIDUAL], table[NOISE])
    power_integral = 0.0
    for j in range(v.size):
        base = -rho * v[j] if origin else 1.0 - rho * v[j]
        if not origin:
            f = height(v[j], rho)
        else:
            f = 1.0 / (base * base) if rho == -0.5 else math.exp(math.log(max(base, 0.0)) / rho)
        mass = table[CELL, j] * f
        residual = table[DATA, j] - mass - table[RESIDUAL, j]
        # Where h asks for much more mass, the tangent would overshoot: stiffen towards the secant.
        pressure = max(residual - table[NOISE, j], 0.0)
        curvature = (
            (mass + pressure * max(1.0, -rho)) / base
            if rho < 0.0
            else mass + pressure / (1.0 + abs(v[j])) ** 2
        )
        table[HEIGHT, j], table[BASE, j], table[RESIDUAL, j], table[CURVATURE, j] = (
            f,
            base,
            residual,
            curvature,
        )
        power_integral += mass * base
    power_integral = level if rho >= 0.0 else power_integral
    apply(rates, stencils, v, 0.0, rows[ipm.JUMP], rows[ipm.NOISE])
    for i in range(h.size):
        size = 0.0
        for j in range(stencils.shape[1]):
            size = max(size, abs(stencils[i, j]) * (table[BASE, i + j] if rho < 0.0 else level))
        # A unit of log f is worth `base` units of u, so these weights hold every row to one accuracy.
        table[ROW_SCALE, i] = 1.0 / size
        rows[ipm.WEIGHT, i] = min(table[SHARE, i] * size / abs(stencils[i, 1]), power_integral / h.size)
    return residual_size(table[RESIDUAL], table[NOISE], v, power_integral)


@leaf_kernel
def _factorise(
    table: Floats, stencils: Floats, theta: Floats, bands: Floats, lower: Floats, pivots: Indices
) -> None:
    for i in range(bands.shape[0]):
        for j in range(WIDTH):
            bands[i, j] = 0.0
    for j in range(table.shape[1]):
        bands[2 * j, HALF], bands[2 * j + 1, HALF] = table[CURVATURE, j] * table[NODE_SCALE, j], 1.0
    offset = 1 if stencils.shape[1] == 2 else 3
    for i in range(theta.size):
        row = 2 * i + offset
        bands[row, HALF] = theta[i] * table[ROW_SCALE, i]
        for j in range(stencils.shape[1]):
            bands[row, HALF + 2 * j - offset] = stencils[i, j] * table[ROW_SCALE, i]
            bands[2 * (i + j), HALF + offset - 2 * j] = -stencils[i, j] * table[NODE_SCALE, i + j]
    factorise(bands, lower, pivots)


@kernel
def _solve(
    table: Floats, right: Floats, bands: Floats, lower: Floats, pivots: Indices
) -> tuple[Floats, Floats]:
    x, du, dh = np.zeros(pivots.size + WIDTH), np.empty(table.shape[1]), np.empty(right.size)
    offset = 1 if du.size - dh.size == 1 else 3
    for j in range(du.size):
        x[2 * j] = -table[RESIDUAL, j] * table[NODE_SCALE, j]
    for i in range(dh.size):
        x[2 * i + offset] = right[i] * table[ROW_SCALE, i]
    substitute(bands, lower, pivots, x)
    for j in range(du.size):
        du[j] = x[2 * j]
    for i in range(dh.size):
        dh[i] = x[2 * i + offset]
    return du, dh


@leaf_kernel
def _step_limit(table: Floats, du: Floats, rho: float) -> float:
    """For rho <= 0: no node may near the pole, or much more than treble its mass."""
    length = 1.0
    for j in range(du.size):
        base, f = table[BASE, j], table[HEIGHT, j]
        if -du[j] * length * max(1.0, -rho) > 0.5 * base:
            if rho < 0.0:
                length = min(length, 0.9 * base / (rho * du[j]))
            ceiling = 3.0 * f + (table[DATA, j] + 0.1 / du.size) / table[CELL, j]
            length = min(length, base * box_cox(-math.log(ceiling / max(f, 1e-300)), rho) / du[j])
    return length
