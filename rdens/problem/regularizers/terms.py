"""The terms of a regularizer: a convex function J of z = D g, the jumps in one derivative of g.

A regularizer states its terms in the data's units. `on` restates one for the Box-Cox transform u and a
space's operator. The multiplier h of the jumps enters the dual through the conjugate J*(-h).
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rdens.numerics.algebra.operators import Operator, Orthant
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily

FINEST_POWER = 1 / 1024  # cvxpy writes a power as a fraction, and none is finer than this

Rows = Floats | float  # a value for each row of D, or one for all


class Term(ABC):
    """D takes `sign` times the derivative of this `order`. `p` is the power that is priced, if one is."""

    order: int
    sign: float = 1.0
    p: float | None
    cap: float | None = None

    @property
    def holds_ends(self) -> tuple[bool, bool]:
        """Whether it forbids g to jump to infinity at the lower end, and at the upper one."""
        return True, True

    @abstractmethod
    def on(self, operator: Operator, family: RenyiFamily, unit: float) -> Self:
        """The same term for the transform u, in which densities are measured against 1 / `unit`."""

    def stretched(self, stretch: float) -> Self:
        """The term stretch * J(z / stretch), for a multiple of the transform. It has the same h."""
        return self

    @abstractmethod
    def limits(self) -> tuple[Rows, Rows]:
        """The interval outside which J*(-h) is infinite."""

    def feasible(self, h: Floats) -> Floats:
        """A nearby h at which the conjugate is finite."""
        low, high = self.limits()
        return np.minimum(np.maximum(h, low), high)

    def value(self, jumps: Floats) -> float:
        """J(z), not counting a constraint's violation, which `violation` measures."""
        return 0.0

    def conjugate(self, h: Floats) -> float:
        """J*(-h), for a feasible h."""
        return 0.0

    def violation(self, operator: Operator, u: Floats, jumps: Floats, bases: Floats) -> float:
        """How far u is from the set where J is finite."""
        return 0.0

    def spent(self, jumps: Floats) -> float:
        """The share of the `cap` that these jumps take."""
        return 0.0

    def wanted_jumps(self, h: Floats) -> Rows:
        """The z nearest 0 that would be optimal beside this h."""
        return 0.0

    @abstractmethod
    def slacks(self, jumps: Floats, h: Floats) -> Floats:
        """J(z) + J*(-h) + h z in each row: never negative, and 0 at the optimum."""

    @abstractmethod
    def primal_in_cvxpy(self, sizes: Floats, scaled_jumps: Any) -> tuple[Any, list[Any]]:
        """J(sizes * scaled_jumps), as a cost and constraints."""

    @abstractmethod
    def dual_in_cvxpy(self, sizes: Floats, scaled_h: Any) -> tuple[Any, list[Any]]:
        """J*(-sizes * scaled_h), as a cost and constraints."""

    def as_price(self) -> "Priced | None":
        """A priced term that regularizes about as strongly, to shape a starting point; None for a shape."""
        return None

    def as_fixed_price(self) -> "Term":
        """The term as a solver of prices and shapes takes it: a cap gives way to its price at lam."""
        return self

    def multiplier(self, h: Floats) -> float | None:
        """The lam that h implies, in the data's units, where it is the solver's to find."""
        return None


@dataclass(frozen=True)
class Cone(Term):
    """J is 0 where the jumps lie in the `cone`, and infinite elsewhere."""

    order: int
    sign: float = 1.0
    cone: Orthant = Operator.cone
    p = None

    @property
    def holds_ends(self) -> tuple[bool, bool]:
        return self.sign * (-1) ** self.order < 0, self.sign < 0

    def on(self, operator: Operator, family: RenyiFamily, unit: float) -> Self:
        return self if operator.cone is self.cone else replace(self, cone=operator.cone)

    def limits(self) -> tuple[Rows, Rows]:
        return 0.0, math.inf

    def feasible(self, h: Floats) -> Floats:
        return h + self.cone.shortfalls(h)

    def violation(self, operator: Operator, u: Floats, jumps: Floats, bases: Floats) -> float:
        return operator.distance(u, jumps, bases)

    def slacks(self, jumps: Floats, h: Floats) -> Floats:
        return h * self.feasible(jumps)

    def primal_in_cvxpy(self, sizes: Floats, scaled_jumps: Any) -> tuple[Any, list[Any]]:
        return 0.0, self.cone.in_cvxpy(scaled_jumps)

    dual_in_cvxpy = primal_in_cvxpy  # type: ignore[assignment]


CONVEX = Cone(2)


@dataclass(frozen=True, eq=False)
class Priced(Term):
    """J is the sum over the rows of `price` times abs(z)^p."""

    order: int
    p: float
    price: Rows

    def on(self, operator: Operator, family: RenyiFamily, unit: float) -> Self:
        factor = price_factor(self.order, self.p, family, unit, operator.length)
        return replace(self, price=self.price * factor * operator.row_weights(self.p))

    def stretched(self, stretch: float) -> Self:
        return replace(self, price=self.price * stretch ** (1 - self.p))

    def value(self, jumps: Floats) -> float:
        return float(self._costs(jumps).sum())

    def primal_in_cvxpy(self, sizes: Floats, scaled_jumps: Any) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        weighted = cp.multiply(self.price ** (1 / self.p) * sizes, scaled_jumps)
        return cp.sum(cvxpy_power(cp.abs(weighted), self.p)), []

    def as_price(self) -> "Priced":
        return self

    def _costs(self, jumps: Floats) -> Floats:
        return self.price * np.abs(jumps) ** self.p


