"""The logarithm of a piecewise density convolved with a standard Gaussian, accurate at any depth."""

import math

import numpy as np

from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.line.panels import gauss_rule

DEPTH = 30.0  # the integrand is left out where its logarithm is this far below its greatest: 1e-13
FALL = 4.0  # of that logarithm over one Gauss rule, which then errs by 1e-12
BATCH = 400_000  # pairs of a point and a panel that are weighed at once


def log_convolution(base: PiecewiseLaw, z: Floats) -> Floats:
    """log of the integral of f(y) phi(z - y).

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
