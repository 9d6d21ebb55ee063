"""The tube around F_n that holds F, for the gridless problems of order 1."""

import math
from typing import NamedTuple

import numpy as np

from rdens.errors import NoSolutionError
from rdens.problem import MAX_NODES, Problem
from rdens.regularizers import Decreasing, Increasing


class Tube(NamedTuple):
    """F runs from 0 at `start` to 1 at `end`, at most `below` under F_n and `above` over it."""

    start: float
    end: float
    below: float
    above: float


def tube_of(problem: Problem, lam: float | None) -> Tube:
    """The tube of a monotone fit, or of total variation at `lam`, if a density fits in it."""
    (low, high), (least, greatest) = problem.domain[0], problem.sample.extent[0]
    if isinstance(problem.regularizer, Decreasing):
        _check_end_is_free(problem, low, least)
        return Tube(low, greatest, 0.0, math.inf)
    if isinstance(problem.regularizer, Increasing):
        _check_end_is_free(problem, high, greatest)
        return Tube(least, high, math.inf, 0.0)
    assert lam is not None
    if lam < (narrowest := least_lam(problem)) * (1 - 1e-12):
        raise NoSolutionError(
            f"With lam={lam:g} the fit would put an atom on a data point: lam must be at least half of "
            "every point's weight, and the whole weight at an end of the domain. "
            f"Use lam >= {narrowest * 1.00001:.6g}, leave lam to be chosen, or give a grid."
        )
    lam = max(lam, narrowest) * (1 + 1e-12)  # walls that just meet would pinch a step to nothing
    return Tube(low, high, lam, lam)


def least_lam(problem: Problem) -> float:
    """The narrowest tube through which a string can pass."""
    (x, w), (low, high) = problem.sample.distinct, problem.domain[0]
    return float(max(w.max() / 2, w[0] * (x[0] == low), w[-1] * (x[-1] == high)))


def _check_end_is_free(problem: Problem, end: float, extreme: float) -> None:
    if end != extreme:
        return
    x, (low, high) = problem.sample.distinct[0], problem.domain[0]
    rounded = round(min((high - low) / np.diff(x).min(), MAX_NODES)) + 1
    nodes = rounded if rounded <= min(MAX_NODES, 50 * x.size) else math.isqrt(x.size)
    raise NoSolutionError(
        f"An observation lies exactly at the closed end {end:g}, so a monotone fit would put an atom there. "
        f"Give a grid whose step is the data's rounding, such as grid={max(nodes, 4)}, or move the bound."
    )
