"""Choosing a one-dimensional grid where the user gave none."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.errors import NoSolutionError
from rdens.fitting.laws import line_of
from rdens.numerics.auto_grid import LEVELS, graded_nodes, with_nodes
from rdens.numerics.binning import trapezoid_widths
from rdens.numerics.family import RenyiFamily
from rdens.problem import MAX_NODES, Problem
from rdens.regularizers import Concave, Penalty, Shape
from rdens.solvers.dispatch import has_gridless_solver, solve
from rdens.solvers.solution import Options, Solution

CELLS = 200
REFINEMENTS = 3


def automatic_nodes(problem: Problem, lam: float | None = None) -> Floats:
    """Nodes that follow the data and, where there is one, the gridless fit."""
    sample, regularizer = problem.sample, problem.regularizer
    low, high = sample.extent[0] if isinstance(regularizer, Concave) else problem.domain[0]
    quantiles = [sample.quantiles(LEVELS)]
    if isinstance(regularizer, Penalty) and not has_gridless_solver(problem):
        return graded_nodes(
            quantiles, low, high, max(CELLS, min(round(30 * sample.effective_size**0.25), 1000))
        )
    guide = problem if has_gridless_solver(problem) else replace(problem, family=RenyiFamily(0.25))
    exact = solve(guide, Options(), lam=lam)
    nodes = graded_nodes([*quantiles, line_of(exact).ppf(LEVELS)], low, high, CELLS)
    required = exact.nodes
    if exact.form == "steps":
        required = np.concatenate((required, _beside_jumps(exact, nodes, isinstance(regularizer, Shape))))
    if required.size > MAX_NODES - nodes.size:
        raise ValueError(
            f"An automatic grid for this fit would pass the limit of {MAX_NODES:,} nodes; give grid=."
        )
    return with_nodes(nodes, required[(required >= low) & (required <= high)])


def _beside_jumps(exact: Solution, nodes: Floats, falls_to_zero: bool) -> Floats:
    """A point just on the low side of each jump, so that a linear density can follow it."""
    knots = exact.nodes
    downhill = np.sign(np.diff(exact.u, prepend=np.inf, append=np.inf))
    lengths = np.diff(knots, prepend=-np.inf, append=np.inf)
    room = np.minimum(np.minimum(lengths[:-1], lengths[1:]), np.interp(knots, nodes, trapezoid_widths(nodes)))
    return (knots + 1e-3 * downhill * room)[slice(None) if falls_to_zero else slice(1, -1)]


def resolve_peak(problem: Problem, solution: Solution, solve_on: Callable[[Floats], Solution]) -> Solution:
    """For alpha <= 0 a grid can hide an atom as a spike: refine at the mode while the spike stands out."""
    for _ in range(REFINEMENTS):
        finer = _refined_at_spike(problem, solution)
        if finer is None or not _has_unit_mass(solution):
            break
        coarse, solution = solution, solve_on(finer)
        if (mass := _spike_mass(solution)) > 0.6 * _spike_mass(coarse) and _has_unit_mass(solution):
            larger = "alpha or lam" if isinstance(problem.regularizer, Penalty) else "alpha"
            raise NoSolutionError(
                f"At alpha={problem.family.alpha:g} the fit puts an atom of mass {mass:.2g} at "
                f"{solution.nodes[solution.u.argmin()]:.6g}, so no density solves the problem. "
                f"Use a larger {larger}, or give a grid."
            )
    return solution


def _refined_at_spike(problem: Problem, solution: Solution) -> Floats | None:
    """Nodes that close in on the data point under the mode; None if the mode is no spike."""
    nodes, peak = solution.nodes, int(solution.u.argmin())
    around = slice(max(peak - 2, 0), peak + 3)
    (low, high), u = nodes[around][[0, -1]], solution.u[around]
    points, weights = problem.sample.distinct
    pull = weights * np.interp(points, nodes, np.arange(nodes.size) == peak)
    # u is 0 at the peak, so -rho u is the relative rise of g beside it.
    if not (-solution.rho * u[u != np.inf]).max() > 0.5 or not pull.any():
        return None
    centre, fractions = points[pull.argmax()], 0.7 ** np.arange(1, 15)
    fine = np.r_[centre, centre + (low - centre) * fractions, centre + (high - centre) * fractions]
    return np.union1d(np.r_[nodes[nodes <= low], nodes[nodes >= high]], fine)


def _spike_mass(solution: Solution) -> float:
    return float(trapezoid_widths(solution.nodes)[solution.u.argmin()] / solution.unit)


def _has_unit_mass(solution: Solution) -> bool:
    """A solve that failed is no evidence of an atom; it is left for the certificate to refuse."""
    with np.errstate(all="ignore"):
        return bool(abs(trapezoid_widths(solution.nodes) @ np.exp(solution.log_density()) - 1) < solution.tol)
