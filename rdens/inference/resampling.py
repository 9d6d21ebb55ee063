"""Repeating a random experiment: in seeded batches, on any number of workers, with failures counted."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rdens.data.observations import Observations
from rdens.errors import ConvergenceError
from rdens.laws.distribution import as_generator
from rdens.numerics.arrays import Floats, Seed
from rdens.numerics.checks import as_count
from rdens.numerics.parallel import run_tasks

MOST_RESAMPLES = 10**7  # an hour of the quickest fits, and finer p-values than anyone reads
MOST_FAILURES = 0.1  # with a larger share left out, the rest no longer stand for all resamples
# A batch holds about a second of work: a million rows on the line, and 500 times fewer for each further axis.
BATCH_ROWS, COST_PER_AXIS = 1e6, 500
LEAST_BATCHES = 40  # so that workers finish together, and a progress bar moves


class Failure(NamedTuple):
    """A resample that has no fit."""

    reason: str


@dataclass(frozen=True)
class Plan:
    """How many resamples to take, and how. The same seed gives the same ones on any number of workers."""

    count: int
    seed: tuple[int, ...]
    n_jobs: int | None = None
    progress: bool | None = False

    @classmethod
    def read(cls, n_resamples: Any, random_state: Seed, n_jobs: int | None, progress: bool | None) -> "Plan":
        count = as_count(n_resamples, "n_resamples", least=2)
        if count > MOST_RESAMPLES:
            raise ValueError(f"n_resamples is {count:,} and the limit is {MOST_RESAMPLES:,}; 1,000 is usual.")
        return cls(
            count, tuple(as_generator(random_state).integers(2**63, size=2).tolist()), n_jobs, progress
        )


def repeat(
    refit: Callable[[np.random.Generator], Any],
    measure: Callable[[Any], Any],
    data: Observations,
    plan: Plan,
    name: str,
) -> list[Any]:
    """measure(refit(rng)) for each resample of about the size of `data`; None where there is no fit."""
    affordable = BATCH_ROWS / len(data.rows) / COST_PER_AXIS ** (data.ndim - 1)
    size = int(np.clip(affordable, 1, max(plan.count // LEAST_BATCHES, 1)))
    counts = np.diff(np.r_[0 : plan.count : size, plan.count]).tolist()
    tasks = list(zip(np.random.SeedSequence(plan.seed).spawn(len(counts)), counts, strict=True))
    batches = run_tasks(partial(_batch, refit, measure), tasks, plan.n_jobs, plan.progress, name)
    values = [value for batch in batches for value in batch]
    if failures := [value for value in values if isinstance(value, Failure)]:
        message = f"{len(failures)} of {plan.count} resamples have no fit. The first: {failures[0].reason}"
        if len(failures) > MOST_FAILURES * plan.count:
            raise ValueError(f"{message} That is too many to leave out: the sample is too small or too tied.")
        warnings.warn(f"{message} They are left out.", stacklevel=4)
    return [None if isinstance(value, Failure) else value for value in values]


def _batch(refit: Callable, measure: Callable, seed: np.random.SeedSequence, count: int) -> list[Any]:
    """An error in `measure`, which may be the user's, is not a resample's failure."""
    rng, values = np.random.default_rng(seed), []
    for _ in range(count):
        try:
            fit = refit(rng)
        except (ValueError, ConvergenceError) as error:
            values.append(Failure(str(error)))
        else:
            values.append(measure(fit))
    return values


def upper_pvalue(statistic: float, null_distribution: Floats) -> float:
    """The data count as one of the resamples, and a resample that equals them up to rounding as extreme."""
    extreme = np.count_nonzero(null_distribution >= statistic * (1 - 1e-9))
    return float((1 + extreme) / (1 + null_distribution.size))
