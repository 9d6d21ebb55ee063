"""A density in two or three dimensions whose Box-Cox transform is linear on each simplex of a mesh."""

import math
from functools import cached_property

import numpy as np

from rdens.arrays import Floats, kernel
from rdens.densities.joins import Joins, cut_into_joins, positive_volume
from rdens.densities.law import Law
from rdens.densities.marginal import marginal_law
from rdens.numerics.family import height, log_drop, log_drops
from rdens.numerics.frame import magnification, standardise
from rdens.numerics.mesh import Mesh
from rdens.numerics.simplex_integrals import hat_integrals

QUADRATURE_BUDGET = 200_000


class SimplicialLaw(Law):
    """f = (1 - rho u)^(1/rho) / unit, with u at `nodes`, which `mesh` holds as `frame` standardises them.

    Rounding in the total mass is divided out.
    """

    def __init__(self, nodes: Floats, frame: Floats, mesh: Mesh, u: Floats, rho: float, unit: float) -> None:
        self.nodes, self.frame, self.mesh, self.u, self.rho = nodes, frame, mesh, u, rho
        self.ndim = nodes.shape[1]
        volumes = mesh.volumes / (unit * magnification(frame))
        self.mass = float(hat_integrals(u, mesh.simplices, volumes, rho)[0].sum())
        self.volumes, self.unit = volumes / self.mass, unit * self.mass

    def pdf(self, x: Floats) -> Floats:
        return self._evaluate(x, logarithm=False)

    def logpdf(self, x: Floats) -> Floats:
        return self._evaluate(x, logarithm=True)

    def mode(self) -> Floats:
        """The peak, or the middle of a flat top."""
        top = self.nodes[self.u <= self.u.min() + 1e-9]
        middle = top[:1] + (top - top[0]).mean(axis=0)
        return middle[0] if self.logpdf(middle)[0] >= self.logpdf(top[:1])[0] - 1e-8 else top[0]

    def volume(self) -> float:
        return self.unit * positive_volume(*self._simplices(), self.rho)

    def curve(self) -> tuple[Floats, Floats]:
        return self.nodes.copy(), np.exp(-log_drops(self.u, self.rho)) / self.unit

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        masses = [join.masses.sum(axis=1) for join in self._joins]
        slabs = rng.choice(sum(map(len, masses)), count, p=np.concatenate(masses) / sum(map(np.sum, masses)))
        draws = np.empty((count, self.ndim))
        for join in self._joins:
            mine = np.flatnonzero((slabs >= 0) & (slabs < len(join.masses)))
            draws[mine] = join.sample(slabs[mine], rng)
            slabs -= len(join.masses)
        return draws + self.frame[0]

    def quadrature(self) -> tuple[Floats, Floats]:
        return self._rule

    def log_quadrature(self) -> tuple[Floats, Floats]:
        log_f = np.concatenate([join.log_f.ravel() for join in self._joins]) - math.log(self.unit)
        masses = np.concatenate([join.masses.ravel() for join in self._joins])
        return log_f, masses / masses.sum()

    def marginal(self, axes: tuple[int, ...]) -> Law:
        (axis,) = axes
        corners, u, _ = self._simplices()
        sizes = np.ptp(self.nodes, axis=0)
        across = np.delete(corners / sizes, axis, axis=2)
        scale = np.delete(sizes, axis).prod() / self.unit
        return marginal_law(self.nodes[self.mesh.simplices, axis], across, u, self.rho, scale)

    def _evaluate(self, x: Floats, logarithm: bool) -> Floats:
        values = self.mesh.interpolate(self.u, standardise(x, self.frame))
        _to_density(values, x, self.rho, self.unit, logarithm)
        return values

    def _simplices(self) -> tuple[Floats, Floats, Floats]:
        """Each simplex's corners, about the frame's origin; u there; and its volume in units."""
        simplices = self.mesh.simplices
        return (self.nodes - self.frame[0])[simplices], self.u[simplices], self.volumes

    @cached_property
    def _joins(self) -> list[Joins]:
        return cut_into_joins(*self._simplices(), self.rho)

    @cached_property
    def _rule(self) -> tuple[Floats, Floats]:
        """Exact for cubics on any mesh, and for degree 15 on a coarse one, whose simplices are large."""
        sections = sum(join.masses.size for join in self._joins)
        order = int(np.clip((QUADRATURE_BUDGET / sections) ** (1 / (self.ndim - 1)), 2, 8))
        points, masses = map(
            np.concatenate, zip(*(join.quadrature(order) for join in self._joins), strict=True)
        )
        return points + self.frame[0], masses / masses.sum()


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
