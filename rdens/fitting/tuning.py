"""Choosing lam by an information criterion, along a warm-started path from smooth to rough.

    score(lam) = -n mean log f(X) + cost * (degrees of freedom)

Ties reward spikes, so the score spreads each value over its rounding cell, and where the counts are
heaped it discounts n by their overdispersion.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats
from rdens.errors import ConvergenceError
from rdens.numerics.binning import bin_linearly
from rdens.problem import Problem
from rdens.regularizers.terms import Term, price_factor
from rdens.solvers.options import Options
from rdens.solvers.table import solve
from rdens.solvers.taut_string import least_lam
from rdens.spaces.base import Fit
from rdens.spaces.grid import BinnedGrid, Grid

LONGEST_PATH = 80
PATIENCE = 25.0  # the path ends once the score has risen this far above its best


class Candidate(NamedTuple):
    fit: Fit
    freedom: float
    score: float


def choose_lam(problem: Problem, space: Grid | None) -> Fit:
    """The best fit on the path, which it carries as `path`: rows of lam, degrees of freedom and score."""
    (penalty,) = problem.regularizer.terms()
    assert penalty.p is not None
    (low, high), (values, merged) = problem.domain[0], problem.sample.rounded
    points, weights, size = _unrounded(values, merged, problem.sample.effective_size, low, high)
    cost, floor = freedom_cost(size, penalty.p), density_floor(problem, size)
    if space is None:
        least = max(least_lam(problem), merged.max() / 2, merged[0], merged[-1])
        lam, ratio = max(0.5, least), 1.3
    else:
        grid = space.discretise(problem)
        weights, unit = bin_linearly(space.nodes, points, weights), grid.peak.width
        lam = grid.operator(penalty, unit).typical_h.max() / price_factor(
            penalty.order, penalty.p, problem.family, unit, unit
        )
        least, ratio = 0.0, 1.25 ** (penalty.order * penalty.p)
        if not 1e-250 < lam < 1e250:
            raise ValueError("At this scale of the data, lam lies beyond floating point; rescale them.")

    def evaluate(lam: float, start: Fit | None) -> Candidate:
        fit = solve(problem, Options(tol=min(1e-2, 10 / size), start=start), space, lam)
        freedom = fit.u.size - 1.0 if space is None else _degrees_of_freedom(problem, grid, penalty, fit)
        density = fit.law().pdf(points) if space is None else np.exp(fit.log_density())
        return Candidate(fit, freedom, -size * float(weights @ np.log(density + floor)) + cost * freedom)

    first = evaluate(float(lam), None)
    for _ in range(10):
        if first.freedom < penalty.order - 0.5:
            break
        first = evaluate(lam := lam * ratio**6, None)
    if penalty.p == 1 and first.fit.multipliers is not None:  # the fit is the same down to the largest h
        top = max(np.abs(first.fit.multipliers).max(), 1e-9 * lam)
        first = first._replace(fit=replace(first.fit, lam=float(min(lam, ratio * top))))
    return follow_path(evaluate, first, least, ratio, observations=min(values.size, size))


def density_floor(problem: Problem, size: float) -> float:
    """Added to f in the score, to keep it finite where f is 0: a hundredth of an observation, spread out."""
    return 0.01 / (size * math.prod(high - low for low, high in problem.domain))


def freedom_cost(size: float, p: float) -> float:
    """Hannan and Quinn's log log n; more for a knot, whose place is free as well as its size."""
    return max(math.log(math.log(max(size, 3.0))), 1.4) * (1.4 if p == 1 else 1.0)


def follow_path(
    evaluate: Callable[[float, Fit | None], Candidate],
    first: Candidate,
    least: float,
    ratio: float,
    observations: float,
) -> Fit:
    """Divide lam by `ratio`, or by more while nothing changes, until the score has clearly turned.

    No fit may spend much over half a degree of freedom for each of the distinct `observations`.
    """
    path, best, lam, stride = [first], first, first.fit.lam or 0.0, 2.0
    while len(path) < LONGEST_PATH and lam > least:
        last, lam = path[-1], max(lam / ratio**stride, least)
        try:
            new = evaluate(lam, last.fit)
        except ConvergenceError:  # cvxpy gave up; the final fit is certified on its own
            break
        if new.freedom > 0.5 * observations + 3 or not math.isfinite(new.score):
            break
        path.append(new)
        best = new if not new.score >= best.score - 1e-3 else best
        stride = 2.0 if abs(new.score - last.score) < 0.05 else 1.0
        if new.score > best.score + PATIENCE and new.freedom > best.freedom + 5:
            break
    return replace(best.fit, path=np.array([(fit.lam, freedom, score) for fit, freedom, score in path]))


def _degrees_of_freedom(problem: Problem, grid: BinnedGrid, penalty: Term, fit: Fit) -> float:
    assert fit.multipliers is not None and fit.lam is not None and penalty.p is not None
    order, unit = penalty.order, fit.unit
    if penalty.p == 1:  # a knot wherever h comes to a wall of its tube, as nearly as a loose solve shows
        walls = np.sign(fit.multipliers) * (np.abs(fit.multipliers) > 0.95 * fit.lam)
        return order - 1.0 + np.count_nonzero(walls * np.diff(walls, prepend=0.0))
    # The trace of the smoother, from its local bandwidth (Psi'' / J'')^(-1 / (2 order)).
    p, price = penalty.p, fit.lam * price_factor(order, penalty.p, problem.family, unit, unit)
    operator = grid.operator(penalty, unit)
    spans = operator.spans
    slopes = np.maximum(np.abs(operator.apply(fit.u)[0] / spans), 1e-30)
    f = np.exp(fit.log_density() + math.log(unit))[order // 2 :][: spans.size]
    curvature = np.power(f, 1 - fit.rho, where=f > 0, out=np.zeros(f.size))
    modes = spans * (curvature * slopes ** (2 - p) / (price * p * (p - 1))) ** (0.5 / order)
    modes /= 2 * order * math.sin(math.pi / (2 * order))
    return max(float(np.minimum(modes, 1.0).sum()) + order / 2 - 1, order - 1.0)


def _unrounded(
    points: Floats, weights: Floats, size: float, low: float, high: float
) -> tuple[Floats, Floats, float]:
    """The sample with its values spread over their rounding cells, and the size that it is worth."""
    if points.size >= size or points.size == 1:
        return points, weights, size
    gaps = np.diff(points, prepend=-np.inf, append=np.inf)
    spread = points[:, None] + np.minimum(gaps[1:], gaps[:-1])[:, None] * np.linspace(-7, 7, 8) / 16
    spread = np.where((spread < low) | (spread > high), 2 * points[:, None] - spread, spread)
    # Second differences of independent Poisson counts have six times their mean as variance.
    dispersion = size * (np.diff(weights, 2) ** 2).sum() / 6
    return spread.ravel(), weights.repeat(8) / 8, size / max(dispersion, 1.0)
