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
from rdens.numerics.differences import jumps_of
from rdens.problem import Problem
from rdens.regularizers import Concave, Penalty
from rdens.solvers.solution import Solution


def pivot_intervals(problem: Problem, solution: Solution, law: Law, x: Floats, level: float) -> Floats:
    _check_sound(problem)
    c, f = critical_value(level, isinstance(problem.regularizer, Concave)), law.pdf(x)
    margin = (
        c * np.sqrt(f) / np.sqrt(problem.sample.effective_size * piece_lengths(problem, solution, law, x))
    )
    # Where the fit is 0 the pivot says nothing, unless the bounds do.
    upper = np.where((f == 0) & Walls.at(*problem.bounds[0]).holds(x), np.inf, f + margin)
    return np.column_stack((np.maximum(f - margin, 0.0), upper))


def piece_lengths(problem: Problem, solution: Solution, law: Law, x: Floats) -> Floats:
    """At a knot: the longer piece, or of two steps the higher, whose value the fit takes there."""
    knots = _bends(problem, solution) if solution.form == "grid" else solution.nodes
    inner, lengths = knots[1:-1], np.diff(knots)
    before, after = inner.searchsorted(x), inner.searchsorted(x, side="right")
    rank = lengths if isinstance(problem.regularizer, Concave) else law.pdf(knots[:-1] + lengths / 2)
    return lengths[np.where(rank[before] > rank[after], before, after)]


def _bends(problem: Problem, solution: Solution) -> Floats:
    """The ends of a grid fit's pieces: the rows where D u outweighs h, each against its natural size."""
    assert solution.multipliers is not None
    grid, unit = problem.on_grid(solution.nodes), solution.unit
    u, typical = solution.u[grid.free], grid.typical_multipliers(unit)
    jumps = jumps_of(grid.differences(unit), u)[0] / np.maximum(1 - solution.rho * u[1:][: typical.size], 1)
    bent = jumps * (grid.scales[1] / unit) ** (grid.order - 1) > solution.multipliers / (
        unit ** (grid.order - 1) * typical
    )
    return (
        np.r_[grid.nodes[0], grid.row_places[bent], grid.nodes[-1]] if grid.nodes.size > 1 else solution.nodes
    )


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
    if isinstance(problem.regularizer, Penalty):
        raise ValueError(
            "A penalized fit has a bias as large as its error, so no interval here would keep its level. "
            "Use Concave() or a monotone fit; bootstrap() shows the spread alone."
        )
