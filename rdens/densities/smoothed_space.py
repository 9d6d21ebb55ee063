"""A fit in two or more dimensions, convolved with a Gaussian and reflected at its bounds.

Draws, means and covariances are those of the convolution itself. The density is right to about 1e-4 in two
dimensions. Above, it is typically right to 1%, and at the fringe to 10%.
"""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from rdens.arrays import Floats
from rdens.densities.drawn_convolution import DrawnConvolution
from rdens.densities.law import Law, Section
from rdens.densities.piecewise import PiecewiseLaw
from rdens.densities.plane_convolution import PlaneConvolution
from rdens.densities.simplices import matching_points
from rdens.densities.simplicial import CellLaw, MarginalLaw, embed, thinned
from rdens.densities.smoothed_line import SmoothedLine
from rdens.densities.tabulated import TabulatedLaw, tabulate_line
from rdens.densities.walls import Walls, box_fold, box_images
from rdens.numerics.frame import robust_frame, standardise
from rdens.numerics.moments import moments

REACH = 6.0  # in bandwidths; the kernel holds under 1e-7 of its mass beyond
FOLDED_DRAWS = 1_000_000  # give the moments of a reflected law above two dimensions to 1e-3 of its spread
LINE_ACCURACY = {True: 1e-4, False: 1e-2}  # of a conditional: that of the density, in the plane and above


class SmoothedSpace(TabulatedLaw):
    def __init__(self, base: Law, covariance: Floats, walls: list[Walls]) -> None:
        self.base, self.ndim, self.covariance, self.walls = base, base.ndim, covariance, walls
        self.sds = np.sqrt(np.diag(covariance))
        self.root: Floats = np.linalg.cholesky(covariance).astype(float)
        self.whiten = (np.linalg.inv(self.root / self.sds[:, None]) / self.sds).T
        self._marginals: dict[tuple[int, ...], Law] = {}

    @cached_property
    def _centre(self) -> Floats:
        points, masses = self.base.quadrature()
        return points[masses.argmax()]

    @cached_property
    def _convolution(self) -> PlaneConvolution | DrawnConvolution:
        base = self.base
        assert isinstance(base, CellLaw | MarginalLaw)
        if self.ndim == 2:
            return PlaneConvolution(base.cells, self._centre, self.whiten)
        # A marginal's own density is too dear to probe.
        return DrawnConvolution(base, self._centre, self.root, isinstance(base, CellLaw))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        noise = rng.standard_normal((count, self.ndim)) @ self.root.T
        return box_fold(self.walls, self.base.sample(count, rng) + noise)

    def logpdf(self, x: Floats) -> Floats:
        inside = np.all([wall.holds(axis) for wall, axis in zip(self.walls, x.T, strict=True)], axis=0)
        inside &= (np.abs(x - self._centre) < 1e150 * self.sds).all(axis=1)  # whose squares are finite
        images = box_images(self.walls, x[inside], REACH * self.sds)
        terms = [self._convolution.logpdf((image - self._centre) @ self.whiten) for image in images]
        log_f = np.where(np.isnan(x).any(axis=1), np.nan, -np.inf)
        log_f[inside] = np.logaddexp.reduce(terms) - np.log(np.diag(self.root)).sum()
        return log_f

    def summits(self) -> Floats:
        return self.base.modes()

    def landmarks(self) -> Floats:
        """In two dimensions: the fit's nodes, and rings around the corners of their hull."""
        nodes = self.base.curve()[0]
        corners = nodes[ConvexHull(standardise(nodes, robust_frame(nodes))).vertices]
        ring = np.exp(2j * math.pi * np.arange(8) / 8).view(float).reshape(-1, 2) @ self.root.T
        around = (corners[:, None] + np.vstack((REACH / 2 * ring, REACH * ring))).reshape(-1, 2)
        low, high = np.transpose(self.walls)
        return np.vstack((corners, thinned(nodes), around.clip(low, high)))

    def volume(self) -> float:
        return math.prod(wall.high - wall.low for wall in self.walls)

    def curve(self) -> tuple[Floats, Floats]:
        nodes = self.base.curve()[0]
        return nodes, self.pdf(nodes)

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._rule

    @cached_property
    def _rule(self) -> tuple[Floats, Floats]:
        if not np.isfinite(self.walls).any():
            points, masses = self.base.quadrature()
            mean, covariance = moments((points - self._centre) @ self.whiten, masses)
            root = np.linalg.cholesky(covariance + np.eye(self.ndim)).T @ self.root.T
            return matching_points(np.ones(1), (self._centre + self.root @ mean)[None], root[None])
        if self.ndim == 2:
            return self.cells.quadrature
        return self.sample(FOLDED_DRAWS, np.random.default_rng(0)), np.full(FOLDED_DRAWS, 1 / FOLDED_DRAWS)

    def marginal(self, axes: tuple[int, ...]) -> Law:
        if axes not in self._marginals:
            base, walls = self.base.marginal(axes), [self.walls[axis] for axis in axes]
            self._marginals[axes] = (
                SmoothedLine(base, float(self.sds[axes[0]]), walls[0])
                if isinstance(base, PiecewiseLaw)
                else SmoothedSpace(base, self.covariance[np.ix_(axes, axes)], walls)
            )
        return self._marginals[axes]

    def conditional(self, given: dict[int, float]) -> Section | None:
        free = tuple(axis for axis in range(self.ndim) if axis not in given)
        if len(free) > 1:
            raise ValueError(
                "A smoothed fit can be conditioned on all its axes but one. "
                "Take a marginal of fewer axes first, or condition the fit itself."
            )
        point, (axis,) = np.array([given.get(axis, 0.0) for axis in range(self.ndim)]), free
        x = self._line_through(point, axis)
        if not (top := self.logpdf(embed(x, free, point)).max()) > -math.inf:
            return None
        line = tabulate_line(
            lambda x: self.logpdf(embed(x, free, point)) - top, x, LINE_ACCURACY[self.ndim == 2]
        )
        return Section(line, top + math.log(line.mass))

    def _line_through(self, point: Floats, axis: int) -> Floats:
        """Values on one axis, which span the density along the line through the point."""
        nodes = self.base.curve()[0]
        precision = self.whiten @ self.whiten[axis] * self.sds[axis] ** 2
        # Along the line, the kernel about each node peaks here.
        peaks = point[axis] - (point - nodes) @ precision / precision[axis]
        margin, wall = REACH * self.sds[axis], self.walls[axis]
        even = np.linspace(peaks.min() - margin, peaks.max() + margin, 100)
        return np.r_[np.quantile(peaks, np.linspace(0, 1, 100)), even].clip(*wall)
