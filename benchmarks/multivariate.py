"""Fits in two and three dimensions: `python benchmarks/multivariate.py [part ...]`.

The comparisons need the R packages LogConcDEAD and fmlogcondens, and are skipped without them.
"""

import json
import resource
import sys
from pathlib import Path

import numpy as np
from harness import has_r_package, in_r, seconds, table
from scipy import stats
from scipy.interpolate import LinearNDInterpolator

from rdens import KDEConvex, Penalty

TESTS = Path(__file__).parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from mesh_sweeps import SHAPES, awkward_case  # noqa: E402


def normal(n, d=2):
    return np.random.default_rng(n).normal(size=(n, d))


def fit_time(x, alpha, **options):
    return seconds(lambda: KDEConvex(x, alpha, **options).fit(), repeat=3)


def mean_loglik(x):
    return KDEConvex(x, 1).fit().llf / len(x)


def peer(function, x):
    """Its time, and its mean log-likelihood."""
    return in_r(f"time <- system.time(fit <- {function}(x))[[1]]; c(time, mean(fit$logMLE))", x=x)


def against_peers():
    def row(name, function, x):
        (time, loglik), ours = peer(function, x), fit_time(x, 1)
        return [
            name,
            function,
            time,
            ours,
            time / ours,
            f"{mean_loglik(x) - loglik:+.1e}",
            fit_time(x, None) / ours,
        ]

    cases = []
    if has_r_package("LogConcDEAD"):
        for name in ("normal500", "normal1000", "normal2000", "gamma3d_400"):
            stored = json.loads((TESTS / "data" / "multivariate" / f"{name}.json").read_text())
            cases.append((name, "LogConcDEAD::mlelcd", np.array(stored["x"])))
    if has_r_package("fmlogcondens"):
        cases.append(("normal, 10,000", "fmlogcondens::fmlcd", normal(10_000)))
    header = [
        "data",
        "peer",
        "its s",
        "our s",
        "times faster",
        "our mean loglik, less its",
        "default alpha / 1",
    ]
    table("Speed", header, (row(*case) for case in cases))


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
        return [d, f"{n:,}", fit_time(x, 1), fit_time(x, None), megabytes()]

    sizes = [(10**k, 2) for k in range(2, 7)] + [(100, 3), (1000, 3)]
    table(
        "Growth",
        ["d", "n", "alpha = 1, s", "default alpha, s", "peak MB so far"],
        (row(*size) for size in sizes),
    )


def evaluation():
    def row(n, d, kind):
        res, side = KDEConvex(normal(n, d)).fit(tol=1e-4), np.linspace(-3, 3, round(1e6 ** (1 / d)))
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


def grid_scheme():
    x = normal(500)
    exact = {alpha: KDEConvex(x, alpha).fit() for alpha in (0.5, 1, 0)}

    def row(side):
        cells = [side]
        for alpha, truth in exact.items():
            res, draws = KDEConvex(x, alpha, grid=side).fit(), truth.rvs(100_000, random_state=0)
            distance = 2 * np.maximum(1 - res.pdf(draws) / truth.pdf(draws), 0).mean()
            cells.append(f"{res.primal_value:.4f} ({distance:.3f})")
        return cells

    rows = [
        *map(row, (10, 20, 40, 80, 160)),
        ["no grid", *(f"{res.primal_value:.4f}" for res in exact.values())],
    ]
    table(
        "Primal value (L1 distance from the gridless fit)", ["nodes", *(f"alpha = {a}" for a in exact)], rows
    )


def total_variation():
    gauss, rng = stats.multivariate_normal, np.random.default_rng(5)
    mixtures = {
        "one normal": [gauss([0, 0], [[2, 1], [1, 1]])],
        "two normals": [gauss([0, 0]), gauss([3, -3], 0.6)],
        "three normals": [gauss([0, 0], [[1, 0.6], [0.6, 1]]), gauss([4, 0], 0.4), gauss([1, 4], [2, 0.3])],
        "two t3": [stats.multivariate_t(centre, df=3) for centre in ([0, 0], [3, 4])],
    }

    def row(name, parts):
        def draw(n):
            return np.vstack([part.rvs(n // len(parts), random_state=rng) for part in parts])

        points = draw(12_000)
        truth, samples = np.mean([part.pdf(points) for part in parts], axis=0), [draw(1200) for _ in range(4)]
        ours = [KDEConvex(x, regularizer=Penalty()).fit().pdf(points) for x in samples]
        kernel = [stats.gaussian_kde(x.T)(points.T) for x in samples]
        errors = (float(2 * np.maximum(1 - np.array(f) / truth, 0).mean()) for f in (ours, kernel))
        return [name, *errors, fit_time(samples[0], None, regularizer=Penalty())]

    header = ["density", "Penalty()", "scipy's gaussian_kde", "s"]
    table("Mean L1 error, 4 samples of 1,200", header, (row(*item) for item in mixtures.items()))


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


if __name__ == "__main__":
    parts = (
        against_peers,
        small_samples,
        growth,
        evaluation,
        equivariance,
        grid_scheme,
        total_variation,
        sweep,
    )
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
