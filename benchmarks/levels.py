"""The level and power of the tests on awkward data: `python benchmarks/levels.py [comparing] [testing]`.

Each row gives the percentage of samples that are rejected at the 5% level.
"""

import sys
import warnings

import numpy as np
from harness import seconds, table

import rdens
from rdens import Intervals, KDEConvex


def censored(x, limit, entry=None):
    return Intervals.right_censored(np.minimum(x, limit), x <= limit, entry)


def entered(x, rng, n, latest):
    entry = rng.uniform(0, latest, x.size)
    seen = np.flatnonzero(x > entry)[:n]
    return censored(x[seen], entry[seen] + rng.uniform(0, 3 * x.mean(), n), entry[seen])


def reported(x, rng, n):
    limit = rng.uniform(0, 3 * x.mean(), x.size)
    seen = np.flatnonzero(x <= limit)[:n]
    return Intervals(x[seen], x[seen], window=(None, limit[seen]))


def inspected(x, rng):
    time = rng.uniform(0, 2.5 * x.mean(), x.size)
    return Intervals(np.where(x <= time, 0, time), np.where(x <= time, time, np.inf))


# Each takes a generator and the first sample's scale, and gives the arguments of `compare`.
PAIRS = {
    "plain, 40 and 60": lambda r, s: {"x": s * r.gamma(3, size=40), "y": r.gamma(3, size=60)},
    "60 with lognormal weights, and 300": lambda r, s: {
        "x": s * r.gamma(3, size=60),
        "y": r.gamma(3, size=300),
        "weights": (r.lognormal(size=60), None),
    },
    "100 with weights 1 / x, and 200": lambda r, s: {
        "x": (x := s * r.gamma(4, size=100)),
        "y": r.gamma(3, size=200),
        "weights": (1 / x, None),
    },
    "40 censored early, and 200 late": lambda r, s: {
        "x": censored(s * r.gamma(3, size=40), r.uniform(0, 5, 40)),
        "y": censored(r.gamma(3, size=200), r.uniform(0, 20, 200)),
    },
    "80 entering late, and 150 early": lambda r, s: {
        "x": entered(s * r.gamma(3, size=2000), r, 80, 5),
        "y": entered(r.gamma(3, size=2000), r, 150, 1),
    },
    "100 right-truncated, and 100": lambda r, s: {
        "x": reported(s * r.gamma(3, size=2000), r, 100),
        "y": r.gamma(3, size=100),
    },
    "counts, 40 and 200": lambda r, s: {"x": r.poisson(s * 0.5, 40), "y": r.poisson(0.5, 200)},
    "80% zeros, 60 and 200": lambda r, s: {
        "x": r.gamma(3, size=60) * (r.random(60) < 0.2 * s),
        "y": r.gamma(3, size=200) * (r.random(200) < 0.2),
    },
}


def comparing(samples=1000):
    def rejected(make, scale, count):
        rng, pvalues = np.random.default_rng(19), []
        for seed in range(count):
            given = make(rng, scale)
            weights = given.get("weights", (None, None))
            models = [KDEConvex(given[name], weights=w) for name, w in zip("xy", weights, strict=True)]
            pvalues.append(rdens.comparison._Test(models, {}, rdens.comparison.Plan(199, (seed,)))().pvalue)
        return 100 * np.mean(np.array(pvalues) <= 0.05)

    rows = (
        [name, rejected(make, 1, samples), rejected(make, 1.5, samples // 5)] for name, make in PAIRS.items()
    )
    table("compare", ["samples", "level", "power at 1.5 times the scale"], rows)
    rng = np.random.default_rng(0)
    pair = [censored(rng.gamma(1.5, size=n), rng.uniform(0, 6, n)) for n in (138, 90)]
    print(f"\n228 censored rows, with both fits: {seconds(lambda: rdens.compare(*pair).pvalue):.2f} s")


def values(rng, n, apart):
    """With one mode they are exponential: on the edge of the class, where a test is likeliest to reject."""
    return rng.exponential(1.5, n) + apart * (rng.random(n) < 0.5)


# Each takes a generator and the distance between two modes, and gives the arguments of `KDEConvex`.
SAMPLES = {
    "5,000 rounded": lambda r, a: {"endog": np.round(values(r, 5000, a))},
    "300 with lognormal weights": lambda r, a: {"endog": values(r, 300, a), "weights": r.lognormal(size=300)},
    "300 with an atom": lambda r, a: {"endog": values(r, 300, a) * (r.random(300) < 0.7), "atoms": 0},
    "300 right-censored": lambda r, a: {"endog": censored(values(r, 300, a), r.uniform(0, 12, 300))},
    "300 entering late": lambda r, a: {"endog": entered(values(r, 3000, a), r, 300, 1)},
    "500 of current status": lambda r, a: {"endog": inspected(values(r, 500, 2 * a), r)},
}


def testing(samples=1000):
    """The critical value comes from two resamples of each sample, pooled."""

    def rejected(make, apart, count):
        rng = np.random.default_rng(19)
        tests = [KDEConvex(**{"alpha": 1} | make(rng, apart)).fit().test_fit(2, rng) for _ in range(count)]
        critical = np.quantile(np.concatenate([test.null_distribution for test in tests]), 0.95)
        return 100 * np.mean([test.statistic > critical for test in tests])

    rows = (
        [name, rejected(make, 0, samples), rejected(make, 4, samples // 10)] for name, make in SAMPLES.items()
    )
    table("test_fit", ["sample", "level", "power against two modes"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", rdens.MisfitWarning)
    for part in (comparing, testing):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
