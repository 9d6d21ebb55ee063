"""Densities in two or more dimensions whose Box-Cox transform is linear on each simplex of a mesh."""

import math
from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull

from rdens.laws.law import THRESHOLD_DRAWS, Law, Section
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.space.projection import Projection
from rdens.laws.space.simplices import Simplices
from rdens.laws.space.summits import SearchedLaw
from rdens.laws.space.tabulated import DRAWS, FIRST_NODES, TabulatedLaw, tabulate_line
from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.family import height, log_drop
from rdens.numerics.mesh.frame import magnification, standardise
from rdens.numerics.mesh.meshes import Mesh

ACCURACY = 1e-6  # of a one-dimensional marginal, relative to its peak
FACE_TESTS = 2e9  # pairs of a point and a face that a marginal goes through in a few seconds


class CellLaw(SearchedLaw):
    """The methods that need only the simplices, and not to know which of them holds a point."""

    def __init__(self, cells: Simplices) -> None:
        self.cells, self.ndim = cells, cells.ndim
        self._marginals: dict[tuple[int, ...], Law] = {}

    def find_modes(self) -> Floats:
        return self.cells.peaks()

    def volume(self) -> float:
        return math.exp(self.cells.entropy(0))

    def entropy(self, order: float) -> float:
        return self.cells.entropy(order)

    def log_threshold(self, level: float) -> float:
        return self.cells.log_threshold(level)

    def cdf(self, x: Floats) -> Floats:
        return self.cells.cdf(x)

    def curve(self) -> tuple[Floats, Floats]:
        return self.cells.nodes.copy(), np.exp(self.cells.log_heights())

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.cells.sample(count, rng)

    def quadrature(self) -> tuple[Floats, Floats]:
        return self.cells.quadrature

    def marginal(self, axes: tuple[int, ...]) -> Law:
        if len(axes) == self.ndim:
            return SlicedLaw(self, self.cells.reordered(axes), axes, np.zeros(self.ndim), 0.0)
        if axes not in self._marginals:
            self._marginals[axes] = MarginalLaw(self, axes) if len(axes) > 1 else self._line(axes[0])
        return self._marginals[axes]

    def _line(self, axis: int) -> PiecewiseLaw:
        projection = Projection(self.cells, (axis,))
        return tabulate_line(lambda x: projection.logpdf(x[:, None]), self.cells.nodes[:, axis], ACCURACY)

    def conditional(self, given: dict[int, float]) -> Section | None:
        if (section := self.cells.section(given)) is None:
            return None
        cut, log_density = section
        if cut.ndim == 1:
            return Section(_joined_segments(cut), log_density)
        point = np.array([given.get(axis, 0.0) for axis in range(self.ndim)])
        free = tuple(axis for axis in range(self.ndim) if axis not in given)
        return Section(SlicedLaw(self, cut, free, point, log_density), log_density)


class SimplicialLaw(CellLaw):
    """f = (1 - rho u)^(1/rho) / unit, with u at `nodes`, which `mesh` holds as `frame` standardises them.

    Rounding in the total mass is divided out.
    """

    def __init__(self, nodes: Floats, frame: Floats, mesh: Mesh, u: Floats, rho: float, unit: float) -> None:
        self.nodes, self.frame, self.mesh, self.u, self.rho = nodes, frame, mesh, u, rho
        volumes = mesh.volumes / (unit * magnification(frame))
        super().__init__(Simplices(nodes, mesh.simplices, u, rho, volumes, math.log(unit)))
        self.mass, self.unit = self.cells.mass, unit * self.cells.mass

    def pdf(self, x: Floats) -> Floats:
        return self._evaluate(x, logarithm=False)

    def logpdf(self, x: Floats) -> Floats:
        return self._evaluate(x, logarithm=True)

    def _evaluate(self, x: Floats, logarithm: bool) -> Floats:
        values = self.mesh.interpolate(self.u, standardise(x, self.frame))
        _to_density(values, x, self.rho, self.unit, logarithm)
        return values


class SlicedLaw(CellLaw):
    """The law of the `free` axes of `whole`, where the others are those of `point`."""

    def __init__(
        self, whole: Law, cells: Simplices, free: tuple[int, ...], point: Floats, log_density: float
    ) -> None:
        super().__init__(cells)
        self.whole, self.free, self.point, self.log_density = whole, free, point, log_density

    def logpdf(self, x: Floats) -> Floats:
        return self.whole.logpdf(embed(x, self.free, self.point)) - self.log_density


