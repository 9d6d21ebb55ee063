"""Intervals for the height of a shape, from a pivot that needs no tuning: log f +- c / sqrt(count).

The count is the number of observations behind the fit's piece that holds x (Deng, Han and Sen, 2023, for
concave fits; Deng, Han and Zhang, 2021, for monotone ones). benchmarks/critical_values.py simulates c.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy import special

from rdens.choice.estimate import Estimate
from rdens.numerics.arrays import Floats

# The count exceeds what the piece holds by at most this factor, which on short pieces it never reaches.
SLACK = 1.1
NEARBY = 0.1  # in probability: the rows whose weights count as those of the piece


def pivot_margins(found: Estimate, y: Floats, level: float) -> Floats:
    """What to add to log f for the two ends of its interval, at points y of the fit's scale."""
    margins = critical_value(level, found.problem.regularizer.concave) / np.sqrt(piece_counts(found, y))
    return np.column_stack((-margins, margins))


def piece_counts(found: Estimate, y: Floats) -> Floats:
    """n f h, for a piece of length h; but hardly more than it holds, as at the dense end of a long tail.

    At a knot the longer piece counts, or of two steps the higher, whose value the fit takes there.
    """
    problem, law = found.problem, found.scaled_law
    knots = found.fit.space.bends(problem, found.fit)
    inner, lengths = knots[1:-1], np.diff(knots)
    before, after = inner.searchsorted(y), inner.searchsorted(y, side="right")
    rank = lengths if problem.regularizer.concave else law.pdf(knots[:-1] + lengths / 2)
    piece = np.where(rank[before] > rank[after], before, after)
    masses = np.minimum(law.pdf(y) * lengths[piece], SLACK * np.diff(law.cdf(knots))[piece])
    return problem.sample.size_near(law.cdf(y), NEARBY) * masses


def critical_value(level: float, concave: bool) -> float:
    table = _critical_values()
    if not table[0, 0] <= level <= table[-1, 0]:
        raise ValueError(
            f"level must lie between {table[0, 0]} and {table[-1, 0]}, such as 0.95; got {level}."
        )
    return float(np.interp(special.erfinv(level), special.erfinv(table[:, 0]), table[:, 1 if concave else 2]))


@cache
def _critical_values() -> Floats:
    with (files("rdens.inference") / "critical_values.csv").open() as file:
        return np.loadtxt(file, delimiter=",", skiprows=1)
