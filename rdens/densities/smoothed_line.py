"""A one-dimensional fit convolved with a Gaussian.

The convolution is integrated at nodes that crowd around the fit's knots, and a cubic spline joins its
logarithm, to about 1e-6. Beyond the nodes the tails continue as the Gaussian's. Lengths are in
bandwidths from the fit's mode.
"""

import math
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from rdens.arrays import Floats
from rdens.densities.law import UnivariateLaw
from rdens.densities.piecewise import PiecewiseLaw
from rdens.densities.walls import Walls

STEP, GROWTH = 0.2, 0.04  # between nodes: the least step, and the step as a fraction of the way to a knot
TABLE_REACH, KERNEL_REACH, UNDERFLOW = 10.0, 12.0, 38.0
FLOOR = -75.0  # on log f inside the support: the kernel's reach resolves no less, and the spline would ring
GAUSS_NODES, GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(8)


class SmoothedLine(UnivariateLaw):
    def __init__(self, base: PiecewiseLaw, sd: float, walls: Walls) -> None:
        self.base, self.sd, self.walls = base, sd, walls

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.walls.fold(self.base.sample(count, rng) + self.sd * rng.standard_normal(count))

    def logpdf(self, x: Floats) -> Floats:
        log_f = self._log_density(self._standardise(x)) - math.log(self.sd)
        return np.where(self.walls.holds(x) & ~np.isinf(x), log_f, -np.inf)

    def dlogpdf(self, x: Floats) -> Floats:
        z = self._standardise(x)
        inner = z.clip(*self._spline.x[[0, -1]])
        return np.where(self.walls.holds(x), (self._spline(inner, 1) - (z - inner)) / self.sd, 0.0)

    def cdf(self, x: Floats) -> Floats:
        return self._fine.cdf(self._standardise(x))

    def sf(self, x: Floats) -> Floats:
        return self._fine.sf(self._standardise(x))

    def ppf(self, q: Floats) -> Floats:
        return self._quantiles(self._fine.ppf(q), q == 0, q == 1)

    def isf(self, q: Floats) -> Floats:
        return self._quantiles(self._fine.isf(q), q == 1, q == 0)

    def mode(self) -> float:
        spline = self._spline
        peaks = np.r_[spline.derivative().roots(extrapolate=False), spline.x[[0, -1]]]
        return float(self._restore(peaks[np.nanargmax(spline(peaks))]))

    def breaks(self) -> Floats:
        return np.unique(self._restore(self._spline.x))

    def volume(self) -> float:
        return self.walls.high - self.walls.low

    def quadrature(self) -> tuple[Floats, Floats]:
        z, weights = _gauss(self._spline.x[:-1], self._spline.x[1:])
        return self._restore(z.ravel()), (weights * np.exp(self._spline(z))).ravel()

    def curve(self) -> tuple[Floats, Floats]:
        quantiles = self.ppf(np.linspace(1e-4, 1 - 1e-4, 400))
        x = np.union1d(quantiles, np.linspace(quantiles[0], quantiles[-1], 400))
        return x, self.pdf(x)

    @cached_property
    def _centre(self) -> float:
        return self.base.mode()

    def _standardise(self, x: Floats) -> Floats:
        return (x - self._centre) / self.sd

    def _restore(self, z: Floats) -> Floats:
        return np.clip(self._centre + self.sd * z, *self.walls)

    def _quantiles(self, z: Floats, lowest: np.ndarray, highest: np.ndarray) -> Floats:
        return np.where(lowest, self.walls.low, np.where(highest, self.walls.high, self._restore(z)))

    @cached_property
    def _standard_walls(self) -> Walls:
        return Walls(*self._standardise(np.array(self.walls)))

    def _log_density(self, z: Floats) -> Floats:
        inner = z.clip(*self._spline.x[[0, -1]])
        log_f, outside = self._spline(inner), np.flatnonzero(z != inner)
        beyond = (z - inner)[outside]
        with np.errstate(over="ignore", invalid="ignore"):
            log_f[outside] += beyond * (self._spline(inner[outside], 1) - beyond / 2)
        return log_f

    @cached_property
    def _spline(self) -> CubicSpline:
        base, walls = self.base.moved(self._centre, self.sd), self._standard_walls
        low, high = max(base.knots[0] - TABLE_REACH, walls.low), min(base.knots[-1] + TABLE_REACH, walls.high)
        nodes = _nodes_around(np.unique(np.r_[low, base.knots, high].clip(low, high)))
        images = [_log_convolution(base, image) for image in walls.images(nodes, KERNEL_REACH)]
        spline = CubicSpline(nodes, np.logaddexp.reduce(images))
        z, weights = _gauss(nodes[:-1], nodes[1:])
        spline.c[-1] -= math.log((weights * np.exp(spline(z))).sum())
        return spline

    @cached_property
    def _fine(self) -> PiecewiseLaw:
        """The spline as a log-linear density on a finer grid, which has F and its inverse in closed form."""
        nodes, tail = self._spline.x, np.linspace(0, UNDERFLOW - TABLE_REACH, 1000)
        inner = nodes[:-1, None] + np.diff(nodes)[:, None] * np.arange(32) / 32
        z = np.unique(np.r_[nodes[0] - tail, inner.ravel(), nodes[-1] + tail].clip(*self._standard_walls))
        log_f = self._log_density(z)
        # Lift each chord by its mean sag, so that every cell holds the spline's mass.
        lift = 2 / 3 * (self._log_density(z[:-1] + np.diff(z) / 2) - (log_f[:-1] + log_f[1:]) / 2)
        return PiecewiseLaw(z, log_f[:-1] + lift, log_f[1:] + lift, 0.0)


