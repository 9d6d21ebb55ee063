"""The CPU time of the automatic fits, beside mclust, logspline and a sort."""

from functools import partial

import densities
import numpy as np
from harness import in_r, seconds, table

import rdens

NAMES = "normal", "gamma(2)", "t(3)", "separated bimodal", "claw"
PEERS = {"mclust": "densityMclust(x, plot = FALSE, verbose = FALSE)", "logspline": "logspline::logspline(x)"}
OURS = {
    "select": rdens.select,
    "Penalty(1, 3)": lambda x: rdens.KDEConvex(x, 1, rdens.Penalty(1, 3)).fit(),
    "Penalty(1, 1)": lambda x: rdens.KDEConvex(x, 1, rdens.Penalty(1, 1)).fit(),
}


def draws(n):
    """By interpolating the quantile functions, which are slow for mixtures."""
    levels, rng = np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 5000)) ** 2, np.random.default_rng(n)
    return np.array([np.interp(rng.random(n), levels, densities.ALL[name].ppf(levels)) for name in NAMES])


def ours(function, samples):
    """Milliseconds for each sample: the least of a few calls."""
    return 1e3 * np.array([seconds(partial(function, x), 2 if x.size > 1e5 else 5) for x in samples])


def theirs(name, samples):
    repeats = max(1, (500 if name == "mclust" else 10_000) // samples.shape[1])
    script = f"""
        suppressMessages(library(mclust)); run <- function(x) {PEERS[name]}; run(rnorm(50))
        apply(xs, 1, function(x) system.time(for (i in 1:{repeats}) run(x))[["user.self"]] / {repeats})
    """
    return 1e3 * in_r(script, xs=samples)


def against(name, peer, sizes):
    def row(n):
        samples = draws(n)
        mine, other = ours(OURS[name], samples), theirs(peer, samples)
        return [n, mine.mean(), other.mean(), other.mean() / mine.mean(), (other / mine).min()]

    header = ["n", f"{name}, ms", f"{peer}, ms", "times quicker", "on the worst density"]
    table(f"{name} against {peer}, on five densities", header, map(row, sizes))


def in_sorts():
    samples = draws(10**6)
    sort = ours(np.sort, samples)
    times = ((name, ours(function, samples)) for name, function in OURS.items())
    rows = ([name, ms.mean(), ms.mean() / sort.mean(), (ms / sort).max()] for name, ms in times)
    table("A million points", ["fit", "ms", "sorts", "on the worst density"], rows)


if __name__ == "__main__":
    against("select", "mclust", (100, 1000, 10_000))
    against("Penalty(1, 3)", "logspline", (300, 1000, 10_000))
    in_sorts()
