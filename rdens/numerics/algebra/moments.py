"""Weighted moments of points in rows."""

import numpy as np

from rdens.numerics.arrays import Floats


def moments(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and the covariance; the weights need not sum to 1."""
    mean = weights @ points / weights.sum()
    return mean, ((points - mean).T * weights) @ (points - mean) / weights.sum()


def lower_root(factor: Floats) -> Floats:
    """Cholesky's root of factor @ factor.T, found without the squares, which could overflow."""
    root = np.transpose(np.linalg.qr(factor.T, mode="r"))
    return root * np.sign(np.diag(root))
