"""The linear operator D that a regularizer acts through, and the cones that a shape confines D g to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats


@dataclass(frozen=True)
class Orthant:
    """No row is negative. Each cone is its own dual, so it holds h as well."""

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


class Operator(ABC):
    """Each row is a jump in some derivative of u, with lengths measured in `length`.

    A rounding bound says how much of a result the rounding of the argument to double precision explains.
    """

    size: int
    length: float = 1.0
    cone: Orthant = Orthant()

    @abstractmethod
    def apply(self, u: Floats) -> tuple[Floats, Floats]:
        """D u, and its rounding bound."""

    @abstractmethod
    def transposed(self, h: Floats) -> tuple[Floats, Floats]:
        """D'h, and its rounding bound."""

    @abstractmethod
    def distance(self, u: Floats, jumps: Floats, bases: Floats) -> float:
        """How far u is from having its `jumps` in the cone, in units of log f.

        `bases` holds what a unit of log f is worth in u, at each node.
        """

    def row_weights(self, p: float) -> Floats | float:
        """The integral of abs(derivative)^p is the sum of these weights times abs(D u)^p."""
        return 1.0

    def in_log_units(self, by_row: Floats, bases: Floats) -> float:
        """The sum of amounts of the objective, each in units of log f at its row; 0 if that adds nothing."""
        return 0.0

    def hidden_by(self, rounding: Floats, bases: Floats) -> float:
        """The most by which jumps within the `rounding` bound could move log f."""
        return 0.0

    def matrix(self) -> Any:
        """D as a sparse array, for cvxpy."""
        raise NotImplementedError
