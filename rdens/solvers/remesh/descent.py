"""Subgradient descent on the exact objective; docs/multivariate.md derives it.

Let u hold a height at every point, and let F_T(u) = w'u + the integral of Psi(u interpolated on T). The
objective F is the largest F_T, which the lower hull T of u attains. Its subgradient is w - m, where m holds
the masses of f under the hat functions of T. Steps against it settle into a jitter about the optimum, and
the hulls that they visit then average out to a nearly balanced dual, which bounds F from below.

The constants were tuned together, on normal, skewed, heavy-tailed and rounded samples in 2 to 4 dimensions.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from rdens.errors import ConvergenceError
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.hull import Hull
from rdens.numerics.mesh.simplex_integrals import hat_masses, log_power_mean
from rdens.solvers.remesh.nodes import STEEPEST, UNTRIANGULATED
from rdens.solvers.remesh.tally import Tally

# A rate is the step in log f at a point whose mass is off by its whole weight.
FASTEST = 0.15  # the rate of a point with no noise: just short of Newton's step under momentum
EDGE = 0.3  # where alpha > 1, about the mean of f^rho under the hat of a point at which f is 0
RUNAWAY = 0.03  # a rise in F this large means that the jitter feeds on itself, and the rate must fall
NEIGHBOURS = 9  # enough for the median of their weights to be steady
MEMORY = 0.85  # of the running mean of a point's squared noise
MOMENTUM, LOOKAHEAD = 0.9, 1.2  # these move the noise to high frequencies, where an average cancels it
BUMP_CAP = 0.05  # a bump over k points has k times the rate, up to this, since bumps of all sizes add up
TILT = 0.3  # the share of Newton's step taken in the affine directions, which have no noise
MASS_ACCURACY = 1e-7  # far below any gap that descent can close
WINDOW_LEVELS = 64  # the window's weights are whole numbers up to this, so that a proof's check is exact

# A rate is also held below a multiple of the squared distance between points, n^(-2/d), since a jitter
# that exceeds u's curvature over that distance hides most points from the hull, and then feeds on itself.
HOTTEST, HOT_CURVATURE, STEADY_CURVATURE = 0.02, 1.0, 0.2
RATE_PER_GOAL = (1.0, 4.0)  # in the plane and above it; the jitter then costs about a third of the goal
COOLING_STEPS = 130  # from the hottest rate: time for a change to cross the sample
REHEAT = 100.0  # a stage that follows one which was still descending starts at this many times its rate
MOST_SIMPLICES = 1e8  # visited in a stage, which then takes about a minute
MOST_STEPS = 10_000  # in a stage, which by then resolves gaps of 1e-8 on a small sample
PATIENCE = 3  # the stages allowed in a row without a gain of a third


class Probe(NamedTuple):
    """F's `value` and `gradient` at `u`, and the lower hull that gave them; volumes are in the unit."""

    u: Floats
    value: float
    gradient: Floats
    simplices: Indices
    volumes: Floats


class Average(NamedTuple):
    """The probe at the `centre` of a run of steps, and the two parts of its distance from a lower bound on F.

    The `jitter` is what the hulls visited lose at the centre, and falls with the rate. The `imbalance` is
    Newton's estimate of what their mean gradient could still gain, and falls with the square of the steps.
    Both are divided by the `scale` of F, the integral of f^alpha, which puts them in units of log f.
    """

    centre: Probe
    jitter: float
    imbalance: float
    scale: float

    @property
    def gap(self) -> float:
        return self.jitter + self.imbalance

    @property
    def bound(self) -> float:
        return self.centre.value - self.gap * self.scale


