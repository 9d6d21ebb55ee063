"""Intervals for the height of any fit, from what it leaves unexplained.

If F is the fit's distribution function, F(X) has the density r = truth / fit on [0, 1]. A kernel estimate of
r, narrow enough for its bias to be small beside its noise, corrects the fit's bias and gives its error. So
the intervals hold whatever the penalty, and on every scale.
"""

import math

import numpy as np
from scipy import special

from rdens.arrays import Floats
from rdens.data.sample import Sample
from rdens.densities.law import UnivariateLaw

# The kernel's standard deviation, in probability, is WIDTH n^(-1/3). The rate undersmooths, and the constant
# gives the level on average over densities with several modes.
WIDTH = 0.18
CELLS = 5  # to a standard deviation of the kernel
REACH = 4  # standard deviations, at which it is cut off
LEAST_WIDTH = 1e-4  # it bounds the work, and is reached at n = 6e9


def residual_margins(law: UnivariateLaw, sample: Sample, x: Floats, level: float) -> Floats:
    """What to add to log f for the two ends of its interval. The interval always holds the fit."""
    size, u = sample.effective_size, law.cdf(x)
    width = max(WIDTH * size ** (-1 / 3), LEAST_WIDTH)
    # Near an end the kernel is folded back onto itself, and so rests on fewer points.
    folding = 1 + np.exp(-((u / width) ** 2)) + np.exp(-(((1 - u) / width) ** 2))
    expected = size * width * 2 * math.sqrt(math.pi) / folding  # the effective count, were the fit right
    ratios = np.maximum(_ratios(law, sample, u, width), 0.5 / expected)
    noise = special.ndtri((1 + level) / 2) / np.sqrt(ratios * expected)
    # The kernel cannot check what the fit does within its width, such as a step. Allow for its being false.
    ends = np.clip([u - math.sqrt(3) * width, u + math.sqrt(3) * width], 0.5 / size, 1 - 0.5 / size)
    detail = np.log((ends[1] - ends[0]) / (law.ppf(ends[1]) - law.ppf(ends[0]))) - law.logpdf(x)
    # Nor can it check the far tails, where the density may well be 0.
    sparse = np.maximum(noise / np.sqrt(np.minimum(1.0, size * np.minimum(u, 1 - u))), noise)
    lower, upper = np.log(ratios) + np.fmin(detail, 0) - sparse, np.log(ratios) + np.fmax(detail, 0) + noise
    return np.column_stack((np.minimum(lower, 0), np.maximum(upper, 0)))


def _ratios(law: UnivariateLaw, sample: Sample, u: Floats, width: float) -> Floats:
    """The kernel estimate of r. Each value's weight is first spread halfway to its neighbours, for ties."""
    points, weights = sample.distinct
    levels, count = law.cdf(points), math.ceil(CELLS / width)
    corners = np.r_[0.0, (levels[:-1] + levels[1:]) / 2, 1.0]
    masses = np.diff(np.interp(np.linspace(0, 1, count + 1), corners, np.r_[0.0, weights.cumsum()]))
    kernel = np.exp(-((np.arange(-CELLS * REACH, CELLS * REACH + 1) / (count * width)) ** 2) / 2)
    smooth = np.convolve(np.pad(masses, CELLS * REACH, "symmetric"), kernel / kernel.sum(), "valid")
    return np.interp(u, (np.arange(count) + 0.5) / count, count * smooth)
