"""How far a fit is from data that are intervals."""

import math
from typing import Any

import numpy as np

from rdens.certificate.misfit import Misfit, misfit_of
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.sample import Sample

PROBES = 7  # places at which the variance is found; it changes slowly


def censored_misfit(data: IntervalSample, completed: Sample, law: Any) -> Misfit:
    """The check that every fit makes: on the intervals as the fit spreads them, `completed`.

    Kaplan and Meier's estimate is too noisy in its tail for one limit to serve, and Turnbull's everywhere.
    The completed distribution function is a mean of independent terms, as an empirical one is. They vary
    less, since the fit supplies what was not seen, so the limit shrinks with their standard deviation.
    """
    distance, limit = misfit_of(completed, law)
    lower, upper, weights = data.spans
    places = Sample(data.sketch.stand_ins, weights).quantiles((np.arange(PROBES) + 1) / PROBES)
    first, last, levels = law.cdf(lower), law.cdf(upper), law.cdf(places)[:, None]
    shares = (levels >= last).astype(float)  # of each observation, below each place
    np.divide(levels - first, last - first, out=shares, where=(first < levels) & (levels < last))
    variance = float((np.square(shares) @ weights - np.square(shares @ weights)).max())
    return Misfit(distance, limit * math.sqrt(min(max(4 * variance, 1 / data.effective_size), 1.0)))


def empirical_distance(data: Observations, law: Any) -> float:
    """Kuiper's distance at the corners of the data's distribution function; nothing counts within a jump."""
    x, levels = data.empirical()
    firsts = np.flatnonzero(np.diff(x, prepend=-np.inf) > 0)
    fitted = law.cdf(x[firsts])
    above, below = fitted - np.maximum.reduceat(levels, firsts), np.minimum.reduceat(levels, firsts) - fitted
    return float(max(above.max(), 0.0) + max(below.max(), 0.0))
