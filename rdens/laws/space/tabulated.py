"""Laws that are known by their density at any point, and are integrated from a table of it."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import optimize, special
from scipy.spatial import Delaunay

from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.space.simplices import Simplices
from rdens.laws.space.summits import SearchedLaw
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.frame import magnification, restore, robust_frame, standardise
from rdens.numerics.mesh.meshes import shapes

FIRST_NODES = 1000  # enough to find every feature that the refinement then resolves
HALVINGS = 30  # locates a jump to 1e-9 of the space between the first nodes
TRIANGLES = 25_000  # masses are then right to about 1e-4
QUARTERS = [[0, 4, 5], [1, 5, 3], [2, 3, 4], [3, 4, 5]]  # of a triangle's three corners and three middles
# Above two dimensions, integrals of the density are averages over draws. Where only DRAWS are affordable,
# they are thinned evenly from more, in order of their distance from the centre, which lessens the error.
DRAWS, THINNING = 20_000, 20


class TabulatedLaw(SearchedLaw):
    """A law in two or more dimensions whose density costs too much to evaluate at millions of draws."""

    @property
    def affordable(self) -> int:  # type: ignore[override]
        return DRAWS * (10 if self.ndim == 2 else 1)  # a point costs a tenth as much in the plane

    @abstractmethod
    def landmarks(self) -> Floats:
        """Points whose convex hull holds all the mass that matters, with others wherever f changes."""

    @abstractmethod
    def summits(self) -> Floats:
        """A point on the slopes of each local maximum."""

    @cached_property
    def cells(self) -> Simplices:
        """In two dimensions, the density as linear pieces."""
        return tabulate_plane(self.logpdf, self.landmarks())

    def cdf(self, x: Floats) -> Floats:
        return self.cells.cdf(x)

    def log_threshold(self, level: float) -> float:
        if self.ndim == 2:
            return self.cells.log_threshold(level)
        return float(np.quantile(self._heights, 1 - level))

    def entropy(self, order: float) -> float:
        if self.ndim == 2:
            return self.cells.entropy(order)
        if order == 1:
            return -float(self._heights.mean())
        log_mean = special.logsumexp((order - 1) * self._heights) - math.log(self._heights.size)
        return float(log_mean) / (1 - order)

    def find_modes(self) -> Floats:
        frame = robust_frame(self.sample(FIRST_NODES, np.random.default_rng(0)))
        starts = standardise(np.ascontiguousarray(self.summits()), frame)
        return restore(climb(lambda z: self.logpdf(restore(z, frame)), starts), frame)

    @cached_property
    def _heights(self) -> Floats:
        step = max(DRAWS * THINNING // self.affordable, 1)
        draws = self.sample(self.affordable * step, np.random.default_rng(0))
        z = standardise(draws, robust_frame(draws[:DRAWS]))
        return self.logpdf(draws[np.einsum("pi,pi->p", z, z).argsort()[step // 2 :: step]])


def climb(logpdf: Callable[[Floats], Floats], starts: Floats) -> Floats:
    """The distinct local maxima above these points, highest first, where the law's spread is about 1."""
    tops: list[tuple[float, Floats]] = []
    # Steps of 0.02 stay on the start's own hill, and tops within 0.002 are one top reached twice.
    corners = 0.02 * np.eye(starts.shape[1] + 1, starts.shape[1], k=-1)
    for start in starts:
        options = {"initial_simplex": start + corners, "xatol": 1e-5, "fatol": 1e-9}
        best = optimize.minimize(lambda z: -logpdf(z[None])[0], start, method="Nelder-Mead", options=options)
        if all(np.abs(best.x - top).max() > 0.002 for _, top in tops):
            tops.append((best.fun, best.x))
    return np.array([top for _, top in sorted(tops, key=lambda pair: pair[0])])


