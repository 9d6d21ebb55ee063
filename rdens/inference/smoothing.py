"""Choosing the Gaussian that smooths a fit (Duembgen and Rufibach, 2009; Chen and Samworth, 2013)."""

from typing import Any

import numpy as np
from scipy import special

from rdens.arrays import Floats
from rdens.data.inputs import as_floats
from rdens.densities.distribution import Distribution
from rdens.densities.law import Law
from rdens.densities.piecewise import PiecewiseLaw
from rdens.densities.simplicial import SimplicialLaw
from rdens.densities.smoothed_line import SmoothedLine
from rdens.densities.smoothed_space import SmoothedSpace
from rdens.densities.walls import Walls
from rdens.numerics.moments import moments
from rdens.problem import Problem
from rdens.regularizers import Concave

CAP = 2.0  # in rule-of-thumb bandwidths
HEAVY_TAILS = 5.0  # the sample's variance over the robust one


class SmoothedDistribution(Distribution):
    """A fit convolved with a Gaussian. `bandwidth` is its standard deviation, or above 1-D its covariance."""

    def __init__(self, law: Law, names: tuple[str, ...], bandwidth: float | Floats) -> None:
        super().__init__(law, names)
        self.bandwidth = bandwidth

    def __repr__(self) -> str:
        return f"<SmoothedDistribution with bandwidth {self.bandwidth}>"


def smooth(problem: Problem, law: Law, bandwidth: Any) -> SmoothedDistribution:
    walls = [Walls.at(*ends) for ends in problem.bounds]
    # Work relative to the data's range, where squares neither overflow nor vanish.
    sizes, names = np.diff(problem.sample.extent).ravel(), problem.sample.axis_names
    covariance = _automatic(problem, law, sizes) if bandwidth is None else _given(bandwidth, sizes)
    widths = np.sqrt(np.diag(covariance)) * sizes
    if (np.diag(covariance) < 1e-26).any() or (widths > 10 * np.diff(walls).ravel()).any():
        raise ValueError(
            "bandwidth must lie between 1e-13 of the data's range and 10 times the bounds' width."
        )
    if isinstance(law, PiecewiseLaw):
        return SmoothedDistribution(SmoothedLine(law, float(widths[0]), walls[0]), names, float(widths[0]))
    assert isinstance(law, SimplicialLaw)
    covariance = covariance * np.outer(sizes, sizes)
    return SmoothedDistribution(SmoothedSpace(law, covariance, walls), names, covariance)


def _given(bandwidth: Any, sizes: Floats) -> Floats:
    values, ndim = as_floats(bandwidth, "bandwidth"), sizes.size
    if np.isfinite(values).all():
        if values.shape in ((), (ndim,)) and (values > 0).all():
            return np.diag((values / sizes) ** 2)
        if values.shape == (ndim, ndim) and ndim > 1:
            covariance = values / np.outer(sizes, sizes)
            if np.allclose(covariance, covariance.T, atol=0) and np.linalg.eigvalsh(covariance)[0] > 0:
                return covariance
    others = ", one for each axis, or a positive definite covariance matrix" if ndim > 1 else ""
    raise ValueError(f"bandwidth must be a positive standard deviation{others}; got {bandwidth!r}.")


def _automatic(problem: Problem, law: Law, sizes: Floats) -> Floats:
    """The sample's covariance less the fit's; on heavy tails, at most a rule of thumb that keeps the peak."""
    if not isinstance(problem.regularizer, Concave):
        raise ValueError(
            "Only a Concave() fit has less variance than its sample, and so a natural bandwidth. "
            "Pass bandwidth=, the Gaussian's standard deviation in the data's units."
        )
    centre = law.mode()
    data, fitted = (
        ((points - centre).reshape(len(points), -1) / sizes, masses)
        for points, masses in (problem.sample.distinct, law.quadrature())
    )
    root, total = np.linalg.cholesky(_robust_scatter(*fitted)), moments(*data)[1]
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse @ (total - moments(*fitted)[1]) @ inverse.T)
    rule = problem.sample.effective_size ** (-1 / (4 + law.ndim))
    axes, widths = root @ vectors, np.sqrt(np.maximum(values, (0.01 * rule) ** 2))
    if widths.max() > CAP * rule or np.linalg.eigvalsh(inverse @ total @ inverse.T)[-1] > HEAVY_TAILS:
        caps = rule * 0.8 ** np.arange(20)
        kept = (
            cap for cap in caps if _peak_kept(law, sizes[:, None] * axes * np.minimum(widths, cap)) > 0.88
        )
        widths = np.minimum(widths, next(kept, caps[10]))
    return (axes * widths**2) @ axes.T


def _peak_kept(law: Law, root: Floats) -> float:
    """About the share of the density at the mode that a Gaussian with this root of its covariance leaves."""
    count = 60 // law.ndim**2
    nodes = special.ndtri((np.indices((count,) * law.ndim).reshape(law.ndim, -1).T + 0.5) / count)
    points = law.mode() + np.vstack((0 * nodes[0], nodes)) @ root.T
    f = law.pdf(points.ravel() if law.ndim == 1 else points)
    return float(f[1:][f[1:] > 0].sum() / max(np.count_nonzero(f[1:]), 1) / f[0])


def _robust_scatter(points: Floats, masses: Floats) -> Floats:
    """The covariance under Gaussian weights of three times its size; scaled to be right for a Gaussian."""
    mean, scatter = moments(points, masses)
    for _ in range(200):
        distances = np.einsum("pi,ij,pj->p", points - mean, np.linalg.inv(scatter), points - mean)
        previous, (mean, scatter) = scatter, moments(points, masses * np.exp(-distances / 6))
        scatter *= 4 / 3
        if np.allclose(np.linalg.solve(previous, scatter), np.eye(mean.size), atol=1e-3):
            break
    return scatter
