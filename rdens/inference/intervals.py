"""Pointwise confidence intervals for any one-dimensional fit: which method serves which case."""

import math
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from rdens.arrays import Floats
from rdens.checks import as_level, check_choice
from rdens.data.reading import as_rounded
from rdens.densities.law import UnivariateLaw
from rdens.densities.walls import Walls
from rdens.inference.bootstrap import bootstrap, refitted
from rdens.inference.pivot import pivot_margins
from rdens.inference.resampling import Plan
from rdens.inference.residuals import residual_margins
from rdens.statement import Estimate

RANGES = {"pdf": (0.0, math.inf), "cdf": (0.0, 1.0), "sf": (0.0, 1.0), "ppf": (-math.inf, math.inf)}
# Resamples that fall outside an interval. With ten, its ends err by about a tenth of its half-width.
OUTSIDE, LEAST_RESAMPLES, HIGHEST_LEVEL = 10, 200, 0.999


def confidence_intervals(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    """For the function `of` of the fit, at x: a row of two ends for each value."""
    check_choice(of, "of", tuple(RANGES))
    if found.statement.data.ndim > 1:
        raise ValueError(
            "No interval for a density in d >= 2 is known to be sound; see bootstrap() for its spread."
        )
    if (level := as_level(level)) > HIGHEST_LEVEL:
        raise ValueError(f"level must be at most {HIGHEST_LEVEL}, such as 0.95; got {level}.")
    found = _allowing_for_rounding(found)
    if of == "pdf" and found.statement.data.exact:
        ends = _around_height(found, x, level)
    else:
        ends = _resampled(found, x, level, of)
    if of == "pdf":  # where the fit is 0 the data say nothing, unless the bounds do
        ends[(found.law.pdf(x) == 0) & Walls.at(*found.statement.bounds[0]).holds(x)] = 0.0, math.inf
    return ends


def _allowing_for_rounding(found: Estimate) -> Estimate:
    """Coarsely rounded values, taken as exact, would seem to say far more than they do."""
    statement = found.statement
    rounded = (
        as_rounded(statement.data.points()) if statement.data.exact and not statement.atoms.size else None
    )
    return found if rounded is None else refitted(found, rounded)


def _around_height(found: Estimate, x: Floats, level: float) -> Floats:
    """A scale and atoms only multiply the density, so margins on its logarithm carry over.

    The pivot trusts a shape. One that was chosen from the data may be wrong, and is checked like a penalty.
    """
    regularizer, y = found.statement.regularizer, found.statement.scale.forward(x)
    with np.errstate(all="ignore"):
        if (regularizer.concave or regularizer.monotone) and not found.reason:
            margins = pivot_margins(found, y, level)
        else:
            margins = residual_margins(cast(UnivariateLaw, found.scaled_law), found.problem.sample, y, level)
        log_f = found.law.logpdf(x)[:, None]
        return np.where(log_f == -np.inf, 0.0, np.exp(log_f + margins))


def _resampled(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    """The seed is fixed, so that the same fit always gives the same intervals."""
    plan = Plan(max(round(OUTSIDE / (1 - level)), LEAST_RESAMPLES), (0,), progress=None)
    results, known = bootstrap(found, partial(_evaluate, of, x), None, plan), np.full((x.size, 2), np.nan)
    valid = ~np.isnan(results.estimate)
    results = replace(results, estimate=results.estimate[valid], replicates=results.replicates[:, valid])
    known[valid] = results.conf_int(level).clip(*RANGES[of]) if valid.any() else np.nan
    return known.clip(*Walls.at(*found.statement.bounds[0])) if of == "ppf" else known


def _evaluate(of: str, x: Floats, found: Estimate) -> Floats:
    return getattr(found.law, of)(x)
