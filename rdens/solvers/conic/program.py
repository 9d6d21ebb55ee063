"""The primal and the dual on any grid, as cvxpy programs. Each recovers the other from its multipliers.

Variables are relative to a pilot density; that and the sizes of the rows are all the scaling there is.
"""

from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np

from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers.terms import FINEST_POWER, Term, cvxpy_power
from rdens.problem.spaces.base import Report
from rdens.solvers.conic.runner import run
from rdens.solvers.options import Options


class Block(NamedTuple):
    """A term for u, its sparse operator, and the natural sizes of its jumps in g and of its multipliers."""

    term: Term
    matrix: Any
    jump_sizes: Floats
    h_sizes: Floats


class Answer(NamedTuple):
    """u = v + origin, where origin is 0 or the pole 1/rho; and the multipliers, block after block."""

    v: Floats
    origin: float
    h: Floats
    report: Report


def g_sizes(family: RenyiFamily, pilot: Floats) -> Floats:
    """The natural size of g at each node."""
    return family.inverse_link(pilot) if family.rho < 0 else np.ones(pilot.size)


class Program(NamedTuple):
    """Minimise w'g + c'psi(g) + J(D g), with `weights` w and `widths` c, where g = `stretch` * v."""

    family: RenyiFamily
    weights: Floats
    widths: Floats
    pilot: Floats
    blocks: list[Block]

    @property
    def stretch(self) -> float:
        return abs(self.family.rho) or 1.0

    def solve(self, options: Options) -> Answer:
        self._check_powers()
        g, h, report = (self._dual if options.method == "dual" else self._primal)(options)
        rho = self.family.rho
        return Answer(g / self.stretch, 1 / rho if rho else 0.0, np.concatenate(h), report)

    def _check_powers(self) -> None:
        alpha = self.family.alpha
        for special in (0, 1):
            if 0 < abs(alpha - special) < FINEST_POWER:
                raise ValueError(
                    f"cvxpy cannot tell alpha={alpha:g} from {special}, where the entropy changes its form. "
                    f"Use alpha={special}, or a native fit."
                )
        for term, *_ in self.blocks:
            if 0 < (term.p or 1) - 1 < FINEST_POWER:
                raise ValueError(f"cvxpy cannot tell p={term.p:g} from 1. Use p=1, or at least 1.001.")

    def _primal(self, options: Options) -> tuple[Floats, list[Floats], Report]:
        x, sizes = cp.Variable(self.pilot.size), g_sizes(self.family, self.pilot)
        g = x - np.log(self.pilot) if self.family.rho == 0 else cp.multiply(sizes, x)
        objective, links, constraints = self.weights @ g + self._psi_integral(x, sizes), [], list[Any]()
        for term, matrix, jump_sizes, _ in self.blocks:
            scaled_jumps = cp.Variable(jump_sizes.size)
            links.append(cp.multiply(1 / jump_sizes, matrix @ g) == scaled_jumps)
            cost, limits = term.stretched(self.stretch).primal_in_cvxpy(jump_sizes, scaled_jumps)
            objective, constraints = objective + cost, constraints + limits
        report = run(cp.Problem(cp.Minimize(objective), links + constraints), options)
        h = [-link.dual_value / block.jump_sizes for link, block in zip(links, self.blocks, strict=True)]
        return g.value, h, report

    def _dual(self, options: Options) -> tuple[Floats, list[Floats], Report]:
        """Maximise -c'psi*(-f) - J*(-h), where c f = w - D'h."""
        y, masses = cp.Variable(self.pilot.size, nonneg=True), self.widths * self.pilot
        objective, balance = self._entropy_integral(y), cp.multiply(masses, y) - self.weights
        multipliers, constraints, moved = [], list[Any](), masses
        for term, matrix, _, h_sizes in self.blocks:
            scaled_h = cp.Variable(h_sizes.size)
            multipliers.append(cp.multiply(h_sizes, scaled_h))
            balance, moved = balance + matrix.T @ multipliers[-1], moved + abs(matrix.T) @ h_sizes
            cost, limits = term.stretched(self.stretch).dual_in_cvxpy(h_sizes, scaled_h)
            objective, constraints = objective - cost, constraints + limits
        row_sizes = np.sqrt(masses * moved)
        balanced = cp.multiply(1 / row_sizes, balance) == 0
        report = run(cp.Problem(cp.Maximize(objective), [balanced, *constraints]), options)
        return balanced.dual_value / row_sizes, [h.value for h in multipliers], report

    def _psi_integral(self, x: Any, sizes: Floats) -> Any:
        """c'psi(g), less a constant at alpha = 0."""
        alpha, rho = self.family.alpha, self.family.rho
        if rho == 0:
            return (self.widths * self.pilot) @ cp.exp(-x)
        if alpha == 0:
            return -self.widths @ cp.log(x)
        beta = alpha / rho
        base = cp.pos(-x) if rho > 0 else x
        return (self.widths * sizes**beta * abs(rho) / alpha) @ cvxpy_power(base, beta)

    def _entropy_integral(self, y: Any) -> Any:
        """-c'psi*(-f) for f = pilot * y, less a constant at alpha = 0."""
        family = self.family
        if family.alpha == 0:
            return self.widths @ cp.log(y)
        at_pilot = -self.widths * family.conjugate(-self.pilot)
        if family.rho == 0:
            return (self.widths * self.pilot) @ cp.entr(y) + at_pilot @ y
        return at_pilot @ cvxpy_power(y, family.alpha)