def tabulate_line(logpdf: Callable[[Floats], Floats], landmarks: Floats, accuracy: float) -> PiecewiseLaw:
    """Join exact values by straight lines, to `accuracy` times the geometric mean of f and its peak."""
    x = np.unique(landmarks)
    x = x[np.unique(np.linspace(0, x.size - 1, FIRST_NODES).round().astype(int))]
    log_f = logpdf(x)
    rough = np.arange(x.size - 1)
    for _ in range(HALVINGS):
        middles = x[rough] + (x[rough + 1] - x[rough]) / 2
        inside = (x[rough] < middles) & (middles < x[rough + 1])
        rough, middles = rough[inside], middles[inside]
        if rough.size == 0:
            break
        values = logpdf(middles)
        top = max(log_f.max(), values.max())
        f, between = np.exp(log_f - top), np.exp(values - top)
        split = np.abs(between - (f[rough] + f[rough + 1]) / 2) > 2 * accuracy * np.sqrt(between)
        places = (rough + np.arange(rough.size))[split]
        x, log_f = np.insert(x, rough + 1, middles), np.insert(log_f, rough + 1, values)
        rough = np.column_stack((places, places + 1)).ravel()
    return PiecewiseLaw(x, log_f[:-1], log_f[1:], 1.0)


def tabulate_plane(logpdf: Callable[[Floats], Floats], landmarks: Floats) -> Simplices:
    """Triangulate the landmarks, then quarter the triangles on which a linear f misplaces the most mass."""
    frame, log_f = robust_frame(landmarks), logpdf(landmarks)
    z, top = standardise(np.ascontiguousarray(landmarks), frame), log_f.max()
    vertices, cells = np.column_stack((z, np.exp(log_f - top))), Delaunay(z).simplices.astype(np.int64)
    finished, sizes = cells[:0], np.zeros((0, 2))  # for each triangle, its area and its error
    while len(finished) < TRIANGLES:
        areas = np.nan_to_num(shapes(vertices[:, :2].copy(), cells)[0])
        vertices, six = _with_middles(vertices, cells, lambda z: np.exp(logpdf(restore(z, frame)) - top))
        corners, middles = np.hsplit(vertices[six, 2], 2)
        sag = np.abs(middles - (corners.sum(axis=1, keepdims=True) - corners) / 2).max(axis=1)
        # The middles alone integrate a quadratic exactly, so each quarter is weighted to agree with them.
        weights = 4 * middles.sum(axis=1) / (corners.sum(axis=1) + 3 * middles.sum(axis=1) + 1e-300)
        finished = np.vstack((finished, six[:, QUARTERS].reshape(-1, 3)))
        sizes = np.vstack((sizes, np.column_stack((areas * weights / 4, areas * sag)).repeat(4, axis=0)))
        if len(finished) < TRIANGLES:
            split = np.argsort(-sizes[:, 1])[: len(finished) // 8]
            cells = finished[split]
            finished, sizes = np.delete(finished, split, 0), np.delete(sizes, split, 0)
    peak = vertices[:, 2].max()
    log_unit = -top - math.log(peak)
    volumes = sizes[:, 0] * math.exp(-log_unit - math.log(magnification(frame)))
    nodes, u = restore(vertices[:, :2], frame), 1 - vertices[:, 2] / peak
    return Simplices(nodes, finished, u, 1.0, volumes, log_unit)


def _with_middles(
    vertices: Floats, cells: Indices, density: Callable[[Floats], Floats]
) -> tuple[Floats, Indices]:
    """Add a row (x, y, f) for the middle of each edge, and to each cell the middles that face its corners."""
    ends = np.sort(cells[:, [[1, 2], [2, 0], [0, 1]]], axis=2)
    keys, places = np.unique(ends[:, :, 0] * len(vertices) + ends[:, :, 1], return_inverse=True)
    middles = (vertices[keys // len(vertices), :2] + vertices[keys % len(vertices), :2]) / 2
    six = np.hstack((cells, len(vertices) + places.reshape(-1, 3)))
    return np.vstack((vertices, np.column_stack((middles, density(middles))))), six
