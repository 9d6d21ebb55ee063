"""Intervals for the height of any fit, from what it leaves unexplained.

If F is the fit's distribution function, F(X) has the density r = truth / fit on [0, 1]. A kernel estimate of
r, narrow enough for its bias to be small beside its noise, corrects the fit's bias and gives its error. So
the intervals hold whatever the penalty, and on every scale.
"""

import math

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats

# The kernel's standard deviation, in probability, is WIDTH n^(-1/3). The rate undersmooths, and the constant
# gives the level on average over densities with several modes.
WIDTH = 0.18
# Stretching an interval to hold the fit, and its unchecked detail, halves the misses. This gives some back.
NOISE_SHARE = 0.88
CELLS = 5  # to a standard deviation of the kernel
REACH = 4  # standard deviations, at which it is cut off
LEAST_WIDTH = 1e-4  # it bounds the work, and is reached at n = 6e9


def residual_margins(law: UnivariateLaw, sample: Sample, x: Floats, level: float) -> Floats:
    """What to add to log f for the two ends of its interval. The interval always holds the fit."""
    size, u = sample.effective_size, law.cdf(x)
    width = max(WIDTH * size ** (-1 / 3), LEAST_WIDTH)
    # Near an end the kernel is folded back onto itself, and so rests on fewer points.
    folding = 1 + np.exp(-((u / width) ** 2)) + np.exp(-(((1 - u) / width) ** 2))
    expected = sample.size_near(u, 2 * width) * width * 2 * math.sqrt(math.pi) / folding  # were the fit right
    ratios = np.maximum(_ratios(law, sample, u, width), 0.5 / expected)
    noise = NOISE_SHARE * special.ndtri((1 + level) / 2) / np.sqrt(ratios * expected)
    detail, dip = _unchecked(law, x, u, math.sqrt(3) * width, 0.5 / size)
    # In the far tails, with under one observation beyond, the density may well be 0.
    sparse = noise / np.sqrt(np.minimum(1.0, size * np.minimum(u, 1 - u)))
    lower = np.log(ratios) + np.fmin(detail, 0) - np.fmax(dip, 0) - sparse
    upper = np.log(ratios) + np.fmax(detail, 0) + noise
    return np.column_stack((np.minimum(lower, 0), np.maximum(upper, 0)))


def _unchecked(law: UnivariateLaw, x: Floats, u: Floats, reach: float, least: float) -> tuple[Floats, Floats]:
    """What the fit does within the kernel's reach, which the kernel cannot check; both against log f at x.

    The first is the window's mean height: a step or a spike may be false. The second is the height at the
    window's ends: a valley may be as deep again, since a penalty fills it in.
    """
    levels = np.clip([u - reach, u + reach], least, 1 - least)
    left, right, log_f = law.ppf(levels[0]), law.ppf(levels[1]), law.logpdf(x)
    mean_height = np.log((levels[1] - levels[0]) / (right - left))
    return mean_height - log_f, np.minimum(law.logpdf(left), law.logpdf(right)) - log_f


def _ratios(law: UnivariateLaw, sample: Sample, u: Floats, width: float) -> Floats:
    """The kernel estimate of r. Each value's weight is first spread halfway to its neighbours, for ties."""
    points, weights = sample.distinct
    levels, count = law.cdf(points), math.ceil(CELLS / width)
    corners = np.r_[0.0, (levels[:-1] + levels[1:]) / 2, 1.0]
    masses = np.diff(np.interp(np.linspace(0, 1, count + 1), corners, np.r_[0.0, weights.cumsum()]))
    kernel = np.exp(-((np.arange(-CELLS * REACH, CELLS * REACH + 1) / (count * width)) ** 2) / 2)
    smooth = np.convolve(np.pad(masses, CELLS * REACH, "symmetric"), kernel / kernel.sum(), "valid")
    return np.interp(u, (np.arange(count) + 0.5) / count, count * smooth)
