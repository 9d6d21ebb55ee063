"""How well smoothing, intervals, select_alpha and mixtures do, by simulation."""

import sys

import numpy as np
from accuracy import LEVELS, l1_error
from harness import table
from scipy import stats

import rdens

QUANTILES = [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99]
MONOTONE = {"regularizer": rdens.Decreasing(), "bounds": (0, None)}


def coverage(samples=2000):
    cases = {
        "normal, alpha 1": (stats.norm(), {"alpha": 1}),
        "normal, alpha 1/2": (stats.norm(), {}),
        "gamma(3), alpha 1": (stats.gamma(3), {"alpha": 1}),
        "gamma(3), alpha 1/2": (stats.gamma(3), {}),
        "t(3), alpha 1/2": (stats.t(3), {}),
        "exponential, Decreasing": (stats.expon(), MONOTONE),
        "normal, alpha 0, 300 nodes": (stats.norm(), {"alpha": 0, "grid": 300}),
        "exponential, Decreasing, 300 nodes": (stats.expon(), MONOTONE | {"grid": 300}),
        "Laplace, alpha 1": (stats.laplace(), {"alpha": 1}),
        "t(3), alpha 1 (wrong class)": (stats.t(3), {"alpha": 1}),
    }

    def row(truth, options, n):
        rng, x = np.random.default_rng(n + 1), truth.ppf(QUANTILES)
        draws = truth.rvs((samples, n), random_state=rng)
        lower, upper = np.array([rdens.KDEConvex(d, **options).fit().conf_int(x) for d in draws]).T
        f = truth.pdf(x)[:, None]
        return (100 * ((lower <= f) & (f <= upper)).mean(axis=1)).tolist()

    rows = ([name, n, *row(*case, n)] for name, case in cases.items() for n in (200, 2000))
    table("Coverage of 95% intervals at quantiles of the truth", ["data", "n", *map(str, QUANTILES)], rows)


def bootstrap_coverage(samples=200, n=500):
    def covered(seed, **options):
        res = rdens.KDEConvex(stats.expon().rvs(n, random_state=seed), **MONOTONE).fit()
        low, high = res.bootstrap(lambda fit: fit.pdf(0.7), 200, random_state=seed, **options).conf_int()
        return low <= np.exp(-0.7) <= high

    ways = {"data": {"source": "data"}, "smoothed, bandwidth 0.25": {"bandwidth": 0.25}}
    rows = ([name, 100 * np.mean([covered(s, **way) for s in range(samples)])] for name, way in ways.items())
    table("Coverage of percentile intervals for a Grenander fit", ["source", "%"], rows)


def smoothing(samples=100):
    def row(truth, alpha, n):
        draws = truth.rvs((samples, n), random_state=np.random.default_rng(n + 2))
        fits = [(x, res, res.smooth()) for x in draws for res in [rdens.KDEConvex(x, alpha).fit()]]
        restored = [abs(smooth.var() / x.var() - 1) < 1e-5 for x, _, smooth in fits]
        peaks = [smooth.pdf(smooth.mode()) / res.pdf(res.mode()) for _, res, smooth in fits]
        return [100 * np.mean(restored), *np.quantile(peaks, [0.5, 0.05, 0]).tolist()]

    cases = {
        "normal": stats.norm(),
        "gamma(2)": stats.gamma(2),
        "Laplace": stats.laplace(),
        "Cauchy": stats.cauchy(),
    }
    rows = (
        [name, alpha, n, *row(truth, alpha, n)]
        for name, truth in cases.items()
        for alpha in ((0.5,) if name == "Cauchy" else (1, 0.5))
        for n in (100, 1000, 10_000)
    )
    table(
        "Smoothing", ["data", "alpha", "n", "variance restored, %", "peak kept: median", "5%", "least"], rows
    )


def alpha_choice(samples=200, n=1000):
    alphas = [0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 1, 1.25, 1.5, 2]

    def row(truth):
        at, draws = truth.ppf(LEVELS), truth.rvs((samples, n), random_state=np.random.default_rng(3))
        chosen = [rdens.select_alpha(x) for x in draws]
        fixed = [
            l1_error(np.array([rdens.KDEConvex(x, a).fit().pdf(at) for x in draws]), truth.pdf(at)).mean()
            for a in alphas
        ]
        error = l1_error(np.array([choice.fit.pdf(at) for choice in chosen]), truth.pdf(at)).mean()
        values, counts = np.unique([choice.alpha for choice in chosen], return_counts=True)
        shares = ", ".join(
            f"{a:g}: {100 * count / samples:.0f}%" for a, count in zip(values, counts, strict=True)
        )
        return [error, alphas[np.argmin(fixed)], min(fixed), error / min(fixed), shares]

    cases = {"normal": stats.norm(), "t(3)": stats.t(3), "Cauchy": stats.cauchy()}
    header = ["data", "L1 error", "best fixed alpha", "its error", "ratio", "choices"]
    table("select_alpha", header, ([name, *row(truth)] for name, truth in cases.items()))


def mixtures():
    from sklearn.mixture import GaussianMixture

    def row(shape, shift, samples, n=600):
        errors = []
        for seed in range(samples):
            rng = np.random.default_rng(seed)
            labels = rng.random(n) < 0.4
            x = rng.gamma(shape, size=(n, len(shift))) + np.outer(labels, shift)
            guesses = (
                rdens.ConvexMixture(x, 2).fit().predict(),
                GaussianMixture(2, n_init=3, random_state=0).fit_predict(x),
            )
            errors.append([min(np.mean(guess == labels), np.mean(guess != labels)) for guess in guesses])
        return (100 * np.mean(errors, axis=0)).tolist()

    cases = [(2, [5], 100), (1.5, [4], 100), (3, [6], 100), (2, [4, 3], 12)]
    rows = (
        [f"gamma({shape}), shifted by {shift}", *row(shape, shift, samples)]
        for shape, shift, samples in cases
    )
    table("Misclassified, %", ["components", "ConvexMixture", "GaussianMixture"], rows)


if __name__ == "__main__":
    parts = coverage, bootstrap_coverage, smoothing, alpha_choice, mixtures
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
