"""Choosing lam by an information criterion, along a warm-started path from smooth to rough.

    score(lam) = -n mean log f(X) + cost * (degrees of freedom)

Ties reward spikes, so the score spreads each value over its rounding cell, and where the counts are
heaped it discounts n by their overdispersion.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.inference.laws import law_of
from rdens.problem.differences import jumps_of
from rdens.problem.grid import GridProblem, bin_linearly
from rdens.problem.regularizers import Penalty
from rdens.problem.sample import Sample
from rdens.problem.statement import Problem
from rdens.problem.tube import least_lam
from rdens.solvers.dispatch import solve
from rdens.solvers.solution import Options, Solution

LONGEST_PATH = 80


def choose_lam(problem: Problem, nodes: Floats | None) -> Solution:
    """The best fit on the path, which it carries as `path`: rows of lam, degrees of freedom and score."""
    fits = list(_path(problem, nodes))
    best = min(fits, key=lambda fit: fit[2])[0]
    return replace(best, path=np.array([(fit.lam, freedom, score) for fit, freedom, score in fits]))


def _path(
    problem: Problem, nodes: Floats | None, cost: float | None = None, patience: float = 25
) -> Iterator[tuple[Solution, float, float]]:
    penalty = problem.regularizer
    assert isinstance(penalty, Penalty)
    points, weights, size = unrounded(problem.sample, *problem.domain[0])
    cost = 0.5 * math.log(size) if cost is None else cost
    if nodes is None:
        lam, least, ratio = max(0.5, least_lam(problem)), least_lam(problem), 1.3
    else:
        grid = problem.on_grid(nodes)
        points, weights = nodes, bin_linearly(nodes, points, weights)
        lam, least, ratio = _stiffest(grid, penalty), 0.0, 1.25 ** (penalty.order * penalty.p)
    floor = 0.01 / (size * (problem.domain[0][1] - problem.domain[0][0]))
    fit, best = None, math.inf
    for _ in range(LONGEST_PATH):
        fit = solve(problem, Options(tol=1e-4, start=fit), nodes, lam)
        freedom = fit.u.size - 1.0 if nodes is None else degrees_of_freedom(grid, penalty, fit)
        density = law_of(fit).pdf(points) if nodes is None else np.exp(fit.log_density())
        score = -size * (weights @ np.log(density + floor)) + cost * freedom
        yield fit, freedom, score
        best = min(best, score)
        if score > best + patience or lam <= least or freedom > 0.5 * problem.sample.distinct[0].size + 3:
            return
        lam = max(lam / ratio, least)


def _stiffest(grid: GridProblem, penalty: Penalty) -> float:
    unit = grid.scales[0]
    return (
        (0.1 if penalty.p == 1 else 0.3)
        * grid.typical_multipliers(unit).max()
        / penalty.price_factor(grid.family, unit)
    )


def degrees_of_freedom(grid: GridProblem, penalty: Penalty, fit: Solution) -> float:
    order, unit = grid.order, fit.unit
    jumps, rounding = jumps_of(grid.differences(unit), fit.u, floor=10.0)
    h, spans = fit.multipliers / unit ** (order - 1), grid.spans(unit)
    if penalty.p == 1:
        walls = np.sign(h) * (np.abs(fit.multipliers) > 0.9999 * fit.lam)
        return order - 1.0 + np.count_nonzero(walls * np.diff(walls, prepend=0.0))
    curvature = np.exp((1 - fit.rho) * (fit.log_density() + math.log(unit)))[order // 2 :][: h.size]
    softness = np.abs(jumps / spans) / np.maximum((penalty.p - 1) * np.abs(h), 1e-300)
    if penalty.p == 2:
        softness = 0.5 / (fit.lam * penalty.price_factor(grid.family, unit))
    modes = spans * (np.where(np.isfinite(curvature), curvature, 0.0) * softness) ** (0.5 / order)
    return max(
        np.minimum(modes / (2 * order * math.sin(math.pi / (2 * order))), 1.0).sum() + order / 2 - 1,
        order - 1,
    )


def unrounded(sample: Sample, low: float, high: float) -> tuple[Floats, Floats, float]:
    """The sample with its values spread over their rounding cells, and the size that it is worth."""
    points, weights = sample.distinct
    size = sample.effective_size
    if points.size >= size:
        return points, weights, size
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    spread = points[:, None] + np.minimum(gaps[1:], gaps[:-1])[:, None] * np.linspace(-7, 7, 8) / 16
    spread = np.where((spread < low) | (spread > high), 2 * points[:, None] - spread, spread)
    # Second differences of independent Poisson counts have six times their mean as variance.
    dispersion = size * (np.diff(weights, 2) ** 2).sum() / 6
    return spread.ravel(), weights.repeat(8) / 8, size / max(dispersion, 1.0)
