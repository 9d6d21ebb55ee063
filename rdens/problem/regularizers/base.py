"""What the rest of the package may ask of a regularizer."""

from abc import ABC, abstractmethod
from typing import Self

from rdens.data.observations import Ends
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers.terms import CONVEX, Term


class Regularizer(ABC):
    """J(D g), as a sum of terms. Solvers and the certificate read the terms, never the class."""

    @abstractmethod
    def terms(self, lam: float | None = None) -> tuple[Term, ...]:
        """The terms, in the data's units. `lam` counts only where the regularizer leaves it open."""

    @abstractmethod
    def describe(self, family: RenyiFamily) -> str:
        """The class of densities that is searched, in a few words."""

    @abstractmethod
    def admits(self, lam: float | None) -> bool:
        """Whether a fit that reports this `lam` can be a fit under this regularizer."""

    def check_bounds(self, ends: Ends) -> None:
        """Raise if these one-dimensional bounds leave out an end that is needed."""
        return

    def settled(self, lam: float | None) -> Self:
        """The regularizer with a `lam` that was chosen from the data held fixed."""
        return self

    @property
    def given_lam(self) -> float | None:
        """The lam that the user gave, if any."""
        return None

    @property
    def automatic(self) -> bool:
        """Whether lam is to be chosen from the data."""
        return False

    @property
    def claims_a_class(self) -> bool:
        """Whether data could reject it. A price or a cap that the user set claims nothing about them."""
        return True

    @property
    def concave(self) -> bool:
        """Whether all that it asks is a convex g."""
        return self.terms() == (CONVEX,)

    @property
    def monotone(self) -> bool:
        """Whether all that it asks is a monotone g."""
        return [(term.order, term.p) for term in self.terms()] == [(1, None)]

    @property
    def holds_ends(self) -> tuple[bool, bool]:
        """Whether f must stay positive down to the lower end of the domain, and up to the upper one."""
        lower, upper = zip(*(term.holds_ends for term in self.terms()), strict=True)
        return any(lower), any(upper)
