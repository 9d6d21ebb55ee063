"""How far a fit is from data that are intervals."""

import math
from typing import Any

import numpy as np

from rdens.data.cells import Cells
from rdens.data.interval_sample import IntervalSample
from rdens.data.sample import Sample
from rdens.inference.kuiper import FORGIVEN, LIMIT, Misfit, kuiper_distance
from rdens.numerics.arrays import Floats

ABSORBED = 0.8  # on the limit, as the fit absorbs more of the noise; simulated samples reached 0.63 of it
PROBES = 7  # places at which the variance is found; it changes slowly


def censored_misfit(data: IntervalSample, cells: Cells, law: Any) -> Misfit:
    """The check that every fit makes: on the intervals as the fit spreads them over the `cells`.

    Kaplan and Meier's estimate is too noisy in its tail for one limit to serve, and Turnbull's everywhere.
    The distribution function of the spread intervals is a mean of independent terms, as an empirical one
    is. They vary less, since the fit supplies what was not seen, so the limit shrinks with their spread.
    """
    lower, upper, weights = data.spans
    places = Sample(data.sketch.stand_ins, weights).quantiles((np.arange(PROBES) + 1) / PROBES)
    first, last, levels = law.cdf(lower), law.cdf(upper), law.cdf(places)[:, None]
    shares = (levels >= last).astype(float)  # of each observation, below each place
    np.divide(levels - first, last - first, out=shares, where=(first < levels) & (levels < last))
    variance = float((np.square(shares) @ weights - np.square(shares @ weights)).max())
    masses = cells.masses_of(law)
    distance = corner_distance(*cells.corners(masses), law, data.effective_size)
    if data.windows is not None:  # unseen rows follow the fit, and only dilute the error of those seen
        distance *= 1 + cells.unseen(masses.sum(axis=1))[0] @ masses.sum(axis=1)
    misfit = Misfit(distance, ABSORBED * _limit(variance, data.effective_size))
    is_early = lower <= data.extent[0][0]
    if not (is_early | (upper == np.inf)).all() or (lower == upper).any() or data.windows is not None:
        return misfit
    # Each unit was inspected once. Spreading then hides most of a misfit, but the residuals show it.
    order = np.where(upper < np.inf, upper, lower).argsort()
    seen, expected = upper < np.inf, np.where(upper < np.inf, last, first)
    drift = float(np.ptp(np.append(0.0, (weights * (seen - expected))[order].cumsum())))
    residuals = Misfit(drift, _limit(weights @ (expected * (1 - expected)) / 4, data.effective_size))
    return max(misfit, residuals, key=lambda found: found.distance / found.limit)


def _limit(variance: float, size: float) -> float:
    """For a process whose terms have at most this variance; an empirical distribution's have 1/4."""
    return LIMIT * math.sqrt(min(max(4 * variance, 1 / size), 1.0) / size)


def corner_distance(x: Floats, levels: Floats, law: Any, size: float) -> float:
    """Kuiper's distance between a law and the corners of a distribution function."""
    firsts = np.flatnonzero(np.diff(x, prepend=-np.inf) > 0)
    steps = np.column_stack([extreme.reduceat(levels, firsts) for extreme in (np.minimum, np.maximum)])
    return kuiper_distance(x[firsts], steps, law, max(FORGIVEN, 1 / size))
