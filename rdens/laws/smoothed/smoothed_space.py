"""A fit in two or more dimensions, convolved with a Gaussian and reflected at its bounds.

Draws, means and covariances are those of the convolution itself. The density is right to about 1e-4 in two
dimensions. Above, it is typically right to 1%, and at the fringe to 20%.
"""

import math
from functools import cached_property

import numpy as np
from scipy import special
from scipy.spatial import ConvexHull

from rdens.laws.law import Law, Section
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.smoothed.drawn_convolution import DrawnConvolution
from rdens.laws.smoothed.plane_convolution import PlaneConvolution
from rdens.laws.smoothed.smoothed_line import SmoothedLine
from rdens.laws.space.simplices import matching_points
from rdens.laws.space.simplicial import CellLaw, MarginalLaw, embed, thinned
from rdens.laws.space.tabulated import TabulatedLaw, tabulate_line
from rdens.laws.walls import Walls, box_fold, box_images
from rdens.numerics.algebra.moments import lower_root, moments
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.frame import robust_frame, standardise

REACH = 6.0  # in bandwidths; the kernel holds under 1e-7 of its mass beyond
MANY_DRAWS = 1_000_000  # give moments that have no closed form to 1e-3 of the law's spread
LEAST_DRAWS = 400  # of those that count in a conditional, which then has its mean to 0.05 of its spread
LINE_ACCURACY = {True: 1e-4, False: 1e-2}  # of a conditional: that of the density, in the plane and above


class SmoothedSpace(TabulatedLaw):
    """The kernel's covariance is R R', for a lower triangular `root` R, which keeps a thin one's digits."""

    def __init__(self, base: Law, root: Floats, walls: list[Walls]) -> None:
        self.base, self.ndim, self.root, self.walls = base, base.ndim, root, walls
        self.sds = np.hypot.reduce(root, axis=1)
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
        return _surrounded(self.base.curve()[0], self.root, self.walls)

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
        return self.sample(MANY_DRAWS, np.random.default_rng(0)), np.full(MANY_DRAWS, 1 / MANY_DRAWS)

    def marginal(self, axes: tuple[int, ...]) -> Law:
        if axes == tuple(range(self.ndim)):
            return self
        if axes not in self._marginals:
            base, walls = self.base.marginal(axes), [self.walls[axis] for axis in axes]
            if isinstance(base, PiecewiseLaw):
                self._marginals[axes] = SmoothedLine(base, float(self.sds[axes[0]]), walls[0])
            else:
                self._marginals[axes] = SmoothedSpace(base, lower_root(self.root[list(axes)]), walls)
        return self._marginals[axes]

    def conditional(self, given: dict[int, float]) -> Section | None:
        free = tuple(axis for axis in range(self.ndim) if axis not in given)
        point = np.array([given.get(axis, 0.0) for axis in range(self.ndim)])
        return self._along_line(point, free[0]) if len(free) == 1 else self._on_plane(given, point, free)

    def _on_plane(self, given: dict[int, float], point: Floats, free: tuple[int, ...]) -> Section | None:
        fixed = tuple(sorted(given))
        at = point[list(fixed)] if len(fixed) == 1 else point[None, fixed]
        if (log_density := float(self.marginal(fixed).logpdf(at)[0])) == -math.inf:
            return None
        return Section(SmoothedSlice(self, given, log_density), log_density)

    def _along_line(self, point: Floats, axis: int) -> Section | None:
        free = (axis,)
        x = self._line_through(point, axis)
        if not (top := self.logpdf(embed(x, free, point)).max()) > -math.inf:
            return None
        accuracy = LINE_ACCURACY[self.ndim == 2]
        line = tabulate_line(lambda x: self.logpdf(embed(x, free, point)) - top, x, accuracy)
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


