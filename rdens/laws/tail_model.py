"""The one model of a tail, fitted to the spacings of the outer order statistics.

At the depth t = -log(tail probability), the quantile grows at the rate a(t), the reciprocal of the hazard.
Spacings are nearly independent and exponential with that mean (Renyi), so log a is a convex regression. In a
generalised Pareto tail it is a line, whose slope is the shape. Normal, logistic and Weibull tails approach
such a line too slowly, so they are members too, and the members are averaged by their marginal likelihoods.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats

PARETO, NORMAL, LOGISTIC, WEIBULL = range(4)
SHAPE, NONE = 0.5, 1e-4  # prior standard deviations: of a free shape, and of a term that is left out
# A member's base, and the prior standard deviations of its shape and of two bends that die away with depth.
MEMBERS = np.array(
    [
        *((base, shape, NONE, NONE) for base in (PARETO, NORMAL) for shape in (NONE, SHAPE)),
        (WEIBULL, SHAPE, NONE, NONE),
        (LOGISTIC, SHAPE, 0.3, 1.0),
        (PARETO, SHAPE, 0.3, 2.0),
        (PARETO, SHAPE, 1.0, 2.0),
    ]
)
BASES, PRECISIONS = MEMBERS[:, 0].astype(int), np.insert(MEMBERS[:, 1:] ** -2, 0, 1e-9, axis=1)
BINS = 40
SHALLOWER, FEWEST = 5, 10  # a model that the outer half rejects is fitted to a fifth as many, down to these
REJECTING = 1e-6  # the p-value; so small, since the spacings of heavy tails vary more than Renyi's do
WILDEST = 15.0  # of log a, from its median; it bounds what ties and outliers cost Newton's method
MOST_STEPS = 60


class TailModel(NamedTuple):
    """Each member's posterior and weight. They describe the outer `share` of `size` observations."""

    means: Floats
    covariances: Floats
    weights: Floats
    share: float
    size: float

    @property
    def last(self) -> float:
        """The depth of the last observation."""
        return math.log(self.size + 1)

    def log_rate(self, t: Floats, errors: float = 0.0) -> Floats:
        """log a(t), raised by so many standard `errors`."""
        design, offsets = _design(np.maximum(t, math.log(2)))
        each = np.einsum("mtj,mj->mt", design, self.means) + offsets
        mean = self.weights @ each
        within = np.einsum("mtj,mjk,mtk->mt", design, self.covariances, design)
        return mean + errors * np.sqrt(self.weights @ (within + (each - mean) ** 2))

    def shape(self, t: float) -> float:
        """That of the generalised Pareto tail which matches it at the depth t."""
        return float(np.diff(self.log_rate(np.array([t - 0.5, t + 0.5])))[0])


def fit_tail(sample: Sample, side: int) -> TailModel:
    """For the lower tail if `side` is -1, and the upper if it is 1."""
    size = max(sample.effective_size, 2.0)
    count = max(size / 2, 2.0)
    while True:
        ranks = np.unique(np.geomspace(1, count, BINS).round())
        t = special.psi(size + 1) - special.psi(ranks)
        rates = side * np.diff(sample.quantiles(0.5 + side * (0.5 - (ranks - 0.5) / size))) / np.diff(t)
        usual = np.median(rates[rates > 0]) if (rates > 0).any() else np.ptp(sample.extent[0]) / size
        log_rates = np.log(rates.clip(*usual * np.exp([-WILDEST, WILDEST])))
        means, covariances, weights, is_accepted = _regress(log_rates, (t[1:] + t[:-1]) / 2, np.diff(ranks))
        if is_accepted or count < SHALLOWER * FEWEST:
            return TailModel(means, covariances, weights, count / size * is_accepted, size)
        count /= SHALLOWER


def _design(t: Floats) -> tuple[Floats, Floats]:
    """A member's log a is its columns times its coefficients, plus its base's own as an offset."""
    z, log_rest = -special.ndtri_exp(-t), np.log1p(-np.exp(-t))
    scores = np.array([t, z, t + log_rest, np.log(t)])[BASES]
    offsets = np.array([0 * t, z * z / 2 - t, -log_rest, 0 * t])[BASES]
    return np.stack(np.broadcast_arrays(1.0, scores, np.exp(-t / 2), np.exp(-2 * t)), axis=-1), offsets


def _regress(log_rates: Floats, t: Floats, counts: Floats) -> tuple[Floats, Floats, Floats, bool]:
    """Laplace's posterior for each member, given means of `counts` spacings; and whether any fits."""
    design, offsets = _design(t)
    centre, across, priors = log_rates.mean(), design.transpose(0, 2, 1), PRECISIONS[:, :, None] * np.eye(4)
    y = log_rates - centre - offsets
    means = np.linalg.solve(across * counts @ design + priors, across @ (counts * y)[..., None])
    for _ in range(MOST_STEPS):
        ratios = np.exp(residuals := np.minimum(y - (design @ means)[..., 0], 3 * WILDEST))
        hessians = across * (counts * np.maximum(ratios, 0.5))[:, None] @ design + priors
        step = np.linalg.solve(hessians, across @ (counts * (ratios - 1))[..., None] - priors @ means)
        means += step
        if np.abs(step).max() < 1e-4:
            break
    means, deviances = means[..., 0], 2 * (ratios - 1 - residuals) @ counts
    costs = (
        deviances + (PRECISIONS * means**2 - np.log(PRECISIONS)).sum(axis=1) + np.linalg.slogdet(hessians)[1]
    )
    means[:, 0] += centre
    is_accepted = deviances.min() < special.chdtri(t.size, REJECTING)
    return means, np.linalg.inv(hessians), special.softmax(-costs / 2), bool(is_accepted)
