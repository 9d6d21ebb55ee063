"""The cones that a shape confines the rows of D g to. Each is its own dual, so it holds h as well."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats


@dataclass(frozen=True)
class Orthant:
    """No row is negative."""

    def shortfalls(self, rows: Floats) -> Floats:
        """What must be added to each row to put the rows in the cone."""
        return np.maximum(-rows, 0.0)

    def in_cvxpy(self, rows: Any) -> list[Any]:
        return [rows >= 0]


@dataclass(frozen=True)
class HessianCones(Orthant):
    """Three blocks of `count` rows, a + b, a - b and 2c, then rows that are not negative.

    [[a, c], [c, b]] is positive semidefinite when the norm of (a - b, 2c) is at most a + b.
    """

    count: int

    def shortfalls(self, rows: Floats) -> Floats:
        trace, difference, mixed = rows[: 3 * self.count].reshape(3, -1)
        lacking = np.hypot(difference, mixed) - trace
        return np.maximum(np.concatenate((lacking, np.zeros(2 * self.count), -rows[3 * self.count :])), 0.0)

    def in_cvxpy(self, rows: Any) -> list[Any]:
        import cvxpy as cp

        trace, difference, mixed = (rows[k * self.count : (k + 1) * self.count] for k in range(3))
        return [cp.SOC(trace, cp.vstack([difference, mixed]), axis=0), rows[3 * self.count :] >= 0]