class SmoothedSlice(TabulatedLaw):
    """A smoothed fit where some axes are fixed and several are free.

    Its draws and moments are those of a mixture, over many draws of the fit, of the kernel's conditionals.
    """

    def __init__(self, whole: SmoothedSpace, given: dict[int, float], log_density: float) -> None:
        self.whole, self.given, self.log_density = whole, given, log_density
        self.free = tuple(axis for axis in range(whole.ndim) if axis not in given)
        self.point = np.array([given.get(axis, 0.0) for axis in range(whole.ndim)])
        self.ndim, self.walls = len(self.free), [whole.walls[axis] for axis in self.free]

    @property
    def affordable(self) -> int:  # type: ignore[override]
        return self.whole.affordable

    @cached_property
    def _mixture(self) -> tuple[Floats, Floats, Floats]:
        """The Gaussians' centres and weights, and the lower root of the covariance that they share."""
        whole, fixed, count = self.whole, list(self.given), len(self.given)
        order = [*fixed, *self.free]
        root = lower_root(whole.root[order])
        draws = whole.base.sample(MANY_DRAWS, np.random.default_rng(0))
        walls = [whole.walls[k] for k in fixed]
        images = box_images(walls, self.point[None, fixed], REACH * whole.sds[fixed])
        noise = np.hstack([np.linalg.solve(root[:count, :count], (at - draws[:, fixed]).T) for at in images])
        weights = special.softmax(-0.5 * (noise**2).sum(axis=0))
        if 1 / (weights @ weights) < LEAST_DRAWS:
            raise ValueError(
                "These values are too far out, or the bandwidth too small, for more than the density of the "
                "smoothed fit's conditional. Condition the fit itself, or its predictive()."
            )
        kept = np.flatnonzero(weights > 1e-6 / weights.size)  # the rest hold under 1e-6 together
        centres = draws[kept % MANY_DRAWS][:, self.free] + (root[count:, :count] @ noise[:, kept]).T
        return centres, weights[kept] / weights[kept].sum(), root[count:, count:]

    def logpdf(self, x: Floats) -> Floats:
        return self.whole.logpdf(embed(x, self.free, self.point)) - self.log_density

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        centres, weights, root = self._mixture
        noise = rng.standard_normal((count, self.ndim)) @ root.T
        return box_fold(self.walls, centres[rng.choice(weights.size, count, p=weights)] + noise)

    @cached_property
    def _draws(self) -> Floats:
        return self.sample(MANY_DRAWS // 4, np.random.default_rng(1))

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._draws, np.full(len(self._draws), 1 / len(self._draws))

    def landmarks(self) -> Floats:
        return _surrounded(self._draws, self._mixture[2], self.walls)

    def summits(self) -> Floats:
        return self._draws.mean(axis=0)[None]

    def volume(self) -> float:
        return math.prod(wall.high - wall.low for wall in self.walls)

    def curve(self) -> tuple[Floats, Floats]:
        points = thinned(self._draws)
        return points, self.pdf(points)

    def marginal(self, axes: tuple[int, ...]) -> Law:
        kept = self.whole.marginal((*self.given, *(self.free[axis] for axis in axes)))
        section = kept.conditional(dict(enumerate(self.given.values())))
        assert section is not None
        return section.law

    def conditional(self, given: dict[int, float]) -> Section | None:
        fixed = {self.free[axis]: value for axis, value in given.items()}
        section = self.whole.conditional(self.given | fixed)
        return section and Section(section.law, section.log_density - self.log_density)


def _surrounded(nodes: Floats, root: Floats, walls: list[Walls]) -> Floats:
    """Some of these points in the plane, and rings of the kernel's shape around the corners of their hull."""
    corners = nodes[ConvexHull(standardise(nodes, robust_frame(thinned(nodes)))).vertices]
    ring = np.exp(2j * math.pi * np.arange(8) / 8).view(float).reshape(-1, 2) @ root.T
    around = (corners[:, None] + np.vstack((REACH / 2 * ring, REACH * ring))).reshape(-1, 2)
    return np.vstack((corners, thinned(nodes), around.clip(*np.transpose(walls))))
