"""How far a fit is from its data: the check that a certificate cannot make.

It is Kuiper's distance between the fitted and the empirical distribution function, the largest error in the
probability of an interval. A slight jump that the fit lacks is forgiven, so fine rounding is no misfit.
"""

import math
from typing import NamedTuple

import numpy as np

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, kernel, summing_kernel

# sqrt(n) times the distance passes this for under 1% of samples from inside the class; uniform ones come
# nearest.
LIMIT = 1.9
SMALL_SAMPLES = 1.4  # added to sqrt(n): a fit takes up more of a small sample's noise
PROBES = 4.0  # times sqrt(n): order statistics this dense leave under a seventh of the limit between them
FORGIVEN = 0.02  # of a jump, or one observation's worth if that is more


class Misfit(NamedTuple):
    """The `distance`, and the `limit` that sampling alone keeps it under 99 times in 100."""

    distance: float
    limit: float

    @property
    def rejected(self) -> bool:
        return not self.distance <= self.limit

    @property
    def is_grave(self) -> bool:
        """Whether it is rejected, and too large to forgive in a sample of any size."""
        return self.rejected and not self.distance <= FORGIVEN


def misfit_on_line(
    points: Floats, weights: Floats, size: float, law: Law, forgiven: float = FORGIVEN
) -> Misfit:
    """For sorted points with weights that sum to 1, which are worth `size` observations."""
    root = math.sqrt(size)
    probes, steps = _order_statistics(points, weights, math.ceil(PROBES * root))
    return Misfit(
        kuiper_distance(probes, steps, law, max(forgiven, 1 / size)), LIMIT / (root + SMALL_SAMPLES)
    )


def kuiper_distance(x: Floats, steps: Floats, law: Law, forgiven: float) -> float:
    """`steps` has a distribution function just before each x, and at it."""
    return _kuiper(law.cdf(x), law.pmf(x), steps, forgiven)


@summing_kernel
def _order_statistics(x: Floats, w: Floats, count: int) -> tuple[Floats, Floats]:
    """The heaviest of each of about `count` runs of the sorted points, with F_n just before and at it."""
    count = min(max(count, 2), x.size)
    points, steps, total, first = np.empty(count), np.empty((count, 2)), 0.0, 0
    for k in range(count):
        last = k * (x.size - 1) // (count - 1)
        heavier = 0
        for i in range(np.uint64(first), np.uint64(last + 1)):
            total += w[i]
            heavier += w[i] > w[last]
        top, after = last, 0.0
        if heavier:
            top = first + int(w[first : last + 1].argmax())
            after = w[top + 1 : last + 1].sum()
        points[k], steps[k, 0], steps[k, 1], first = x[top], total - after - w[top], total - after, last + 1
    return points, steps


@kernel
def _kuiper(fitted: Floats, masses: Floats, steps: Floats, forgiven: float) -> float:
    above = below = 0.0
    for k in range(fitted.size):
        if fitted[k] != fitted[k]:
            return math.nan
        before, at = fitted[k] - masses[k] - steps[k, 0], fitted[k] - steps[k, 1]
        slack = min(abs(before - at), forgiven)
        above, below = max(above, max(before, at) - slack), max(below, -min(before, at) - slack)
    return above + below
