"""Every public feature, in Python and R, on small and large inputs, beside the fastest installed peer."""

import io
import os
import pickle
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import has_r_package, in_r, seconds, table
from statsmodels.nonparametric.kde import KDEUnivariate

import rdens
from rdens import Decreasing, KDEConvex, Penalty

RNG = np.random.default_rng(int(os.environ.get("SEED", 7)))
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
    blank = pickle.dumps(res._fit)

    def fresh():
        return rdens.KDEConvexResults(res.model, pickle.loads(blank), res.certificate.tol)

    return res, {
        "fit": lambda: model().fit(),
        "evaluate": lambda: res.pdf(x),
        "sample": lambda: res.rvs(len(x), 0),
        "smooth, at 500 points": lambda: res.smooth().pdf(x[:500]),
        "summary": lambda: str(fresh().summary()),
        "plot": lambda: render(lambda ax: res.plot(ax=ax)),
        "save": lambda: res.save(SAVED),
        "load": lambda: rdens.load(SAVED),
    }


def line_jobs(n):
    x = RNG.weibull(1.7, n)
    two = x + 3 * (RNG.random(n) < 0.3)
    res, jobs = common_jobs(x, lambda: KDEConvex(x, 1))
    return x, jobs | {
        "quantiles": lambda q=RNG.random(n): res.ppf(q),  # noqa: B008
        "intervals": lambda: res.conf_int(x),
        "bootstrap, 50 resamples": lambda: res.bootstrap(lambda fit: fit.median(), 50, random_state=0),
        "Grenander": lambda: KDEConvex(x, 1, Decreasing(), bounds=(0, None)).fit(),
        "automatic penalty": lambda: KDEConvex(two, 1, Penalty(1, 3)).fit(),
        "select_alpha": lambda: rdens.select_alpha(x),
        "mixture": lambda: rdens.ConvexMixture(two, 2).fit(),
    }


def plane_jobs(n):
    x = RNG.weibull(1.7, (n, 2)) @ [[1, 0.4], [0, 1]]
    res, jobs = common_jobs(x, lambda: KDEConvex(x, 1))
    return x, jobs | {
        "marginal": lambda: res.marginal(0),
        "automatic penalty": lambda: KDEConvex(x, 1, Penalty()).fit(),
    }


# For each feature: the package, what to prepare, and the job.
LOGCONDENS = "fit <- logcondens::logConDens(x, smoothed = FALSE)"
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
    "automatic penalty": ("logspline", "x <- x + 3 * (runif(length(x)) < 0.3)", "logspline::logspline(x)"),
}
IN_R = {
    "fit": "kde_convex(x, alpha = 1)",
    "evaluate": "dmedde(x, fit)",
    "quantiles": "qmedde(runif(length(x)), fit)",
    "sample": "rmedde(length(x), fit, smooth = FALSE)",
    "smooth, at 500 points": "predict(fit, x[1:500], smooth = TRUE)",
    "intervals": "predict(fit, x, interval = 'confidence')",
    "summary": "capture.output(summary(fit))",
    "plot": "{png(tempfile()); plot(fit); dev.off()}",
    "save": "saveRDS(fit, path)",
    "load": "readRDS(path)",
    "Grenander": "kde_convex(x, regularizer = decreasing(), bounds = c(0, NA))",
    "automatic penalty": "kde_convex(two, 1, penalty(order = 3))",
}


def our_r_times(x):
    if not has_r_package("rdens"):
        return {}
    prepare = "library(rdens); fit <- kde_convex(x, alpha = 1); path <- tempfile(); saveRDS(fit, path)"
    prepare += "; two <- x + 3 * (runif(length(x)) < 0.3)"
    jobs = ", ".join(f"{{{job}; seconds({job})}}" for job in IN_R.values())
    return dict(zip(IN_R, in_r(f"{prepare}; c({jobs})", x=x), strict=True))


def against_peers(n):
    x, jobs = line_jobs(n)
    through_r = our_r_times(x)
    for name, job in jobs.items():
        package, prepare, call = PEERS.get(name, ("", "", ""))
        ours, in_bridge = seconds(job), through_r.get(name)
        peer = in_r(f"{prepare}\nseconds({call})", x=x)[0] if package and has_r_package(package) else None
        ratios = [peer / time if peer and time else "" for time in (ours, in_bridge)]
        yield [name, 1e3 * ours, 1e3 * in_bridge if in_bridge else "", package if peer else "", *ratios]
    kde = seconds(lambda: KDEUnivariate(x).fit())
    yield ["fit, against a kernel estimate", "", "", "statsmodels", kde / seconds(jobs["fit"]), ""]


def growth(jobs_of, n):
    small = {name: seconds(job, 3) for name, job in jobs_of(n)[1].items()}
    for name, job in jobs_of(10 * n)[1].items():
        yield [name, 1e3 * small[name], seconds(job, 3) / small[name]]


def bridge():
    x, large = RNG.weibull(1.7, 1000), RNG.weibull(1.7, 10**5)
    python = seconds(lambda: KDEConvex(x, 1, Penalty(1, 2, 0.5 * np.ptp(x) / 299), grid=300).fit())
    medde = in_r("library(rdens); medde(x); seconds(medde(x))", x=x)[0]
    yield ["medde(x) in R, less the same fit in Python, over that fit", (medde - python) / python]
    for sample in (x, large) if has_r_package("logcondens") else ():
        code = f"library(rdens); kde_convex(x); seconds({PEERS['fit'][2]}) / seconds({IN_R['fit']})"
        yield [f"logcondens over kde_convex, n = {sample.size:,}", in_r(code, x=sample)[0]]


if __name__ == "__main__":
    plt.switch_backend("Agg")
    os.environ.setdefault("RETICULATE_PYTHON", sys.executable)
    header = ["feature", "Python, ms", "R, ms", "peer", "times faster, Python", "times faster, R"]
    for size in (600, 20_000):
        table(f"One dimension, n = {size:,}", header, against_peers(size))
    if has_r_package("rdens"):
        table("The R bridge", ["ratio", "value"], bridge())
    header = ["feature", "ms", "time at ten times the size"]
    table("Growth in one dimension, from n = 100,000", header, growth(line_jobs, 10**5))
    table("Growth in two dimensions, from n = 2,000", header, growth(plane_jobs, 2000))
