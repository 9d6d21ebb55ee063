"""Whether the rows fall where their own distributions say: the check that a certificate cannot make."""

import math
from collections.abc import Iterator

import numpy as np

from rdens.conditional.estimate import Conditional
from rdens.conditional.table import Table
from rdens.inference.kuiper import Misfit
from rdens.numerics.arrays import Flags, Floats

LIMIT = 2.0  # sqrt(n) times the distance passes this in 1% of uniform samples
LEAST_GROUP = 10  # rows; the distance of fewer is large whatever the fit


def places_of(fit: Conditional) -> Floats:
    """Each row's distribution function at its response, given its window; uniform within a jump or a cell."""
    ends, places = fit.response.ends, np.empty((4, fit.table.values.shape[1]))
    for rows, laws in fit.batches(fit.table.values):
        own, at = ends[:, rows].copy(), np.arange(laws.size)
        places[:, rows] = [laws.cdf(end, at) for end in own]
        places[0, rows] -= (own[0] == own[1]) * laws.pmf(own[0], at)
    lower, upper, low, high = places
    drawn = lower + np.random.default_rng(0).random(lower.size) * (upper - lower)
    return ((drawn - low) / np.maximum(high - low, 1e-300)).clip(0, 1)


def calibration(fit: Conditional, places: Floats) -> tuple[Misfit, str]:
    """Kuiper's distance of the places from uniform, in the group of rows where it is gravest, and that group.

    Its tail falls about like exp(-2 n distance^2), which gives the limit for the worst of several groups.
    """
    order, found = np.argsort(places), []
    for name, inside in _groups(fit.table):
        rows = order[inside[order]]
        if rows.size >= min(LEAST_GROUP, order.size):
            weights = fit.response.weights[rows]
            shares = weights / weights.sum()
            errors = shares.cumsum() - places[rows]
            size = 1 / (shares @ shares)  # copies share one place, so counts are no more than weights
            found.append((errors.max() - (errors - shares).min(), math.sqrt(size), name))
    distance, root, name = max(found, key=lambda group: group[0] * group[1])
    return Misfit(float(distance), math.sqrt(LIMIT**2 + math.log(len(found)) / 2) / root), name


def _groups(table: Table) -> Iterator[tuple[str, Flags]]:
    yield "all rows", np.ones(table.values.shape[1], bool)
    for name, levels, column in zip(table.names, table.levels, table.values, strict=True):
        thirds = np.quantile(column, [1 / 3, 2 / 3]).searchsorted(column)
        labels = levels or ("low", "middling", "high")
        for code, label in enumerate(labels):
            yield f"rows where {name} is {label}", (column if levels else thirds) == code
