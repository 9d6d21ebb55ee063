"""Intervals for probabilities and quantiles from the order statistics, and beyond them from the tail's model.

They hold whatever the density is, so they owe nothing to the model that was fitted, or to its choice.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.laws.tail_model import fit_tail
from rdens.numerics.arrays import Floats

# The tail's model is trusted out to where this many observations are expected. Beyond that no quantile has an
# upper end, and no probability a smaller one.
FARTHEST = 0.5
# A factor on the model's standard errors, since a short last stretch of data also makes its tail look light.
DOUBT = 2.0
# Each end leans outwards by this part of a rank. With none, intervals hold their level only on average over
# the points; with a half, they would be as wide as the usual ones.
LEAN = 1 / 3


def binomial_ends(counts: Floats, sizes: Floats | float, level: float) -> Floats:
    """Two rows: the lower and the upper ends of the intervals for counts / sizes."""
    ranks, tails = counts + 0.5 + np.array([[-LEAN], [LEAN]]), 0.5 + np.array([[-level], [level]]) / 2
    return special.betaincinv(ranks, sizes + 1 - ranks, tails)


@dataclass(frozen=True)
class OrderStatistics:
    sample: Sample
    level: float

    def cdf(self, x: Floats) -> Floats:
        return self._beyond(-1, x)

    def sf(self, x: Floats) -> Floats:
        return self._beyond(1, x)

    def ppf(self, q: Floats, *, interpolate: bool) -> Floats:
        """Between the order statistics whose ranks, as fractions, are the two binomial quantiles."""
        (points, weights), z = self.sample.distinct, special.ndtri((1 + self.level) / 2)
        levels, valid = weights.cumsum(), (q >= 0) & (q <= 1)
        q = np.where(valid, q, 0.5)
        size = self.sample.size_below(levels.searchsorted(q).clip(max=points.size - 1))

        def at(ranks: Floats) -> Floats:
            return points[levels.searchsorted((ranks - 0.5) / size).clip(max=points.size - 1)]

        ends = []
        for side in (-1, 1):  # by Cornish and Fisher's expansion
            ranks = size * q + 0.5 + (z * z - 1) * (1 - 2 * q) / 6
            ranks += side * (z * np.sqrt(size * q * (1 - q)) + LEAN)
            whole = np.floor(ranks) if interpolate else ranks.round()
            end = at(whole) + (ranks - whole) * (at(whole + 1) - at(whole)) * interpolate
            counts = size * (q if side < 0 else 1 - q)
            if (is_past := counts < self._unseen).any():
                bounds, distances = self._reach(side)
                past = np.interp(-counts, -bounds, distances, right=np.inf)
                end = np.where(is_past, points[-(side > 0)] + side * past, end)
            ends.append(end)
        return np.where(valid[:, None], np.column_stack(ends), np.nan)

    @property
    def _unseen(self) -> float:
        """The most observations that can be expected beyond the last one."""
        return -math.log((1 - self.level) / 2)

    def _reach(self, side: int) -> tuple[Floats, Floats]:
        """Falling bounds on the count beyond a point, and how far past the last observation each holds."""
        model, z = fit_tail(self.sample, side), special.ndtri((1 + self.level) / 2)
        bounds = np.geomspace(self._unseen, FARTHEST, 30)
        t = np.log(model.size / bounds)
        rates = np.exp(model.log_rate((t[1:] + t[:-1]) / 2, DOUBT * z))
        return bounds, np.append(0.0, (rates * np.diff(t)).cumsum())

    def _beyond(self, side: int, x: Floats) -> Floats:
        """For the probability of at most x if `side` is -1, and of more than x if it is 1."""
        points, weights = self.sample.distinct
        places = points.searchsorted(x, "right")
        shares = np.append(0.0, weights[::-side].cumsum())[::-side]
        size = self.sample.size_below((places - 1).clip(0))
        counts = size * shares[places].clip(max=1)
        lower, upper = binomial_ends(counts, size, self.level)
        for end, is_past in (-1, places == 0), (1, places == points.size):
            if is_past.any():
                bounds, distances = self._reach(end)
                count = np.interp(end * (x - points[-(end > 0)]), distances, bounds)
                most = np.where(np.isinf(x), 0.0, -np.expm1(-count / size))
                lower = np.where(is_past, 0.0 if end == side else 1 - most, lower)
                upper = np.where(is_past, most if end == side else 1.0, upper)
        return np.where(np.isnan(x)[:, None], np.nan, np.column_stack((lower, upper)))
