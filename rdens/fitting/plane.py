"""Fits on a grid in the plane, choosing the grid and lam if need be."""

from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.data.sample import Sample
from rdens.fitting.tuning import Candidate, density_floor, follow_path
from rdens.numerics.auto_grid import LEVELS, graded_nodes
from rdens.numerics.frame import standardise
from rdens.problem import Problem
from rdens.progress import progress_bar
from rdens.solvers.options import Options
from rdens.solvers.table import Solver, solve_with
from rdens.solvers.triogram import solve_keeping_system
from rdens.spaces.base import Fit
from rdens.spaces.hessians import HessianLattice
from rdens.spaces.lattice import Triogram

STIFFEST, RATIO = 0.1, 1.5


def solve_on_plane(solver: Solver, problem: Problem, options: Options) -> Fit:
    if problem.regularizer.concave:
        return solve_with(solver, problem, options, HessianLattice.over(problem.sample, _axes(problem)), None)
    lattice = Triogram.over(problem.sample, _axes(problem))
    if not problem.regularizer.automatic:
        return solve_with(solver, problem, options, lattice, None)
    tuned = _choose_lam(problem, lattice, options.progress)
    return replace(
        solve_with(solver, problem, replace(options, start=tuned), lattice, tuned.lam), path=tuned.path
    )


def _axes(problem: Problem) -> tuple[Floats, ...]:
    if problem.grid is not None:
        return problem.given_nodes()
    count = round(np.clip(16 * problem.sample.effective_size ** (1 / 8), 24, 64))
    columns = (problem.sample.column(axis) for axis in (0, 1))
    return tuple(
        _automatic_axis(column, *ends, count) for column, ends in zip(columns, problem.domain, strict=True)
    )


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


def _choose_lam(problem: Problem, lattice: Triogram, progress: bool | None) -> Fit:
    """The best fit on the path, by Akaike's -n mean log f + degrees of freedom."""
    size, weights = problem.sample.effective_size, _unrounded_weights(problem, lattice)
    floor = density_floor(problem, size)
    with progress_bar(progress, "Choosing lam", " fits") as advance:

        def evaluate(lam: float, start: Fit | None) -> Candidate:
            fit, system = solve_keeping_system(problem, lattice, Options(tol=1e-3, start=start), lam)
            freedom = system.degrees_of_freedom() - 1
            advance(f"lam {lam:.2g}")
            misfit = -size * float(weights @ np.log(np.exp(fit.log_density()) + floor))
            return Candidate(fit, freedom, misfit + freedom)

        observations = min(len(problem.sample.distinct[0]), size)
        return follow_path(evaluate, evaluate(STIFFEST, None), 0.02 / size, RATIO, observations)


def _unrounded_weights(problem: Problem, lattice: Triogram) -> Floats:
    """The data, binned with tied coordinates spread over their rounding cells, since ties reward spikes."""
    sample = problem.sample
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
        return lattice.discretise(problem).weights
    offsets = (np.arange(34)[:, None] * [1, 13] % 34 - 16.5) / 34  # a Fibonacci lattice
    shifted = (standardise(rows + cells * offset, lattice.frame) for offset in offsets)
    return np.mean([lattice.mesh.bin(points, weights) for points in shifted], axis=0)
