"""Five everyday density estimators, with their defaults. Their results are cached between runs."""

import hashlib
import tempfile
from pathlib import Path

import numpy as np
from harness import in_r

# R code for the density at `at`, from the sample `x`.
IN_R = {
    "Sheather-Jones": "h <- bw.SJ(x); sapply(at, function(t) mean(dnorm(t, x, h)))",
    "logspline": "logspline::dlogspline(at, logspline::logspline(x))",
    "gss": "f <- gss::ssden(~x, seed = 1); ends <- f$domain$x; inside <- at > ends[1] & at < ends[2]; "
    "replace(0 * at, inside, gss::dssden(f, at[inside]))",
    "mclust": "set.seed(1); predict(densityMclust(x, plot = FALSE, verbose = FALSE), at)",
}
NAMES = [*IN_R, "kde1d"]
CACHE = Path(tempfile.gettempdir(), "rdens-peers")
PATIENCE = 20  # seconds, after which a peer counts as having failed on that sample


def densities(cases):
    """For each (sample, points), an array with a row for each peer: its density there, or NaN if it fails."""
    draws, points = (np.concatenate(arrays) for arrays in zip(*cases, strict=True))
    sizes = np.array([[x.size, at.size] for x, at in cases])
    path = CACHE / f"{hashlib.sha256(draws.tobytes() + points.tobytes()).hexdigest()[:20]}.npy"
    if not path.exists():
        rows = [*_from_r(draws, points, sizes), np.concatenate([_kde1d(x, at) for x, at in cases])]
        CACHE.mkdir(exist_ok=True)
        np.save(path, rows)
    return np.split(np.load(path), np.cumsum(sizes[:-1, 1]), axis=1)


def _from_r(draws, points, sizes):
    peers = ", ".join(f"function(x, at) {{{code}}}" for code in IN_R.values())
    script = f"""
        suppressMessages(library(mclust))
        attempt <- function(peer, x, at) tryCatch({{
          setTimeLimit(cpu = {PATIENCE}); on.exit(setTimeLimit()); suppressWarnings(peer(x, at))
        }}, error = function(e) at * NaN)
        cut_up <- function(values, counts) split(values, rep(seq_along(counts), counts))
        xs <- cut_up(draws, sizes[, 1]); ats <- cut_up(points, sizes[, 2])
        unlist(lapply(list({peers}), function(peer) Map(function(x, at) attempt(peer, x, at), xs, ats)))
    """
    return in_r(script, draws=draws, points=points, sizes=sizes).reshape(len(IN_R), -1)


def _kde1d(x, at):
    from pyvinecopulib.core import Kde1d

    return Kde1d().fit(x).pdf(at)


def deft(x, at):
    """Kinney's field theory, with its defaults; NaN where it fails."""
    from suftware import ControlledError, DensityEstimator

    try:
        return DensityEstimator(x, num_posterior_samples=0).evaluate(at)
    except (ControlledError, SystemExit):
        return at * np.nan
