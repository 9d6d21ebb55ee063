"""Choosing a one-dimensional grid where the user gave none."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from rdens.arrays import Floats
from rdens.densities.law import UnivariateLaw
from rdens.errors import NoSolutionError
from rdens.numerics.auto_grid import LEVELS, graded_nodes, with_nodes, without_twins
from rdens.numerics.binning import trapezoid_widths
from rdens.numerics.family import RenyiFamily
from rdens.problem import MAX_NODES, Problem
from rdens.solvers.options import Options
from rdens.solvers.table import is_gridless, solve
from rdens.spaces.base import Fit

CELLS = 200
REFINEMENTS = 3


def automatic_nodes(problem: Problem, lam: float | None = None) -> Floats:
    """Nodes that follow the data and, where there is one, the gridless fit."""
    sample, regularizer = problem.sample, problem.regularizer
    low, high = problem.domain[0] if any(regularizer.holds_ends) else sample.extent[0]
    quantiles = [sample.quantiles(LEVELS)]
    if not (regularizer.concave or is_gridless(problem)):
        return graded_nodes(
            quantiles, low, high, max(CELLS, min(round(30 * sample.effective_size**0.25), 1000))
        )
    guide = problem if is_gridless(problem) else replace(problem, family=RenyiFamily(0.25))
    exact = solve(guide, Options(), lam=lam)
    nodes = graded_nodes([*quantiles, cast(UnivariateLaw, exact.law()).ppf(LEVELS)], low, high, CELLS)
    required = exact.space.nodes
    if not regularizer.concave:
        required = np.concatenate((required, _beside_jumps(exact, nodes, regularizer.monotone)))
    if required.size > MAX_NODES - nodes.size:
        raise ValueError(
            f"An automatic grid for this fit would pass the limit of {MAX_NODES:,} nodes; give grid=."
        )
    return without_twins(with_nodes(nodes, required[(required >= low) & (required <= high)]))


def _beside_jumps(exact: Fit, nodes: Floats, falls_to_zero: bool) -> Floats:
    """A point just on the low side of each jump, so that a linear density can follow it."""
    knots = exact.space.nodes
    downhill = np.sign(np.diff(exact.u, prepend=np.inf, append=np.inf))
    lengths = np.diff(knots, prepend=-np.inf, append=np.inf)
    room = np.minimum(np.minimum(lengths[:-1], lengths[1:]), np.interp(knots, nodes, trapezoid_widths(nodes)))
    return (knots + 1e-3 * downhill * room)[slice(None) if falls_to_zero else slice(1, -1)]


def resolve_peak(problem: Problem, fit: Fit, solve_on: Callable[[Floats], Fit]) -> Fit:
    """For alpha <= 0 a grid can hide an atom as a spike: refine at the mode while the spike stands out."""
    for _ in range(REFINEMENTS):
        finer = _refined_at_spike(problem, fit)
        if finer is None or not _has_unit_mass(fit):
            break
        coarse, fit = fit, solve_on(finer)
        if (mass := _spike_mass(fit)) > 0.6 * _spike_mass(coarse) and _has_unit_mass(fit):
            larger = "alpha" if fit.lam is None else "alpha or lam"
            raise NoSolutionError(
                f"At alpha={problem.family.alpha:g} the fit puts an atom of mass {mass:.2g} at "
                f"{fit.space.nodes[fit.u.argmin()]:.6g}, so no density solves the problem. "
                f"Use a larger {larger}, or give a grid."
            )
    return fit


def _refined_at_spike(problem: Problem, fit: Fit) -> Floats | None:
    """Nodes that close in on the data point under the mode; None if the mode is no spike."""
    nodes, peak = fit.space.nodes, int(fit.u.argmin())
    around = slice(max(peak - 2, 0), peak + 3)
    (low, high), u = nodes[around][[0, -1]], fit.u[around]
    points, weights = problem.sample.distinct
    pull = weights * np.interp(points, nodes, np.arange(nodes.size) == peak)
    # u is 0 at the peak, so -rho u is the relative rise of g beside it.
    if not (-fit.rho * u[u != np.inf]).max() > 0.5 or not pull.any():
        return None
    centre, fractions = points[pull.argmax()], 0.7 ** np.arange(1, 15)
    fine = np.r_[centre, centre + (low - centre) * fractions, centre + (high - centre) * fractions]
    return np.union1d(np.r_[nodes[nodes <= low], nodes[nodes >= high]], fine)


def _spike_mass(fit: Fit) -> float:
    return float(trapezoid_widths(fit.space.nodes)[fit.u.argmin()] / fit.unit)


def _has_unit_mass(fit: Fit) -> bool:
    """A solve that failed is no evidence of an atom; it is left for the certificate to refuse."""
    with np.errstate(all="ignore"):
        return bool(abs(trapezoid_widths(fit.space.nodes) @ np.exp(fit.log_density()) - 1) < fit.report.tol)
