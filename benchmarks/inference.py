"""How well intervals, the bootstrap, the tests and smoothing do, by simulation.

Name parts on the command line to run only those.
"""

import sys
import time
import warnings

import densities
import numpy as np
from harness import has_r_package, in_r, seconds, table
from scipy import stats

import rdens

QUANTILES = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99]
MONOTONE = {"regularizer": rdens.Decreasing(), "bounds": (0, None)}


def draws(truth, samples, n):
    return truth.ppf(np.random.default_rng(n + 1).random((samples, n)))


def covered(ends, truth):
    """The percentage of intervals, along the first axis, that hold each true value."""
    ends = np.asarray(ends)
    return 100 * ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0)


def coverage(samples=1000):
    cases = {
        "normal, alpha 1": (stats.norm(), {"alpha": 1}),
        "normal, alpha 1/2": (stats.norm(), {"alpha": 0.5}),
        "gamma(3), alpha 1": (stats.gamma(3), {"alpha": 1}),
        "gamma(3), alpha 1/2": (stats.gamma(3), {"alpha": 0.5}),
        "t(3), alpha 1/2": (stats.t(3), {"alpha": 0.5}),
        "exponential, Decreasing": (stats.expon(), MONOTONE),
        "normal, alpha 0, 300 nodes": (stats.norm(), {"alpha": 0, "grid": 300}),
        "Laplace, alpha 1": (stats.laplace(), {"alpha": 1}),
        "t(3), alpha 1 (wrong class)": (stats.t(3), {"alpha": 1}),
    }

    def row(truth, options, n):
        x = truth.ppf(QUANTILES)
        ends = [rdens.KDEConvex(sample, **options).fit().conf_int(x) for sample in draws(truth, samples, n)]
        return covered(ends, truth.pdf(x)).tolist()

    rows = ([name, n, *row(*case, n)] for name, case in cases.items() for n in (200, 2000))
    table("Coverage of 95% intervals at quantiles of the truth", ["data", "n", *map(str, QUANTILES)], rows)


def chosen_coverage(samples=40):
    others = ("lognormal", "Cauchy", "uniform", "skewed bimodal", "claw", "two lognormals")
    cases = {name: truth for name, (truth, _) in densities.MODES.items()}
    cases |= {name: densities.ALL[name] for name in others}

    def average(truth, n):
        x = truth.ppf(np.linspace(0.05, 0.95, 19))
        ends = [rdens.select(sample).fit.conf_int(x) for sample in draws(truth, samples, n)]
        return covered(ends, truth.pdf(x)).mean()

    rows = ([name, average(truth, 200), average(truth, 2000)] for name, truth in cases.items())
    table("Mean coverage of select's 95% intervals, 5% to 95% points", ["data", "n = 200", "n = 2,000"], rows)


def rounded_coverage(samples=20, n=500):
    def row(truth, step):
        x = truth.ppf([0.1, 0.25, 0.5, 0.75, 0.9])
        rounded = step * np.round(draws(truth, samples, n) / step)
        return covered([rdens.KDEConvex(sample, 1).fit().conf_int(x) for sample in rounded], truth.pdf(x))

    cases = [("normal", stats.norm(), 0.5), ("normal", stats.norm(), 1), ("gamma(5)", stats.gamma(5), 1)]
    rows = ([name, step, *row(truth, step).tolist()] for name, truth, step in cases)
    table("Coverage for rounded data", ["data", "step", "0.1", "0.25", "0.5", "0.75", "0.9"], rows)


def bootstrap_coverage(samples=100, n=400):
    levels = np.array([0.1, 0.5, 0.9])

    def row(truth, options):
        x = truth.ppf(levels)
        fits = (rdens.KDEConvex(sample, **options).fit() for sample in draws(truth, samples, n))
        ends = [
            res.bootstrap(lambda fit: np.r_[fit.ppf(levels), fit.pdf(x[1])], 200, random_state=k).conf_int()
            for k, res in enumerate(fits)
        ]
        return covered(ends, np.r_[x, truth.pdf(x[1])]).tolist()

    cases = {
        "Cauchy, bare call": (stats.cauchy(), {}),
        "Cauchy, alpha 1/2": (stats.cauchy(), {"alpha": 0.5}),
        "lognormal, bare call": (stats.lognorm(1), {}),
        "exponential, Decreasing": (stats.expon(), MONOTONE),
    }
    header = ["data", "10% point", "median", "90% point", "density at the median"]
    table("Coverage of the default bootstrap", header, ([name, *row(*case)] for name, case in cases.items()))


def rejections(fits):
    """Two resamples of each sample, pooled, give the critical value far sooner than full tests would."""
    results = [res.test_fit(2, k) for k, res in enumerate(fits)]
    critical = np.quantile([result.null_distribution for result in results], 0.95)
    return 100 * np.mean([result.statistic > critical for result in results])


