"""The steps of re-meshing: start, relax on a mesh, and shake into the next."""

import math
from typing import NamedTuple

import numpy as np

from rdens.errors import ConvergenceError
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.family import box_coxes, log_drop, log_drops
from rdens.numerics.mesh.frame import robust_frame, rounded_frame, standardise
from rdens.numerics.mesh.hull import Hull
from rdens.numerics.mesh.meshes import Mesh
from rdens.numerics.mesh.simplex_integrals import anchored, log_power_mean
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.simplicial import Triangulation
from rdens.solvers.interior_point import JUMP, interior_point
from rdens.solvers.mesh_system import MeshSystem

MAX_STEPS = 100  # of the interior-point method, which usually takes 10 to 40
OFFSET = 3.0  # u + OFFSET is the height that a shake multiplies, so that the peak moves too
STEEPEST = 1e9  # a slope of u beyond which the hull cannot be trusted
CANDIDATES = 2.0  # for each vertex; more slow a round by more than they add to its gain
TAILS = 0.3  # how strongly the candidates favour the tails, where a larger share of the points are knots
SHAKE = 0.01  # times the root of the level; much more destroys the mesh's memory, and the rounds jam
GUIDE, SPRING = 1.2, 2.0  # the guide's size beside the random moves, and its springs' beside the Hessian
FIRST_GAP, FIRST_ROOM = 20.0, 0.1  # the interior-point method's start, by the level and by its root
HEAVIEST_FLOOR = 1e-10  # under a weight; the certificate's tolerance is a hundred times this
UNTRIANGULATED = "Rounding keeps the points from being triangulated. Remove extreme outliers."


class MeshFit(NamedTuple):
    """u on a mesh of the `chosen` points, among which the data's `weights` are shared.

    The `score` is the objective at the best multiple of f, on a logarithmic scale: at alpha = 1, minus
    the mean log-likelihood, up to a constant.
    """

    mesh: Mesh
    chosen: Indices
    weights: Floats
    u: Floats
    unit: float
    score: float


class Round(NamedTuple):
    """A solved mesh: the fit, and the interior-point method's last system, multipliers and error."""

    fit: MeshFit
    system: MeshSystem
    h: Floats
    error: float


