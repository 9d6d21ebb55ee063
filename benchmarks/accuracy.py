"""The accuracy of the automatic fits, beside five everyday estimators.

    python benchmarks/accuracy.py [l1] [everyday] [scores] [modes]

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
EDGES = np.sin(np.linspace(0, np.pi / 2, 2001)) ** 2
OURS = {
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


def our_errors(name, n):
    """The mean error of each of OURS. The quadrature is finer than the peers', so it misses no lost tail."""
    truth = densities.ALL[name]
    at = truth.ppf((EDGES[1:] + EDGES[:-1]) / 2)
    draws = samples(name, truth, n, REPEATS[n])
    fitted = np.array([[density(fit, x, at) for fit in OURS.values()] for x in draws])
    errors = 2 * np.maximum(1 - fitted / truth.pdf(at), 0) @ np.diff(EDGES)
    return np.ma.masked_invalid(errors).mean(axis=0).filled(np.nan)


def density(fit, x, at):
    try:
        return fit(x).pdf(at)
    except ValueError as refusal:  # of a named penalty, at a pole that no grid resolves
        if fit is not OURS["Penalty(1, 3)"]:
            raise
        print(refusal, file=sys.stderr)
        return at * np.nan


def l1():
    """An estimator that fails on every sample of a density gets the median of the peers' errors there."""
    rows = []
    for n in REPEATS:
        theirs = np.array([peer_errors(name, n) for name in densities.ALL])
        errors = np.hstack((theirs, [our_errors(name, n) for name in densities.ALL]))
        errors = np.where(np.isnan(errors), np.nanmedian(theirs, axis=1, keepdims=True), errors)
        for label, part in ("all", errors), ("held out", errors[1::2]):
            means = stats.gmean(part)
            ratios = means[len(peers.NAMES) :][:1] / means[: len(peers.NAMES)].min()
            rows.append([n, label, *means.tolist(), *ratios.tolist()])
    header = ["n", "densities", *peers.NAMES, *OURS, "bare call / best peer"]
    table("Geometric mean of the L1 error", header, rows)


def everyday(repeats=20):
    """Against DEFT, on the samples that it could fit."""

    def errors(name, n):
        truth = densities.EVERYDAY[name]
        at = truth.ppf(LEVELS)
        fitted = [[OURS["bare call"](x).pdf(at), peers.deft(x, at)] for x in samples(name, truth, n, repeats)]
        found = l1_error(np.array(fitted), truth.pdf(at))
        return found[np.isfinite(found[:, 1])].mean(axis=0)

    means = {n: stats.gmean([errors(name, n) for name in densities.EVERYDAY]) for n in (100, 1000)}
    rows = ([n, ours, theirs, ours / theirs] for n, (ours, theirs) in means.items())
    table("L1 error on the everyday densities", ["n", "bare call", "DEFT", "ratio"], rows)


def our_score(name, x):
    pairs = columns.splits(columns.jittered(name, x))
    return np.concatenate([rdens.select(kept).fit.predictive().logpdf(held) for kept, held in pairs]).mean()


def scores():
    rows = []
    for label, names in ("tuning", columns.TUNING), ("held out", columns.HELD_OUT):
        leads = {
            name: our_score(name, x) - np.nanmax(peer_scores(name, x))
            for name, x in columns.read(names).items()
        }
        values, worst = list(leads.values()), min(leads, key=leads.get)
        rows.append([label, len(names), np.mean(values), np.median(values), leads[worst], worst])
    header = ["columns", "number", "mean", "median", "least", "which"]
    table("Held-out log score of select, less that of each column's best peer", header, rows)


def modes(n=2000, repeats=50):
    def share(name, truth, count):
        return np.mean([len(rdens.select(x).fit.modes()) == count for x in samples(name, truth, n, repeats)])

    rows = ([name, count, share(name, truth, count)] for name, (truth, count) in densities.MODES.items())
    table(f"Share of samples of {n:,} in which select finds the modes", ["density", "modes", "share"], rows)


if __name__ == "__main__":
    for part in (l1, everyday, scores, modes):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
