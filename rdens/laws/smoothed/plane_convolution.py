"""A density on triangles, convolved with a Gaussian, in coordinates where the Gaussian is standard.

A triangle that is small beside the kernel becomes a Gaussian with its mass and moments. Any other is cut
into two trapezoids along a level line of f. Across one, f is constant and the integral is a difference of
error functions; along it, Gauss's rule is applied to panels that are halved until it is accurate.
"""

import math

import numpy as np

from rdens.laws.space.simplices import Simplices
from rdens.numerics.arrays import Floats, batches, kernel, leaf_kernel
from rdens.numerics.family import height, log_drop

SMALL = 0.4  # a triangle with no longer edge is a Gaussian, to about 1e-4 within 4 of it
NEGLIGIBLE = 12.0  # a part whose log is this far below the sum's so far is left out
VARIATION = 5.0  # of the integrand's log over a panel, within which four Gauss points are right to 2e-4
CURVATURE = 1.6  # so that a panel at the kernel's centre, where its log is level, is at most 3 long
REACH = 5.0  # an edge that is further than this from the kernel's centre, and outside it, does not matter
UNDERFLOW = 600.0  # below this log, error functions vanish, and a panel's bound stands for its integral
DEEPEST = 200  # halvings; they shrink a trapezoid by 1e60
NODES, WEIGHTS = (np.polynomial.legendre.leggauss(4) + np.array([[1.0], [0.0]])) / 2
# A trapezoid's columns: the direction in which u rises; then at its start and its end, the distance in that
# direction, the two sides' distances across it, and u; last, the log of its largest possible contribution.
COS, SIN, ALONG, LOW, HIGH, LEVEL, BOUND = 0, 1, 2, 4, 6, 8, 10


class PlaneConvolution:
    def __init__(self, cells: Simplices, centre: Floats, whiten: Floats) -> None:
        nodes = (cells.nodes - centre) @ whiten
        corners = nodes[cells.simplices]
        large = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1) > SMALL
        self.rho, self.log_unit = cells.rho, cells.log_unit + np.linalg.slogdet(whiten)[1]
        self.trapezoids = _trapezoids(corners[large], cells.levels[large], cells.rho)
        masses, means, roots = cells.cell_moments(~large)
        self.gaussians = _gaussians(np.log(masses) + self.log_unit, (means - centre) @ whiten, roots @ whiten)

    def logpdf(self, z: Floats) -> Floats:
        cost = 20_000 + 20 * self.gaussians.shape[1] + 300 * len(self.trapezoids)
        out = np.empty(len(z))
        for rows in batches(len(z), cost):
            _log_mixture(z[rows], self.gaussians, out[rows])
            _add_trapezoids(z[rows], out[rows], self.trapezoids, self.rho)
        return out - self.log_unit


def _gaussians(log_masses: Floats, means: Floats, roots: Floats) -> Floats:
    """Rows of log height, mean and half the precision, for `_log_mixture`."""
    covariances = roots.transpose(0, 2, 1) @ roots + np.eye(2)
    heights = log_masses - math.log(2 * math.pi) - np.linalg.slogdet(covariances)[1] / 2
    precisions = np.linalg.inv(covariances)[:, [0, 0, 1], [0, 1, 1]] * [0.5, 1.0, 0.5]
    return np.ascontiguousarray(np.vstack((heights, means.T, precisions.T)))


def _trapezoids(corners: Floats, levels: Floats, rho: float) -> Floats:
    edges, rises = corners[:, 1:] - corners[:, :1], levels[:, 1:] - levels[:, :1]
    level_line = edges[:, 0] * rises[:, 1:] - edges[:, 1] * rises[:, :1]
    angle = np.arctan2(level_line[:, 0], -level_line[:, 1])
    direction = np.column_stack((np.cos(angle), np.sin(angle)))
    direction *= np.where(np.einsum("tcj,tj,tc->t", edges, direction, rises) < 0, -1.0, 1.0)[:, None]
    ways = direction, direction[:, ::-1] * [-1, 1]
    along, across = (np.einsum("tcj,tj->tc", corners, way) for way in ways)
    order = along.argsort(axis=1)
    in_order = (np.take_along_axis(values, order, 1).T for values in (along, across, levels))
    (t0, t1, t2), (s0, s1, s2), (u0, u1, u2) = in_order
    with np.errstate(all="ignore"):
        facing = s0 + (s2 - s0) * (t1 - t0) / (t2 - t0)
        low, high = np.minimum(s1, facing), np.maximum(s1, facing)
        halves = [t0, t1, s0, low, s0, high, u0, u1, u0], [t1, t2, low, s2, high, s2, u1, u2, u1]
        table = np.vstack([np.column_stack((direction, *half)) for half in halves])
        if rho > 0:  # end each where f reaches 0
            inside = (1 / rho - table[:, LEVEL]) / np.abs(table[:, LEVEL + 1] - table[:, LEVEL])
            starts, ends = table[:, ALONG:BOUND:2], table[:, ALONG + 1 : BOUND : 2]
            ends += (starts - ends) * (1 - inside.clip(0, 1))[:, None]
        areas = (table[:, ALONG + 1] - table[:, ALONG]) * np.tile(high - low, 2)
        log_f = np.log1p(-rho * table[:, LEVEL]) / rho if rho else -table[:, LEVEL]
        table[:, BOUND] = log_f + np.log(np.minimum(areas / (2 * math.pi), 1))
    return table[np.isfinite(table).all(axis=1)]


