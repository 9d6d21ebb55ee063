"""Running a conic solver through cvxpy."""

import warnings
from importlib.util import find_spec
from typing import Any

import cvxpy as cp
import numpy as np

from rdens.errors import ConvergenceError
from rdens.problem.spaces.base import Report
from rdens.solvers.options import Options

CLARABEL_TOLS = {"tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}
# Tight settings, the name of the iteration limit, and the tolerance that the certificate then holds.
SETTINGS: dict[str, tuple[dict[str, Any], str, float]] = {
    "CLARABEL": (CLARABEL_TOLS | {"max_iter": 400}, "max_iter", 1e-4),
    "ECOS": ({"abstol": 1e-12, "reltol": 1e-12, "feastol": 1e-12, "max_iters": 400}, "max_iters", 1e-4),
    "SCS": ({"eps_abs": 1e-8, "eps_rel": 1e-8, "max_iters": 200_000}, "max_iters", 1e-3),
}
ECOS_INTERRUPTED = -4


def solver_name(options: Options) -> str:
    name = "CLARABEL" if options.solver is None else str(options.solver).upper()
    if name == "ECOS" and not find_spec("ecos"):
        raise ImportError("solver='ecos' needs ECOS: from a clone of rdens, run pip install '.[ecos]'.")
    if name not in SETTINGS and name not in cp.installed_solvers():
        installed = ", ".join(repr(solver.lower()) for solver in cp.installed_solvers())
        raise ValueError(f"Unknown solver={options.solver!r}; cvxpy has {installed} installed.")
    return name


def run(program: Any, options: Options) -> Report:
    """The solver's own verdict is ignored: the certificate judges whatever it returns."""
    name = solver_name(options)
    settings, limit, tol = SETTINGS.get(name, ({}, "", 1e-4))
    if options.maxiter is not None and not limit:
        raise ValueError(f"maxiter is supported for {', '.join(SETTINGS)}, not {name}; leave it out.")
    settings = settings | ({} if options.maxiter is None else {limit: options.maxiter})
    remedy = "Try method='native', another solver, or fewer nodes."
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.filterwarnings("ignore", "Solution may be inaccurate|Power atom|pnorm with")
            data, chain, inverse = program.get_problem_data(name, solver_opts=settings)
            answer = chain.solve_via_data(program, data, solver_opts=settings)
            if _was_interrupted(answer):
                raise KeyboardInterrupt
            program.unpack_results(answer, chain, inverse)
    except cp.SolverError as error:
        raise ConvergenceError(f"{name} failed on this problem. {remedy}") from error
    if any(variable.value is None for variable in program.variables()):
        raise ConvergenceError(f"{name} returned no solution (status {program.status!r}). {remedy}")
    side = "dual" if options.method == "dual" else "primal"
    return Report(f"{name} ({side})", program.solver_stats.num_iters or 0, tol)


def _was_interrupted(answer: Any) -> bool:
    """ECOS and SCS catch Ctrl-C themselves, and only mention it in their status."""
    info = answer.get("info", {}) if isinstance(answer, dict) else {}
    return info.get("exitFlag") == ECOS_INTERRUPTED or "interrupted" in str(info.get("status")).lower()
