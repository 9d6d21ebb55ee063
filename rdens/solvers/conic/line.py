"""A one-dimensional grid problem, scaled for cvxpy."""

import numpy as np

from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.solvers.conic.program import Block, Program, g_sizes
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.grid.pilot import flattened, pilot_drops
from rdens.solvers.grid.stated import GridProblem
from rdens.solvers.options import Options


def solve_line(problem: Problem, space: Grid, options: Options, lam: float | None) -> Fit:
    stated = GridProblem.of(problem, space, lam)
    if not stated.terms:  # it has a closed form
        return solve_on_grid(problem, space, options, lam)
    pilot, blocks = np.exp(-flattened(stated, pilot_drops(stated))), []
    for term, operator in zip(stated.terms, stated.operators, strict=True):
        matrix, shares = operator.matrix(), operator.spans * stated.unit / operator.reaches
        jump_sizes = abs(matrix) @ g_sizes(problem.family, pilot) * np.sqrt(shares)
        blocks.append(Block(term, matrix, jump_sizes, operator.typical_h))
    answer = Program(problem.family, stated.grid.weights, stated.widths, pilot, blocks).solve(options)
    with np.errstate(all="ignore"):  # a failed solve may hold anything; the certificate judges it
        if (implied := stated.terms[-1].multiplier(answer.h[-stated.operators[-1].size :])) is not None:
            stated.lam = implied
        return stated.fit(*answer)