class Descent:
    """The heights `u` at the points of `hull`, on their way down F. `advance` is called after each step."""

    def __init__(
        self, hull: Hull, weights: Floats, u: Floats, unit: float, rho: float, advance: Callable[[], None]
    ) -> None:
        self.hull, self.weights, self.unit, self.rho, self._advance = hull, weights, unit, rho, advance
        self._rng = np.random.default_rng(0)
        # A light point that is seen takes the mass of its heavier neighbours, which must not fling it away.
        neighbours = cKDTree(hull.points).query(hull.points, min(NEIGHBOURS, u.size))[1]
        self._usual_masses = np.maximum(weights, np.median(weights[neighbours], axis=1))
        self.best_u, self.best_value, self.safe_rate = u, math.inf, math.inf
        self._restart()
        self.probe(self.u)
        self._spread, self._bump_sizes = _bumps(hull.points)
        self._gather = self._spread.T.tocsr()
        self._bump_weights = self._gather @ weights + self._bump_sizes / u.size
        self._affine = np.linalg.qr(np.column_stack((hull.points, np.ones(u.size)))).Q

    def _restart(self) -> None:
        """Go back to the best heights seen, at rest."""
        self.u = self._jiggled(self.best_u, 1e-7)  # a fit is flat in places, and hulls need generic heights
        self._velocity, self._last_gradient = np.zeros((2, self.u.size))
        self._inertias, self._noise = self._usual_masses, self._usual_masses**2

    def settle(self, first_rate: float, last_rate: float, steps: int) -> None:
        """Descend at a falling rate, and give each point an inertia as large as the noise in its gradient."""
        for rate in np.geomspace(first_rate, last_rate, steps):
            probe = self.probe(self.u)
            gradient = probe.gradient
            hidden = gradient >= self.weights  # then the gradient is steady only until the point is next seen
            change = np.where(hidden, self._usual_masses, gradient - self._last_gradient)
            self._noise, self._last_gradient = MEMORY * self._noise + (1 - MEMORY) * change**2, gradient
            least = rate / FASTEST * np.maximum(self.weights, self.weights - gradient)
            self._inertias = np.maximum(np.minimum(np.sqrt(self._noise), self._usual_masses), least)
            self._step(probe, rate)

    def hold(self, rate: float, steps: int, tally: Tally | None = None) -> Average:
        """Jitter at a steady rate, and average under a sine window. The hulls are added to a `tally`."""
        counts = np.ceil(WINDOW_LEVELS * np.sin(np.pi * (np.arange(steps) + 0.5) / steps)).astype(int)
        u, gradient, intercept = np.zeros(self.u.size), np.zeros(self.u.size), 0.0
        for count, share in zip(counts, counts / counts.sum(), strict=True):
            probe = self.probe(self.u)
            u, gradient = u + share * probe.u, gradient + share * probe.gradient
            intercept += share * (probe.value - probe.gradient @ probe.u)
            if tally is not None:
                tally.add(probe.simplices, probe.volumes, count)
            self._step(probe, rate)
        centre, scale = self.probe(u), float(self.weights @ (1 - self.rho * u))
        # The Hessian's diagonal is about 2 / (d + 2) of the mass, over 1 - rho u.
        masses = np.maximum(self.weights, self.weights - gradient)
        newton = (self.hull.points.shape[1] + 2) / 4 * float((gradient**2 / masses) @ self._bases(u))
        jitter = centre.value - intercept - float(gradient @ centre.u)
        return Average(centre, jitter / scale, newton / scale, scale)

    def probe(self, u: Floats) -> Probe:
        u, (simplices, volumes) = self._triangulated(u)
        volumes = volumes / self.unit
        masses = hat_masses(u, simplices, volumes, self.rho, MASS_ACCURACY)
        value = self.weights @ u + _entropy_term(u, simplices, volumes, masses, self.rho)
        if value < self.best_value:
            self.best_u, self.best_value = u, float(value)
        self._advance()
        return Probe(u, float(value), self.weights - masses, simplices, volumes)

    def _triangulated(self, u: Floats) -> tuple[Floats, tuple[Indices, Floats]]:
        """u and its lower hull. If rounding spoils that, u is jiggled, and its steepest slopes are capped."""
        heights = u
        for attempt in range(8):
            if (floors := self.hull.floors(heights)) is not None:
                return u, floors
            u = self._jiggled(u, 1e-7 * 4**attempt)
            caps = STEEPEST / 10**attempt * (1 + np.linalg.norm(self.hull.points, axis=1))
            heights = np.minimum(u, self._jiggled(caps, 1e-3))
        raise ConvergenceError(UNTRIANGULATED)

    def _bases(self, u: Floats) -> Floats:
        """The change in u that changes log f by 1; where alpha > 1, kept from vanishing with f."""
        return np.maximum(1 - self.rho * u, 0.0) + EDGE * np.clip(self.rho, 0.0, 1.0)

    def _jiggled(self, u: Floats, size: float) -> Floats:
        return u + size * (self._bases(u) + 1e-3 * np.abs(u)) * self._rng.random(u.size)

    def _step(self, probe: Probe, rate: float) -> None:
        rate, gradient, bases = min(rate, self.safe_rate), probe.gradient, self._bases(self.u)
        if not probe.value - self.best_value <= RUNAWAY * (self.weights @ self._bases(self.best_u)):
            self.safe_rate = rate / 2
            self._restart()
            return
        roots, affine = np.sqrt(bases), self._affine
        bump_rates = np.minimum(rate * self._bump_sizes, BUMP_CAP) / self._bump_weights
        push = rate * bases * gradient / self._inertias
        push += roots * (self._spread @ (bump_rates * (self._gather @ (roots * gradient))))
        tilt = affine @ np.linalg.solve((affine.T * (self.weights / bases)) @ affine, affine.T @ gradient)
        # A step may change log f by a half, or a high u by a quarter: more could cross a pole of f.
        room = 0.5 * bases / max(1.0, abs(self.rho)) + 0.25 * (self.rho >= 0) * np.maximum(self.u, 0.0)
        self._velocity = np.clip(MOMENTUM * self._velocity + push + TILT * tilt, -room, room)
        self.u = self.u - np.clip(self._velocity + LOOKAHEAD * push, -room, room)


