"""How often the bare call keeps the Hellinger fit, on samples from inside its class."""

import numpy as np
from harness import table
from scipy import stats

import rdens

DENSITIES = {
    "uniform": stats.uniform(),
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "beta(2, 5)": stats.beta(2, 5),
    "t(3)": stats.t(3),
    "lognormal, sigma 0.5": stats.lognorm(0.5),
    "lognormal, sigma 1": stats.lognorm(1),
}
SAMPLES = {20: 600, 100: 600, 1000: 600, 10_000: 300, 100_000: 60}


def keeps_hellinger(truth, n, kind, rng):
    x, weights = truth.rvs(n, random_state=rng), rng.exponential(size=n) if kind == "weighted" else None
    if kind == "rounded":
        step = np.ptp(truth.ppf([0.25, 0.75])) / 10
        x = (np.floor(x / step) + 0.5) * step
    res = rdens.KDEConvex(x, weights=weights).fit()
    return (res.alpha, res.regularizer, res.scale) == (0.5, rdens.Concave(), None)


def row(name, truth, rng):
    kept = {
        (n, kind): np.mean([keeps_hellinger(truth, n, kind, rng) for _ in range(count // 3)])
        for n, count in SAMPLES.items()
        for kind in ("plain", "rounded", "weighted")
    }
    by_size = [np.mean([share for key, share in kept.items() if key[0] == n]) for n in SAMPLES]
    by_kind = [
        np.average([kept[n, kind] for n in SAMPLES], weights=list(SAMPLES.values()))
        for kind in ("plain", "rounded", "weighted")
    ]
    return [name, *(100 * float(share) for share in by_size + by_kind)]


if __name__ == "__main__":
    rng = np.random.default_rng(2027)
    header = ["density", *(f"n = {n:,}" for n in SAMPLES), "plain", "rounded", "weighted"]
    table("Hellinger fit kept, %", header, (row(*item, rng) for item in DENSITIES.items()))
