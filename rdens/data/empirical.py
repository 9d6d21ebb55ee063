"""The distribution function that intervals give without a model, as corners (x, F) to join by lines."""

import math

import numpy as np

from rdens.data.spans import Spans
from rdens.numerics.algebra.fixed_point import Iterate, find_fixed_point
from rdens.numerics.arrays import Floats
from rdens.numerics.line.spreading import share_out

SETTLED, MOST_STEPS = 1e-10, 3000  # for EM: the change in F at a step


def empirical_name(spans: Spans) -> str:
    """What Turnbull's estimate is known as, for these intervals."""
    if (spans.lower < spans.upper).all() and _are_disjoint(spans):
        return "histogram"
    return "Kaplan-Meier" if ((spans.lower == spans.upper) | (spans.upper == np.inf)).all() else "Turnbull"


def empirical_corners(spans: Spans) -> tuple[Floats, Floats]:
    """F stays short of 0 or 1 where the data put mass beyond their finite ends."""
    left, right, masses = _histogram(spans) if empirical_name(spans) == "histogram" else _turnbull(spans)
    x = np.maximum.accumulate(np.column_stack((left, right)).ravel())
    levels = np.append(0.0, masses.cumsum()).repeat(2)[1:-1].clip(max=1.0)
    return x[np.isfinite(x)], levels[np.isfinite(x)]


def _are_disjoint(spans: Spans) -> bool:
    order = spans.lower.argsort()
    lower, upper = spans.lower[order][1:], spans.upper[order][:-1]
    widths = (spans.upper - spans.lower)[np.isfinite(spans.upper - spans.lower)]
    return bool((upper - lower <= 1e-6 * (widths.min() if widths.size else 0.0)).all())  # allow for rounding


def _histogram(spans: Spans) -> Spans:
    return Spans(*(column[spans.lower.argsort()] for column in spans))


def _turnbull(spans: Spans) -> Spans:
    """The likeliest masses. They lie on the innermost intervals, from a lower end to the next upper one."""
    lower, upper, weights = spans
    values, ranks = np.unique(np.concatenate((lower, upper)), return_inverse=True)
    opens, closes = 2 * ranks[: lower.size] + (lower < upper), 2 * ranks[lower.size :]  # lower is left out
    firsts, lasts = np.unique(opens), np.unique(closes)
    lasts = lasts[lasts.searchsorted(firsts)]
    is_innermost = np.append(firsts[1:] > lasts[:-1], True)
    firsts, lasts = firsts[is_innermost], lasts[is_innermost]
    starts, stops = firsts.searchsorted(opens), lasts.searchsorted(closes, "right")

    def step(masses: Floats, _: None) -> Iterate:
        totals, rates = share_out(masses, starts, stops, weights)
        return Iterate(masses, masses * rates, float(weights @ np.log(totals + 1e-300)), None)

    # The product-limit estimate is the answer under right censoring; otherwise EM starts from even masses.
    masses = np.full(firsts.size, 1 / firsts.size)
    if (is_seen := stops == starts + 1)[stops < firsts.size].all():
        at_risk = np.bincount(starts + is_seen, weights, firsts.size + 1)[:0:-1].cumsum()[::-1]
        hazards = (np.bincount(starts, weights * is_seen) / at_risk).clip(max=1.0)
        masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    last, _ = find_fixed_point(step, masses, lambda it, count: it.distance < SETTLED or count >= MOST_STEPS)
    return Spans(values[firsts // 2], values[lasts // 2], last.image / math.fsum(last.image))
