"""The Newton system on a mesh, for `interior_point`: sparse normal equations H + D' D / theta."""

import math

import numpy as np
import qdldl
from scipy import sparse

from rdens.numerics.algebra.frontal import FrontalCholesky
from rdens.numerics.arrays import Floats, Indices, leaf_kernel
from rdens.numerics.mesh.meshes import Mesh
from rdens.numerics.mesh.simplex_integrals import add_hessian_product, hat_integrals
from rdens.solvers import interior_point as ipm

PROBES = 32  # the trace is then within about a quarter of its square root
NEAREST_POLE = 1e-10  # of f, in 1 - rho u; any closer and rounding swamps the integrals
NEGLIGIBLE = 1e-9  # an error in F below what any solve asks for that is not strict
GIVE = 1e-9  # a crease any stiffer would round the Hessian out of the normal equations


class ColumnCholesky:
    """qdldl's factorisation, column by column, of matrices with the pattern of `upper`: best in the plane."""

    def __init__(self, upper: sparse.csc_matrix) -> None:
        self._upper = upper
        self._solver: qdldl.Solver | None = None

    def factorise(self, entries: Floats) -> None:
        self._upper.data = entries
        if self._solver is None:
            self._solver = qdldl.Solver(self._upper, upper=True)
        else:
            self._solver.update(self._upper, upper=True)

    def solve(self, right: Floats) -> Floats:
        assert self._solver is not None
        return self._solver.solve(right)


