"""Weighted moments of points in rows."""

from rdens.arrays import Floats


def moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance; the weights need not sum to 1."""
    mean = weights @ points / weights.sum()
    return mean, ((points - mean).T * weights) @ (points - mean) / weights.sum()
