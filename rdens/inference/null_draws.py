"""Draws from a law, recorded as some data were: with their weights, their censoring and their windows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from rdens.data.empirical import levels_at
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats, Indices

# A statistic's null distribution hardly moves with the sample size, so larger samples would only be slow.
MOST_DRAWS = 100_000

Recorder = Callable[[np.random.Generator], Any]


def recorder(data: Observations, law: Any) -> Recorder:
    """A function that gives one such sample."""
    if isinstance(data, Sample):
        return partial(_points, data, law)
    data = cast(IntervalSample, data)
    lower, upper = data.ends_of(data.weighted[0])
    is_one_sided = (lower == upper) | (upper == np.inf) | (lower <= data.extent[0][0])
    return (
        partial(_censored, data, law)
        if is_one_sided.all()
        else partial(_cells, data, law, *_tilted(data, law))
    )


def _rows(data: Observations, rng: np.random.Generator, tilt: Any = 1.0) -> tuple[Indices, Floats | None]:
    """Which of the rows of positive weight to stand in for, and their relative weights."""
    rows, weights = data.weighted
    is_relative = data.has_relative_weights
    chances = tilt * (np.ones(len(rows)) if weights is None or is_relative else weights)
    count = min(max(len(rows) if is_relative else round(data.effective_size), data.ndim + 1), MOST_DRAWS)
    picks = rng.choice(len(rows), count, p=chances / chances.sum())
    return picks, cast(Floats, weights)[picks] if is_relative else None


def _points(data: Sample, law: Any, rng: np.random.Generator) -> Sample:
    """On the line a weight keeps its rank, since it may depend on the value."""
    if not data.has_relative_weights:
        return Sample(law.sample(min(max(round(data.effective_size), data.ndim + 1), MOST_DRAWS), rng))
    weights = data.sorted_rows[1]
    picks = rng.integers(weights.size, size=min(weights.size, MOST_DRAWS))
    if data.ndim > 1:
        return Sample(law.sample(picks.size, rng), weights[picks])
    order = np.lexsort((rng.random(weights.size), data.sorted_rows[0]))  # ties say nothing of the order
    levels = weights[order].cumsum()[picks] - weights[order][picks] * rng.random(picks.size)
    return Sample(law.ppf(levels.clip(0, 1)), weights[order][picks])


def _censored(data: IntervalSample, law: Any, rng: np.random.Generator) -> IntervalSample:
    """Each row keeps its window and its limits of censoring. A limit that it never reached is drawn."""
    picks, weights = _rows(data, rng)
    rows = data.weighted[0][picks]
    (lower, upper), (low, high) = data.ends_of(rows), data.windows_in(rows)
    is_above, is_below = upper == np.inf, (lower < upper) & (upper < np.inf)
    x = _within(law, low, high, rng)
    first = last = np.where(is_above, lower, upper)  # with no exact value, each row was inspected just once
    if (lower == upper).any():
        first, last = -_limits(-first, is_below, -high, rng), _limits(last, is_above, low, rng)
    least = np.maximum(lower.min(where=is_below, initial=np.inf), low)
    ends = np.select([x > last, x <= first], [np.array([last, high]), np.array([least, first])], x)
    return replace(
        data, rows=np.column_stack((*ends, rows[:, 2:])), row_weights=weights, counted=False, reduced=None
    )


def _limits(exits: Floats, is_censored: np.ndarray, entries: Floats, rng: np.random.Generator) -> Floats:
    """When each row would be censored: by the hazard of censoring, from its own exit on."""
    times, counts = np.unique(exits[is_censored], return_counts=True)
    at_risk = np.sort(entries).searchsorted(times, "right") - np.sort(exits[~is_censored]).searchsorted(
        times, "right"
    )
    hazards = -np.log1p(-(counts / np.maximum(at_risk - counts.cumsum() + counts, counts)).clip(max=1 - 1e-9))
    totals = np.append(0.0, hazards.cumsum())
    drawn = totals[1:].searchsorted(totals[times.searchsorted(exits)] + rng.exponential(size=exits.size))
    return np.where(is_censored, exits, np.append(times, np.inf)[drawn])


def _within(law: Any, low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    first, last = law.cdf(low.copy()), law.cdf(high.copy())
    return law.ppf(first + (last - first) * rng.random(low.size)).clip(low, high)


def _tilted(data: IntervalSample, law: Any) -> tuple[Floats, Floats, Floats]:
    """The rows' cells, and how much likelier each is under the law than under the data's own estimate.

    An exact value stands for all the values that are nearest to it.
    """
    lower, upper = (ends.copy() for ends in data.ends_of(data.weighted[0]))
    values, exact = np.unique(lower[lower == upper]), lower == upper
    edges = np.r_[-np.inf, values[:-1] + np.diff(values) / 2, np.inf]
    places = values.searchsorted(lower[exact])
    lower[exact], upper[exact] = edges[places], edges[places + 1]
    own = levels_at(*data.empirical(), upper) - levels_at(*data.empirical(), lower)
    return lower, upper, law.between(lower, upper) / np.where(own > 0, own, np.inf)


def _cells(
    data: IntervalSample, law: Any, lower: Floats, upper: Floats, tilt: Floats, rng: np.random.Generator
) -> IntervalSample:
    """A cell's chance is its probability times that of such an inspection; the tilt replaces the first."""
    picks, weights = _rows(data, rng, tilt)
    ends = data.weighted[0][picks]
    rows = np.column_stack(data.ends_of(ends)) if ends.ndim == 1 else ends
    exact, (low, high) = rows[:, 0] == rows[:, 1], data.windows_in(rows)
    cells = np.maximum(lower[picks], low)[exact], np.minimum(upper[picks], high)[exact]
    rows[exact, :2] = _within(law, *cells, rng)[:, None]
    kind = IntervalSample(rows, limits=data.limits) if ends.ndim == 1 else data
    return replace(kind, rows=rows, row_weights=weights, counted=False, reduced=None)
