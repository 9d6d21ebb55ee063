"""Where EM starts: the posterior probabilities of Gaussian mixtures."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from rdens.arrays import Floats
from rdens.numerics.moments import moments

TRIES, MOST_POINTS = 8, 3000


def gaussian_log_density(points: Floats, mean: Floats, covariance: Floats) -> Floats:
    root = np.linalg.cholesky(covariance)
    z = (points - mean) @ np.linalg.inv(root).T
    return (
        -0.5 * np.einsum("pi,pi->p", z, z)
        - np.log(np.diag(root)).sum()
        - mean.size * math.log(2 * math.pi) / 2
    )


def gaussian_starts(
    points: Floats, weights: Floats, count: int, rng: np.random.Generator
) -> Iterator[Floats]:
    """Posteriors of shape (components, points), from the best of several Gaussian mixtures to the worst."""
    z = points.reshape(len(points), -1)
    z = (z - z[0]) / np.ptp(z, axis=0)
    z = z / np.sqrt(np.diag(moments(z, weights)[1]))
    few, shares = z, weights
    if len(z) > MOST_POINTS:
        few, shares = z[rng.choice(len(z), MOST_POINTS, p=weights)], np.full(MOST_POINTS, 1 / MOST_POINTS)
    fits = [_gaussian_em(few, shares, _nearest_seed(few, shares, count, rng)) for _ in range(TRIES)]
    for _, posteriors in sorted(fits, key=lambda fit: -fit[0]):
        yield special.softmax(_log_joint(z, few, posteriors * shares), axis=0)


def _nearest_seed(z: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Assign points to seeds that are drawn far apart, as in k-means++."""
    distances, chances = np.empty((count, len(z))), weights
    for k in range(count):
        distances[k] = np.linalg.norm(z - z[rng.choice(len(z), p=chances / chances.sum())], axis=1)
        chances = weights * distances[: k + 1].min(axis=0) + 1e-300
    return np.eye(count)[:, distances.argmin(axis=0)] + 1e-6


def _log_joint(z: Floats, data: Floats, memberships: Floats) -> Floats:
    rows = []
    for weights in memberships + 1e-300:
        mean, covariance = moments(data, weights)
        # A few points' worth of a wide prior keeps every component from collapsing.
        covariance += np.eye(mean.size) * min(0.03 / (len(data) * weights.sum()), 1.0)
        rows.append(math.log(weights.sum()) + gaussian_log_density(z, mean, covariance))
    return np.array(rows)


def _gaussian_em(z: Floats, weights: Floats, posteriors: Floats) -> tuple[float, Floats]:
    value = -math.inf
    for _ in range(100):
        joint = _log_joint(z, z, posteriors * weights)
        log_f = np.logaddexp.reduce(joint)
        posteriors, previous, value = np.exp(joint - log_f), value, float(weights @ log_f)
        if value < previous + 1e-4:
            break
    return value, posteriors
