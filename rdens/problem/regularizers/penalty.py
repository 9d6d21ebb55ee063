"""Roughness penalties."""

from dataclasses import dataclass, replace
from typing import Self

from rdens.numerics.checks import as_number
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.regularizers.terms import Budget, Term, priced

LARGEST_P = 100


@dataclass(frozen=True)
class Penalty(Regularizer):
    """The roughness, the integral of abs(g^(order))^p, is priced or capped.

    Parameters
    ----------
    p
        From 1 to 100. p = 1 is total variation; p = 2 is Gu's penalty at order 2, and Silverman's at order 3.
    order
        The derivative of g that is penalized: 1, 2 or 3.
    lam
        The price: lam times the roughness is added to the objective. It is in the data's units, or in those
        of the model's `scale`. With neither `lam` nor `budget`, it is chosen from the data.
    budget
        A cap on the roughness, in place of a price.

    Examples
    --------
    >>> from rdens import KDEConvex, datasets
    >>> res = KDEConvex(datasets.faithful()[:, 0], alpha=1, regularizer=Penalty(p=1, order=3)).fit()
    >>> bool(res.pdf(2) > 5 * res.pdf(3) < res.pdf(4.4))
    True
    """

    p: float = 1
    order: int = 2
    lam: float | None = None
    budget: float | None = None

    def __post_init__(self) -> None:
        if as_number(self.p, "p") < 1:
            raise ValueError(f"p must be at least 1, or the problem is not convex; got {self.p!r}.")
        if self.p > LARGEST_P:
            raise ValueError(f"p must be at most {LARGEST_P}, or its powers overflow; got {self.p!r}.")
        if as_number(self.order, "order") not in (1, 2, 3):
            raise ValueError(f"order must be 1, 2 or 3, not {self.order!r}.")
        if self.lam is not None and self.budget is not None:
            raise ValueError("Give lam or budget, not both: each determines the other.")
        object.__setattr__(self, "p", int(self.p) if self.p == int(self.p) else float(self.p))
        object.__setattr__(self, "order", int(self.order))
        for name in ("lam", "budget"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, as_number(getattr(self, name), name, above=0.0))

    def terms(self, lam: float | None = None) -> tuple[Term, ...]:
        lam = self.lam or (1.0 if lam is None else lam)
        if self.budget is None:
            return (priced(self.order, self.p, lam),)
        return (Budget(self.order, self.p, self.budget, lam),)

    def describe(self, family: RenyiFamily) -> str:
        kind = "total variation" if self.p == 1 else f"penalty p={self.p:g}"
        return f"{kind}, order {self.order}"

    def admits(self, lam: float | None) -> bool:
        return lam is not None and lam >= 0 and self.lam in (None, lam)

    def settled(self, lam: float | None) -> Self:
        return replace(self, lam=lam) if self.automatic else self

    @property
    def given_lam(self) -> float | None:
        return self.lam

    @property
    def automatic(self) -> bool:
        return self.lam is None and self.budget is None

    @property
    def claims_a_class(self) -> bool:
        return self.automatic