@kernel
def _log_mixture(z: Floats, table: Floats, out: Floats) -> None:
    terms = np.empty(table.shape[1])
    for i in range(out.size):
        x, y = z[i, 0], z[i, 1]
        for k in range(terms.size):
            a, b = x - table[1, k], y - table[2, k]
            terms[k] = table[0, k] - a * (table[3, k] * a + table[4, k] * b) - table[5, k] * b * b
        top, total = -math.inf, 0.0
        for term in terms:
            top = term if term > top else top
        for term in terms:
            if term > top - 1.5 * NEGLIGIBLE:  # further, since there may be thousands
                total += math.exp(term - top)
        out[i] = top + math.log(total)


@kernel
def _add_trapezoids(z: Floats, log_sums: Floats, table: Floats, rho: float) -> None:
    """Add each trapezoid's convolution to the sums, the likeliest first, so that most can be left out."""
    bounds, local, stack = np.empty(len(table)), np.empty(BOUND), np.empty((DEEPEST + 1, 2))
    for p in range(len(z) if len(table) else 0):
        for k in range(bounds.size):
            _centre_on(table[k], z[p, 0], z[p, 1], local)
            bounds[k] = table[k, BOUND] - _gap(local, 0.0, 1.0)
        total, ceiling, floor = log_sums[p], math.inf, bounds.max()
        while ceiling > total - NEGLIGIBLE and floor > -math.inf:
            below = -math.inf
            for k in range(bounds.size):
                if bounds[k] < floor - 4.0:  # a band at a time does nearly as well as a sort
                    below = max(below, bounds[k])
                elif ceiling > bounds[k] > total - NEGLIGIBLE:
                    _centre_on(table[k], z[p, 0], z[p, 1], local)
                    total = _add_panels(local, rho, total, stack)
            ceiling, floor = floor - 4.0, below
            if ceiling <= below:  # so far away that 4 is lost in rounding
                break
        log_sums[p] = total


@leaf_kernel
def _centre_on(row: Floats, x: float, y: float, local: Floats) -> None:
    """The trapezoid, measured from the kernel's centre."""
    along, across = x * row[COS] + y * row[SIN], y * row[COS] - x * row[SIN]
    for end in range(2):
        local[ALONG + end], local[LEVEL + end] = row[ALONG + end] - along, row[LEVEL + end]
        local[LOW + end], local[HIGH + end] = row[LOW + end] - across, row[HIGH + end] - across


@leaf_kernel
def _at(local: Floats, column: int, t: float) -> float:
    return (1.0 - t) * local[column] + t * local[column + 1]


@leaf_kernel
def _gap(local: Floats, start: float, end: float) -> float:
    """Half the squared distance from the kernel's centre to the box around a panel."""
    along = max(_at(local, ALONG, start), -_at(local, ALONG, end), 0.0)
    low = min(_at(local, LOW, start), _at(local, LOW, end))
    across = max(low, -max(_at(local, HIGH, start), _at(local, HIGH, end)), 0.0)
    return 0.5 * (along * along + across * across)


@leaf_kernel
def _variation(local: Floats, rho: float, start: float, end: float) -> float:
    """Roughly how much the integrand's log changes over a panel."""
    first, last = _at(local, ALONG, start), _at(local, ALONG, end)
    longest, slopes = last - first, 0.5 * (last - first) * abs(first + last)
    for column, outward in ((LOW, 1.0), (HIGH, -1.0)):
        first, last = outward * _at(local, column, start), outward * _at(local, column, end)
        if max(first, last) > -REACH:
            longest = max(longest, abs(last - first))
            slopes += 0.5 * abs(last - first) * max(first + last, 0.0)
    first, last = _at(local, LEVEL, start), _at(local, LEVEL, end)
    return max(CURVATURE * longest, slopes) + (1.0 + abs(rho)) * abs(last - first) / (1.0 - rho * first)


@kernel
def _add_panels(local: Floats, rho: float, total: float, stack: Floats) -> float:
    """Add one trapezoid's convolution to the sum whose log is `total`."""
    stack[0, 0], stack[0, 1], top = 0.0, 1.0, 0
    while top >= 0:
        start, end = stack[top, 0], stack[top, 1]
        gap, middle = _gap(local, start, end), 0.5 * (start + end)
        bound = -log_drop(_at(local, LEVEL, start), rho) - gap
        can_halve = start < middle < end and top < DEEPEST
        if not bound > total - NEGLIGIBLE:
            top -= 1
        # Far away, where only the log of the density can be used, a share of the gap is accurate enough.
        elif can_halve and _variation(local, rho, start, end) > VARIATION + gap / 100:
            nearer = _gap(local, middle, end) < _gap(local, start, middle)
            stack[top, 1 if nearer else 0] = middle
            top += 1
            stack[top, 0], stack[top, 1] = (middle, end) if nearer else (start, middle)
        else:
            part = bound if bound < -UNDERFLOW else math.log(_panel(local, rho, start, end))
            if part > -math.inf:
                total = max(total, part) + math.log1p(math.exp(-abs(total - part)))
            top -= 1
    return total


@kernel
def _panel(local: Floats, rho: float, start: float, end: float) -> float:
    total = 0.0
    for i in range(NODES.size):
        t = start + (end - start) * NODES[i]
        low, high = _at(local, LOW, t) * math.sqrt(0.5), _at(local, HIGH, t) * math.sqrt(0.5)
        if low + high < 0.0:  # mirrored, so that the error functions do not cancel
            low, high = -high, -low
        across = math.erfc(low) - math.erfc(high)
        f, along = height(_at(local, LEVEL, t), rho), _at(local, ALONG, t)
        total += WEIGHTS[i] * f * math.exp(-0.5 * along**2) * across
    return total * (end - start) * (local[ALONG + 1] - local[ALONG]) / math.sqrt(8 * math.pi)
