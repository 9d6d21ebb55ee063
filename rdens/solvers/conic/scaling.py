"""Grid problems, scaled for cvxpy: on the line, and the finite-difference scheme in the plane."""

import math
from typing import cast

import numpy as np

from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily, anchor, log_drops
from rdens.numerics.mesh.frame import magnification
from rdens.problem.convex import Problem
from rdens.problem.regularizers import Concave
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.problem.spaces.hessians import BinnedHessians, HessianLattice
from rdens.problem.spaces.simplicial import Simplicial
from rdens.solvers.conic.program import Block, Program, g_sizes
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.grid.pilot import flattened, pilot_drops
from rdens.solvers.grid.stated import GridProblem
from rdens.solvers.options import Options
from rdens.solvers.remesh.rounds import solve_by_remeshing

LOWEST_PILOT = 0.03  # for alpha >= 1, whose tails on a grid can be far above those of the gridless fit
DEEPEST_PILOT = 30.0  # in log f: a conic solver resolves nothing further down
LIGHTEST_NODE = 1e-6  # lighter weights only slow the pilot
PILOT_ALPHAS = 0.6, 1.0  # between these, re-meshing is quick and meets no atom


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


def solve_plane(problem: Problem, space: HessianLattice, options: Options, lam: None = None) -> Fit:
    grid, family = cast(BinnedHessians, space.discretise(problem)), problem.family
    pilot = _pilot(grid, family)
    unit = float(grid.volumes @ pilot)
    areas, hessians = grid.volumes / unit, grid.hessians
    term, masses = grid.stated(problem.regularizer.terms()[0], family, unit)[0], areas * pilot
    h_sizes = hessians.row_means(masses + grid.weights) / math.sqrt(masses.max())
    block = Block(term, hessians.matrix(), hessians.row_means(g_sizes(family, pilot)), h_sizes)
    v, origin, h, report = Program(family, grid.weights, areas, pilot, [block]).solve(options)
    u = np.full(grid.free.size, np.inf)
    with np.errstate(all="ignore"):  # a failed solve may hold anything; the certificate judges it
        u[grid.free], peak = anchor(v, origin, family.rho)
        return Fit(space, u, family.rho, float(unit / (peak * magnification(space.frame))), report, h)


def _pilot(grid: BinnedHessians, family: RenyiFamily) -> Floats:
    """A rough gridless fit to the binned data, at the free nodes, with peak 1."""
    nodes = grid.mesh.points[grid.free]
    weights = np.where(grid.weights > 0, np.maximum(grid.weights, LIGHTEST_NODE), 0.0)
    easy = RenyiFamily(float(np.clip(family.alpha, *PILOT_ALPHAS)))
    gridless = Problem(Sample(nodes, weights), easy, Concave(), ())
    fit = solve_by_remeshing(gridless, None, Options(tol=1e-3, progress=False))
    drops = log_drops(cast(Simplicial, fit.space).values_at(fit.u, nodes), fit.rho)
    drops = np.maximum(drops + math.log(fit.unit * (grid.weights / grid.volumes).max()), 0.0)  # no cusp fits
    floor = LOWEST_PILOT if family.rho >= 0 else 0.0
    return np.exp(-np.minimum(drops - drops.min(), DEEPEST_PILOT)) + floor
