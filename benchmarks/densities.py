"""Test densities: Berlinet and Devroye's (1994) 28, and a dozen everyday ones.

Each has `pdf` and `ppf`. Every second one is in TUNING, and the rest are in HELD_OUT.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats


class Formula(NamedTuple):
    pdf: Callable
    ppf: Callable


def inverted(cdf, low, high):
    """The quantile function of `cdf`, by bisection."""

    def ppf(q):
        below, above = np.full(np.shape(q), float(low)), np.full(np.shape(q), float(high))
        for _ in range(60):
            middle = (below + above) / 2
            short = cdf(middle) < q
            below, above = np.where(short, middle, below), np.where(short, above, middle)
        return above

    return ppf


def mixture(weights, parts):
    weights = np.broadcast_to(weights, len(parts))

    def total(method):
        return lambda x: sum(w * getattr(part, method)(x) for w, part in zip(weights, parts, strict=True))

    ends = [part.ppf([1e-12, 1 - 1e-12]) for part in parts]
    return Formula(total("pdf"), inverted(total("cdf"), np.min(ends), np.max(ends)))


def normals(weights, means, sds):
    return mixture(weights, [stats.norm(mean, sd) for mean, sd in np.broadcast(means, sds)])


def uniforms(weights, *spans):
    return mixture(weights, [stats.uniform(low, high - low) for low, high in spans])


def mirrored(pdf, ppf):
    """The density of a positive variable with a random sign."""
    return Formula(lambda x: pdf(np.abs(x)) / 2, lambda q: np.sign(q - 0.5) * ppf(np.abs(2 * q - 1)))


def log_peak_cdf(x):
    return x - x * np.log(np.maximum(x, 1e-300))


SIX = np.arange(6)
BERLINET_DEVROYE = {
    "uniform": stats.uniform(),
    "exponential": stats.expon(),
    "Maxwell": stats.rayleigh(),
    "double exponential": stats.laplace(),
    "logistic": stats.logistic(),
    "Cauchy": stats.cauchy(),
    "extreme value": stats.gumbel_r(),
    "infinite peak": stats.beta(0.5, 1),
    "Pareto": stats.pareto(0.5),
    "symmetric Pareto": mirrored(stats.lomax(0.5).pdf, stats.lomax(0.5).ppf),
    "normal": stats.norm(),
    "lognormal": stats.lognorm(1),
    "uniform scale mixture": uniforms(0.5, (-0.5, 0.5), (-5, 5)),
    "Matterhorn": mirrored(
        lambda x: 2 / (np.maximum(x, 1e-300) * np.log(np.maximum(x, 1e-300)) ** 2), lambda q: np.exp(-2 / q)
    ),
    "logarithmic peak": Formula(lambda x: -np.log(x), inverted(log_peak_cdf, 0, 1)),
    "isosceles triangle": stats.triang(0.5, -1, 2),
    "beta(2, 2)": stats.beta(2, 2),
    "chi-square(1)": stats.chi2(1),
    "normal cubed": Formula(
        lambda x: stats.norm.pdf(np.cbrt(x)) / (3 * np.cbrt(x) ** 2), lambda q: stats.norm.ppf(q) ** 3
    ),
    "inverse exponential": stats.invweibull(0.5),
    "Marronite": normals([1 / 3, 2 / 3], [-20, 0], [0.25, 1]),
    "skewed bimodal": normals([0.75, 0.25], [0, 1.5], [1, 1 / 3]),
    "claw": normals([0.5] + [0.1] * 5, [0, -1, -0.5, 0, 0.5, 1], [1] + [0.1] * 5),
    "smooth comb": normals(2.0 ** (5 - SIX) / 63, (65 - 96 * 0.5**SIX) / 21, 32 / 63 / 2.0**SIX),
    "caliper": mirrored(
        lambda x: 4 * (1 - np.cbrt(x - 0.1)),
        inverted(lambda x: 4 * (x - 0.1) - 3 * np.cbrt(x - 0.1) ** 4, 0.1, 1.1),
    ),
    "trimodal uniform": uniforms([0.25, 0.5, 0.25], (-20.1, -20), (-1, 1), (20, 20.1)),
    "sawtooth": mixture(0.1, [stats.triang(0.5, low, 2) for low in range(-10, 10, 2)]),
    "bilogarithmic peak": Formula(
        lambda x: -np.log(x * (1 - x)) / 2,
        inverted(lambda x: (log_peak_cdf(x) + 1 - log_peak_cdf(1 - x)) / 2, 0, 1),
    ),
}
EVERYDAY = {
    "t(5)": stats.t(5),
    "t(3)": stats.t(3),
    "gamma(2)": stats.gamma(2),
    "gamma(5)": stats.gamma(5),
    "Weibull(1.5)": stats.weibull_min(1.5),
    "beta(2, 5)": stats.beta(2, 5),
    "bimodal": normals(0.5, [-1, 1], 2 / 3),
    "separated bimodal": normals([0.35, 0.65], [54, 80], 6),
    "trimodal": normals([0.45, 0.45, 0.1], [-1.2, 1.2, 0], [0.6, 0.6, 0.25]),
    "contaminated normal": normals([0.9, 0.1], 0, [1, 5]),
    "two lognormals": mixture([0.6, 0.4], [stats.lognorm(0.4), stats.lognorm(0.3, scale=5)]),
    "skew normal": stats.skewnorm(-4),
}
ALL = BERLINET_DEVROYE | EVERYDAY
TUNING, HELD_OUT = (dict(list(ALL.items())[first::2]) for first in (0, 1))

# Densities with clear modes, and their number.
MODES = {
    "normal": (stats.norm(), 1),
    "t(3)": (stats.t(3), 1),
    "gamma(3)": (stats.gamma(3), 1),
    "two equal": (normals(0.5, [-2, 2], 1), 2),
    "two unequal": (normals([0.75, 0.25], [0, 3], [1, 0.5]), 2),
    "two skewed": (mixture([0.6, 0.4], [stats.gamma(3), stats.gamma(4, 10)]), 2),
    "three equal": (normals(1 / 3, [-4, 0, 4], 1), 3),
    "three unequal": (normals([0.5, 0.3, 0.2], [0, 4, 9], [1, 0.6, 1.2]), 3),
}
