"""Choosing a one-dimensional grid where the user gave none."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from rdens.choice.evidence import Evidence, evidence_of
from rdens.errors import NoSolutionError
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.numerics.line.auto_grid import LEVELS, graded_nodes, with_nodes, without_twins
from rdens.numerics.line.binning import trapezoid_widths
from rdens.problem.convex import MAX_NODES, Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid, grid_for
from rdens.solvers.options import Options
from rdens.solvers.table import is_gridless, solve

CELLS = 200  # for shapes, whose knots are added as well
# For penalties, this times n^(1/5): several cells to the finest feature that a fit can support.
CELLS_PER_ROOT, FEWEST_CELLS, MOST_CELLS = 30, 70, 1000
MOST_POINTS = 300  # of a lattice, that all become nodes
WINDOWS = 8  # between two of the coarse quantiles, in which small clusters are looked for
FINE_LEVELS = np.linspace(0, 1, WINDOWS * (LEVELS.size - 1) + 1)
# A cluster is this many observations, denser than their surroundings by more than chance explains.
LEAST_CLUSTER, CLUSTER_CONTRAST = 6, 20
CLUSTER_CELLS = 2
FEW = LEAST_CLUSTER * (LEVELS.size - 1)
# The least step by order, as a share of the median step. Rounding in D u grows like step^(1 - order).
FINEST_STEPS = {1: 1e-6, 2: 1e-6, 3: 1e-3}
MOST_IN_CELL = 0.05  # of the weight: the distribution function may be off by as much
# In spreads of the data. A farther value leaves the solvers too few digits; a bound, too many nodes.
FARTHEST_VALUE, FARTHEST_BOUND = 1e13, 1e30
REFINEMENTS = 3  # each narrows the cell at a spike 150 times


def penalty_grid(problem: Problem, evidence: Evidence | None = None) -> Grid:
    """A grid that follows the data, with their ties spread. It does not depend on lam."""
    counting, (low, high) = problem.counting, problem.domain[0]
    if (
        counting
        and np.ptp(ends := counting.lattice.index(counting.points(np.array([low, high])))) < MOST_POINTS
    ):
        return Grid(counting.scale.forward(counting.lattice.value(np.arange(ends[0], ends[1] + 1))))
    evidence = evidence or evidence_of(problem.sample)
    cells = round(min(max(CELLS_PER_ROOT * evidence.size**0.2, FEWEST_CELLS), MOST_CELLS))
    fine = evidence.quantiles(FINE_LEVELS)
    # Quantiles with only a few observations between them would refine the grid at chance coincidences.
    quantiles = fine[:: WINDOWS * 2 ** min(max(math.ceil(math.log2(FEW / evidence.size)), 0), 4)]
    spots = _small_clusters(fine, evidence.size)
    if evidence.peaks.size:  # no finer than the bulk, so that it leaves the rest alone
        step = np.diff(quantiles).min() * (quantiles.size - 1) / cells
        spots = np.hstack((spots, [evidence.peaks, np.full(evidence.peaks.size, step)]))
    _check_reach(problem, quantiles)
    finest = FINEST_STEPS[max(term.order for term in problem.regularizer.terms())]
    nodes = graded_nodes([quantiles], low, high, cells, spots, finest)
    if counting:
        holes = counting.lattice.nearest(counting.holes)
        nodes = counting.scale.forward(np.union1d(counting.points(nodes), holes))
        return Grid(nodes[(low <= nodes) & (nodes <= high)])
    _check_resolved(nodes, fine, evidence.size)
    return grid_for(problem, nodes)


def _check_reach(problem: Problem, quantiles: Floats) -> None:
    gaps, median = np.sort(np.diff(quantiles)), quantiles[quantiles.size // 2]
    bulk = gaps.size * gaps[gaps.size // 2]
    for ends, limit in (problem.sample.extent[0], FARTHEST_VALUE), (problem.domain[0], FARTHEST_BOUND):
        far = max(ends, key=lambda end: abs(end - median))
        if 0 < bulk < abs(far - median) / limit:
            raise ValueError(
                f"No grid can resolve data that spread over about {bulk:.2g} and also reach {far:g}. Remove "
                'that value or bound if it is a code for missing data, or use scale="asinh" or rdens.select.'
            )


def _check_resolved(nodes: Floats, fine: Floats, size: float) -> None:
    held = np.bincount(nodes.searchsorted(fine).clip(1)) / fine.size
    if held.max() > max(MOST_IN_CELL, 2 * LEAST_CLUSTER / size):
        low, high = nodes[held.argmax() - 1 :][:2]
        raise ValueError(
            f"No grid can resolve these data: {held.max():.0%} lie within {high - low:.2g} of {low:g}. "
            'Use scale="log" if the density has a pole at 0, or rdens.select.'
        )


def _small_clusters(fine: Floats, size: float) -> Floats:
    """The places and steps for clusters that have too little weight to show in the coarse quantiles."""
    stride = math.ceil(LEAST_CLUSTER / size * (fine.size - 1))
    widths = fine[stride:] - fine[:-stride]
    coarse = np.diff(fine[::WINDOWS]).repeat(WINDOWS) / WINDOWS
    around = np.maximum(coarse[: widths.size], coarse[stride - 1 :][: widths.size])
    dense = np.flatnonzero((widths > 0) & (widths * CLUSTER_CONTRAST < stride * around))
    return np.array([fine[dense] + widths[dense] / 2, widths[dense] / CLUSTER_CELLS])


def automatic_nodes(problem: Problem, lam: float | None = None) -> Floats:
    """For a shape or the taut string: nodes that follow the data and the gridless fit."""
    sample, regularizer = problem.sample, problem.regularizer
    low, high = problem.domain[0] if any(regularizer.holds_ends) else sample.extent[0]
    quantiles = [sample.quantiles(LEVELS)]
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
