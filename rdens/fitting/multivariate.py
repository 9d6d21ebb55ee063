"""From a problem in two or three dimensions to its solution, choosing the grid and lam if need be."""

from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.data.sample import Sample
from rdens.fitting.tuning import Candidate, density_floor, follow_path
from rdens.numerics.auto_grid import LEVELS, graded_nodes
from rdens.numerics.frame import standardise
from rdens.problem import Problem
from rdens.progress import progress_bar
from rdens.regularizers import Penalty
from rdens.solvers.dispatch import uses_cvxpy
from rdens.solvers.remesh.rounds import solve_by_remeshing
from rdens.solvers.solution import Options, Solution
from rdens.solvers.triogram import solve_triogram, triogram_on_budget
from rdens.spaces.hessians import HessianGrid
from rdens.spaces.lattice import Lattice

STIFFEST, RATIO = 0.1, 1.5


def estimate_multivariate(problem: Problem, options: Options) -> Solution:
    conic, penalty = uses_cvxpy(problem, options), problem.regularizer
    if isinstance(penalty, Penalty):
        if conic:
            raise ValueError("In two dimensions a Penalty is solved natively; leave out method and solver.")
        return _total_variation(problem, penalty, options)
    if problem.grid is None and not conic:
        return solve_by_remeshing(problem, options)
    if problem.sample.ndim > 2:
        raise ValueError(
            "cvxpy needs a grid, and grids have at most 2 dimensions; leave out method and solver."
        )
    if options.method == "native":
        raise ValueError(
            "In two dimensions Concave() on a grid needs cvxpy; leave out the method or the grid."
        )
    from rdens.solvers.conic_hessians import solve_hessians

    return solve_hessians(HessianGrid(_lattice(problem)), problem.family, options)


def _total_variation(problem: Problem, penalty: Penalty, options: Options) -> Solution:
    lattice = _lattice(problem)
    if penalty.budget is not None:
        return triogram_on_budget(lattice, problem.family, penalty.budget, options)
    if penalty.lam is not None:
        return solve_triogram(lattice, problem.family, penalty.lam, options).solution
    tuned = _choose_lam(problem, lattice, options.progress)
    assert tuned.lam is not None
    final = solve_triogram(lattice, problem.family, tuned.lam, replace(options, start=tuned))
    return replace(final.solution, path=tuned.path)


def _lattice(problem: Problem) -> Lattice:
    if problem.grid is not None:
        return Lattice(problem.sample, problem.given_nodes())
    count = round(np.clip(16 * problem.sample.effective_size ** (1 / 8), 24, 64))
    columns = (problem.sample.column(axis) for axis in (0, 1))
    axes = (
        _automatic_axis(column, *ends, count) for column, ends in zip(columns, problem.domain, strict=True)
    )
    return Lattice(problem.sample, tuple(axes))


def _automatic_axis(column: Sample, low: float, high: float, count: int) -> Floats:
    """About `count` nodes that follow the data, and up to half as many again for long tails.

    Rounded values become nodes, since any other grid would beat against them.
    """
    values = column.rounded[0]
    fine = graded_nodes([column.quantiles(LEVELS)], low, high, count * 2 // 3)
    nodes = np.interp(
        np.linspace(0, fine.size - 1, min(fine.size, count * 3 // 2)), np.arange(fine.size), fine
    )
    if values.size < 0.5 * len(column.rows):
        nearest = values[np.round(np.interp(nodes, values, np.arange(values.size))).astype(int)]
        snapped = np.unique(
            np.r_[low, np.where(np.abs(nearest - nodes) <= np.median(np.diff(values)), nearest, nodes), high]
        )
        return snapped if snapped.size >= 4 else np.linspace(low, high, 5)
    return nodes


def _choose_lam(problem: Problem, lattice: Lattice, progress: bool | None) -> Solution:
    """The best fit on the path, by Akaike's -n mean log f + degrees of freedom."""
    size, weights = problem.sample.effective_size, _unrounded_weights(problem.sample, lattice)
    floor = density_floor(problem, size)
    with progress_bar(progress, "Choosing lam", " fits") as advance:

        def evaluate(lam: float, start: Solution | None) -> Candidate:
            fit, system = solve_triogram(lattice, problem.family, lam, Options(tol=1e-3, start=start))
            freedom = system.degrees_of_freedom() - 1
            advance(f"lam {lam:.2g}")
            misfit = -size * float(weights @ np.log(np.exp(fit.log_density()) + floor))
            return Candidate(fit, freedom, misfit + freedom)

        observations = min(len(lattice.data), size)
        return follow_path(evaluate, evaluate(STIFFEST, None), 0.02 / size, RATIO, observations)


def _unrounded_weights(sample: Sample, lattice: Lattice) -> Floats:
    """The data, binned with tied coordinates spread over their rounding cells, since ties reward spikes."""
    rows, weights = sample.distinct
    cells = np.zeros(rows.shape)
    for axis in (0, 1):
        values = sample.column(axis).rounded[0]
        if values.size < min(sample.effective_size, max(len(sample.rows), sample.nobs)) - 0.5:
            gaps = np.diff(values, prepend=-np.inf, append=np.inf)
            cells[:, axis] = np.minimum(gaps[1:], gaps[:-1])[
                values.searchsorted(rows[:, axis], side="right") - 1
            ]
    if not cells.any():
        return lattice.weights
    offsets = (np.arange(34)[:, None] * [1, 13] % 34 - 16.5) / 34  # a Fibonacci lattice
    shifted = (standardise(rows + cells * offset, lattice.frame) for offset in offsets)
    return np.mean([lattice.mesh.bin(points, weights) for points in shifted], axis=0)