def _entropy_term(u: Floats, simplices: Indices, volumes: Floats, masses: Floats, rho: float) -> float:
    """The integral of Psi, up to a constant, given the hat `masses` of f."""
    alpha = 1 + rho
    if abs(alpha) > 0.1:
        return float(masses @ (1 - rho * u)) / alpha
    mean = log_power_mean(u, simplices, volumes, alpha, rho)  # dividing by alpha would cost the digits
    return float(volumes.sum()) * (math.expm1(alpha * mean) / alpha if alpha else mean)


def _bumps(points: Floats) -> tuple[sparse.csr_matrix, Floats]:
    """Smooth bumps, as columns, about every 4th, 16th, ... point; and how many points each stands for.

    Re-triangulating a flat region moves mass only locally, so the gradient's noise mostly cancels under a
    wide bump, which can therefore take a long step.
    """
    size, ndim = points.shape
    blocks, sizes, stride, near = [sparse.csr_matrix((size, 0))], [np.zeros(0)], 4, ndim + 2
    while size > stride * (near + 1):
        centres = points[stride // 2 :: stride]
        distances, which = cKDTree(centres).query(points, near + 1)
        shares = (1 - distances[:, :-1] / (distances[:, -1:] * (1 + 1e-6) + 1e-300)) ** 2
        shares /= shares.sum(axis=1, keepdims=True)
        entries = shares.ravel(), which[:, :-1].ravel(), np.arange(size + 1) * near
        blocks.append(sparse.csr_matrix(entries, (size, len(centres))))
        sizes.append(np.full(len(centres), float(stride)))
        stride *= 4
    return sparse.hstack(blocks, "csr"), np.concatenate(sizes)


class Schedule:
    """How fast and for how long descent runs, stage after stage, to close a gap to a goal.

    Each stage settles and then holds. If `cold`, the first cools from a high rate, in order to go far.
    """

    def __init__(self, descent: Descent, goal: float, *, cold: bool) -> None:
        size, ndim = descent.hull.points.shape
        self._descent, self._hottest = descent, min(HOTTEST, HOT_CURVATURE * size ** (-2 / ndim))
        self.rate = min(RATE_PER_GOAL[ndim > 2] * goal, STEADY_CURVATURE * size ** (-2 / ndim), self._hottest)
        self.steps = round(np.clip(50 * (1e-4 / goal) ** 0.2, 25, 100))
        self._first_rate = self._hottest if cold else self.rate
        self._least_gap, self._stalled, self._fall = math.inf, 0, 0.0

    def run(self, tally: Tally | None = None) -> Average:
        descent, before = self._descent, self._descent.best_value
        cooling = max(self.steps, COOLING_STEPS) if self._first_rate > self.rate else self.steps // 3
        descent.settle(min(self._first_rate, descent.safe_rate), self.rate, cooling)
        average = descent.hold(self.rate, self.steps, tally)
        self._fall = (before - descent.best_value) / average.scale
        return average

    def adapt(self, average: Average, gap: float, goal: float) -> bool:
        """Plan the next stage, after one that left this `gap`. False if another is not worth running."""
        self._stalled = 0 if gap < 2 / 3 * self._least_gap else self._stalled + 1
        self._least_gap, heat = min(gap, self._least_gap), 1.0
        self.rate = min(self.rate, self._descent.safe_rate)
        if gap > 2 * average.imbalance or self._stalled:
            self.rate *= np.clip(0.3 * goal / gap, 0.2, 0.6)
            self.steps = round(1.3 * self.steps)
        else:
            self.steps = round(self.steps * np.clip(1.4 * math.sqrt(average.imbalance / goal), 1.5, 3))
            heat = REHEAT if self._fall > goal else 1.0
        self._first_rate = min(heat * self.rate, max(self._hottest, self.rate))
        affordable = self.steps <= min(MOST_STEPS, MOST_SIMPLICES / len(average.centre.simplices))
        return affordable and self._stalled < PATIENCE
