"""Pointwise confidence intervals from a pivot that needs no tuning: f +- c sqrt(f / (n h)).

h is the length of the fit's piece that holds x (Deng, Han and Sen, 2023, for concave fits; Deng, Han and
Zhang, 2021, for monotone ones). benchmarks/critical_values.py simulates the table of c.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy import special

from rdens.arrays import Floats
from rdens.checks import as_number
from rdens.densities.law import Law
from rdens.densities.walls import Walls
from rdens.problem import Problem
from rdens.spaces.base import Fit


def pivot_intervals(problem: Problem, fit: Fit, law: Law, x: Floats, level: float) -> Floats:
    _check_sound(problem)
    c, f = critical_value(level, problem.regularizer.concave), law.pdf(x)
    margin = c * np.sqrt(f) / np.sqrt(problem.sample.effective_size * piece_lengths(problem, fit, law, x))
    # Where the fit is 0 the pivot says nothing, unless the bounds do.
    upper = np.where((f == 0) & Walls.at(*problem.bounds[0]).holds(x), np.inf, f + margin)
    return np.column_stack((np.maximum(f - margin, 0.0), upper))


def piece_lengths(problem: Problem, fit: Fit, law: Law, x: Floats) -> Floats:
    """At a knot: the longer piece, or of two steps the higher, whose value the fit takes there."""
    knots = fit.space.bends(problem, fit)
    inner, lengths = knots[1:-1], np.diff(knots)
    before, after = inner.searchsorted(x), inner.searchsorted(x, side="right")
    rank = lengths if problem.regularizer.concave else law.pdf(knots[:-1] + lengths / 2)
    return lengths[np.where(rank[before] > rank[after], before, after)]


def critical_value(level: float, concave: bool) -> float:
    table = _critical_values()
    if not table[0, 0] <= as_number(level, "level") <= table[-1, 0]:
        raise ValueError(
            f"level must lie between {table[0, 0]} and {table[-1, 0]}, such as 0.95; got {level}."
        )
    return float(np.interp(special.erfinv(level), special.erfinv(table[:, 0]), table[:, 1 if concave else 2]))


@cache
def _critical_values() -> Floats:
    with (files("rdens.inference") / "critical_values.csv").open() as file:
        return np.loadtxt(file, delimiter=",", skiprows=1)


def _check_sound(problem: Problem) -> None:
    if problem.sample.ndim > 1:
        raise ValueError(
            "No interval for a density in d >= 2 is known to be sound; see bootstrap() for its spread."
        )
    if not (problem.regularizer.concave or problem.regularizer.monotone):
        raise ValueError(
            "A penalized fit has a bias as large as its error, so no interval here would keep its level. "
            "Use Concave() or a monotone fit; bootstrap() shows the spread alone."
        )
