"""L1 error of the recommended automatic fit, beside Sheather-Jones KDE, logspline and gss.

The rule for lam was tuned on TUNING alone; the figures in the docs are those of HELD_OUT.
"""

import sys
import zlib

import numpy as np
from harness import has_r_package, in_r, table
from scipy import stats

import rdens


class NormalMixture:
    def __init__(self, weights, means, sds):
        self.weights, self.means, self.sds = np.broadcast_arrays(weights, means, sds)

    def pdf(self, x):
        return stats.norm.pdf(x[:, None], self.means, self.sds) @ self.weights

    def ppf(self, q):
        x = np.linspace(-8, 8, 40_001)
        return np.interp(q, stats.norm.cdf(x[:, None], self.means, self.sds) @ self.weights, x)


def steps(count):
    return np.arange(count)


# The mixtures are Marron and Wand's (1992) first twelve, and their smooth comb.
TUNING = {
    "normal": stats.norm(),
    "strongly skewed": NormalMixture(1 / 8, 3 * ((2 / 3) ** steps(8) - 1), (2 / 3) ** steps(8)),
    "outlier": NormalMixture([0.1, 0.9], 0, [1, 0.1]),
    "separated bimodal": NormalMixture(0.5, [-1.5, 1.5], 0.5),
    "trimodal": NormalMixture([0.45, 0.45, 0.1], [-1.2, 1.2, 0], [0.6, 0.6, 0.25]),
    "asymmetric claw": NormalMixture(
        np.r_[0.5, 2.0 ** (3 - steps(5)) / 31], np.r_[0, steps(5) - 1.5], np.r_[1, 2.0 ** (2 - steps(5)) / 10]
    ),
    "gamma(2)": stats.gamma(2),
    "exponential": stats.expon(),
    "beta(2, 2)": stats.beta(2, 2),
    "t(5)": stats.t(5),
}
HELD_OUT = {
    "skewed unimodal": NormalMixture([0.2, 0.2, 0.6], [0, 0.5, 13 / 12], [1, 2 / 3, 5 / 9]),
    "kurtotic": NormalMixture([2 / 3, 1 / 3], 0, [1, 0.1]),
    "bimodal": NormalMixture(0.5, [-1, 1], 2 / 3),
    "skewed bimodal": NormalMixture([0.75, 0.25], [0, 1.5], [1, 1 / 3]),
    "claw": NormalMixture([0.5] + [0.1] * 5, np.r_[0, steps(5) / 2 - 1], [1] + [0.1] * 5),
    "double claw": NormalMixture(
        [0.49, 0.49] + [1 / 350] * 7, np.r_[-1, 1, (steps(7) - 3) / 2], [2 / 3, 2 / 3] + [0.01] * 7
    ),
    "smooth comb": NormalMixture(
        2.0 ** (5 - steps(6)) / 63, (65 - 96 * 0.5 ** steps(6)) / 21, 32 / 63 / 2.0 ** steps(6)
    ),
    "lognormal": stats.lognorm(1),
    "uniform": stats.uniform(),
    "beta(2, 5)": stats.beta(2, 5),
    "Laplace": stats.laplace(),
    "t(3)": stats.t(3),
}
SIZES, REPEATS = (100, 500, 5000), 8
LEVELS = (np.arange(1000) + 0.5) / 1000
PEERS = {
    "Sheather-Jones": ("stats", "h <- bw.SJ(x); sapply(at, function(t) mean(dnorm(t, x, h)))"),
    "logspline": ("logspline", "logspline::dlogspline(at, logspline::logspline(x))"),
    "gss": (
        "gss",
        "f <- gss::ssden(~x, seed = 1); ends <- f$domain$x; inside <- at > ends[1] & at < ends[2]; "
        "replace(0 * at, inside, gss::dssden(f, at[inside]))",
    ),
}


def samples(name, truth, n):
    return truth.ppf(np.random.default_rng([zlib.crc32(name.encode()), n]).random((REPEATS, n)))


def l1_error(fitted, true):
    """Scheffe's identity, from both densities at the true quantiles."""
    return 2 * np.maximum(1 - fitted / true, 0).mean(axis=-1)


def recommended(x):
    return rdens.KDEConvex(x, alpha=1, regularizer=rdens.Penalty(p=1, order=3)).fit()


def errors(name, truth, n):
    """The mean error of rdens, then of each peer (NaN if absent) over the samples that it could fit."""
    draws, at = samples(name, truth, n), truth.ppf(LEVELS)
    fits = [np.array([recommended(x).pdf(at) for x in draws])]
    for package, code in PEERS.values():
        attempt = f"tryCatch(suppressWarnings({{{code}}}), error = function(e) at * NaN)"
        script = f"apply(draws, 1, function(x) {attempt})"
        fits.append(in_r(script, draws=draws, at=at) if has_r_package(package) else np.full(at.size, np.nan))
    return [float(np.nanmean(l1_error(fit.reshape(-1, at.size), truth.pdf(at)))) for fit in fits]


def main(densities):
    results = np.array([[errors(name, truth, n) for n in SIZES] for name, truth in densities.items()])
    means, header = np.exp(np.log(results).mean(axis=0)), ["rdens", *PEERS]
    by_size = [[n, *row] for n, row in zip(SIZES, means.tolist(), strict=True)]
    table("Geometric mean over densities", ["n", *header], [*by_size, ["all", *stats.gmean(means).tolist()]])
    by_density = zip(densities, stats.gmean(results, axis=1).tolist(), strict=True)
    table("Geometric mean over sizes", ["density", *header], ([name, *row] for name, row in by_density))


if __name__ == "__main__":
    main(TUNING if "tuning" in sys.argv else HELD_OUT)
