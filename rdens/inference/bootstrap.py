"""Refitting to resamples of the data, or to draws from the smoothed fit."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rdens.arrays import Floats, Seed
from rdens.checks import as_number, check_choice
from rdens.data.cloud import check_cloud
from rdens.data.inputs import as_floats
from rdens.data.sample import Sample, check_spread
from rdens.densities.distribution import as_generator
from rdens.densities.law import Law
from rdens.errors import ConvergenceError
from rdens.parallel import run_tasks
from rdens.problem import Problem
from rdens.statement import Statement

MOST_DRAWS = 10**8


@dataclass(frozen=True)
class BootstrapResults:
    """The statistic of the fit (`estimate`), and of each refit (`replicates`, along the first axis).

    A resample that has no fit gives a row of NaN, which the summaries leave out.
    """

    estimate: Floats
    replicates: Floats
    source: str

    @property
    def standard_error(self) -> Floats:
        return np.nanstd(self.replicates, axis=0, ddof=1)

    def conf_int(self, level: float = 0.95) -> Floats:
        """The percentile interval, with its two ends along the last axis."""
        if not 0 < as_number(level, "level") < 1:
            raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level}.")
        return np.moveaxis(np.nanquantile(self.replicates, [(1 - level) / 2, (1 + level) / 2], axis=0), 0, -1)

    def __repr__(self) -> str:
        return (
            f"<BootstrapResults of {len(self.replicates)} resamples from the {self.source}: "
            f"estimate {self.estimate}, standard error {self.standard_error}>"
        )


@dataclass(frozen=True)
class Resampler:
    """Draws new problems, from `law` or else from the data, and applies `statistic` to what `refit` gives."""

    statement: Statement
    law: Law | None
    refit: Callable[[Statement], Any]
    statistic: Callable[[Any], Any]

    def batch(self, seed: np.random.SeedSequence, count: int) -> list[Floats | str]:
        """Each resample's statistic, or why it has no fit."""
        rng, values = np.random.default_rng(seed), list[Floats | str]()
        for _ in range(count):
            try:
                fit = self.refit(self._draw(rng))
            except (ValueError, ConvergenceError) as error:
                values.append(str(error))
            else:
                values.append(as_floats(self.statistic(fit), "The statistic"))
        return values

    def _draw(self, rng: np.random.Generator) -> Statement:
        data = self.statement.data
        if self.law is None:
            drawn = data.resample(rng)
        else:
            drawn = Sample(
                self.law.sample(max(round(data.effective_size), data.ndim + 1), rng), names=data.names
            )
        check_cloud(drawn.points()) if drawn.ndim > 1 else check_spread(*drawn.extent[0])
        return replace(self.statement, data=drawn)


def draws_smoothly(problem: Problem, source: str, bandwidth: Any) -> bool:
    check_choice(source, "source", ("auto", "smooth", "data"))
    if source == "data" and bandwidth is not None:
        raise ValueError("bandwidth is for source='smooth'; leave it out with source='data'.")
    if source != "auto" or bandwidth is not None:
        return source != "data"
    if problem.regularizer.monotone:
        raise ValueError(
            "Resampling the data is inconsistent for the height of a monotone fit. Use conf_int(); or "
            "pass bandwidth= to draw from the smoothed fit, or source='data' for a statistic like the mean."
        )
    return problem.regularizer.concave and problem.grid is None


def resample(
    resampler: Resampler,
    estimate: Any,
    count: int,
    random_state: Seed,
    n_jobs: int | None,
    progress: bool | None,
) -> BootstrapResults:
    """Batches and their seeds depend on the problem alone, so any number of workers gives one answer."""
    sample = resampler.statement.data
    if resampler.law is not None and sample.effective_size > MOST_DRAWS:
        raise ValueError(f"Each resample would hold over {MOST_DRAWS:,} draws; pass source='data'.")
    estimate = as_floats(estimate, "The statistic")
    size = int(np.clip(1e6 / len(sample.rows) / 500 ** (sample.ndim - 1), 1, max(count // 40, 1)))
    counts = np.diff(np.r_[0:count:size, count]).tolist()
    seeds = np.random.SeedSequence(as_generator(random_state).integers(2**63, size=2)).spawn(len(counts))
    batches = run_tasks(resampler.batch, list(zip(seeds, counts, strict=True)), n_jobs, progress, "Bootstrap")
    values = [value for batch in batches for value in batch]
    if failures := [value for value in values if isinstance(value, str)]:
        message = f"{len(failures)} of {count} resamples have no fit. The first: {failures[0]}"
        if len(failures) > count / 10:
            raise ValueError(f"{message} That is too many to leave out; try the other source=.")
        warnings.warn(f"{message} Their replicates are NaN.", stacklevel=3)
    if any(np.shape(value) != estimate.shape for value in values if not isinstance(value, str)):
        raise ValueError("The statistic must have the same shape for every fit; evaluate it at fixed points.")
    replicates = np.array([np.nan * estimate if isinstance(value, str) else value for value in values])
    return BootstrapResults(estimate[()], replicates, "data" if resampler.law is None else "smoothed fit")