class MeshSystem:
    """F(u) = w'u + the integral of Psi(u) over `simplices`, whose `volumes` are in the fit's unit.

    The residual that it reports is the error in F, which is of second order, until it is made `strict`.
    """

    def __init__(
        self, mesh: Mesh, simplices: Indices, volumes: Floats, weights: Floats, rho: float, *, strict: bool
    ) -> None:
        self.simplices, self.weights, self.rho, self.strict = simplices, weights, rho, strict
        self.creases, self.volumes = mesh.creases, volumes
        size, count = weights.size, len(self.creases.vertices)
        self.rows = np.zeros((3, count))
        self.rows[ipm.WEIGHT] = 1 / max(count, 1)
        self._slots, self._matrix = _pattern(simplices, self.creases.vertices, size)
        self._factors: ColumnCholesky | FrontalCholesky = ColumnCholesky(self._matrix)
        if mesh.points.shape[1] > 2:  # there, the vertices' places allow a much faster factorisation
            self._factors = FrontalCholesky(self._matrix, mesh.points)
        self.curvatures, self._damping = np.empty((2, size))
        self._give, self._anchor = np.zeros(count), np.full(size, np.nan)

    def linearise(self, u: Floats, h: Floats) -> tuple[float, float]:
        if self.rho < 0 and self.rho * u.min() > 1 - NEAREST_POLE:  # an atom is forming: give up
            return math.inf, math.inf
        self._integrate(u)
        self._descent = self.creases.transposed(h, u.size) + self.masses - self.weights
        self.rows[ipm.JUMP] = self.creases.of(u)
        if self.strict:
            sizes = self.creases.sizes(1 + np.abs(u))
            self._give, self.rows[ipm.ROUNDING] = GIVE * sizes, 1e-15 * sizes
        descent, hessians = self._descent, self._hessians
        first, second = _assess(u, descent, self.simplices, hessians, self.curvatures, self._damping)
        return first if self.strict else second, second

    def _integrate(self, u: Floats) -> None:
        """Set the masses and Hessians. Near where they were last integrated, a linear update will do."""
        if self.strict or not _linear_error(u, self._anchor, self.weights, self.rho) < NEGLIGIBLE:
            self.masses, self._hessians = hat_integrals(u, self.simplices, self.volumes, self.rho)
            self._anchor, self._anchor_masses = u, self.masses
        else:
            self.masses = self._anchor_masses.copy()
            add_hessian_product(self._hessians, self.simplices, self._anchor - u, self.masses)

    def factorise(self, theta: Floats) -> None:
        self._stiffness = 1 / (theta + self._give)
        coefficients, entries = self.creases.coefficients, self._matrix.data
        _assemble(self._hessians, coefficients, self._stiffness, self._damping, self._slots, entries)
        self._factors.factorise(entries)

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        pushes = self.creases.transposed(self._stiffness * right, self.weights.size)
        du = self.displacement(self._descent + pushes)
        return du, self._stiffness * (right - self.creases.of(du))

    def displacement(self, forces: Floats) -> Floats:
        """Solve the normal equations, as last factorised."""
        return self._factors.solve(forces)

    def degrees_of_freedom(self) -> float:
        """The trace of K^-1 diag(H), for the normal equations K as last factorised, by seeded probes."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, self.weights.size))
        probes = signs * np.sqrt(self.curvatures)
        return sum(float(probe @ self.displacement(probe)) for probe in probes) / PROBES

    def step_limit(self, u: Floats, du: Floats) -> float:
        return _step_limit(u, du, self.rho)


@leaf_kernel
def _assess(
    u: Floats, descent: Floats, simplices: Indices, hessians: Floats, curvatures: Floats, damping: Floats
) -> tuple[float, float]:
    """Fill the Hessian's diagonal, and return the residual's size and its effect on F.

    Where f is about 0, so is the Hessian; `damping` then keeps a vertex from falling through the floor.
    """
    for v in range(u.size):
        curvatures[v] = 0.0
    for s in range(len(simplices)):
        for i in range(simplices.shape[1]):
            curvatures[np.uint64(simplices[s, i])] += hessians[s, i, i]
    first = second = 0.0
    for v in range(u.size):
        scale = 1.0 + abs(u[v])
        pull = abs(descent[v]) / scale
        damping[v] = max(-descent[v] / scale - curvatures[v], 0.0) + 1e-300
        first += abs(descent[v]) * scale
        second += descent[v] ** 2 / (curvatures[v] + pull + 1e-300)
    return first, second


@leaf_kernel
def _linear_error(u: Floats, anchor: Floats, weights: Floats, rho: float) -> float:
    """About how far min F moves if the masses are linear from the anchor: their error, squared."""
    total = 0.0
    for v in range(u.size):
        change = (u[v] - anchor[v]) * max(1.0, abs(rho)) / max(1.0 - rho * u[v], 0.01)  # in log f, or more
        total += (weights[v] + 1e-4 / u.size) * change**4 / 8
    return total


@leaf_kernel
def _step_limit(u: Floats, du: Floats, rho: float) -> float:
    """Let no vertex fall by more than about half its height, or halfway to the pole of f."""
    length, reach = 1.0, 1.0 / max(1.0, 2.0 * abs(rho))
    for v in range(u.size):
        room = 0.5 * max(u[v], 0.0) + reach * (1.0 - rho * min(u[v], 0.0))
        if -du[v] * length > room:
            length = -room / du[v]
    return length if math.isfinite(length) else 0.0


def _pattern(simplices: Indices, stencils: Indices, size: int) -> tuple[np.ndarray, sparse.csc_matrix]:
    """The slot of each term, in the order of `_assemble`, and the upper triangle whose entries those are."""
    terms = size + sum(table.size * (table.shape[1] + 1) // 2 for table in (simplices, stencils))
    slots, starts = np.empty(terms, np.uint32), np.zeros(size + 1, np.int32)
    rows = np.empty(min(terms, size * (size + 1) // 2), np.int32)
    links = np.empty(simplices.size + stencils.size, np.int32)
    _fill_pattern(simplices, stencils, np.full((2, size), -1), links, (slots, rows, starts))
    return slots, sparse.csc_matrix((np.empty(starts[-1]), rows[: starts[-1]].copy(), starts), (size, size))


@leaf_kernel
def _fill_pattern(
    simplices: Indices, stencils: Indices, scratch: Indices, links: np.ndarray, out: tuple[np.ndarray, ...]
) -> None:
    """Column by column, through `links`, a list for each vertex of its places in the two flattened tables."""
    slots, rows, starts = out
    first, latest, size, count = scratch[0], scratch[1], scratch.shape[1], 0
    simplex_terms = simplices.size * (simplices.shape[1] + 1) // 2
    for table, offset in ((simplices, 0), (stencils, simplices.size)):
        for s in range(len(table)):
            for i in range(table.shape[1]):
                place = offset + s * table.shape[1] + i
                links[place], first[table[s, i]] = first[table[s, i]], place
    for column in range(size):
        place, slots[column], rows[count], count = first[column], count, column, count + 1
        while place >= 0:
            is_stencil = place >= simplices.size
            table = stencils if is_stencil else simplices
            width, within = np.uint32(table.shape[1]), np.uint32(place - is_stencil * simplices.size)
            holder, corner = np.int64(within // width), np.int64(within % width)
            base = size + is_stencil * simplex_terms + holder * (table.shape[1] * (table.shape[1] + 1) // 2)
            for j in range(table.shape[1]):
                row, high, low = table[holder, j], max(int(corner), j), min(int(corner), j)
                if row < column:
                    if latest[row] < starts[column]:
                        latest[row], rows[count], count = count, row, count + 1
                    slots[base + high * (high + 1) // 2 + low] = latest[row]
                elif j == corner:
                    slots[base + j * (j + 3) // 2] = starts[column]
            place = links[place]
        starts[column + 1] = count


@leaf_kernel
def _assemble(
    hessians: Floats, coefficients: Floats, stiffness: Floats, damping: Floats, slots: np.ndarray, out: Floats
) -> None:
    for k in range(out.size):
        out[k] = 0.0
    term = np.uint64(damping.size)
    for s in range(len(hessians)):
        for i in range(hessians.shape[1]):
            for j in range(i + 1):
                out[slots[term]] += hessians[s, i, j]
                term += np.uint64(1)
    for row in range(len(coefficients)):
        for i in range(coefficients.shape[1]):
            scaled = stiffness[row] * coefficients[row, i]
            for j in range(i + 1):
                out[slots[term]] += scaled * coefficients[row, j]
                term += np.uint64(1)
    for v in range(damping.size):
        # The factor outweighs rounding, so that no pivot turns negative.
        out[slots[v]] = out[slots[v]] * (1.0 + 1e-15) + damping[v]
