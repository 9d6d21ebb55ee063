"""Spaces on which the problem is finite: minimise w'u + integral of Psi(u) + sum of J(D u)."""

from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from rdens.numerics.algebra.operators import Operator
from rdens.numerics.arrays import Flags, Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import Term
from rdens.problem.spaces.base import Fit, Space


class Discrete(ABC):
    """The data binned on a space. f is 0 at the nodes that are not `free`; all arrays leave those out."""

    free: slice | Flags = slice(None)
    weights: Floats

    @abstractmethod
    def operator(self, term: Term, unit: float) -> Operator | None:
        """D for this term, with lengths in `unit` where the space has none; None if it has no such D."""

    @abstractmethod
    def masses(self, fit: Fit) -> Floats:
        """The mass of f under each node's hat function."""

    @abstractmethod
    def log_integral(self, fit: Fit) -> tuple[float, float]:
        """The volume and the integral of log f, in the data's units: the entropy at alpha = 0."""

    def imbalance(self, residuals: Floats, rounding: Floats, u: Floats, power_integral: float) -> float:
        """The size of P_n - f - D'h, as a probability."""
        return float(np.abs(residuals).sum())

    def sure_gain(self, fit: Fit) -> float:
        """What a function from outside this space could at least gain, where the problem allows one."""
        return 0.0

    @abstractmethod
    def dual_curve(self, operator: Operator, multipliers: Floats) -> tuple[Floats, Floats]:
        """Where a term's multipliers belong, and their values as users see them."""

    def stated(self, term: Term, family: RenyiFamily, unit: float) -> tuple[Term, Operator]:
        """A term that the space has an operator for, restated for u, with that operator."""
        operator = self.operator(term, unit)
        assert operator is not None
        return term.on(operator, family, unit), operator


class TermAtFit(NamedTuple):
    """A term for u, with feasible multipliers h. Of all that rounding allows, `jumps` suit h best."""

    term: Term
    operator: Operator
    h: Floats
    jumps: Floats
    rounding: Floats


Binned = TypeVar("Binned", bound=Discrete)


class DiscreteSpace(Space, Generic[Binned]):
    scope = "grid"

    @abstractmethod
    def bin(self, problem: Problem) -> Binned: ...

    def discretise(self, problem: Problem) -> Binned:
        """`bin`, which costs a pass over the data, once for successive calls."""
        space, discrete = problem.last_discretised
        if space is not self:
            discrete = self.bin(problem)
            problem.last_discretised = self, discrete
        return discrete

    def terms_at(self, problem: Problem, fit: Fit) -> list[TermAtFit] | None:
        """The problem's terms at the fit; None if its multipliers do not belong to such terms."""
        if fit.multipliers is None:
            return None
        discrete, found, first = self.discretise(problem), [], 0
        for stated in problem.regularizer.terms(fit.lam):
            operator = discrete.operator(stated, fit.unit)
            if operator is None or fit.multipliers.size < first + operator.size:
                return None
            term, h = stated.on(operator, problem.family, fit.unit), fit.multipliers[first:][: operator.size]
            h = term.feasible(h / np.float64(operator.length) ** (term.order - 1))
            jumps, rounding = operator.apply(fit.u[discrete.free])
            jumps = np.minimum(np.maximum(term.wanted_jumps(h), jumps - rounding), jumps + rounding)
            found.append(TermAtFit(term, operator, h, jumps, rounding))
            first += operator.size
        return found if first == fit.multipliers.size else None

    def spent(self, problem: Problem, fit: Fit) -> float:
        return sum(part.term.spent(part.jumps) for part in self.terms_at(problem, fit) or ())
