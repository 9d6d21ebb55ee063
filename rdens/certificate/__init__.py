"""The proof that a fit is optimal, computed from the data and the returned solution alone.

Each form of solution has a module here with its `SCOPE`, a `measure` and the dual `curve`.
"""

from functools import cached_property
from importlib import import_module
from types import ModuleType

from rdens.arrays import Floats
from rdens.checks import as_number
from rdens.problem import Problem
from rdens.solvers.solution import Solution


class Certificate:
    """Primal and dual values, and how far each side is from feasible.

    Values and `duality_gap` are in the data's units. `relative_gap`, `primal_infeasibility` and
    `dual_infeasibility` belong to the standardised problem, and are what `tol` is held against.
    After re-meshing, the `gain` of the last rounds must also be within `gain_tol`; otherwise both are None.
    """

    def __init__(self, problem: Problem, solution: Solution, tol: float) -> None:
        self._problem, self._solution, self.tol = problem, solution, tol
        measures = self._checker.measure(problem, solution)
        self.dual_value: float = measures.dual_value
        self.duality_gap: float = measures.duality_gap
        self.primal_value: float = self.dual_value + self.duality_gap
        self.relative_gap: float = measures.relative_gap
        self.primal_infeasibility: float = measures.primal_infeasibility
        self.dual_infeasibility: float = measures.dual_infeasibility
        self.gain, self.gain_tol = solution.gain, solution.gain_tol
        self.passed: bool = bool(measures.within(tol) and (self.gain or 0.0) <= (self.gain_tol or 0.0))

    @property
    def _checker(self) -> ModuleType:
        return import_module(f"rdens.certificate.{self._solution.form}")

    @property
    def scope(self) -> str:
        """The problem that is certified: "exact", "grid" or "mesh"."""
        return self._checker.SCOPE

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        return self._checker.curve(self._problem, self._solution)

    @property
    def nodes(self) -> Floats:
        """Where the multipliers are given."""
        return self._curve[0]

    @property
    def multipliers(self) -> Floats:
        """The dual variable h, in the data's units."""
        return self._curve[1]

    def verify(self, tol: float | None = None) -> bool:
        """Recompute everything from the data and the fit; True if all is within `tol` (the fit's own)."""
        tol = self.tol if tol is None else as_number(tol, "tol", above=0.0)
        return Certificate(self._problem, self._solution, tol).passed

    def __repr__(self) -> str:
        rounds = "" if self.gain is None else f", gain={self.gain:.1e}, gain_tol={self.gain_tol:.0e}"
        return (
            f"Certificate(scope={self.scope!r}, relative_gap={self.relative_gap:.1e}, "
            f"primal_infeasibility={self.primal_infeasibility:.1e}, "
            f"dual_infeasibility={self.dual_infeasibility:.1e}, tol={self.tol:.0e}{rounds})"
        )