def _nodes_around(knots: Floats) -> Floats:
    """Equal steps in a coordinate that grows linearly near a knot, and logarithmically away from it."""
    near, halves = STEP / GROWTH, np.diff(knots) / 2
    counts = np.minimum(halves, near) / STEP + np.log(np.maximum(halves / near, 1)) / GROWTH
    starts = np.r_[0.0, 2 * counts.cumsum()]
    places = np.linspace(0, starts[-1], max(math.ceil(starts[-1]), 16) + 1)
    gap = np.minimum(starts.searchsorted(places, side="right") - 1, halves.size - 1)
    second_half = places - starts[gap] > counts[gap]
    steps = np.abs(places - starts[gap + second_half])
    distance = np.where(steps * GROWTH < 1, steps * STEP, near * np.exp(steps * GROWTH - 1))
    return np.unique(knots[gap + second_half] + np.where(second_half, -distance, distance))


def _gauss(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    half = (right - left)[:, None] / 2
    return left[:, None] + half * (1 + GAUSS_NODES), half * GAUSS_WEIGHTS


def _log_convolution(base: PiecewiseLaw, z: Floats) -> Floats:
    """log of the integral of f(y) phi(z - y); -inf where the kernel does not reach f."""
    breaks, result = base.breaks(), np.full(z.size, -np.inf)
    reached = np.flatnonzero((z > breaks[0] - KERNEL_REACH) & (z < breaks[-1] + KERNEL_REACH))
    size = 1 + 200_000 // breaks.size
    for first in range(0, reached.size, size):
        batch = reached[first : first + size]
        result[batch] = _integrate_panels(base, breaks, z[batch])
    return result


def _integrate_panels(base: PiecewiseLaw, breaks: Floats, z: Floats) -> Floats:
    """Panels end at every break, and lie in y itself, so that a spike narrower than an ulp of z counts."""
    low, high = np.maximum(z - KERNEL_REACH, breaks[0]), np.minimum(z + KERNEL_REACH, breaks[-1])
    first, last = breaks.searchsorted(low), breaks.searchsorted(high)
    bends = breaks[np.minimum(first[:, None] + np.arange((last - first).max()), breaks.size - 1)]
    edges = np.hstack((np.linspace(low, high, 17, axis=1), bends)).clip(low[:, None], high[:, None])
    edges.sort(axis=1)
    owner, panel = np.nonzero(np.diff(edges))
    y, weights = _gauss(edges[owner, panel], edges[owner, panel + 1])
    log_f = base.logpdf(y.clip(breaks[0], breaks[-1]).ravel()).reshape(y.shape)
    terms = np.maximum(log_f, FLOOR) - (y - z[owner, None]) ** 2 / 2
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    top = np.maximum.reduceat(terms.max(axis=1), starts)
    sums = np.add.reduceat((weights * np.exp(terms - top[owner, None])).sum(axis=1), starts)
    return top + np.log(sums) - math.log(2 * math.pi) / 2
