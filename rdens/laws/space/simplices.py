"""Integrals of, and draws from, a density whose Box-Cox transform is linear on each of some simplices."""

import math
from functools import cached_property

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components

from rdens.laws.law import LEAST_DIP
from rdens.numerics.arrays import Flags, Floats, Indices, batches
from rdens.numerics.family import box_coxes, log_drops
from rdens.numerics.mesh.cutting import add_quadrant_masses, slices
from rdens.numerics.mesh.simplex_integrals import second_moments
from rdens.numerics.mesh.simplex_levels import power_means

FLAT = 1e-7  # a step in u that the solvers' tolerance cannot tell from none
NEAR_SHANNON = 1e-4  # orders closer to 1 are interpolated, which errs by 1e-8, as does rounding at this one
NUDGE = 1e-12  # the share of the way to the middle that takes a cut off the vertices that it would touch
TRIALS = 100_000  # trial draws at a time, which keeps them in the processor's cache
# A simplex costs the sampler about as much to set up as this many trial draws, for a typical request.
SETUP_COST = 1e-4


class Simplices:
    """f = (1 - rho u)^(1/rho) / unit on `simplices`, which index `nodes` and u.

    They need not meet face to face. `volumes` are in that unit. The total `mass` is divided out.
    """

    def __init__(
        self, nodes: Floats, simplices: Indices, u: Floats, rho: float, volumes: Floats, log_unit: float
    ) -> None:
        self.nodes, self.simplices, self.u, self.rho = nodes, simplices, u, rho
        self.ndim, self.levels = nodes.shape[1], u[simplices]
        masses = volumes * power_means(self.levels, rho)
        self.mass = float(masses.sum())
        self.masses, self.volumes = masses / self.mass, volumes / self.mass
        self.log_unit = log_unit + math.log(self.mass)

    def reordered(self, axes: tuple[int, ...]) -> "Simplices":
        """The same density, with its axes in this order."""
        nodes = np.ascontiguousarray(self.nodes[:, axes])
        return Simplices(nodes, self.simplices, self.u, self.rho, self.volumes, self.log_unit)

    def log_heights(self) -> Floats:
        """log f at the nodes."""
        return -log_drops(self.u, self.rho) - self.log_unit

    def entropy(self, order: float) -> float:
        """The Renyi entropy; at order 0, the log of the volume on which f is positive."""
        if abs(order - 1) < NEAR_SHANNON / 2:
            orders = 1 - NEAR_SHANNON, 1 + NEAR_SHANNON
            return float(np.interp(order, orders, [self.entropy(end) for end in orders]))
        drop, levels = self._from_peak(self.levels)
        integral = self.volumes @ power_means(levels, self.rho, order)
        return self.log_unit + (math.log(integral) - order * drop) / (1 - order)

    def log_threshold(self, level: float) -> float:
        """The log-density above which the mass is `level`."""
        lowest, highest = self.levels.min(axis=1), self.levels.max(axis=1)

        def excess(drop: float) -> float:
            ceiling = float(box_coxes(np.array(drop), self.rho))
            cut = (lowest <= ceiling) & (ceiling < highest)
            part = self.volumes[cut] @ power_means(self.levels[cut], self.rho, 1.0, ceiling)
            return part + self.masses[highest <= ceiling].sum() - level

        drops = log_drops(self.u, self.rho)
        low = drops.min() - 1e-9
        # Where f reaches 0, no mass that can be told from 1 lies 40 below the peak.
        high = drops.max() + 1e-9 if drops.max() < math.inf else low + 40
        drop = optimize.brentq(excess, low, high, xtol=1e-7, maxiter=1000) if excess(high) > 0 else high
        return -(drop + 2e-7) - self.log_unit  # the margin keeps a flat part inside the region

    def cdf(self, x: Floats) -> Floats:
        """In two dimensions, the mass below and to the left of each point."""
        origin = self.nodes[self.u.argmin()]
        corners = np.column_stack((self.nodes - origin, self.u))[self.simplices]
        out = np.zeros(len(x))
        for rows in batches(len(x), 20 * len(corners)):
            add_quadrant_masses(corners, self.volumes, self.masses, self.rho, x[rows] - origin, out[rows])
        return out

    def peaks(self) -> Floats:
        """The local maxima, highest first; of a flat top, its middle.

        A maximum is left out if edges lead from it to a higher one with a dip of less than `LEAST_DIP`.
        """
        u, ends = self.u, self.simplices[:, np.argwhere(np.tri(self.ndim + 1, k=-1))].reshape(-1, 2).T
        rank = np.argsort(u, kind="stable").argsort()
        lower, valleys = np.where(rank[ends[0]] > rank[ends[1]], *ends), np.maximum(*u[ends])
        untried = (np.bincount(lower, minlength=u.size) == 0) & (self.rho * u < 1)
        peaks = []
        while untried.any():
            summit = np.flatnonzero(untried)[rank[untried].argmin()]
            high = valleys <= u[summit] + max(FLAT, LEAST_DIP * (1 - self.rho * u[summit]))
            links = sparse.coo_array((high[high], tuple(ends[:, high])), shape=(u.size, u.size))
            labels = connected_components(links, directed=False)[1]
            hill = labels == labels[summit]
            untried &= ~hill
            if rank[hill].min() == rank[summit]:
                top = self.nodes[hill & (u <= u[summit] + FLAT / 100)]
                peaks.append(top[0] + (top - top[0]).mean(axis=0))
        return np.array(peaks)

    def cell_moments(self, chosen: Flags | bool = True) -> tuple[Floats, Floats, Floats]:
        """The mass, the mean and a root R of the covariance R'R, of each chosen simplex with some mass."""
        kept = np.flatnonzero(chosen & (self.masses > 1e-250))  # whose second moments do not underflow
        means, roots = np.empty((kept.size, self.ndim)), np.empty((kept.size, self.ndim, self.ndim))
        for rows in batches(kept.size, 1000 * self.ndim):
            cells = self.simplices[kept[rows]]
            # From the densest corner, no moment is a small difference of large ones.
            cells = np.take_along_axis(cells, self.u[cells].argsort(axis=1), 1)
            products = second_moments(self.u, cells, np.ones(len(cells)), 1.0, self.rho)
            products = products / products.sum(axis=(1, 2), keepdims=True)
            shares = products[:, 1:].sum(axis=2)
            edges = self.nodes[cells[:, 1:]] - self.nodes[cells[:, :1]]
            means[rows] = self.nodes[cells[:, 0]] + np.einsum("sc,scd->sd", shares, edges)
            spread = products[:, 1:, 1:] - shares[:, :, None] * shares[:, None] + 1e-300 * np.eye(self.ndim)
            roots[rows] = np.linalg.cholesky(spread).transpose(0, 2, 1) @ edges
        return self.masses[kept], means, roots

    @cached_property
    def quadrature(self) -> tuple[Floats, Floats]:
        """Points and masses, d + 1 for each simplex, that integrate quadratics exactly."""
        return matching_points(*self.cell_moments())

    @cached_property
    def middle(self) -> Floats:
        """A point inside, in general position: it is on no plane through nodes, even of a lattice."""
        corners, shares = self.nodes[self.simplices[self.masses.argmax()]], np.sqrt([2, 3, 5, 7, 11, 13, 17])
        shares = shares[: len(corners)]
        return corners[0] + shares @ (corners - corners[0]) / shares.sum()

    def section(self, given: dict[int, float]) -> "tuple[Simplices, float] | None":
        """The density of the other axes where some are fixed, and the log-density of the fixed values."""
        fixed, free = list(given), [axis for axis in range(self.ndim) if axis not in given]
        sizes, shifted = np.ptp(self.nodes, axis=0), self.nodes - self.middle
        vertices = np.column_stack(((shifted / sizes)[:, fixed], shifted[:, free], self.u))
        at = (1 - NUDGE) * (np.array([list(given.values())]) - self.middle[fixed]) / sizes[fixed]
        pieces = list(slices(vertices, self.simplices, self.volumes, at))
        corners = np.concatenate([piece.corners for piece in pieces])
        volumes = np.concatenate([piece.volumes for piece in pieces])
        if not volumes.sum() > 0 or self.rho * corners[:, :, -1].min() >= 1:
            return None
        rows, simplices = _shared_corners(corners)
        if (np.ptp(rows[:, :-1] + self.middle[free], axis=0) <= 1000 * NUDGE * sizes[free]).any():
            return None  # the plane only touches the support
        drop, u = self._from_peak(rows[:, -1])
        log_size = float(np.log(sizes[fixed]).sum())
        nodes = rows[:, :-1] + self.middle[free]
        cut = Simplices(nodes, simplices, u, self.rho, volumes, self.log_unit - log_size)
        return cut, math.log(cut.mass) - drop - log_size

    def _from_peak(self, u: Floats) -> tuple[float, Floats]:
        """-log f at the least of u, and the transform of f relative to its value there."""
        least = np.array([u.min()])
        return float(log_drops(least, self.rho)[0]), (u - least) / (1 - self.rho * least)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Exact draws, by rejection from a density that is constant on each of some simplices."""
        vertices, cells, bounds = self._envelope
        rate, chances, parts, wanted = bounds.sum(), bounds / bounds.sum(), [vertices[:0, :-1]], count
        while wanted > 0:
            # A tenth more than expected, so that one pass is nearly always enough.
            trials = np.repeat(np.arange(len(cells)), rng.multinomial(int(1.1 * rate * wanted) + 20, chances))
            for batch in np.split(trials, np.arange(TRIALS, trials.size, TRIALS)):
                parts.append(self._accepted(vertices, cells[batch], rng))
                wanted -= len(parts[-1])
        draws = np.concatenate(parts)
        return draws[rng.permutation(len(draws))[:count]] + self.middle

    def _accepted(self, vertices: Floats, cells: Indices, rng: np.random.Generator) -> Floats:
        """One uniform trial in each cell, whose first corner is its densest."""
        shares, levels = rng.standard_exponential(cells.shape), vertices[:, -1][cells]
        totals = np.einsum("pc->p", shares)
        rise = (np.einsum("pc,pc->p", shares, levels) / totals - levels[:, 0]) / (1 - self.rho * levels[:, 0])
        kept = np.flatnonzero(log_drops(rise, self.rho) < rng.standard_exponential(rise.size))
        return np.einsum("pc,pcd->pd", shares[kept] / totals[kept, None], vertices[:, :-1][cells[kept]])

    @cached_property
    def _envelope(self) -> tuple[Floats, Indices, Floats]:
        """Vertices with a last column of u, cells, and each cell's volume times its highest f.

        The last sum to the trials that a draw takes. The cells that waste most are halved along their
        steepest edge, for as long as that saves more than it costs.
        """
        vertices = np.column_stack((self.nodes - self.middle, self.u))
        cells, volumes = self.simplices, self.volumes
        while True:
            cells = np.take_along_axis(cells, vertices[cells, -1].argsort(axis=1), 1)
            drops = log_drops(vertices[:, -1].copy(), self.rho)[cells[:, [0, -1]]]
            bounds = volumes * np.exp(-drops[:, 0])
            if bounds.sum() <= self.ndim + SETUP_COST * len(cells):
                return vertices, cells, bounds
            with np.errstate(invalid="ignore"):
                waste = np.nan_to_num(bounds * -np.expm1(drops[:, 0] - drops[:, 1]))
            split = np.flatnonzero(waste >= min(2 * waste.mean(), waste.max()))
            top, bottom = vertices[cells[split, 0]], vertices[cells[split, -1]]
            # Cut halfway in log f, but within a fall of 2 d, below which a cone holds little of its mass.
            fall = np.minimum((drops[split, 1] - drops[split, 0]) / 2, 2.0 * self.ndim)
            along = box_coxes(fall, self.rho) * (1 - self.rho * top[:, -1]) / (bottom - top)[:, -1]
            upper, lower = cells[split], cells[split]
            upper[:, -1] = lower[:, 0] = len(vertices) + np.arange(split.size)
            vertices = np.vstack((vertices, top + along[:, None] * (bottom - top)))
            cells = np.vstack((np.delete(cells, split, axis=0), upper, lower))
            volumes = np.r_[np.delete(volumes, split), volumes[split] * along, volumes[split] * (1 - along)]


def matching_points(masses: Floats, means: Floats, roots: Floats) -> tuple[Floats, Floats]:
    """For each mean and root R of a covariance R'R, the corners of a simplex with those moments."""
    count = means.shape[1] + 1
    regular = math.sqrt(count) * np.linalg.qr(np.tri(count))[0][:, 1:]
    return (means[:, None] + regular @ roots).reshape(-1, count - 1), masses.repeat(count) / count


def _shared_corners(corners: Floats) -> tuple[Floats, Indices]:
    """The distinct corners, and the simplices as indices. Sorting a hash is far quicker than sorting rows."""
    rows = corners.reshape(-1, corners.shape[2])
    bits = rows.view(np.uint64)
    mixers = np.random.default_rng(0).integers(2**63, size=rows.shape[1], dtype=np.uint64) | np.uint64(1)
    _, first, places = np.unique((bits ^ (bits >> np.uint64(32))) @ mixers, True, True)
    return rows[first], places.reshape(corners.shape[:2])