class RadialCloud:
    """The distinct points in standard coordinates, ordered by radius so no choice depends on the axes."""

    def __init__(self, problem: Problem, frame: Floats | None = None) -> None:
        rows, weights = problem.sample.distinct
        self.alpha, self.rho = problem.family.alpha, problem.family.rho
        self.frame = robust_frame(rows) if frame is None else frame
        points = standardise(rows, self.frame)
        radii = np.sqrt(np.einsum("ij,ij->i", points, points))
        self.order = order = radii.argsort()
        self.rows, self.points, self.radii = rows[order], points[order], radii[order]
        self.weights, self.hull = weights[order], Hull(self.points)
        # A gentle shake is the surest, and a harder one keeps the mesh of a large sample small.
        thousands = problem.sample.effective_size / 1000
        hardness = np.clip(min(thousands**0.3, thousands), 0.1, 3) * (1 if rows.shape[1] == 2 else 2)
        self.shake_size = SHAKE * hardness / np.clip(self.alpha, 0.5, 1)
        self.rng, self.floor = np.random.default_rng(0), HEAVIEST_FLOOR

    def cold_start(self) -> MeshFit:
        """The best of a few cones, on a coarse mesh."""
        chosen = self.with_candidates(self.hull.corners, 2 * math.sqrt(self.radii.size))
        shares = (self.weights + 1e-6 / self.radii.size) / (1 + self.radii**2)
        z = standardise(self.rows[chosen], rounded_frame(self.frame, self.points, shares)[0])
        cone = np.hypot(np.linalg.norm(z, axis=1), 1.0) - 1.0
        mesh, kept = self._triangulate(chosen, cone, 1e-6 * self.rng.random(chosen.size))
        weights, shape = mesh.bin(self.points, self.weights), cone[kept] - cone[kept].min()
        slopes = 4.0 ** -np.arange(-1, 1 + math.log(1 + shape.max(), 4))
        fits = (self._normalised(mesh, chosen[kept], weights, slope * shape) for slope in slopes)
        return min(fits, key=lambda fit: fit.score)

    def warm_start(self, start: Fit) -> MeshFit:
        """An earlier density, on those of its vertices that are among these points, or a better cone."""
        cold = self.cold_start()
        if not isinstance(start.space, Triangulation):
            return cold
        earlier = start.space.nodes
        shared = np.isin(self.rows[:, 0], earlier[:, 0]) & np.isin(self.rows[:, 1], earlier[:, 1])
        chosen = np.union1d(np.flatnonzero(shared), self.hull.corners)
        chosen = self.with_candidates(chosen, len(earlier) - shared.sum())
        u = start.space.values_at(start.u, self.rows[chosen])
        if start.rho != self.rho:
            u = box_coxes(np.minimum(log_drops(u, start.rho), 30 / max(1, abs(self.rho))), self.rho)
        u = np.clip(u, 0.0, 1e4 * (1 + self.radii[chosen]))
        mesh, kept = self._triangulate(chosen, u, 1e-8 * self.rng.random(chosen.size))
        warm = self._normalised(mesh, chosen[kept], mesh.bin(self.points, self.weights), u[kept])
        return warm if warm.score < cold.score else cold

    def relax(self, fit: MeshFit, level: float, goal: float, *, strict: bool = False) -> Round:
        """Solve on the fit's mesh to within `goal`, expecting to gain about `level`."""
        mesh, weights = fit.mesh, self.floored(fit.weights, goal)
        system = MeshSystem(mesh, mesh.simplices, mesh.volumes / fit.unit, weights, self.rho, strict=strict)
        creases, gap = fit.mesh.creases, min(FIRST_GAP * level, 0.5)
        # Rooms add up along chains.
        room = min(FIRST_ROOM * math.sqrt(level), 3 / max(len(creases.vertices), 1))
        rooms = np.maximum(creases.of(fit.u), 0.0) + room * creases.sizes(1 + fit.u)
        h, zeros = gap / max(rooms.size, 1) / rooms, np.zeros(rooms.size)
        found = interior_point(system, fit.u, h, zeros, zeros + np.inf, gap, goal, MAX_STEPS, warm=True)
        u = 0 * found.u if strict and np.ptp(found.u) < 10 * goal else found.u  # uniform, but for the barrier
        return Round(self._normalised(fit.mesh, fit.chosen, fit.weights, u), system, found.h, found.error)

    def shake(self, solved: Round, level: float) -> MeshFit:
        """The same function on a new mesh: old vertices are raised, candidates lowered, and all guided."""
        fit, count = solved.fit, solved.fit.u.size
        chosen = self.with_candidates(fit.chosen, CANDIDATES * count)
        u, guide = (
            np.concatenate((values, fit.mesh.interpolate(values, self.points[chosen[count:]], extend=True)))
            for values in (fit.u, _guide(solved))
        )
        size, lead = np.exp(self.rng.uniform(-1, 1, 2))  # varied, since any one recipe can stall
        moves = self.rng.random(chosen.size) * np.where(np.arange(chosen.size) < count, 1.0, -1.0)
        moves += GUIDE * lead * guide / (OFFSET + u)
        u = np.minimum(u, STEEPEST * (1 + self.radii[chosen]))
        mesh, kept = self._triangulate(chosen, u, self.shake_size * size * level**0.5 * moves)
        return MeshFit(mesh, chosen[kept], mesh.bin(self.points, self.weights), u[kept], fit.unit, fit.score)

    def beneath(self, u: Floats) -> MeshFit:
        """The largest convex function below heights at all the points."""
        u = (u - u.min()) / (1 - self.rho * u.min())
        u = np.minimum(u, STEEPEST * (1 + self.radii))
        chosen = self.with_candidates(self.hull.corners, math.inf)
        mesh, kept = self._triangulate(chosen, u[chosen], 1e-9 * self.rng.random(chosen.size))
        return self._normalised(mesh, chosen[kept], mesh.bin(self.points, self.weights), u[chosen[kept]])

    def floored(self, weights: Floats, goal: float) -> Floats:
        """A tiny weight sends its vertex towards infinity. The floor stops it, moving F by under the goal."""
        self.floor = min(self.floor, (0.01 * goal) ** (1 / min(max(self.alpha, 0.1), 0.5)))
        return np.maximum(weights, self.floor)

    def with_candidates(self, chosen: Indices, count: float) -> Indices:
        """The chosen points, and about `count` others."""
        free = self.weights > self.floor  # a weightless point is never a knot, and only stiffens the mesh
        free[chosen] = False
        others = np.flatnonzero(free)
        if count < others.size:
            share = max(count, 1) / max(others.size, 1)
            # Stratified by the rank from outside, more densely in the tails, where knots are closer in rank.
            levels = (np.arange(int(count)) + self.rng.random(int(max(count, 0)))) / max(count, 1)
            ranks = np.maximum(levels ** (1 - TAILS * math.log(share)), levels * share) * others.size
            others = others[-1 - np.unique(ranks.astype(np.int64))]
        return np.concatenate((chosen, others))

    def _triangulate(self, chosen: Indices, u: Floats, moves: Floats) -> tuple[Mesh, Indices]:
        """The lower hull of u, changed by the relative amounts `moves`; or by more, if rounding spoils it."""
        for attempt in range(1, 9):
            found = self.hull.triangulate(chosen, (OFFSET + u) * np.exp(np.clip(moves, -1, 1)))
            if found is not None:
                return found
            u = np.minimum(u, STEEPEST / 10.0**attempt * (1 + self.radii[chosen]))
            moves = moves + 2 * np.abs(moves).mean() * self.rng.normal(size=moves.size)
        raise ConvergenceError(UNTRIANGULATED)

    def _normalised(self, mesh: Mesh, chosen: Indices, weights: Floats, u: Floats) -> MeshFit:
        """The fit with min u = 0 and mass 1."""
        u, unit = anchored(u, mesh.simplices, mesh.volumes, self.rho)
        log_power = log_power_mean(u, mesh.simplices, mesh.volumes, self.alpha, self.rho)
        return MeshFit(mesh, chosen, weights, u, unit, log_drop(float(weights @ u), self.rho) + log_power)


def _guide(solved: Round) -> Floats:
    """Where u would move if its flat creases were springs, scaled like a relative change of 1 in a crease.

    The creases that press hardest turn concave, and so the next hull flips them.
    """
    fit, system, h, _ = solved
    if h.size == 0:
        return np.zeros(fit.u.size)
    springs = SPRING * system.creases.sizes(system.curvatures) + 1e-200
    system.factorise(np.maximum(system.rows[JUMP] / h, 1 / springs))
    guide = system.displacement(system.masses - system.weights)
    bends = np.abs(system.creases.of(guide)) / system.creases.sizes(OFFSET + fit.u)
    return np.nan_to_num(guide / (6 * bends.mean() + 1e-200))
