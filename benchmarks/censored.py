"""Fits to censored and grouped data: speed against logconcens, scale, accuracy, and a sweep.

Give the names of the parts to run, or none for all. Files in the format of tests/data/censored may be added.
"""

import json
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from harness import has_r_package, in_r, seconds, table
from scipy import stats

from rdens import Intervals, KDEConvex, MisfitWarning

TESTS = Path(__file__).parents[1] / "tests"


def against_logconcens():
    """Where logconcens is not installed, its recorded time stands in."""
    paths = [*sorted(TESTS.glob("data/censored/*.json")), *(Path(a) for a in sys.argv if a.endswith(".json"))]
    ratios, is_installed = [], has_r_package("logconcens")
    for path in paths:
        case = json.loads(path.read_text())
        lower, upper = np.array(case["lower"]), np.nan_to_num(np.array(case["upper"], float), nan=np.inf)
        theirs = case["logconcens"]["cpu_seconds"]
        if is_installed:
            code = "sink(file(nullfile(), 'w'), type = 'message'); system.time(logconcens::logcon(ends))[1]"
            theirs = in_r(code, ends=np.c_[lower, upper])[0]

        def fit(lower=lower, upper=upper):
            return KDEConvex(Intervals(lower, upper), alpha=1).fit()

        res, ours = fit(), seconds(fit)
        ratios.append(theirs / ours)
        gain = res.llf / res.nobs - case["logconcens"]["mean_loglik"]
        yield [path.stem, res.iterations, 1e3 * ours, 1e3 * float(theirs), ratios[-1], f"{gain:.0e}"]
    yield ["geometric mean", "", "", "", stats.gmean(ratios), ""]


def large_samples():
    for size in (10**5, 10**6):
        rng = np.random.default_rng(0)
        x, cuts = rng.weibull(1.5, size), rng.uniform(0, 2.5, size)
        times, events = np.minimum(x, cuts), x <= cuts

        def fit(times=times, events=events):
            return KDEConvex(Intervals.right_censored(times, events)).fit()

        cost, sort = seconds(fit, 3), seconds(lambda times=times: np.sort(times))
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [f"{size:,} right-censored rows", 1e3 * cost, cost / sort, peak / size]
    edges = np.r_[0:11, np.inf]
    for total in (10**3, 10**6, 10**12):
        data = Intervals.histogram(np.round(total * np.diff(stats.gamma(3).cdf(edges))), edges)
        yield [f"11 bins of {total:,} in all", 1e3 * seconds(lambda d=data: KDEConvex(d).fit()), "", ""]


OLDLOGSPLINE = """sapply(seq_len(ncol(time)), function(j) tryCatch({
  fit <- logspline::oldlogspline(time[event[, j] == 1, j], right = time[event[, j] == 0, j], lbound = 0)
  logspline::doldlogspline(x, fit)
}, error = function(e) x * NA))"""
SURVIVAL_LAWS = {
    "Weibull(1.5)": stats.weibull_min(1.5),
    "Weibull(3)": stats.weibull_min(3),
    "gamma(2)": stats.gamma(2),
    "gamma(5)": stats.gamma(5),
}
FITS = {
    "bare": lambda data: KDEConvex(data).fit(),
    "alpha=1": lambda data: KDEConvex(data, alpha=1).fit(),
}


def survival_accuracy(samples=30, size=200):
    """Censoring is uniform up to the 99.9% point; errors are integrated that far too."""
    for name, law in SURVIVAL_LAWS.items():
        rng, end = np.random.default_rng(1), law.ppf(0.999)
        draws, cuts = law.rvs((size, samples), random_state=rng), rng.uniform(0, end, (size, samples))
        times, events, x = np.minimum(draws, cuts), draws <= cuts, (np.arange(1000) + 0.5) / 1000 * end
        columns = list(zip(times.T, events.T, strict=True))
        fits = [[fit(Intervals.right_censored(*column)) for column in columns] for fit in FITS.values()]
        steps = [stats.ecdf(stats.CensoredData.right_censored(t, ~e)).sf.evaluate(x) for t, e in columns]
        splines = in_r(OLDLOGSPLINE, time=times, event=events, x=x).reshape(samples, -1)
        survival = [*([res.sf(x) for res in row] for row in fits), steps]
        density = [*([res.pdf(x) for res in row] for row in fits), splines]
        yield [
            f"{name}, {1 - events.mean():.0%} censored",
            *(end * np.abs(curves - law.sf(x)).mean() for curves in survival),
            *(end * np.nanmean(np.abs(curves - law.pdf(x))) for curves in density),
        ]


def brackets(samples=5):
    edges = 1e3 * np.array([0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 75, 100, 125, 150, 200, np.inf])
    x = np.linspace(0, 2e5, 20_001)[1:] - 5
    for sigma in (0.6, 0.9):
        law, rng, errors = stats.lognorm(sigma, scale=4e4), np.random.default_rng(2), []
        for _ in range(samples):
            counts = np.histogram(law.rvs(20_000, random_state=rng), edges)[0]
            curves = [fit(Intervals.histogram(counts, edges)).pdf(x) for fit in FITS.values()]
            curves.append((counts / 20_000 / np.diff(edges))[edges.searchsorted(x) - 1])
            errors.append(10 * np.abs(curves - law.pdf(x)).sum(axis=1))
        yield [f"lognormal, sigma {sigma}", *np.mean(errors, axis=0)]


def sweep(count=1000):
    sys.path.insert(0, str(TESTS))
    from censored_sweeps import outcome

    fits = [res and res.iterations for res in map(outcome, range(10_000, 10_000 + count))]
    steps = [found for found in fits if found]
    yield [count, len(steps), count - len(steps), int(np.median(steps)), max(steps)]


PARTS = {
    "speed": (
        "Log-concave fits against logconcens",
        ["data", "EM steps", "ours, ms", "logconcens, ms", "ratio", "gain in mean log-likelihood"],
        against_logconcens,
    ),
    "scale": ("Large samples, bare call", ["data", "ms", "sorts", "peak bytes a row"], large_samples),
    "survival": (
        "Mean integrated absolute error, right-censored samples of 200",
        [
            "law",
            *(f"sf: {name}" for name in (*FITS, "Kaplan-Meier")),
            *(f"pdf: {name}" for name in (*FITS, "oldlogspline")),
        ],
        survival_accuracy,
    ),
    "brackets": ("L1 error, 20,000 incomes in 16 brackets", ["law", *FITS, "histogram"], brackets),
    "sweep": ("Random fits", ["tried", "certified", "rightly refused", "median steps", "most"], sweep),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", MisfitWarning)
    for part in [name for name in PARTS if name in sys.argv] or PARTS:
        title, header, rows = PARTS[part]
        table(title, header, rows())
