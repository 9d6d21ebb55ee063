"""A multivariate fit convolved with a Gaussian.

Draws, means and covariances are those of the convolution itself. For the density, the fit's simplices
are halved until they are small beside the kernel, and each becomes a Gaussian with its mass and moments.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize

from rdens.arrays import Floats, kernel
from rdens.densities.law import Law
from rdens.densities.piecewise import PiecewiseLaw
from rdens.densities.simplicial import SimplicialLaw
from rdens.densities.smoothed_line import SmoothedLine
from rdens.densities.walls import Walls, box_fold, box_images
from rdens.numerics.simplex_integrals import hat_integrals

MOST_PIECES, SMALL_ENOUGH = 8000, 0.7


class Pieces(NamedTuple):
    """A Gaussian mixture, in coordinates where the kernel is standard."""

    masses: Floats
    means: Floats
    covariances: Floats


class SmoothedPlane(Law):
    def __init__(self, base: SimplicialLaw, covariance: Floats, walls: list[Walls]) -> None:
        self.base, self.ndim, self.walls = base, base.ndim, walls
        self.sds, self.root = np.sqrt(np.diag(covariance)), np.linalg.cholesky(covariance)
        self.centre, self.whiten = base.mode(), np.linalg.inv(self.root).T

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((count, self.ndim)) @ self.root.T
        return box_fold(self.walls, self.base.sample(count, rng) + noise)

    def logpdf(self, x: Floats) -> Floats:
        inside = np.all([wall.holds(axis) for wall, axis in zip(self.walls, x.T, strict=True)], axis=0)
        inside &= ~np.isinf(x).any(axis=1)
        images = box_images(self.walls, x[inside], 8 * self.sds)
        terms = [_log_mixture((image - self.centre) @ self.whiten, self._table) for image in images]
        log_f = np.full(len(x), -np.inf)
        with np.errstate(invalid="ignore"):
            log_f[inside] = np.logaddexp.reduce(terms) - np.log(np.diag(self.root)).sum()
        return log_f

    def mode(self) -> Floats:
        candidates = self.centre + self._pieces.means @ self.root.T
        start = candidates[self.logpdf(candidates).argmax()]
        simplex = np.vstack((np.zeros(self.ndim), np.eye(self.ndim) / 3))
        options = {"initial_simplex": simplex, "xatol": 1e-6}
        best = optimize.minimize(
            lambda z: -self.logpdf((start + self.root @ z)[None])[0],
            simplex[0],
            method="Nelder-Mead",
            options=options,
        )
        return start + self.root @ best.x

    def volume(self) -> float:
        return math.prod(wall.high - wall.low for wall in self.walls)

    def curve(self) -> tuple[Floats, Floats]:
        return self.base.nodes.copy(), self.pdf(self.base.nodes)

    def marginal(self, axes: tuple[int, ...]) -> Law:
        (axis,) = axes
        line = self.base.marginal(axes)
        assert isinstance(line, PiecewiseLaw)
        return SmoothedLine(line, float(self.sds[axis]), self.walls[axis])

    def quadrature(self) -> tuple[Floats, Floats]:
        if np.isfinite(self.walls).any():
            return self._mixture_rule(7)
        points, masses = self.base.quadrature()
        offsets = math.sqrt(self.ndim) * np.vstack((self.root.T, -self.root.T))  # exact for cubics
        return (points[:, None] + offsets).reshape(-1, self.ndim), masses.repeat(len(offsets)) / len(offsets)

    def log_quadrature(self) -> tuple[Floats, Floats]:
        points, masses = self._mixture_rule(3)
        return self.logpdf(points), masses

    def _mixture_rule(self, order: int) -> tuple[Floats, Floats]:
        masses, means, covariances = self._pieces
        nodes, weights = np.polynomial.hermite_e.hermegauss(order)
        index = np.indices((order,) * self.ndim).reshape(self.ndim, -1).T
        z = means[:, None] + nodes[index] @ np.linalg.cholesky(covariances).transpose(0, 2, 1)
        points = box_fold(self.walls, self.centre + z.reshape(-1, self.ndim) @ self.root.T)
        return points, np.outer(masses, (weights / weights.sum())[index].prod(axis=1)).ravel()

    @cached_property
    def _pieces(self) -> Pieces:
        base = self.base
        corners = ((base.nodes - self.centre) @ self.whiten)[base.mesh.simplices]
        return _halve(np.dstack((corners, base.u[base.mesh.simplices])), base.volumes, base.rho)

    @cached_property
    def _table(self) -> Floats:
        """Rows of log height, mean and precision, for the two-dimensional `_log_mixture`."""
        masses, means, covariances = self._pieces
        heights = np.log(masses / (2 * math.pi)) - np.linalg.slogdet(covariances)[1] / 2
        precisions = np.linalg.inv(covariances)[:, [0, 0, 1], [0, 1, 1]] * [0.5, 1.0, 0.5]
        return np.ascontiguousarray(np.vstack((heights, means.T, precisions.T)))


def _halve(corners: Floats, volumes: Floats, rho: float) -> Pieces:
    """Bisect the longest edges of the simplices that matter most. `corners` ends with a column of u."""
    count = corners.shape[1]
    ends = np.argwhere(np.tri(count, k=-1))
    most = MOST_PIECES + len(corners)
    while True:
        own_vertices = np.arange(len(corners) * count).reshape(-1, count)
        hats = hat_integrals(corners[:, :, -1].flatten(), own_vertices, volumes, rho)[0].reshape(-1, count)
        masses, points = hats.sum(axis=1), corners[:, :, :-1]
        lengths = np.linalg.norm(points[:, ends[:, 0]] - points[:, ends[:, 1]], axis=2)
        longest = lengths.max(axis=1)
        error = np.sqrt(masses) * np.minimum(longest, 6.0) ** 2 * (longest > SMALL_ENOUGH)
        split = np.argsort(-error)[: min(np.count_nonzero(error), len(corners) // 3 + 1, most - len(corners))]
        if split.size == 0:
            break
        first, second = ends[lengths[split].argmax(axis=1)].T
        middles, halves = (corners[split, first] + corners[split, second]) / 2, corners[split]
        corners[split, first] = halves[np.arange(split.size), second] = middles
        volumes = np.concatenate((volumes, volumes[split] / 2))
        volumes[split] /= 2
        corners = np.concatenate((corners, halves))
    kept = masses > 1e-300
    shares, points = hats[kept] / masses[kept, None], points[kept]
    means = np.einsum("sc,scd->sd", shares, points)
    # The covariance of a Dirichlet distribution with these means; exact where f is flat.
    spread = np.einsum("sc,scd,sce->sde", shares, points - means[:, None], points - means[:, None]) / (
        count + 1
    )
    return Pieces(masses[kept] / masses.sum(), means, spread + np.eye(count - 1))


@kernel
def _log_mixture(z: Floats, table: Floats) -> Floats:
    out, terms = np.empty(z.shape[0]), np.empty(table.shape[1])
    for i in range(out.size):
        x, y, top, total = z[i, 0], z[i, 1], -math.inf, 0.0
        for k in range(terms.size):
            a, b = x - table[1, k], y - table[2, k]
            terms[k] = table[0, k] - a * (table[3, k] * a + table[4, k] * b) - table[5, k] * b * b
        for k in range(terms.size):
            if terms[k] > top - 20.0:
                if terms[k] > top:
                    total, top = total * math.exp(top - terms[k]), terms[k]
                total += math.exp(terms[k] - top)
        out[i] = top + math.log(total) if x == x and y == y else math.nan
    return out
