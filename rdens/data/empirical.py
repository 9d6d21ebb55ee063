"""The distribution function that intervals give without a model, as corners (x, F) to join by lines."""

import math
from typing import Literal

import numpy as np

from rdens.data.spans import NO_SPANS, Spans
from rdens.numerics.algebra.fixed_point import Iterate, find_fixed_point
from rdens.numerics.arrays import Floats
from rdens.numerics.line.spreading import share_out

SETTLED, MOST_STEPS = 1e-10, 3000  # for EM: the change in F at a step
TINY = 1e-300


def empirical_name(spans: Spans, windows: Spans | None) -> str:
    """What Turnbull's estimate is known as, for these intervals."""
    if windows is None and (spans.lower < spans.upper).all() and _are_disjoint(spans):
        return "histogram"
    is_survival = ((spans.lower == spans.upper) | (spans.upper == np.inf)).all()
    return (
        "Kaplan-Meier" if is_survival and (windows is None or windows.upper.min() == np.inf) else "Turnbull"
    )


def empirical_corners(spans: Spans, windows: Spans | None) -> tuple[Floats, Floats]:
    """F stays short of 0 or 1 where the data put mass beyond their finite ends."""
    is_table = empirical_name(spans, windows) == "histogram"
    left, right, masses = _histogram(spans) if is_table else _turnbull(spans, windows or NO_SPANS)
    x = np.maximum.accumulate(np.column_stack((left, right)).ravel())
    levels = np.append(0.0, masses.cumsum()).repeat(2)[1:-1].clip(max=1.0)
    return x[np.isfinite(x)], levels[np.isfinite(x)]


def levels_at(x: Floats, levels: Floats, ends: Floats, side: Literal["left", "right"] = "right") -> Floats:
    """F at the ends of the data's own intervals, or with `side` "left" just before them."""
    inner = np.append(levels[0], levels)[x.searchsorted(ends, side)]
    return np.where(np.isinf(ends), ends > 0, inner)


def _are_disjoint(spans: Spans) -> bool:
    order = spans.lower.argsort()
    lower, upper = spans.lower[order][1:], spans.upper[order][:-1]
    widths = (spans.upper - spans.lower)[np.isfinite(spans.upper - spans.lower)]
    return bool((upper - lower <= 1e-6 * (widths.min() if widths.size else 0.0)).all())  # allow for rounding


def _histogram(spans: Spans) -> Spans:
    return Spans(*(column[spans.lower.argsort()] for column in spans))


def _turnbull(spans: Spans, windows: Spans) -> Spans:
    """The likeliest masses. They lie on the innermost intervals, from a lower end to the next upper one."""
    (lower, upper, weights), count = spans, spans.lower.size
    values, ranks = np.unique([np.r_[lower, windows.lower], np.r_[upper, windows.upper]], return_inverse=True)
    opens, closes = 2 * ranks.reshape(2, -1)
    opens += np.r_[lower < upper, np.ones(windows.lower.size, bool)]  # a lower end is left out
    # What lies outside a window is an interval too.
    firsts, lasts = (
        np.union1d(opens[:count], closes[count:] + 1),
        np.union1d(closes[:count], opens[count:] - 1),
    )
    firsts = firsts[firsts <= lasts[-1]]
    lasts = lasts[lasts.searchsorted(firsts)]
    is_innermost = np.append(firsts[1:] > lasts[:-1], True)
    firsts, lasts = firsts[is_innermost], lasts[is_innermost]
    starts, entries = np.split(firsts.searchsorted(opens), [count])
    stops, exits = np.split(lasts.searchsorted(closes, "right"), [count])
    unwindowed = max(1 - windows.weights.sum(), 0.0)

    def step(masses: Floats, _: None) -> Iterate:
        totals, rates = share_out(masses, starts, stops, weights)
        chances, exposures = share_out(masses, entries, exits, windows.weights)
        image = masses * rates / (exposures + unwindowed + TINY)
        merit = weights @ np.log(totals + TINY) - windows.weights @ np.log(chances + TINY)
        return Iterate(masses, image / image.sum(), float(merit), None)

    # The product-limit estimate is the answer under right censoring; otherwise EM starts from even masses.
    masses, size = np.full(firsts.size, 1 / firsts.size), firsts.size
    if (is_seen := stops == starts + 1)[stops < size].all() and (exits == size).all():
        left = np.bincount(starts + is_seen, weights, size + 1) - np.bincount(
            entries, windows.weights, size + 1
        )
        at_risk = np.maximum(left[:0:-1].cumsum()[::-1], TINY)
        hazards = (np.bincount(starts, weights * is_seen, size) / at_risk).clip(max=1.0)
        masses = hazards * np.append(1.0, np.cumprod(1 - hazards)[:-1])
    last, _ = find_fixed_point(step, masses, lambda it, count: it.distance < SETTLED or count >= MOST_STEPS)
    return Spans(values[firsts // 2], values[lasts // 2], last.image / math.fsum(last.image))