def fit_test(samples=1000):
    cases = {"normal": stats.norm(), "exponential": stats.expon(), "uniform": stats.uniform()}
    cases["two unit normals 4 apart"] = densities.Formula(
        None,
        lambda q: stats.norm.ppf(2 * q % 1) + 4 * (q > 0.5),  # right for draws, though not in order
    )
    sizes = (50, 200, 2000)

    def share(truth, alpha, n):
        return rejections(rdens.KDEConvex(x, alpha).fit() for x in draws(truth, samples, n))

    rows = (
        [name, alpha, *(share(truth, alpha, n) for n in sizes)]
        for name, truth in cases.items()
        for alpha in (1, 0.5)
    )
    table("Percent of samples that test_fit rejects at 5%", ["data", "alpha", *map(str, sizes)], rows)
    x = draws(stats.norm(), 1, 1000)[0]
    res, one = rdens.KDEConvex(x, 1).fit(), seconds(lambda: rdens.KDEConvex(x, 1).fit())
    table("The cost of test_fit at n = 1,000", ["in fits"], [[seconds(res.test_fit) / one]])


PANCREAS = """
library(logcondens); data(pancreas); values <- log(pancreas[[column]]); ill <- pancreas$status == 1
test <- function(which, M) logconTwoSample(values[ill], values[!ill], which = which, M = M, display = FALSE)
once <- system.time(result <- test("MLE", 999))[[1]]
both <- system.time(test(c("MLE", "smooth"), 20))[[1]] * 1000 / 21
auc <- logConROC(values[ill], values[!ill], 0.5, smooth = FALSE)$auc
c(auc, result$test.stat.orig[1], result$p.value[1], once, both, values, ill)
"""


def comparison(samples=400):
    def level(truth, **options):
        results = (
            rdens.compare(z[:40], z[40:], n_resamples=19, random_state=k, **options)
            for k, z in enumerate(draws(truth, samples, 100))
        )
        return 100 * np.mean([result.pvalue <= 0.05 for result in results])

    rows = [["normal, bare call", level(stats.norm())], ["t(3), alpha 1", level(stats.t(3), alpha=1)]]
    table("Percent of equal samples that compare rejects at 5%", ["data", "%"], rows)

    def beside_logcondens(column):
        peer = in_r(PANCREAS, column=column)
        values, ill = peer[5:].reshape(2, -1)
        start, result = time.process_time(), rdens.compare(values[ill == 1], values[ill == 0], alpha=1)
        ours = result.auc, result.statistic, result.pvalue
        speeds = peer[3:5] / (time.process_time() - start)
        return [*(f"{a:.4f}, {b:.4f}" for a, b in zip(ours, peer, strict=False)), *speeds.tolist()]

    if has_r_package("logcondens"):
        header = ["marker", "AUC", "statistic", "p-value", "speed, against MLE only", "against its default"]
        rows = ([name, *beside_logcondens(column)] for column, name in enumerate(("CA 19-9", "CA 125"), 1))
        table("compare, then logcondens, on the logarithms of its pancreas data", header, rows)


def regions():
    def error(res, level):
        ends = res.hdr(level).intervals
        return abs(np.diff(res.cdf(ends)).sum() - level)

    fits = [rdens.select(draws(truth, 1, 500)[0]).fit for truth in densities.ALL.values()]
    kinds = {"fit": fits, "smooth()": [res.smooth() for res in fits]}
    kinds["predictive()"] = [res.predictive() for res in fits]
    rows = ([name, f"{max(error(law, 0.9) for law in laws):.1e}"] for name, laws in kinds.items())
    table("The largest error in the mass of hdr(0.9), over 40 densities", ["distribution", "error"], rows)


def smoothing(samples=100):
    def row(truth, alpha, n):
        fits = [(x, rdens.KDEConvex(x, alpha).fit()) for x in draws(truth, samples, n)]
        smooths = [res.smooth() for _, res in fits]
        restored = [abs(s.var() / x.var() - 1) < 1e-5 for (x, _), s in zip(fits, smooths, strict=True)]
        peaks = [s.pdf(s.mode()) / res.pdf(res.mode()) for (_, res), s in zip(fits, smooths, strict=True)]
        return [100 * np.mean(restored), *np.quantile(peaks, [0.5, 0.05, 0]).tolist()]

    cases = {"normal": stats.norm(), "gamma(2)": stats.gamma(2), "Laplace": stats.laplace()}
    cases["Cauchy"] = stats.cauchy()
    rows = (
        [name, alpha, n, *row(truth, alpha, n)]
        for name, truth in cases.items()
        for alpha in ((0.5,) if name == "Cauchy" else (1, 0.5))
        for n in (100, 1000, 10_000)
    )
    header = ["data", "alpha", "n", "variance restored, %", "peak kept: median", "5%", "least"]
    table("Smoothing", header, rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rdens.MisfitWarning)
    parts = coverage, chosen_coverage, rounded_coverage, bootstrap_coverage, fit_test
    for part in (*parts, comparison, regions, smoothing):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