class Box(Priced):
    """Total variation, p = 1. Its conjugate confines h to a box."""

    def limits(self) -> tuple[Rows, Rows]:
        return -self.price, self.price

    def slacks(self, jumps: Floats, h: Floats) -> Floats:
        return self._costs(jumps) + h * jumps

    def dual_in_cvxpy(self, sizes: Floats, scaled_h: Any) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        return 0.0, [cp.abs(cp.multiply(sizes / self.price, scaled_h)) <= 1]


class Power(Priced):
    """p > 1. Its conjugate is a power q = p / (p - 1) of h."""

    def limits(self) -> tuple[Rows, Rows]:
        return -math.inf, math.inf

    def conjugate(self, h: Floats) -> float:
        return (self.p - 1) * self.value(self.wanted_jumps(h))

    def wanted_jumps(self, h: Floats) -> Floats:
        return -np.sign(h) * (np.abs(h) / (self.price * self.p)) ** (1 / (self.p - 1))

    def slacks(self, jumps: Floats, h: Floats) -> Floats:
        return self._costs(jumps) + (self.p - 1) * self._costs(self.wanted_jumps(h)) + h * jumps

    def dual_in_cvxpy(self, sizes: Floats, scaled_h: Any) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        q = self.p / (self.p - 1)
        weights = ((self.p - 1) * self.price) ** (1 / q) / (self.p * self.price)
        return cp.sum(cvxpy_power(cp.abs(cp.multiply(weights * sizes, scaled_h)), q)), []


def priced(order: int, p: float, price: Rows) -> Priced:
    """The term for this power. At a price of 0, every power confines h to 0, as a box does."""
    return (Box if p == 1 or not np.any(price) else Power)(order, p, price)


def price_factor(order: int, p: float, family: RenyiFamily, unit: float, length: float) -> float:
    """lam times this is the price of the roughness of u, with lengths in `length`."""
    log_factor = -family.rho * (p - 1) * math.log(unit) + (1 - order * p) * math.log(length)
    return (abs(family.rho) or 1.0) ** (p - 1) * float(np.exp(log_factor))


def cvxpy_power(base: Any, power: float) -> Any:
    """cvxpy rounds a power only after choosing its form, and so refuses one just beside 2."""
    import cvxpy as cp

    return cp.power(base, round(power) if 0 < abs(power - 2) < 2 * FINEST_POWER else power)


@dataclass(frozen=True, eq=False)
class Budget(Term):
    """J is 0 while the roughness, the sum of `weights` times abs(z)^p, is at most `cap`.

    For any multiplier `lam` of the cap, J*(-h) is at most lam * cap plus the conjugate of the same
    roughness priced at lam, with equality at the best one. `factor` turns lam into the units of z.
    """

    order: int
    p: float
    cap: float = field()  # no default, unlike other terms
    lam: float
    weights: Rows = 1.0
    factor: float = 1.0

    @cached_property
    def at_lam(self) -> Priced:
        return priced(self.order, self.p, self.lam * self.factor * self.weights)

    def on(self, operator: Operator, family: RenyiFamily, unit: float) -> Self:
        factor = price_factor(self.order, self.p, family, unit, operator.length)
        cap = self.cap / np.float64(factor * family.affine(unit)[0])
        return replace(self, cap=cap, weights=operator.row_weights(self.p), factor=factor)

    def stretched(self, stretch: float) -> Self:
        return replace(self, cap=self.cap * stretch**self.p, factor=self.factor * stretch ** (1 - self.p))

    def spent(self, jumps: Floats) -> float:
        return priced(self.order, self.p, self.weights).value(jumps) / self.cap

    def limits(self) -> tuple[Rows, Rows]:
        return self.at_lam.limits()

    def conjugate(self, h: Floats) -> float:
        return self.at_lam.conjugate(h) + self.lam * self.factor * self.cap

    def violation(self, operator: Operator, u: Floats, jumps: Floats, bases: Floats) -> float:
        return max(self.spent(jumps) - 1, 0.0) * min(self.cap, 1.0)

    def wanted_jumps(self, h: Floats) -> Rows:
        return self.at_lam.wanted_jumps(h)

    def slacks(self, jumps: Floats, h: Floats) -> Floats:
        return self.at_lam.slacks(jumps, h)

    def primal_in_cvxpy(self, sizes: Floats, scaled_jumps: Any) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        weighted = cp.multiply((self.weights / self.cap) ** (1 / self.p) * sizes, scaled_jumps)
        return 0.0, [cp.pnorm(weighted, self.p) <= 1]

    def dual_in_cvxpy(self, sizes: Floats, scaled_h: Any) -> tuple[Any, list[Any]]:
        import cvxpy as cp

        weighted = cp.multiply(self.weights ** (-1 / self.p) * sizes, scaled_h)
        return self.cap ** (1 / self.p) * cp.pnorm(weighted, self._dual_power), []

    def as_price(self) -> Priced:
        return priced(self.order, self.p, self.weights / self.cap)

    def as_fixed_price(self) -> Term:
        return self.at_lam

    def multiplier(self, h: Floats) -> float:
        """The lam at which the priced term has the same conjugate as the cap."""
        weighted = np.abs(h) * self.weights ** (-1 / self.p)
        largest = weighted.max()
        norm = largest and largest * np.linalg.norm(weighted / largest, self._dual_power)
        return float(norm / (self.p * self.cap ** (1 / self._dual_power) * self.factor))

    @property
    def _dual_power(self) -> float:
        return np.inf if self.p == 1 else self.p / (self.p - 1)
