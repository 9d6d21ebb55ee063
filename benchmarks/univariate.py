"""Speed in one dimension, through the public API and with the certificate, as ratios within one run."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
import warnings
from contextlib import suppress

import numpy as np
from harness import has_r_package, in_r, seconds, table

import rdens
from rdens import Concave, Decreasing, KDEConvex, Penalty

RNG = np.random.default_rng(2027)


def fit_time(x, *arguments, solver=None, **options):
    return seconds(lambda: KDEConvex(x, *arguments, **options).fit(solver=solver))


def against_logcondens():
    def row(name, n):
        samples = [
            getattr(RNG, name)(*([2.5] if name == "gamma" else []), size=n)
            for _ in range(8 if n < 10**5 else 2)
        ]
        peer = in_r("apply(x, 1, function(row) seconds(logcondens::activeSetLogCon(row)))", x=samples).sum()
        ours = [sum(fit_time(x, alpha) for x in samples) for alpha in (1, 0.5)]
        return [name, n, 1e3 * ours[0] / len(samples), peer / ours[0], peer / ours[1]]

    if has_r_package("logcondens"):
        rows = (row(name, n) for name in ("normal", "gamma") for n in (100, 1000, 10**4, 10**5))
        table("Times faster than logcondens", ["data", "n", "ms", "alpha = 1", "alpha = 1/2"], rows)


def against_a_sort():
    def row(name, n, *arguments, **options):
        x = RNG.gamma(1.5, size=n)
        ratio = fit_time(x, *arguments, **options) / seconds(lambda: np.sort(x))
        tracemalloc.start()
        KDEConvex(x, *arguments, **options).fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return [name, n, ratio, peak / x.nbytes]

    rows = [
        *(row(f"Concave, alpha = {alpha}", n, alpha) for alpha in (1, 0.5) for n in (10**6, 10**7)),
        row("Grenander", 10**6, None, Decreasing(), bounds=(0, None)),
        *(row(f"taut string, lam = {lam}", 10**6, None, Penalty(1, 1, lam)) for lam in (1e-2, 1e-3, 1e-4)),
        row("Concave on 1,000 nodes", 10**6, grid=1000),
        row("TV of order 2 on 1,000 nodes", 10**6, None, Penalty(1, 2, 1e-3), grid=1000),
    ]
    table("Large samples", ["fit", "n", "time / numpy.sort", "memory allocated / input"], rows)


def evaluation():
    def row(alpha, order):
        res = KDEConvex(RNG.standard_t(6, 10_000), alpha).fit()
        q = RNG.random(10**6) if order == "random" else np.linspace(0, 1, 10**6)
        x, knots, values = res.ppf(q), res.knots, res.params
        interp = seconds(lambda: np.interp(x, knots, values))
        return [
            alpha,
            order,
            *(
                seconds(lambda m=m, at=at: m(at)) / interp
                for m, at in [(res.pdf, x), (res.cdf, x), (res.ppf, q)]
            ),
        ]

    rows = (row(alpha, order) for order in ("random", "sorted") for alpha in (0.5, 1, 0.75))
    table("Time at 1e6 points / numpy.interp", ["alpha", "points", "pdf", "cdf", "ppf"], rows)


def start_up():
    def run(code, cache):
        subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"NUMBA_CACHE_DIR": cache})

    with tempfile.TemporaryDirectory() as cache:
        fit = "import rdens; rdens.KDEConvex([0, 1, 3, 4, 9]).fit()"
        first = timeit.timeit(lambda: run(fit, cache), number=1)
        later, scipy = (
            seconds(lambda: run(fit, cache), 3, time.perf_counter),
            seconds(lambda: run("import scipy.stats", cache), 3, time.perf_counter),
        )
    table(
        "Import and fit / import scipy.stats",
        ["first process, compiling", "later"],
        [[first / scipy, later / scipy]],
    )


def by_hand(x, alpha, regularizer, count, solver):
    """The grid problem as a cvxpy user would write it, with the solver's default settings."""
    import cvxpy as cp

    nodes, step = np.linspace(x.min(), x.max(), count, retstep=True)
    cell, share = np.divmod(np.minimum((x - nodes[0]) / step, count - 1 - 1e-9), 1)
    weights = np.bincount(np.r_[cell, cell + 1].astype(int), np.r_[1 - share, share], count) / x.size
    g, (term,) = cp.Variable(count), regularizer.terms()
    psi = cp.exp(-g) if alpha == 1 else cp.inv_pos(g)
    objective, jumps = weights @ g + step * np.r_[0.5, np.ones(count - 2), 0.5] @ psi, cp.diff(g, term.order)
    if term.p is None:
        return cp.Problem(cp.Minimize(objective), [jumps >= 0]).solve(solver)
    penalty = regularizer.lam / step ** (term.order - 1) * cp.norm1(jumps)
    return cp.Problem(cp.Minimize(objective + penalty)).solve(solver)


def against_cvxpy(sizes=(300, 1000, 5000)):
    from cvxpy import SolverError

    x = RNG.gamma(3, size=2000)

    def row(name, regularizer, alpha, nodes):
        times = []
        for solver in ("ECOS", "CLARABEL"):
            with suppress(SolverError), warnings.catch_warnings(action="ignore"):
                times.append(seconds(lambda solver=solver: by_hand(x, alpha, regularizer, nodes, solver), 3))
        native = fit_time(x, alpha, regularizer, grid=nodes)
        return [name, alpha, nodes, 1e3 * native, min(times) / native if times else "both fail"]

    cases = {"Concave": Concave(), "TV, order 2": Penalty(1, 2, 0.01), "TV, order 3": Penalty(1, 3, 0.003)}
    rows = (row(*case, alpha, nodes) for case in cases.items() for alpha in (1, 0.5) for nodes in sizes)
    table("Native on a grid", ["fit", "alpha", "nodes", "ms", "times faster than ECOS and Clarabel"], rows)


def against_gss():
    def row(name, x):
        ours = fit_time(x, 1, Penalty(1, 3))
        return [name, 1e3 * ours, in_r("seconds(gss::ssden(~x))", x=x)[0] / ours]

    if has_r_package("gss"):
        two_modes = RNG.normal(size=1000) + 4 * RNG.integers(2, size=1000)
        cases = {
            "normal": RNG.normal(size=1000),
            "gamma": RNG.gamma(3, size=1000),
            "two modes": two_modes,
        }
        table(
            "A whole automatic fit, n = 1,000",
            ["data", "ms", "times faster than gss"],
            (row(*c) for c in cases.items()),
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", rdens.MisfitWarning)
    for part in against_logcondens, against_a_sort, evaluation, start_up, against_cvxpy, against_gss:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
