"""A grid problem with one more inequality for each node, where Newton's model of Psi cannot be trusted.

The multipliers y of these rows are masses. They follow those of D, and are eliminated before factorising.
"""

import numpy as np

from rdens.numerics.arrays import Floats
from rdens.numerics.line.differences import ROW_ROUNDING
from rdens.solvers.grid.system import CELL, CURVATURE, HEIGHT, RESIDUAL, SHARE, GridSystem


class NodeRows:
    """`linearise` sets the nodes' `residuals` and `curvature`, and the `compliance` of each row to its y."""

    residuals: Floats
    curvature: Floats | float = 0.0
    compliance: Floats | float = 0.0

    def __init__(self, inner: GridSystem) -> None:
        self.inner, self.count, self.table = inner, inner.count, inner.table

    def factorise(self, theta: Floats) -> None:
        self.stiffness = 1 / (self.compliance + theta[self.count :])
        self.table[CURVATURE] = self.curvature + self.stiffness
        self.inner.factorise(theta[: self.count])

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        self.table[RESIDUAL] = self.residuals - self.stiffness * right[self.count :]
        du, dh = self.inner.solve(right[: self.count])
        return du, np.concatenate((dh, self.stiffness * (right[self.count :] - du)))

    def _append_rows(self, margins: Floats, u: Floats, level: Floats | float) -> float:
        """Returns the largest residual mass up to any node."""
        rows = margins, ROW_ROUNDING * np.abs(u), 0.1 * level * self.table[SHARE]
        self.rows = np.concatenate((self.inner.rows[:3, : self.count], rows), axis=1)
        return np.abs(self.residuals.cumsum()).max()


class MassSystem(NodeRows):
    """The rows u >= box_cox(-log(y / c)), where y = c f stands in for the gradient of Psi.

    Psi is flat where f = 0, as for rho > 0 or after underflow. These masses stay positive, and reach 0
    along the central path.
    """

    def linearise(self, u: Floats, h: Floats) -> tuple[float, float]:
        inner, table, masses = self.inner, self.table, h[self.count :]
        log_f = np.log(masses / table[CELL])
        bases = np.exp(inner.rho * log_f)
        level = masses @ bases / masses.sum()
        size, _ = inner.linearise(u, h[: self.count], level)
        self.residuals = table[RESIDUAL] + table[CELL] * table[HEIGHT] - masses
        self.compliance = bases / masses
        margins = u - inner.transform(-log_f)
        unsettled = max(self._append_rows(margins, u, level), masses @ np.clip(-margins / level, 0, 1))
        return (size if size < 1e30 else 1e30), unsettled  # f at a wild u may overflow, and do no harm

    def step_limit(self, u: Floats, du: Floats) -> float:
        return 1.0


class PoleSystem(NodeRows):
    """The rows g >= 0, where y is an atom at the node and vanishes at the optimum.

    For alpha < 0 Psi is finite at g = 0, so that nothing else keeps the iterates from jamming there.
    """

    levels: Floats | None = None

    def linearise(self, u: Floats, h: Floats) -> tuple[float, float]:
        table = self.table
        size, _ = self.inner.linearise(u, h[: self.count])
        self.residuals, self.curvature = table[RESIDUAL] - h[self.count :], table[CURVATURE].copy()
        if self.levels is None:  # weights that followed u down to the pole would be no barrier
            self.levels = u.copy()
        return size, self._append_rows(u, u, self.levels)

    def step_limit(self, u: Floats, du: Floats) -> float:
        return self.inner.step_limit(u, du)
