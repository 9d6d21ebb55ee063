"""Standard coordinates for a cloud of points, and the checks that it fills its space."""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from rdens.numerics.algebra.moments import lower_root
from rdens.numerics.arrays import Floats, kernel

MOST_STEPS = 200  # of `robust_scatter`, which settles to 0.1% in under 50 unless the density has a pole
# `robust_scatter` weighs points by a Gaussian with three times the variance that it finds. For Gaussian
# data that leaves 3/4 of the variance, so the weight is exp(-z^2 / 8) in the frame of the weighted points.
GAUSSIAN_SHARE = 0.75


class Refinement(NamedTuple):
    """A frame, its least standard deviation in the previous one, and the greatest squared radius in it."""

    frame: Floats
    narrowing: float
    farthest: float


def robust_frame(points: Floats) -> Floats:
    """A frame in which the bulk of the points is round: steps towards the Cauchy M-estimate of scatter.

    A frame's first row is the origin, and the others are the matrix that multiplies points - origin.
    """
    steps = _reweighted(points, np.ones(len(points)), lambda squares: 1 / (1 + squares))
    plain = step = next(steps)
    for _ in range(60):
        if step.farthest > 1e20:  # the bulk has ten digits left, at most
            break
        if (step := next(steps)).narrowing > 0.6:  # the outliers have lost their hold
            return step.frame
    return plain.frame  # most points share a line or a plane, onto which the estimate collapses


def robust_scatter(points: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """The centre of the bulk of weighted points, and a lower triangular root of its covariance.

    It ignores heavy tails, and is right for a Gaussian.
    """
    points = points.reshape(len(points), -1)[masses > 0]
    steps = _reweighted(points, masses[masses > 0], lambda squares: np.exp(-squares / 8))
    for step in islice(steps, 1, MOST_STEPS):
        if step.narrowing > 0.9995:
            break
    frame = step.frame
    sizes = np.abs(frame[1:]).max(axis=1)
    root = lower_root(np.linalg.inv(frame[1:] / sizes[:, None]).T) / sizes[:, None]
    return frame[0], root / math.sqrt(GAUSSIAN_SHARE)


def _reweighted(points: Floats, masses: Floats, weigh: Callable[[Floats], Floats]) -> Iterator[Refinement]:
    """Whiten the points, and then again and again with their masses weighed by their squared radii."""
    frame = box_frame(points.min(axis=0), points.max(axis=0))
    z, weights = standardise(points, frame), masses
    while True:
        frame, narrowing = rounded_frame(frame, z, weights)
        z = standardise(points, frame)
        squares = np.einsum("ij,ij->i", z, z)
        yield Refinement(frame, narrowing, float(squares.max()))
        weights = masses * weigh(squares)


def rounded_frame(frame: Floats, z: Floats, weights: Floats) -> tuple[Floats, float]:
    """The frame that whitens points given in `frame`, and their least standard deviation there."""
    weights = weights / weights.sum()
    centre = weights @ z
    root = np.linalg.qr((z - centre) * np.sqrt(weights)[:, None], mode="r")
    narrowest = float(np.linalg.svd(root, compute_uv=False)[-1])
    return np.vstack((restore(centre, frame), frame[1:] @ np.linalg.inv(root))), narrowest


def box_frame(low: Floats, high: Floats) -> Floats:
    """The frame that maps a box to the cube of side 1 about 0."""
    return np.vstack((low + (high - low) / 2, np.diag(1 / (high - low))))


def standardise(points: Floats, frame: Floats) -> Floats:
    """Standard coordinates. Unlike a matrix product, it rounds a point alike in every call."""
    out = np.empty(points.shape)
    _standardise(points, tuple(frame[0]), frame[1:], out)
    return out


@kernel
def _standardise(points: Floats, origin: tuple[float, ...], matrix: Floats, out: Floats) -> None:
    ndim = len(origin)  # known to the compiler
    for p in range(len(points)):
        for j in range(ndim):
            total = 0.0
            for i in range(ndim):
                total += (points[p, i] - origin[i]) * matrix[i, j]
            out[p, j] = total


def restore(z: Floats, frame: Floats) -> Floats:
    """The inverse of `standardise`."""
    sizes = np.abs(frame[1:]).max(axis=1)
    return frame[0] + z @ np.linalg.inv(frame[1:] / sizes[:, None]) / sizes


def magnification(frame: Floats) -> float:
    """The standard volume of a unit volume of the data."""
    sizes = np.abs(frame[1:]).max(axis=1)
    return math.exp(np.linalg.slogdet(frame[1:] / sizes[:, None])[1] + np.log(sizes).sum())
