"""Simplices cut at their vertices' levels of u, so that f varies along one coordinate of each piece.

A piece joins a face on which u is low to a face on which it is high: its points are (1 - t) a + t b.
Under the uniform distribution, a and b are uniform on their faces and t has a Beta distribution.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from rdens.arrays import Floats, Indices
from rdens.densities.slabs import cut_into_slabs
from rdens.numerics.family import log_drops

NEGLIGIBLE_DROP = 60.0


class Joins:
    """Pieces with `corners` of shape (m, d + 1, d), of which the first `low` have u = `levels[:, 0]`.

    `volumes` are measured so that f = (1 - rho u)^(1/rho).
    """

    def __init__(self, corners: Floats, low: int, levels: Floats, volumes: Floats, rho: float) -> None:
        drops = log_drops(levels[:, 0].copy(), rho)
        kept = (volumes > 0) & (drops < 700)
        self.corners, self.volumes, self.drops = corners[kept], volumes[kept], drops[kept]
        self.low, self.high, self.rho = low, corners.shape[1] - low, rho
        self.z = (levels[kept, 1] - levels[kept, 0]) / (1 - rho * levels[kept, 0])
        fall = log_drops(self.z, rho)
        self.slabs = slabs = cut_into_slabs(
            self.z, np.minimum(fall, NEGLIGIBLE_DROP) if rho >= 0 else fall, rho
        )
        peaks = (self.volumes * np.exp(-self.drops))[slabs.segment, None]
        self.masses = peaks * slabs.weights * self._beta(slabs.t) / special.beta(self.high, low)
        self.log_f = -self.drops[slabs.segment, None] - slabs.fall

    def quadrature(self, order: int) -> tuple[Floats, Floats]:
        """Points and masses, exact on each face for polynomials of degree 2 order - 1."""
        (a, a_weights), (b, b_weights) = _face_rule(self.low, order), _face_rule(self.high, order)
        corners, t = self.corners[self.slabs.segment], self.slabs.t[:, :, None, None, None]
        starts = (a @ corners[:, : self.low])[:, None, :, None]
        ends = (b @ corners[:, self.low :])[:, None, None, :]
        masses = self.masses[:, :, None, None] * np.outer(a_weights, b_weights)
        return (starts + t * (ends - starts)).reshape(-1, corners.shape[2]), masses.ravel()

    def sample(self, slabs: Indices, rng: np.random.Generator) -> Floats:
        """One exact draw from each of these slabs: t by rejection, then a point on each face."""
        piece, (first, last) = self.slabs.segment[slabs], self.slabs.ends[slabs].T
        z = self.z[piece]
        ceiling = self._beta(np.clip((self.high - 1) / (self.low + self.high - 2), first, last))
        top = log_drops(z * first, self.rho)
        t, pending = np.empty(slabs.size), np.arange(slabs.size)
        while pending.size:
            t[pending] = trial = rng.uniform(first[pending], last[pending])
            chance = self._beta(trial) * np.exp(top[pending] - log_drops(z[pending] * trial, self.rho))
            pending = pending[rng.random(pending.size) * ceiling[pending] > chance]
        a, b = (rng.dirichlet(np.ones(count), t.size) for count in (self.low, self.high))
        return np.einsum("pi,pij->pj", np.hstack(((1 - t[:, None]) * a, t[:, None] * b)), self.corners[piece])

    def _beta(self, t: Floats) -> Floats:
        return t ** (self.high - 1) * np.abs(1 - t) ** (self.low - 1)


def cut_into_joins(corners: Floats, u: Floats, volumes: Floats, rho: float) -> list[Joins]:
    """Cut simplices, given by their corners' coordinates and values of u."""
    order = u.argsort(axis=1)
    corners, u = np.take_along_axis(corners, order[:, :, None], 1), np.take_along_axis(u, order, 1)
    return [
        Joins(pieces, ranks.count(ranks[0]), u[:, [ranks[0], ranks[-1]]], sizes, rho)
        for ranks, pieces, sizes in _split(list(range(u.shape[1])), corners, volumes, u)
    ]


def positive_volume(corners: Floats, u: Floats, volumes: Floats, rho: float) -> float:
    """The volume over which f > 0."""
    if rho <= 0:
        return float(volumes.sum())
    return sum(
        float(join.volumes @ special.betainc(join.high, join.low, 1 / np.maximum(rho * join.z, 1)))
        for join in cut_into_joins(corners, u, volumes, rho)
    )


def _split(
    ranks: list[int], corners: Floats, volumes: Floats, u: Floats
) -> Iterator[tuple[list, Floats, Floats]]:
    """Corner i is at level u[:, ranks[i]]. Cut the longest edge in u at the second level."""
    low, high = ranks[0], ranks[-1]
    if high == low + 1:
        yield ranks, corners, volumes
        return
    span = u[:, high] - u[:, low]
    share = (u[:, low + 1] - u[:, low]) / np.where(span > 0, span, 1.0)
    cut = corners[:, 0] + share[:, None] * (corners[:, -1] - corners[:, 0])
    for kept, part in ((slice(None, -1), share), (slice(1, None), 1 - share)):
        place = ranks[kept].count(low)
        pieces = np.insert(corners[:, kept], place, cut, axis=1)
        yield from _split(sorted([*ranks[kept], low + 1]), pieces, volumes * part, u)


def _face_rule(corners: int, order: int) -> tuple[Floats, Floats]:
    """Barycentric points and weights, which sum to 1, by collapsing a product of Gauss-Jacobi rules."""
    points, weights = np.ones((1, 1)), np.ones(1)
    for k in range(1, corners):
        nodes, sizes = special.roots_sh_jacobi(order, k, k)
        points = np.vstack(
            [np.column_stack((node * points, np.full(len(points), 1 - node))) for node in nodes]
        )
        weights = np.outer(sizes, weights).ravel()
    return points, weights / math.fsum(weights)
