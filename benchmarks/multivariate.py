"""Fits in two to six dimensions: `python benchmarks/multivariate.py [part ...]`.

The comparisons need the R packages LogConcDEAD and fmlogcondens, and are skipped without them.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np
from harness import has_r_package, in_r, seconds, table
from scipy.interpolate import LinearNDInterpolator

from rdens import KDEConvex, datasets

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from mesh_sweeps import SHAPES, awkward_case, proof_audit, sampled_audit  # noqa: E402


def normal(n, d=2):
    return np.random.default_rng(n).normal(size=(n, d))


def fit_time(x, alpha):
    return seconds(lambda: KDEConvex(x, alpha).fit(), repeat=3)


def mean_loglik(x):
    return KDEConvex(x, 1).fit().llf / len(x)


def peer(function, x):
    """Its time, and its mean log-likelihood."""
    return in_r(f"time <- system.time(fit <- {function}(x))[[1]]; c(time, mean(fit$logMLE))", x=x)


def stored(name):
    return np.array(json.loads((TESTS / "data" / "multivariate" / f"{name}.json").read_text())["x"])


def seeded(n, d):
    return np.random.default_rng(1).normal(size=(n, d))


def against_peers():
    def row(name, function, x):
        (theirs, loglik), ours = peer(function, x), fit_time(x, 1)
        return [name, function, theirs, ours, theirs / ours, f"{mean_loglik(x) - loglik:+.1e}"]

    samples = {
        "LogConcDEAD::mlelcd": {
            "normal, 500 x 2": stored("normal500"),
            "gamma, 500 x 2": stored("gamma500"),
            "iris, 150 x 4": np.asarray(datasets.iris()),
            "normal, 300 x 4": seeded(300, 4),
            "normal, 100 x 5": seeded(100, 5),
        },
        "fmlogcondens::fmlcd": {
            f"normal, {n:,} x {d}": seeded(n, d) for n, d in ((1000, 3), (10_000, 3), (1000, 4))
        },
    }
    installed = [function for function in samples if has_r_package(function.partition(":")[0])]
    header = ["data", "peer", "its s", "our s", "times faster", "our mean loglik, less its"]
    table("Speed", header, (row(name, each, x) for each in installed for name, x in samples[each].items()))


def proofs():
    def row(x, alpha, tol):
        KDEConvex(x[:20], alpha).fit().certificate.prove()  # compile
        start = time.process_time()
        res, fitted = KDEConvex(x, alpha).fit(), time.process_time()
        exact, proved = res.certificate.prove(tol), time.process_time()
        cost = (proved - fitted) / (fitted - start)
        return [*x.shape, alpha, f"{exact.tol:.1e}", f"{exact.relative_gap:.1e}", proved - fitted, cost]

    cases = [
        (stored("normal500"), 1, None),
        (stored("normal2000"), 1, None),
        (stored("normal2000"), 0.5, None),
    ]
    cases += [(normal(10_000), 1, 1e-3), (seeded(1000, 3), 1, None), (seeded(10_000, 3), 1, 1e-3)]
    cases += [(seeded(n, d), 1, None) for n, d in ((300, 4), (1000, 4), (100, 5), (100, 6))]
    table("Proofs", ["n", "d", "alpha", "goal", "proven gap", "s", "in fits"], (row(*case) for case in cases))


def small_samples():
    """LogConcDEAD is at its most accurate on small samples."""

    def row(d, sizes):
        rng = np.random.default_rng(d)
        shapes = ("normal", "t3", "exponential", "clusters")
        samples = [SHAPES[shape](rng, n, d) for shape in shapes for n in sizes]
        leads = [mean_loglik(x) - peer("LogConcDEAD::mlelcd", x)[1] for x in samples]
        return [d, len(leads), *(f"{lead:+.1e}" for lead in np.quantile(leads, [0, 0.5, 1]))]

    if has_r_package("LogConcDEAD"):
        rows = (row(*case) for case in ((2, (10, 20, 40, 70, 100, 150, 250)), (3, (15, 40, 100))))
        table("Mean log-likelihood, less LogConcDEAD's", ["d", "samples", "least", "median", "most"], rows)


def growth():
    def row(n, d):
        x = normal(n, d)
        megabytes = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024  # noqa: E731
        return [d, f"{n:,}", fit_time(x, 1), fit_time(x, 1 - 1 / d), megabytes()]

    sizes = [(10**k, 2) for k in range(2, 7)] + [(1000, 3), (10_000, 3), (1000, 4), (500, 5), (100, 6)]
    table(
        "Growth",
        ["d", "n", "alpha = 1, s", "default alpha, s", "peak MB so far"],
        (row(*size) for size in sizes),
    )


def evaluation():
    def row(n, d, kind):
        res, side = KDEConvex(normal(n, d), 1).fit(tol=1e-4), np.linspace(-3, 3, round(1e6 ** (1 / d)))
        at = normal(10**6, d) if kind == "random" else np.stack(np.meshgrid(*[side] * d), axis=-1)
        ours, theirs = res.pdf, LinearNDInterpolator(res.knots, res.density)
        times = [seconds(lambda f=f: f(at), repeat=3) for f in (ours, theirs)]
        return [d, len(res.knots), kind, 1e3 * times[0], times[1] / times[0]]

    rows = (row(n, d, kind) for n, d in ((50, 2), (5000, 2), (300, 3)) for kind in ("random", "grid"))
    table("pdf at 1e6 points", ["d", "vertices", "points", "ms", "times faster than scipy"], rows)


def equivariance():
    def row(n, d):
        rng, changes = np.random.default_rng(n), []
        for _ in range(10):
            x, matrix = rng.normal(size=(n, d)), rng.normal(size=(d, d)) * 10.0 ** rng.uniform(-3, 3, d)
            first, second = (KDEConvex(data, 1).fit() for data in (x, (x + 100) @ matrix))
            change = np.log(second.fittedvalues / first.fittedvalues) + np.linalg.slogdet(matrix)[1]
            changes.append((abs(change.mean()), np.abs(change).max()))
        return [d, n, *(f"{value:.0e}" for value in (first.certificate.gain_tol, *np.max(changes, axis=0)))]

    header = ["d", "n", "gain limit", "change in mean log f", "in log f at a point"]
    table(
        "Worst of 10 affine maps", header, (row(*size) for size in ((100, 2), (1000, 2), (5000, 2), (100, 3)))
    )


def sweep(seeds=range(10_000, 11_000)):
    failures = 0
    for seed in seeds:
        label, (x, alpha, weights) = awkward_case(seed)
        try:
            res = KDEConvex(x, alpha, weights=weights).fit()
            assert (np.abs(res.mean() - np.average(x, 0, weights)) < 1e-6 * np.ptp(x, axis=0)).all(), "mean"
            assert alpha > 1 or np.isfinite(res.llf), "likelihood"
        except Exception as error:
            failures += 1
            print(label, repr(error))
    table("Awkward samples", ["fits", "failures"], [[len(seeds), failures]])


def proof_sweep(seeds=range(3000, 3300)):
    audits = [proof_audit(*awkward_case(seed, largest=100)[1]) for seed in seeds]
    missed, above = sum(not audit[0].passed for audit in audits), sum(min(a[1:]) < -1e-10 for a in audits)
    table(
        "Proofs of awkward samples",
        ["problems", "bounds above a fit", "goals missed"],
        [[len(seeds), above, missed]],
    )


def sampled_sweep(seeds=range(4000, 4300)):
    cases = (awkward_case(seed, largest=320, ndims=(4, 5, 6))[1] for seed in seeds)
    errors = [sampled_audit(KDEConvex(x, alpha, weights=w).fit(), x, w) for x, alpha, w in cases]
    header = ["fits", "worst mass, standard errors", "worst mean, standard errors", "worst concavity"]
    table("Awkward samples in 4 to 6 dimensions", header, [[len(seeds), *map(float, np.max(errors, axis=0))]])


if __name__ == "__main__":
    parts = (
        against_peers,
        small_samples,
        growth,
        evaluation,
        equivariance,
        proofs,
        sweep,
        proof_sweep,
        sampled_sweep,
    )
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