class MarginalLaw(TabulatedLaw):
    """The law of two or more of the axes of `whole`. Its density is exact."""

    def __init__(self, whole: CellLaw, axes: tuple[int, ...]) -> None:
        self.whole, self.axes, self.ndim = whole, axes, len(axes)
        self.nodes = np.ascontiguousarray(whole.cells.nodes[:, axes])

    @cached_property
    def _projection(self) -> Projection:
        return Projection(self.whole.cells, self.axes)

    @property
    def affordable(self) -> int:  # type: ignore[override]
        return int(np.clip(FACE_TESTS / (len(self._projection.faces.levels) + 1), DRAWS, THRESHOLD_DRAWS / 2))

    def logpdf(self, x: Floats) -> Floats:
        return self._projection.logpdf(x)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return np.ascontiguousarray(self.whole.sample(count, rng)[:, self.axes])

    def quadrature(self) -> tuple[Floats, Floats]:
        points, masses = self.whole.quadrature()
        return points[:, self.axes], masses

    def volume(self) -> float:
        if self.whole.cells.log_heights().min() == -math.inf:  # the support stops short of the mesh's hull
            return math.exp(self.entropy(0))
        return self._hull.volume / magnification(self._projection.frame)

    def curve(self) -> tuple[Floats, Floats]:
        points = self.landmarks()
        return points, self.pdf(points)

    def landmarks(self) -> Floats:
        return np.vstack((self.nodes[self._hull.vertices], thinned(self.nodes)))

    def summits(self) -> Floats:
        """A marginal of a concave fit has one hill, and the mean is inside its support."""
        points, masses = self.quadrature()
        return (points[0] + masses @ (points - points[0]))[None]

    @cached_property
    def _hull(self) -> ConvexHull:
        return ConvexHull(self._projection.points, qhull_options="Qt Q12")

    def marginal(self, axes: tuple[int, ...]) -> Law:
        return self.whole.marginal(tuple(self.axes[axis] for axis in axes))

    def conditional(self, given: dict[int, float]) -> Section | None:
        fixed = {self.axes[axis]: value for axis, value in given.items()}
        if (section := self.whole.conditional(fixed)) is None:
            return None
        others = [axis for axis in range(self.whole.ndim) if axis not in fixed]
        kept = tuple(others.index(axis) for axis in self.axes if axis not in fixed)
        return Section(section.law.marginal(kept), section.log_density)


def embed(x: Floats, free: tuple[int, ...], point: Floats) -> Floats:
    """Copies of `point` with the rows of x on the `free` axes."""
    points = np.tile(point, (len(x), 1))
    points[:, free] = x.reshape(len(x), len(free))
    return points


def thinned(nodes: Floats) -> Floats:
    """Enough of the nodes to start a table from."""
    return nodes[np.random.default_rng(0).permutation(len(nodes))[:FIRST_NODES]]


def _joined_segments(cut: Simplices) -> PiecewiseLaw:
    knots, first = np.unique(cut.nodes[:, 0], return_index=True)
    u = cut.u[first]
    if cut.rho == 1 and u.max() <= 1:  # as on a grid, where f may return to 0 between modes
        log_f = cut.log_heights()[first]
        return PiecewiseLaw(knots, log_f[:-1], log_f[1:], 1.0)
    return PiecewiseLaw.from_transform(knots, u, cut.rho, math.exp(cut.log_unit))


@kernel
def _to_density(u: Floats, x: Floats, rho: float, unit: float, logarithm: bool) -> None:
    """Turn u at the points x into f, or log f, in place."""
    log_unit, peak = math.log(unit), 1.0 / unit
    for p in range(u.size):
        if u[p] < math.inf:
            u[p] = -log_drop(u[p], rho) - log_unit if logarithm else peak * height(u[p], rho)
            continue
        u[p] = -math.inf if logarithm else 0.0  # standardising turns an infinite coordinate into NaN too
        for j in range(x.shape[1]):
            u[p] = math.nan if math.isnan(x[p, j]) else u[p]
