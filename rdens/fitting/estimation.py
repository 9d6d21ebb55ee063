"""From a statement to its estimate."""

from rdens.certificate import Certificate
from rdens.fitting.problems import solve_problem
from rdens.problem import Problem
from rdens.solvers.options import Options
from rdens.spaces.base import Fit
from rdens.statement import Estimate, Statement


def estimate(statement: Statement, options: Options) -> Estimate:
    """The caller must look at whether its certificate has passed."""
    problem = statement.problem()
    fit = solve_problem(problem, options)
    return certified(statement, problem, fit, options.tol or fit.report.tol)


def certified(statement: Statement, problem: Problem, fit: Fit, tol: float, reason: str = "") -> Estimate:
    """A fit, fresh or loaded, with its certificate computed."""
    return Estimate(statement, problem, fit, Certificate(problem, fit, tol), reason)
