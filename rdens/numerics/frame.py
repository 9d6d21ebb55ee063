"""Standard coordinates for a cloud of points, and the checks that it fills its space."""

import math

import numpy as np

from rdens.arrays import Floats, kernel


def robust_frame(points: Floats) -> Floats:
    """A frame in which the bulk of the points is round: steps towards the Cauchy M-estimate of scatter.

    A frame's first row is the origin, and the others are the matrix that multiplies points - origin.
    """
    box = box_frame(points.min(axis=0), points.max(axis=0))
    frame = plain = rounded_frame(box, standardise(points, box), np.ones(len(points)))[0]
    for _ in range(60):
        z = standardise(points, frame)
        squares = np.einsum("ij,ij->i", z, z)
        if squares.max() > 1e20:
            break
        frame, narrowing = rounded_frame(frame, z, 1 / (1 + squares))
        if narrowing > 0.6:
            return frame
    return plain  # most points share a line or a plane, onto which the estimate collapses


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
