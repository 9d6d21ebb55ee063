"""A one-dimensional fit convolved with a Gaussian.

The convolution is integrated at nodes that crowd around the fit's knots, and a cubic spline joins its
logarithm, to about 1e-6. Beyond the nodes the tails continue as the Gaussian's. Lengths are in
bandwidths from the fit's mode.
"""

import math
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from rdens.laws.law import UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.panels import gauss_rule, subdivide

STEP, GROWTH = 0.2, 0.04  # between nodes: the least step, and the step as a fraction of the way to a knot
TABLE_REACH = 10.0  # past the fit's ends, where the Gaussian has fallen to 2e-22
UNDERFLOW = 38.0  # where it falls below the least float
ACCURACY, MOST_HALVINGS = 1e-6, 12  # of the spline's cells, where a steep tail hands over to a flatter one
MOST_NODES = 10_000  # past which cells are not halved, to keep the work under a second
# Nodes crowd around the SHARPEST knots, and around any other where log f bends by BENT over its neighbours.
# A fine grid has thousands of gentler knots, and a spline through them errs by a tenth of their bend.
SHARPEST, BENT = 100, 2e-3
CHORDS = 32  # to a cell of the spline, which leaves the distribution function within 1e-6
DEPTH = 30.0  # the convolution's integrand is left out where its log is this far below its greatest: 1e-13
FALL = 4.0  # of that logarithm over one Gauss rule, which then errs by 1e-12
BATCH = 400_000  # pairs of a point and a panel that are weighed at once


class SmoothedLine(UnivariateLaw):
    """`base`, which has no atoms, plus Gaussian noise of standard deviation `sd`, folded at the walls."""

    def __init__(self, base: UnivariateLaw, sd: float, walls: Walls) -> None:
        self.base, self.sd, self.walls = base, sd, walls

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.walls.fold(self.base.sample(count, rng) + self.sd * rng.standard_normal(count))

    def logpdf(self, x: Floats) -> Floats:
        log_f = self._log_density(self._standardise(x)) - math.log(self.sd)
        return np.where(self.walls.holds(x) & ~np.isinf(x), log_f, -np.inf)

    def dlogpdf(self, x: Floats) -> Floats:
        z = self._standardise(x)
        inner = z.clip(*self._spline.x[[0, -1]])
        return np.where(self.walls.holds(x), (self._spline(inner, 1) - (z - inner)) / self.sd, 0.0)

    def cdf(self, x: Floats) -> Floats:
        return self._fine.cdf(self._standardise(x))

    def sf(self, x: Floats) -> Floats:
        return self._fine.sf(self._standardise(x))

    def ppf(self, q: Floats) -> Floats:
        return self._quantiles(self._fine.ppf(q), q == 0, q == 1)

    def isf(self, q: Floats) -> Floats:
        return self._quantiles(self._fine.isf(q), q == 1, q == 0)

    def ends(self) -> Floats:
        return np.array(self.walls, float)

    def mode(self) -> float:
        spline = self._spline
        peaks = np.r_[spline.derivative().roots(extrapolate=False), spline.x[[0, -1]]]
        return float(self._restore(peaks[np.nanargmax(spline(peaks))]))

    def breaks(self) -> Floats:
        return np.unique(self._restore(self._spline.x))

    def volume(self) -> float:
        return self.walls.high - self.walls.low

    def quadrature(self) -> tuple[Floats, Floats]:
        z, weights = gauss_rule(self._spline.x[:-1], self._spline.x[1:])
        return self._restore(z.ravel()), (weights * np.exp(self._spline(z))).ravel()

    @cached_property
    def _centre(self) -> float:
        return self.base.mode()

    def _standardise(self, x: Floats) -> Floats:
        return (x - self._centre) / self.sd

    def _restore(self, z: Floats) -> Floats:
        return np.clip(self._centre + self.sd * z, *self.walls)

    def _quantiles(self, z: Floats, lowest: np.ndarray, highest: np.ndarray) -> Floats:
        return np.where(lowest, self.walls.low, np.where(highest, self.walls.high, self._restore(z)))

    @cached_property
    def _standard_walls(self) -> Walls:
        return Walls(*self._standardise(np.array(self.walls)))

    def _log_density(self, z: Floats) -> Floats:
        inner = z.clip(*self._spline.x[[0, -1]])
        log_f, outside = self._spline(inner), np.flatnonzero(z != inner)
        beyond = (z - inner)[outside]
        with np.errstate(over="ignore", invalid="ignore"):
            log_f[outside] += beyond * (self._spline(inner[outside], 1) - beyond / 2)
        return log_f

    @cached_property
    def _spline(self) -> CubicSpline:
        base, walls = PiecewiseLaw.like(self.base).moved(self._centre, self.sd), self._standard_walls

        def log_folded(z: Floats) -> Floats:
            return np.logaddexp.reduce([log_convolution(base, at) for at in walls.images(z, TABLE_REACH)])

        low, high = max(base.knots[0] - TABLE_REACH, walls.low), min(base.knots[-1] + TABLE_REACH, walls.high)
        nodes = _first_nodes(base, low, high)
        values = log_folded(nodes)
        spline = CubicSpline(nodes, values)
        for _ in range(MOST_HALVINGS):
            if (cells := _rough_cells(spline, values)).size == 0 or nodes.size > MOST_NODES:
                break
            middles = (nodes[cells] + nodes[cells + 1]) / 2
            nodes, order = np.unique(np.r_[nodes, middles], return_index=True)
            values = np.r_[values, log_folded(middles)][order]
            spline = CubicSpline(nodes, values)
        z, weights = gauss_rule(nodes[:-1], nodes[1:])
        spline.c[-1] -= math.log((weights * np.exp(spline(z))).sum())
        return spline

    @cached_property
    def _fine(self) -> PiecewiseLaw:
        """The spline as a log-linear density on a finer grid, which has F and its inverse in closed form."""
        nodes, tail = self._spline.x, np.linspace(0, UNDERFLOW - TABLE_REACH, 1000)
        z = np.r_[nodes[0] - tail, subdivide(nodes, CHORDS), nodes[-1] + tail]
        return PiecewiseLaw.from_chords(np.unique(z.clip(*self._standard_walls)), self._log_density)


