"""Shape constraints: the signs of derivatives of g."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from rdens.data.observations import Ends
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.regularizers.terms import Cone, Term


@dataclass(frozen=True)
class Shape(Regularizer):
    """A subclass gives `signs`: for each order k from 1 to 3 that it names, signs[k] * g^(k) >= 0.

    The density falls where g rises. This is a concave density that decreases:

    >>> class ConcaveDecreasing(Shape):
    ...     signs = {1: 1, 2: 1}
    """

    signs: ClassVar[dict[int, int]]

    @cached_property
    def _cones(self) -> tuple[Term, ...]:
        return tuple(Cone(order, float(sign)) for order, sign in sorted(self.signs.items()))

    def terms(self, lam: float | None = None) -> tuple[Term, ...]:
        return self._cones

    def describe(self, family: RenyiFamily) -> str:
        return type(self).__name__.lower()

    def admits(self, lam: float | None) -> bool:
        return lam is None

    def check_bounds(self, ends: Ends) -> None:
        needs = ("starts, such as bounds=(0, None)", "ends, such as bounds=(None, 1)")
        for held, end, need in zip(self.holds_ends, ends, needs, strict=True):
            if held and (end is None or math.isinf(end)):
                raise ValueError(f"{self} needs the point where the density {need}.")


class Concave(Shape):
    """g is convex: the density is log-concave for alpha = 1, and (alpha - 1)-concave in general.

    It takes no arguments. The fit has one mode and the sample's mean, and lives on the data's convex hull.

    >>> from rdens import KDEConvex
    >>> KDEConvex([2, 6], regularizer=Concave()).fit().pdf([3, 7]).round(2)
    array([0.25, 0.  ])
    """

    signs: ClassVar = {2: 1}

    def describe(self, family: RenyiFamily) -> str:
        return {0.0: "log-concave", 1.0: "concave"}.get(family.rho, f"({family.rho:.4g})-concave")


class Decreasing(Shape):
    """The density does not increase: Grenander's estimator.

    It takes no arguments, and needs the lower end of the support, as `bounds=(lo, None)`.

    >>> from rdens import KDEConvex
    >>> KDEConvex([0.1, 0.2, 0.5, 0.9], regularizer=Decreasing(), bounds=(0, None)).fit().knots
    array([0. , 0.2, 0.5, 0.9])
    """

    signs: ClassVar = {1: 1}


class Increasing(Shape):
    """The density does not decrease.

    It takes no arguments, and needs the upper end of the support, as `bounds=(None, hi)`.

    >>> from rdens import KDEConvex
    >>> KDEConvex([0.1, 0.5, 0.8, 0.9], regularizer=Increasing(), bounds=(None, 1)).fit().knots
    array([0.1, 0.5, 0.8, 1. ])
    """

    signs: ClassVar = {1: -1}
