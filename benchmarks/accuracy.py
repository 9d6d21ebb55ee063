"""The accuracy of the automatic fits, beside five everyday estimators.

    python benchmarks/accuracy.py [l1] [scores] [modes]

The constants of the choice were tuned on the TUNING densities and columns alone.
"""

import sys
import zlib

import columns
import densities
import numpy as np
import peers
from harness import table
from scipy import stats

import rdens

REPEATS = {100: 8, 1000: 4, 10_000: 1}  # samples of each size, from each density
LEVELS = (np.arange(1000) + 0.5) / 1000
OURS = {
    "select": lambda x: rdens.select(x).fit,
    "bare call": lambda x: rdens.KDEConvex(x).fit(),
    "Penalty(1, 3)": lambda x: rdens.KDEConvex(x, 1, rdens.Penalty(1, 3)).fit(),
}


def samples(name, truth, n, repeats):
    return truth.ppf(np.random.default_rng([zlib.crc32(name.encode()), n]).random((repeats, n)))


def l1_error(fitted, true):
    """Scheffe's identity, from both densities at the true quantiles."""
    return 2 * np.maximum(1 - fitted / true, 0).mean(axis=-1)


def peer_errors(name, n):
    """Each peer's mean error over the samples that it could fit; NaN if there were none."""
    truth = densities.ALL[name]
    at = truth.ppf(LEVELS)
    fitted = np.array(peers.densities([(x, at) for x in samples(name, truth, n, REPEATS[n])]))
    return np.ma.masked_invalid(l1_error(fitted, truth.pdf(at))).mean(axis=0).filled(np.nan)


def peer_scores(name, x):
    """Each peer's mean held-out log density."""
    fitted = np.hstack(peers.densities(columns.splits(columns.jittered(name, x))))
    with np.errstate(divide="ignore"):
        return np.log(fitted).mean(axis=1)
