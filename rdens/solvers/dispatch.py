"""The one entry point to the solvers: pick the one that fits the problem, or say what is missing."""

from rdens.problem.statement import Problem
from rdens.solvers.active_set import solve_active_set
from rdens.solvers.solution import Options, Solution


def solve(problem: Problem, options: Options) -> Solution:
    return solve_active_set(problem, options)
