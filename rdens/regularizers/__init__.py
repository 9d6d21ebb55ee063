"""What replaces the bandwidth: a shape constraint or a penalty on the transform g."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rdens.checks import as_number
from rdens.numerics.family import RenyiFamily


@dataclass(frozen=True)
class Shape:
    """The constraint sign * g^(order) >= 0."""

    order: ClassVar[int]
    sign: ClassVar[float] = 1.0


@dataclass(frozen=True)
class Concave(Shape):
    """g is convex: the density is log-concave for alpha = 1, and (alpha - 1)-concave in general."""

    order = 2


@dataclass(frozen=True)
class Decreasing(Shape):
    """The density does not increase: Grenander's estimator. Needs the lower end, as `bounds=(lo, None)`."""

    order = 1


@dataclass(frozen=True)
class Increasing(Shape):
    """The density does not decrease. Needs the upper end, as `bounds=(None, hi)`."""

    order = 1
    sign = -1.0


@dataclass(frozen=True)
class Penalty:
    """The roughness, the integral of abs(g^(order))^p in the data's units, is priced or capped.

    Give `lam` to add lam times the roughness to the objective, or `budget` to cap it. With neither,
    lam is chosen from the data. p = 1 is total variation; p = 2 is Gu's penalty at order 2 and
    Silverman's at order 3.
    """

    p: float = 1
    order: int = 2
    lam: float | None = None
    budget: float | None = None

    def __post_init__(self) -> None:
        if as_number(self.p, "p") < 1:
            raise ValueError(f"p must be at least 1, or the problem is not convex; got {self.p!r}.")
        if as_number(self.order, "order") not in (1, 2, 3):
            raise ValueError(f"order must be 1, 2 or 3, not {self.order!r}.")
        if self.lam is not None and self.budget is not None:
            raise ValueError("Give lam or budget, not both: each determines the other.")
        object.__setattr__(self, "p", int(self.p) if self.p == int(self.p) else float(self.p))
        object.__setattr__(self, "order", int(self.order))
        for name in ("lam", "budget"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, as_number(getattr(self, name), name, above=0.0))

    @property
    def automatic(self) -> bool:
        """Whether lam is to be chosen from the data."""
        return self.lam is None and self.budget is None

    def price_factor(self, family: RenyiFamily, unit: float) -> float:
        """lam times this is the price of the roughness of the Box-Cox u, with lengths in `unit`."""
        exponent = 1 - self.order * self.p - family.rho * (self.p - 1)
        return float((abs(family.rho) or 1.0) ** (self.p - 1) * np.float64(unit) ** exponent)


Regularizer = Concave | Decreasing | Increasing | Penalty
