"""From a problem in two or three dimensions to its solution, or to what is missing."""

from rdens.problem.regularizers import Concave
from rdens.problem.statement import Problem
from rdens.solvers.dispatch import uses_cvxpy
from rdens.solvers.remesh import solve_by_remeshing
from rdens.solvers.solution import Options, Solution


def estimate_multivariate(problem: Problem, options: Options) -> Solution:
    if (
        not isinstance(problem.regularizer, Concave)
        or problem.grid is not None
        or uses_cvxpy(problem, options)
    ):
        raise ValueError("Above one dimension, only Concave() without a grid can be fitted.")
    return solve_by_remeshing(problem, options)
