"""How far a fit is from its data: the check that a certificate cannot make.

It is Kuiper's distance between the fitted and the empirical distribution function, the largest error in the
probability of an interval. Nothing is counted where F passes through a jump of F_n, so rounding is no misfit.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats, kernel, summing_kernel

# sqrt(n) times the distance passes this for under 1% of samples from inside the class; uniform ones come
# nearest.
LIMIT = 1.9
SMALL_SAMPLES = 1.4  # added to sqrt(n): a fit takes up more of a small sample's noise
PROBES = 4.0  # times sqrt(n): order statistics this dense leave under a seventh of the limit between them


class Misfit(NamedTuple):
    """The `distance`, and the `limit` that sampling alone keeps it under 99 times in 100."""

    distance: float
    limit: float

    @property
    def rejected(self) -> bool:
        return not self.distance <= self.limit


def misfit_on_line(points: Floats, weights: Floats, size: float, cdf: Callable[[Floats], Floats]) -> Misfit:
    """For sorted points with weights that sum to 1, which are worth `size` observations."""
    root = math.sqrt(size)
    probes, steps = _order_statistics(points, weights, math.ceil(PROBES * root))
    return Misfit(_kuiper(cdf(probes), steps), LIMIT / (root + SMALL_SAMPLES))


@summing_kernel
def _order_statistics(x: Floats, w: Floats, count: int) -> tuple[Floats, Floats]:
    """About `count` of the sorted points, the extremes among them, with F_n just before and at each."""
    count = min(max(count, 2), x.size)
    points, steps, total, first = np.empty(count), np.empty((count, 2)), 0.0, 0
    for k in range(count):
        last = k * (x.size - 1) // (count - 1)
        for i in range(np.uint64(first), np.uint64(last + 1)):
            total += w[i]
        points[k], steps[k, 0], steps[k, 1], first = x[last], total - w[last], total, last + 1
    return points, steps


@kernel
def _kuiper(fitted: Floats, steps: Floats) -> float:
    above = below = 0.0
    for k in range(fitted.size):
        if fitted[k] != fitted[k]:
            return math.nan
        above, below = max(above, fitted[k] - steps[k, 1]), max(below, steps[k, 0] - fitted[k])
    return above + below
