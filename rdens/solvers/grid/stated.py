"""A one-dimensional grid problem in the solvers' units."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rdens.errors import NoSolutionError
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily, anchor
from rdens.numerics.line.differences import GridOperator
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import Priced, Term
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.grid import BinnedGrid, Grid


@dataclass(eq=False)
class GridProblem:
    """Lengths are in `unit`, the width of the data's peak. A term that has no rows is left out."""

    grid: BinnedGrid
    family: RenyiFamily
    unit: float
    terms: list[Term]
    operators: list[GridOperator]
    lam: float | None

    @classmethod
    def of(cls, problem: Problem, space: Grid, lam: float | None) -> Self:
        grid, family = space.discretise(problem), problem.family
        stated = [term for term in problem.regularizer.terms(lam) if term.order < grid.nodes.size]
        for term in stated:
            _check_bounded(grid, term)
        unit = grid.peak.width
        operators = [grid.operator(term, unit) for term in stated]
        terms = [term.on(operator, family, unit) for term, operator in zip(stated, operators, strict=True)]
        return cls(grid, family, unit, terms, operators, lam)

    @property
    def widths(self) -> Floats:
        return self.grid.widths / self.unit

    @property
    def penalty(self) -> tuple[Priced, GridOperator] | None:
        """The last priced term, if there is one, and its operator."""
        price = self.terms[-1].as_price()
        return None if price is None else (price, self.operators[-1])

    def fit(self, v: Floats, origin: float, h: Floats, report: Report) -> Fit:
        """Record u = v + origin, where origin is 0 or the pole 1/rho, in the unit that puts the peak at 1."""
        u = np.full(self.grid.space.nodes.size, np.inf)
        u[self.grid.free], peak = anchor(v, origin, self.family.rho)
        multipliers, first = h.copy(), 0
        for operator in self.operators:
            multipliers[first : first + operator.size] *= np.float64(self.unit) ** (operator.order - 1)
            first += operator.size
        unit = float(self.unit / peak)
        return Fit(self.grid.space, u, self.family.rho, unit, report, multipliers, self.lam)


def _check_bounded(grid: BinnedGrid, term: Term) -> None:
    """A penalty leaves polynomials free; none that is 0 on the data may be positive at every other node."""
    if term.p is None or term.order == 1 or np.count_nonzero(grid.weights) > 2:
        return
    touched, last = np.flatnonzero(grid.weights).tolist(), grid.nodes.size - 1
    in_one_cell = touched[-1] - touched[0] <= 1
    if touched in ([0], [last]) or (term.order == 3 and (in_one_cell or touched == [0, last])):
        raise NoSolutionError(
            f"The data touch only {len(touched)} of the grid's nodes, so a penalty of order {term.order} "
            "lets the fit collapse onto them. Use a lower order, a finer grid, or wider bounds."
        )