def _first_nodes(base: PiecewiseLaw, low: float, high: float) -> Floats:
    knots, gaps = base.knots[1:-1], np.diff(base.knots)
    with np.errstate(invalid="ignore"):
        turns = base.dlogpdf(knots) - base.dlogpdf(np.nextafter(knots, -np.inf))
        bends = abs(base.log_left[1:] - base.log_right[:-1]) + abs(turns) * np.maximum(gaps[1:], gaps[:-1])
    sharp = ~(bends < BENT)
    sharp[np.argsort(-bends)[:SHARPEST]] = True
    nodes = _nodes_around(np.unique(np.r_[low, base.knots[[0, -1]], knots[sharp], high].clip(low, high)))
    gentle = np.unique(np.round(knots[~sharp] / STEP)) * STEP
    clear = nodes.searchsorted(gentle - STEP / 2) == nodes.searchsorted(gentle + STEP / 2)
    return np.union1d(nodes, gentle[clear & (gentle > low) & (gentle < high)])


def _nodes_around(knots: Floats) -> Floats:
    """Equal steps in a coordinate that grows linearly near a knot, and logarithmically away from it."""
    near, halves = STEP / GROWTH, np.diff(knots) / 2
    counts = np.minimum(halves, near) / STEP + np.log(np.maximum(halves / near, 1)) / GROWTH
    starts = np.r_[0.0, 2 * counts.cumsum()]
    places = np.linspace(0, starts[-1], max(math.ceil(starts[-1]), 16) + 1)
    gap = np.minimum(starts.searchsorted(places, side="right") - 1, halves.size - 1)
    second_half = places - starts[gap] > counts[gap]
    steps = np.abs(places - starts[gap + second_half])
    distance = np.where(steps * GROWTH < 1, steps * STEP, near * np.exp(steps * GROWTH - 1))
    return np.unique(knots[gap + second_half] + np.where(second_half, -distance, distance))


def _rough_cells(spline: CubicSpline, values: Floats) -> np.ndarray:
    """The cells whose error, about h^3 / 64 times the step in the cubic's leading term, is too large.

    Deep in a tail the allowance grows with |log f|. No kink is sharper than a hundredth of a bandwidth.
    """
    steps = np.abs(np.diff(spline.c[0], prepend=spline.c[0, 0], append=spline.c[0, -1]))
    widths = np.diff(spline.x)
    errors = np.maximum(steps[:-1], steps[1:]) * widths**3 / 64
    return np.flatnonzero((errors > ACCURACY * (1 + np.abs(values[1:]))) & (widths > 0.01))


