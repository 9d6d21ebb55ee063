"""Every feature of the R package, timed in R beside the fastest R peer that is installed."""

import os
import sys

import numpy as np
from harness import has_r_package, in_r, table

RNG = np.random.default_rng(int(os.environ.get("SEED", 7)))

PREPARE = """
library(rdens)
fit <- kde_convex(x, alpha = 1); ours <- tempfile(); saveRDS(fit, ours)
two <- x + 3 * (runif(length(x)) < 0.3); falling <- rexp(length(x)); shifted <- x + 0.1; p <- runif(length(x))
ends <- rexp(length(x), 0.4); time <- pmin(x, ends); seen <- x < ends
if (requireNamespace("logcondens", quietly = TRUE)) {
  peer <- logcondens::logConDens(x, smoothed = FALSE); theirs <- tempfile(); saveRDS(peer, theirs)
}
drawn <- function(picture) {png(tempfile()); picture; dev.off()}
# Processor time, which other work on the machine disturbs less. R counts it in milliseconds, hence the loop.
cpu_seconds <- function(call) {
  call <- substitute(call); frame <- parent.frame()
  run <- function(number) sum(system.time(for (i in seq_len(number)) eval(call, frame), FALSE)[1:2]) / number
  once <- run(1)
  if (once > 0.5) once else min(replicate(3, run(ceiling(0.06 / max(once, 5e-4)))))
}
"""
# For each feature: our job, and the peer's package and job.
JOBS = {
    "fit": ("kde_convex(x, alpha = 1)", "logcondens", "logcondens::activeSetLogCon(x)"),
    "evaluate": ("dmedde(x, fit)", "logcondens", "logcondens::evaluateLogConDens(x, peer, which = 2)"),
    "quantiles": ("qmedde(p, fit)", "logcondens", "logcondens::quantilesLogConDens(p, peer)"),
    "sample": (
        "rmedde(length(x), fit, smooth = FALSE)",
        "logcondens",
        "logcondens::quantilesLogConDens(runif(length(x)), peer)",
    ),
    "smooth, at 500 points": (
        "predict(fit, x[1:500], bandwidth = runif(1, 0.08, 0.09))",  # a new one, so that nothing is cached
        "logcondens",
        "logcondens::evaluateLogConDens(x[1:500], peer, which = 4)",
    ),
    "summary": ("capture.output(summary(fit))", "logcondens", "capture.output(summary(peer))"),
    "plot, with the data": ("drawn(plot(fit))", "logcondens", "drawn(plot(peer))"),
    "plot, the curve alone": ("drawn(plot(fit, data = FALSE))", "logcondens", "drawn(plot(peer))"),
    "saveRDS": ("saveRDS(fit, ours)", "logcondens", "saveRDS(peer, theirs)"),
    "readRDS": ("readRDS(ours)", "logcondens", "readRDS(theirs)"),
    "Grenander": (
        "kde_convex(falling, regularizer = decreasing(), bounds = c(0, NA))",
        "fdrtool",
        "fdrtool::grenander(ecdf(falling))",
    ),
    "automatic penalty": ("kde_convex(two, 1, penalty(order = 3))", "logspline", "logspline::logspline(two)"),
    "select_density": ("select_density(two)", "mclust", "densityMclust(two, plot = FALSE, verbose = FALSE)"),
    "mixture": ("convex_mixture(two)", "mclust", "Mclust(two, verbose = FALSE)"),
    "censored fit": (
        "kde_convex(right_censored(time, seen), alpha = 1)",
        "logspline",
        "capture.output(logspline::oldlogspline(time[seen], right = time[!seen], lbound = 0))",
    ),
    "compare, 19 permutations": (
        "compare_densities(x, shifted, alpha = 1, n_resamples = 19)",
        "logcondens",
        "logcondens::logconTwoSample(x, shifted, which = 'MLE', M = 19, display = FALSE)",
    ),
    "intervals": ("confint(fit, x)", "", ""),
    "bootstrap, 50 resamples": ("bootstrap_fit(fit, median, 50)", "", ""),
    "test_fit, 99 resamples": ("test_fit(fit, 99)", "", ""),
    "modes and a region": ("{modes(fit); hdr(fit, runif(1, 0.5, 0.9))}", "", ""),
    "write_fit and read_fit": ("{write_fit(fit, path <- tempfile()); read_fit(path)}", "", ""),
}
SLOW_PEERS = {"compare, 19 permutations"}  # minutes, on the large sample


def against_peers(n):
    packages = {package for _, package, _ in JOBS.values() if package}
    installed = {package for package in packages if has_r_package(package)}
    timed = []
    for name, (ours, package, theirs) in JOBS.items():
        raced = package in installed and (n < 1000 or name not in SLOW_PEERS)
        timed += [f"{{{ours}; cpu_seconds({ours})}}", f"cpu_seconds({theirs})" if raced else "NA"]
    attach = "suppressMessages(library(mclust))" * ("mclust" in installed)  # it looks its own functions up
    times = in_r(f"{PREPARE}{attach}\nc({', '.join(timed)})", x=RNG.weibull(1.7, n))
    for (name, (_, package, _)), (ours, theirs) in zip(JOBS.items(), times.reshape(-1, 2), strict=True):
        yield [name, 1e3 * ours, *(["", ""] if np.isnan(theirs) else [package, theirs / ours])]


if __name__ == "__main__":
    os.environ.setdefault("RETICULATE_PYTHON", sys.executable)
    if not has_r_package("rdens"):
        print("The R timings were skipped: Rscript does not find the package rdens.")
        sys.exit()
    for size in map(int, sys.argv[1:] or (600, 20_000)):
        header = ["Feature", "Time in R, ms", "Peer", "Times faster than the peer"]
        table(f"In R, n = {size:,}", header, against_peers(size))
