"""Refitting to resamples of the data, or to draws from the smoothed fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.data.dimensions import check_cloud
from rdens.data.inputs import as_floats
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.errors import ConvergenceError
from rdens.inference.resampling import Plan, repeat
from rdens.io.document import Record, Saveable
from rdens.laws.law import Law
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_level, check_choice
from rdens.problem.convex import Problem
from rdens.problem.regularizers import Regularizer
from rdens.problem.statement import Statement
from rdens.solvers.options import Options
from rdens.solvers.taut_string import least_lam

MOST_DRAWS = 10**8  # in one resample: some gigabytes
MOST_RESAMPLED = 1e18  # counts are drawn as 64-bit integers
# In total log-likelihood. EM's last steps are slow, and move a refit by a fiftieth of its standard error.
EM_SHORTFALL = 0.05


@dataclass(frozen=True, eq=False)
class BootstrapResults(Saveable):
    """The statistic of the fit (`estimate`), and of each refit (`replicates`, along the first axis).

    A resample that has no fit gives a row of NaN, which the summaries leave out.

    >>> from rdens import KDEConvex
    >>> res = KDEConvex(np.random.default_rng(0).normal(size=200)).fit()
    >>> low, high = res.bootstrap(lambda fit: fit.median(), 200, random_state=0).conf_int()
    >>> bool(low < 0 < high)
    True
    """

    estimate: Floats
    replicates: Floats
    source: str

    @property
    def standard_error(self) -> Floats:
        """The standard deviation of the replicates."""
        return np.nanstd(self.replicates, axis=0, ddof=1)

    def conf_int(self, level: float = 0.95, method: str = "widened") -> Floats:
        """An interval for the statistic, with its two ends along the last axis.

        "percentile" takes quantiles of the replicates. If the fit is biased, refits are biased again, and
        that interval misses by twice the bias. So "widened" extends it by twice the distance between the
        replicates' median and the estimate, on the side where the truth then lies.
        """
        check_choice(method, "method", ("widened", "percentile"))
        tail = (1 - as_level(level)) / 2
        # Weibull's positions hold the level for any number of resamples; numpy's default falls short of it.
        low, median, high = np.nanquantile(self.replicates, [tail, 0.5, 1 - tail], axis=0, method="weibull")
        shift = 2 * (self.estimate - median) if method == "widened" else 0.0
        return np.stack((low + np.fmin(shift, 0), high + np.fmax(shift, 0)), axis=-1)

    def _record(self) -> Record:
        estimate = np.asarray(self.estimate)
        return {
            "kind": "bootstrap",
            "estimate": estimate,
            "replicates": self.replicates,
            "source": self.source,
        }

    def __repr__(self) -> str:
        return (
            f"<BootstrapResults of {len(self.replicates)} resamples from the {self.source}: "
            f"estimate {self.estimate}, standard error {self.standard_error}>"
        )


def bootstrap(
    found: Estimate, statistic: Callable[[Estimate], Any], law: Law | None, plan: Plan
) -> BootstrapResults:
    """Apply `statistic` to refits, to draws from `law` or with None to resamples of the data."""
    measure, source = partial(_measure, statistic), "data" if law is None else "smoothed fit"
    refit = partial(resampled_fit, found, law)
    return replicated(measure(found), refit, measure, found.statement.data, plan, source)


def replicated(
    value: Floats, refit: Callable, measure: Callable, data: Observations, plan: Plan, source: str = "data"
) -> BootstrapResults:
    """A fit's `value` of a `measure`, beside that of each `refit`."""
    if data.effective_size > MOST_RESAMPLED:
        raise ValueError(
            f"{data.nobs:.3g} observations are too many to resample; divide the counts by a factor."
        )
    values = repeat(refit, measure, data, plan, "Bootstrap")
    if any(other.shape != value.shape for other in values if other is not None):
        raise ValueError("The statistic must have the same shape for every fit; evaluate it at fixed points.")
    replicates = np.array([np.nan * value if other is None else other for other in values])
    return BootstrapResults(value[()], replicates, source)


