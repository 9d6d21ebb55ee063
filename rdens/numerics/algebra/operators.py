"""The linear operator D that a regularizer acts through."""

from abc import ABC, abstractmethod
from typing import Any

from rdens.numerics.algebra.cones import Orthant
from rdens.numerics.arrays import Floats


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
