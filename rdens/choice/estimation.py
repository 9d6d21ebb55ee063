"""From a statement to its estimate."""

from typing import cast

from rdens.censoring.certificate import CensoredCertificate
from rdens.censoring.completion import completion_on
from rdens.certificate import Certificate
from rdens.choice.estimate import CensoredEstimate, Estimate
from rdens.choice.interval_fits import solve_censored
from rdens.choice.problems import solve_problem
from rdens.data.interval_sample import IntervalSample
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.proof import Proof
from rdens.problem.statement import Statement
from rdens.solvers.options import Options


def estimate(statement: Statement, options: Options) -> Estimate:
    """The caller must look at whether its certificate has passed."""
    problem = statement.problem()
    if statement.data.exact:
        fit = solve_problem(problem, options)
        return certified(statement, problem, fit, options.tol or fit.report.tol)
    statement.scaled.check()
    completion, problem, fit = solve_censored(cast(IntervalSample, statement.scaled), problem, options)
    certificate = CensoredCertificate(completion, problem, fit, options.tol or fit.report.tol)
    return CensoredEstimate(statement, problem, fit, certificate)


def certified(statement: Statement, problem: Problem, fit: Fit, tol: float, reason: str = "") -> Estimate:
    """A fit, fresh or loaded, with its certificate computed."""
    if statement.data.exact:
        return Estimate(statement, problem, fit, Certificate(problem, fit, tol, _find_proof), reason)
    completion = completion_on(cast(IntervalSample, statement.scaled), problem, fit.space)
    return CensoredEstimate(
        statement, problem, fit, CensoredCertificate(completion, problem, fit, tol), reason
    )


def _find_proof(problem: Problem, fit: Fit, goal: float, progress: bool | None) -> Proof:
    from rdens.solvers.remesh.proving import find_proof  # slow to import, and no use in one dimension

    return find_proof(problem, fit, goal, progress)
