"""Step densities, which solve the gridless problems of order 1: F is a string in a tube around F_n."""

import math
from typing import NamedTuple

import numpy as np

from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Space


class Tube(NamedTuple):
    """F runs from 0 at `start` to 1 at `end`, at most `below` under F_n and `above` over it."""

    start: float
    end: float
    below: float
    above: float


def has_tube(problem: Problem) -> bool:
    """Whether the regularizer is one term of order 1 that confines h = F - F_n to an interval."""
    kinds = [(term.order, term.p) for term in problem.regularizer.terms()]
    return problem.sample.ndim == 1 and kinds in ([(1, None)], [(1, 1)])


def tube_of(problem: Problem, lam: float | None) -> Tube:
    (term,) = problem.regularizer.terms(lam)
    (low, high), (least, greatest) = problem.domain[0], problem.sample.extent[0]
    holds_low, holds_high = term.holds_ends
    lowest, highest = sorted(term.sign * float(limit) for limit in term.limits())
    return Tube(low if holds_low else least, high if holds_high else greatest, 0.0 - lowest, highest + 0.0)


class Steps(Space):
    """f is constant between the nodes. These fits are the same for every alpha, so u is always -log f."""

    scope = "exact"

    def suits(self, problem: Problem) -> bool:
        if problem.grid is not None or not has_tube(problem):
            return False
        ends = self.nodes[0], self.nodes[-1]
        return ends == tube_of(problem, math.inf)[:2] and bool((self.nodes[1:] > self.nodes[:-1]).all())

    def law(self, fit: Fit) -> PiecewiseLaw:
        log_f = fit.log_density()
        return PiecewiseLaw(self.nodes, log_f, log_f, 0.0)

    def spent(self, problem: Problem, fit: Fit) -> float:
        (term,) = problem.regularizer.terms(fit.lam)
        return term.spent(np.diff(problem.family.inverse_link(np.exp(fit.log_density()))))

    @property
    def value_count(self) -> int:
        return len(self.nodes) - 1

    def rho_for(self, family: RenyiFamily) -> float:
        return 0.0

    def transform(self, fit: Fit, family: RenyiFamily) -> Floats:
        return family.inverse_link(self.law(fit).pdf(self.nodes))
