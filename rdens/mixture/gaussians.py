"""Gaussian mixtures, which give EM overlapping components to start from."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.mixture.groups import whitening
from rdens.numerics.algebra.moments import moments
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.frame import standardise

MOST_POINTS = 3000  # locate a Gaussian far better than a start needs
MOST_STEPS, LEAST_GAIN = 100, 1e-4  # in mean log-likelihood; a start need not be a maximum
# A component's variance is at least this share of the data's, over its number of points, so none collapses.
RIDGE = 0.03


class Division(NamedTuple):
    """A mixture's log-likelihood, and its posteriors, with a row for each component."""

    log_likelihood: float
    posteriors: Floats


def gaussian_log_density(x: Floats, points: Floats, masses: Floats) -> Floats:
    """At x, that of the Gaussian with the moments of the weighted points, less d log(2 pi) / 2."""
    frame = whitening(points, masses)
    with np.errstate(over="ignore", invalid="ignore"):
        squares = (standardise(x, frame) ** 2).sum(axis=1)
    sizes = np.abs(frame[1:]).max(axis=1)
    return np.linalg.slogdet(frame[1:] / sizes[:, None])[1] + np.log(sizes).sum() - squares / 2


def divide(points: Floats, counts: Floats, parts: int, rng: np.random.Generator) -> Division:
    """One run of EM, from seeds that are drawn far apart."""
    z = (points - points[0]) / np.ptp(points, axis=0)
    weights = counts / counts.sum()
    few = z = z / np.sqrt(np.diag(moments(z, weights)[1]))
    shares = weights
    if len(z) > MOST_POINTS:
        few, shares = z[rng.choice(len(z), MOST_POINTS, p=weights)], np.full(MOST_POINTS, 1 / MOST_POINTS)
    posteriors, value = _nearest_seed(few, shares, parts, rng), -math.inf
    for _ in range(MOST_STEPS):
        joint = _log_joint(few, few, posteriors * shares)
        log_f = np.logaddexp.reduce(joint)
        posteriors, previous, value = np.exp(joint - log_f), value, float(shares @ log_f)
        if value < previous + LEAST_GAIN:
            break
    joint = _log_joint(z, few, posteriors * shares)
    return Division(float(counts @ np.logaddexp.reduce(joint)), special.softmax(joint, axis=0))


def _nearest_seed(z: Floats, weights: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Assign points to seeds that are drawn as in k-means++."""
    distances, chances = np.empty((count, len(z))), weights
    for k in range(count):
        distances[k] = np.linalg.norm(z - z[rng.choice(len(z), p=chances / chances.sum())], axis=1)
        chances = weights * distances[: k + 1].min(axis=0) + 1e-300
    return np.eye(count)[:, distances.argmin(axis=0)] + 1e-6


def _log_joint(z: Floats, data: Floats, memberships: Floats) -> Floats:
    rows = []
    for weights in memberships + 1e-300:
        mean, covariance = moments(data, weights)
        ridge = min(RIDGE / (len(data) * weights.sum()), 1.0)
        root = np.linalg.cholesky(covariance + np.eye(mean.size) * ridge)
        squares = (((z - mean) @ np.linalg.inv(root).T) ** 2).sum(axis=1)
        rows.append(math.log(weights.sum()) - np.log(np.diag(root)).sum() - squares / 2)
    return np.array(rows)
