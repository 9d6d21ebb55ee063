"""What every solver is told."""

from dataclasses import dataclass

from rdens.problem.spaces.base import NATIVE_TOL, Fit

SAFETY = 0.01  # solvers aim this far inside the tolerance, since the certificate measures in its own way


@dataclass(eq=False, slots=True)
class Options:
    """How to solve. None leaves a choice to the solver."""

    method: str = "auto"
    solver: str | None = None
    tol: float | None = None
    maxiter: int | None = None
    start: Fit | None = None
    progress: bool | None = None

    @property
    def goal(self) -> float:
        """The error at which an interior-point method may stop."""
        return SAFETY * (self.tol or NATIVE_TOL)
