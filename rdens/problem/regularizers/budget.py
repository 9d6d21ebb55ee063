"""A cap on the roughness, as a term."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers.terms import Priced, Rows, Term, price_factor, priced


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
