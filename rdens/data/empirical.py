"""The distribution function that intervals give without a model, as corners (x, F) to join by lines.

The libraries are slow to import, so no fit calls this module.
"""

import warnings

import numpy as np

from rdens.data.spans import Spans
from rdens.numerics.arrays import Floats


def empirical_name(spans: Spans) -> str:
    """Which of the estimates suits these intervals."""
    if (spans.lower < spans.upper).all() and _are_disjoint(spans):
        return "histogram"
    return "Kaplan-Meier" if ((spans.lower == spans.upper) | (spans.upper == np.inf)).all() else "Turnbull"


def empirical_corners(spans: Spans) -> tuple[Floats, Floats]:
    """F stays short of 0 or 1 where the data put mass beyond their finite ends."""
    x, levels = ESTIMATES[empirical_name(spans)](spans)
    return x[np.isfinite(x)], levels[np.isfinite(x)]


def _are_disjoint(spans: Spans) -> bool:
    order = spans.lower.argsort()
    lower, upper = spans.lower[order][1:], spans.upper[order][:-1]
    widths = (spans.upper - spans.lower)[np.isfinite(spans.upper - spans.lower)]
    return bool((upper - lower <= 1e-6 * (widths.min() if widths.size else 0.0)).all())  # allow for rounding


def _histogram(spans: Spans) -> tuple[Floats, Floats]:
    lower, upper, weights = (column[spans.lower.argsort()] for column in spans)
    levels = np.concatenate(([0.0], np.cumsum(weights)))
    return np.maximum.accumulate(np.column_stack((lower, upper)).ravel()), levels.repeat(2)[1:-1]


def _kaplan_meier(spans: Spans) -> tuple[Floats, Floats]:
    from statsmodels.duration.survfunc import SurvfuncRight

    curve = SurvfuncRight(spans.lower, (spans.lower == spans.upper).astype(float), freq_weights=spans.weights)
    levels = np.concatenate(([0.0], 1 - curve.surv_prob))
    return np.append(curve.surv_times.repeat(2), spans.lower.max()), levels.repeat(2)[1:]


def _turnbull(spans: Spans) -> tuple[Floats, Floats]:
    from surpyval import Turnbull

    # The estimate depends only on the order of the ends, and their ranks suit it at any scale of the data.
    ends = np.concatenate((spans.lower, spans.upper))
    values, ranks = np.unique(ends, return_inverse=True)
    lower, upper = np.where(np.isfinite(ends), ranks, ends).reshape(2, -1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about its standard errors, which are not used
        curve = Turnbull.fit(xl=lower, xr=upper, w=spans.weights, turnbull_estimator="Kaplan-Meier")
    return values[curve.x.astype(int)], curve.F


ESTIMATES = {"histogram": _histogram, "Kaplan-Meier": _kaplan_meier, "Turnbull": _turnbull}