def log_convolution(base: PiecewiseLaw, z: Floats) -> Floats:
    """log of the integral of f(y) phi(z - y), accurate at any depth.

    Where f is steep or tiny, the integral comes from far away from z. So the panels between f's breaks are
    weighed by the tangents of log f, and only the parts that matter are integrated.
    """
    breaks = base.breaks()
    middles = breaks[:-1] + np.diff(breaks) / 2
    log_f, slopes, at_breaks = base.logpdf(middles), base.dlogpdf(middles), base.logpdf(breaks)
    tops = np.maximum(np.maximum(at_breaks[:-1], at_breaks[1:]), log_f)
    with np.errstate(all="ignore"):  # where f falls to 0 within a few floats, a tangent would tower over it
        steepest = 2 * (tops - log_f) / np.diff(breaks)
        panels = np.array([breaks[:-1], breaks[1:], middles, log_f, slopes.clip(-steepest, steepest), tops])
    panels = panels[:, np.isfinite(panels).all(axis=0)]
    size = 1 + BATCH // panels.shape[1]
    return np.concatenate([_integrate(base, panels, z[i : i + size]) for i in range(0, z.size, size)])


def _integrate(base: PiecewiseLaw, panels: Floats, z: Floats) -> Floats:
    """The rule's points lie in y itself, so that a spike narrower than an ulp of z counts."""
    owner, low, high, counts = _windows(_within_reach(base, panels, z), z)
    part = np.repeat(np.arange(counts.size), counts)
    shares = (np.arange(part.size) - (counts.cumsum() - counts)[part] + np.c_[0, 1].T) / counts[part]
    y, weights = gauss_rule(*(low[part] + shares * (high - low)[part]))
    y, owner = y.clip(low[part, None], high[part, None]), owner[part]
    terms = base.logpdf(y.ravel()).reshape(y.shape) - (y - z[owner, None]) ** 2 / 2
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    top = np.maximum.reduceat(terms.max(axis=1), starts)
    sums = np.add.reduceat((weights * np.exp(terms - top[owner, None])).sum(axis=1), starts)
    return top + np.log(sums) - math.log(2 * math.pi) / 2


def _within_reach(base: PiecewiseLaw, panels: Floats, z: Floats) -> Floats:
    """The panels near enough to matter, were f at its peak on them, beside f at the points themselves."""
    left, right, _, log_f, _, _ = panels
    reach = np.sqrt(2 * (2 * DEPTH + max(log_f.max() - base.logpdf(z).min(), 0)))
    return panels[:, (right >= z.min() - reach) & (left <= z.max() + reach)]


def _windows(panels: Floats, z: Floats) -> tuple[Indices, Floats, Floats, Indices]:
    """For each stretch that matters: the place of its point in z, its ends, and the rules that it needs."""
    left, right, middle, log_f, slope, top = panels
    summit = (z[:, None] + slope).clip(left, right)
    gradient = np.abs(z[:, None] + slope - summit)
    heights = np.minimum(log_f + slope * (summit - middle), top) - (summit - z[:, None]) ** 2 / 2
    heights += np.log(np.minimum(right - left, 1 / (1 + gradient)))  # for the width that counts
    owner, panel = np.nonzero(heights >= heights.max(axis=1, keepdims=True) - DEPTH)
    summit, gradient = summit[owner, panel], gradient[owner, panel]
    # From the summit the exponent falls by gradient * t + t^2 / 2. Very far out, t would round to nothing.
    reach = 2 * DEPTH / (gradient + np.hypot(gradient, math.sqrt(2 * DEPTH)))
    reach = np.maximum(reach, 4 * abs(np.spacing(summit)))
    low, high = np.maximum(summit - reach, left[panel]), np.minimum(summit + reach, right[panel])
    falls = np.minimum((high - low) * (gradient + 3), 2 * DEPTH)  # 3: a flat stretch gets a rule every 4 / 3
    return owner, low, high, np.ceil(falls / FALL).astype(np.int64).clip(1)