def source_law(found: Estimate, source: str, bandwidth: Any) -> Law | None:
    """The smoothed fit, where the options ask to draw from it."""
    check_choice(source, "source", ("auto", "smooth", "data"))
    if source == "data" and bandwidth is not None:
        raise ValueError("bandwidth is for source='smooth'; leave it out with source='data'.")
    if source != "smooth" and bandwidth is None:
        return None
    statement = found.statement
    if not statement.data.exact:
        raise ValueError("Draws from the smoothed fit are neither censored nor rounded; use source='data'.")
    if statement.data.effective_size > MOST_DRAWS:
        raise ValueError(f"Each resample would hold over {MOST_DRAWS:,} draws; pass source='data'.")
    from rdens.laws.smoothed.bandwidth import smooth_law  # splines are slow to import

    bounds = statement.support
    if statement.scale.name is not None:  # no draw may pass the log's origin, or the logit's ends
        (low, high), (least, greatest) = bounds[0], statement.scale.inverse(np.array([-np.inf, np.inf]))
        bounds = (
            (least if low is None else max(low, least), greatest if high is None else min(high, greatest)),
        )
    return smooth_law(found.law, found.points, bounds, bandwidth, statement.regularizer.concave)._law


def restated(found: Estimate, data: Observations) -> Statement:
    """The fitted model, for other data. Ties in a resample would mislead a choice, so none is redone."""
    check_cloud(data.points()) if data.ndim > 1 else data.check()
    statement, reading = (
        replace(found.statement, data=data, regularizer=found.regularizer),
        found.statement.reading,
    )
    if reading.atoms.size:
        atoms = reading.atoms[
            np.isin(reading.atoms, exact.weighted[0] if (exact := data.exact_part()) else ())
        ]
        if data.exact and atoms.size == data.points().distinct[0].size:
            raise ValueError("Every value is an atom.")
        statement = replace(statement, reading=replace(reading, atoms=atoms))
        statement.continuous.check()
    if statement.span and data.exact:  # draws may pass it
        pairs = zip(statement.span, statement.continuous.extent, strict=True)
        span = tuple(
            (a if a is None else min(a, low), b if b is None else max(b, high))
            for (a, b), (low, high) in pairs
        )
        statement = statement.with_model(span=span)
    if is_string(found) and data.exact:
        statement = replace(statement, regularizer=passable(statement.problem()))
    return statement


def is_string(found: Estimate) -> bool:
    """Whether the fit is a taut string with a price, which ties can make too low."""
    return found.fit.space.scope == "exact" and found.regularizer.given_lam is not None


def passable(problem: Problem) -> Regularizer:
    """The taut string's penalty, with lam raised as far as the sample's ties need."""
    regularizer: Any = problem.regularizer
    return replace(regularizer, lam=max(regularizer.lam, least_lam(problem)))


def refitted(found: Estimate, data: Observations) -> Estimate:
    """The certified fit of the same model to other data, started from this one."""
    tol = None if data.exact else max(EM_SHORTFALL / data.effective_size, found.certificate.tol)
    refit = estimate(restated(found, data), Options(tol=tol, start=found.fit, progress=False))
    if not refit.certificate.passed:
        raise ConvergenceError(f"The fit failed its certificate, at {refit.certificate}.")
    return refit


def resampled_fit(found: Estimate, law: Law | None, rng: np.random.Generator) -> Estimate:
    """The refit to draws from `law`, or with None to a resample of the data."""
    data = found.statement.data
    if law is None:
        return refitted(found, data.resample(rng))
    size = max(round(data.effective_size), data.ndim + 1)
    return refitted(found, Sample(law.sample(size, rng), names=data.names))


def _measure(statistic: Callable[[Estimate], Any], found: Estimate) -> Floats:
    return as_floats(statistic(found), "The statistic")
