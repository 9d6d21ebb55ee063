"""Every public feature in Python, on small and large inputs, beside the fastest installed peer.

r_features.py does the same through R.
"""

import io
import os
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import has_r_package, in_r, seconds, table
from statsmodels.nonparametric.kde import KDEUnivariate

import rdens
from rdens import Decreasing, Intervals, KDEConvex, Penalty

RNG = np.random.default_rng(int(os.environ.get("SEED", 8)))
FOLDER = tempfile.TemporaryDirectory()
SAVED = Path(FOLDER.name, "fit.json")


def render(draw):
    figure, ax = plt.subplots()
    draw(ax)
    figure.savefig(io.BytesIO())
    plt.close(figure)


def common_jobs(x, model):
    """Each job starts from a copy of the fit that has cached nothing, and is as large as the sample."""
    res = model().fit()
    res.save(SAVED)

    def fresh():
        return rdens.KDEConvexResults(res.model, replace(res._estimate))

    return res, {
        "fit": lambda: model().fit(),
        "evaluate": lambda: res.pdf(x),
        "sample": lambda: res.rvs(len(x), 0),
        "smooth, at 500 points": lambda: res.smooth().pdf(x[:500]),
        "predictive": lambda: fresh().predictive().logpdf(x),
        "modes": lambda: fresh().modes(),
        "highest-density region": lambda: fresh().hdr(0.9).contains(x),
        "summary": lambda: str(fresh().summary()),
        "plot": lambda: render(lambda ax: res.plot(ax=ax)),
        "save": lambda: res.save(SAVED),
        "load": lambda: rdens.load(SAVED),
    }


def line_jobs(n):
    x = RNG.weibull(1.7, n)
    two, ends = x + 3 * (RNG.random(n) < 0.3), RNG.exponential(2, n)
    res, jobs = common_jobs(x, lambda: KDEConvex(x, 1))
    return (
        x,
        jobs
        | {
            "quantiles": lambda q=RNG.random(n): res.ppf(q),  # noqa: B008
            "intervals": lambda: res.conf_int(x),
            "bootstrap, 50 resamples": lambda: res.bootstrap(lambda fit: fit.median(), 50, random_state=0),
            "Grenander": lambda: KDEConvex(x, 1, Decreasing(), bounds=(0, None)).fit(),
            "automatic penalty": lambda: KDEConvex(two, 1, Penalty(1, 3)).fit(),
            "select": lambda: rdens.select(two),
            "select_alpha": lambda: rdens.select_alpha(x),
            "log scale": lambda: KDEConvex(x, 1, scale="log").fit(),
            "right-censored": lambda: KDEConvex(
                Intervals.right_censored(np.minimum(x, ends), x < ends), 1
            ).fit(),
            "test_fit, 49 resamples": lambda: res.test_fit(49, random_state=0),
            "compare, 49 splits": lambda: rdens.compare(x[::2], x[1::2], 1, n_resamples=49).pvalue,
            "mixture": lambda: rdens.ConvexMixture(two, 2).fit(),
        },
    )


def plane_jobs(n):
    x = RNG.weibull(1.7, (n, 2)) @ [[1, 0.4], [0, 1]]
    res, jobs = common_jobs(x, lambda: KDEConvex(x, 1))
    return x, jobs | {
        "marginal": lambda: res.marginal(0),
        "conditional": lambda: res.conditional({0: 1.0}).median(),
        "cdf, at 500 points": lambda: res.cdf(x[:500]),
        "automatic penalty": lambda: KDEConvex(x, 1, Penalty()).fit(),
        "select": lambda: rdens.select(x),
    }


# For each feature: the package, what to prepare, and the job.
LOGCONDENS = "fit <- logcondens::logConDens(x, smoothed = FALSE)"
TWO_MODES = "x <- x + 3 * (runif(length(x)) < 0.3)"
MCLUST = "mclust::densityMclust(x, plot = FALSE, verbose = FALSE)"
PEERS = {
    "fit": ("logcondens", "", "logcondens::activeSetLogCon(x)"),
    "evaluate": ("logcondens", LOGCONDENS, "logcondens::evaluateLogConDens(x, fit, which = 2)"),
    "quantiles": ("logcondens", LOGCONDENS, "logcondens::quantilesLogConDens(runif(length(x)), fit)"),
    "sample": ("logcondens", LOGCONDENS, "logcondens::quantilesLogConDens(runif(length(x)), fit)"),
    "smooth, at 500 points": (
        "logcondens",
        LOGCONDENS,
        "logcondens::evaluateLogConDens(x[1:500], fit, which = 4)",
    ),
    "summary": ("logcondens", LOGCONDENS, "capture.output(summary(fit))"),
    "plot": ("logcondens", LOGCONDENS, "{png(tempfile()); plot(fit); dev.off()}"),
    "save": ("logcondens", f"{LOGCONDENS}; path <- tempfile()", "saveRDS(fit, path)"),
    "load": ("logcondens", f"{LOGCONDENS}; path <- tempfile(); saveRDS(fit, path)", "readRDS(path)"),
    "Grenander": ("fdrtool", "", "fdrtool::grenander(ecdf(x))"),
    "automatic penalty": ("logspline", TWO_MODES, "logspline::logspline(x)"),
    "select": ("mclust", TWO_MODES, MCLUST),
    "mixture": ("mclust", f"library(mclust); {TWO_MODES}", "Mclust(x, 2, verbose = FALSE)"),
}


def against_peers(n):
    x, jobs = line_jobs(n)
    for name, job in jobs.items():
        package, prepare, call = PEERS.get(name, ("", "", ""))
        ours = seconds(job)
        peer = in_r(f"{prepare}\nseconds({call})", x=x)[0] if package and has_r_package(package) else None
        yield [name, 1e3 * ours, package if peer else "", peer / ours if peer else ""]
    kde = seconds(lambda: KDEUnivariate(x).fit())
    yield ["fit, against a kernel estimate", "", "statsmodels", kde / seconds(jobs["fit"])]


def growth(jobs_of, n):
    small = {name: seconds(job, 3) for name, job in jobs_of(n)[1].items()}
    for name, job in jobs_of(10 * n)[1].items():
        yield [name, 1e3 * small[name], seconds(job, 3) / small[name]]


if __name__ == "__main__":
    plt.switch_backend("Agg")
    warnings.simplefilter("ignore", rdens.MisfitWarning)
    for size in (600, 20_000):
        table(f"One dimension, n = {size:,}", ["feature", "ms", "peer", "times faster"], against_peers(size))
    header = ["feature", "ms", "time at ten times the size"]
    table("Growth in one dimension, from n = 100,000", header, growth(line_jobs, 10**5))
    table("Growth in two dimensions, from n = 2,000", header, growth(plane_jobs, 2000))
