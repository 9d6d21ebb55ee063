"""The far tail: `python benchmarks/tails.py [extremes] [quantiles] [heights] [truncation] [channing]`."""

import sys
from functools import partial

import numpy as np
from densities import normals
from harness import in_r, seconds, table
from scipy import stats

from rdens import Intervals, KDEConvex
from rdens.data.reading import read_observations

# The tail's model was shaped on the first eight, with other seeds.
TAILS = {
    "normal": stats.norm(),
    "exponential": stats.expon(),
    "gamma(3)": stats.gamma(3),
    "lognormal": stats.lognorm(1),
    "t(3)": stats.t(3),
    "Pareto(1.5)": stats.pareto(1.5),
    "Gumbel": stats.gumbel_r(),
    "t(6)": stats.t(6),
    "inverse Gaussian": stats.invgauss(1),
    "Weibull(2.5)": stats.weibull_min(2.5),
    "inverse gamma(3)": stats.invgamma(3),
    "Burr(2, 2)": stats.burr12(2, 2),
}
BIMODAL = normals(0.5, [0, 3], 1)
COVERED = {name: TAILS[name] for name in ("normal", "lognormal", "Pareto(1.5)")}
COVERED |= {"bimodal": BIMODAL, "counts": stats.nbinom(3, 0.3)}
LEVELS = np.array([0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999])
SURVIVAL = {
    "Weibull(1.5)": stats.weibull_min(1.5),
    "Weibull(3)": stats.weibull_min(3),
    "gamma(5)": stats.gamma(5),
    "lognormal(0.6)": stats.lognorm(0.6),
}


def draws(law, n, count):
    """By interpolating the quantile function of a mixture, which is slow."""
    rng, grid = np.random.default_rng([n, 19]), np.linspace(-6, 6, 20_001)
    if hasattr(law, "rvs"):
        return law.rvs((count, n), random_state=rng)
    return np.interp(rng.normal(size=(count, n)), grid, law.ppf(stats.norm.cdf(grid)))


def extremes(samples=60, level=0.999):
    def by_pareto(x):
        start = np.quantile(x, 0.9)
        shape, _, scale = stats.genpareto.fit(x[x > start] - start, floc=0)
        excess = stats.genpareto.isf((1 - level) / 0.1, shape, scale=scale)
        return start + excess, start + (excess + scale) / (1 - shape) if shape < 1 else np.inf

    def ours(x):
        new = KDEConvex(x).fit().predictive()
        return new.ppf(level), new.expected_shortfall(level)

    def ratios(law, n):
        truth = law.ppf(level), law.expect(lb=law.ppf(level), conditional=True)
        errors = [np.abs(np.subtract([ours(x), by_pareto(x)], truth)) for x in draws(law, n, samples)]
        return np.divide(*np.median(errors, axis=0))

    found = {name: np.concatenate([ratios(law, n) for n in (1000, 10_000)]) for name, law in TAILS.items()}
    found["geometric mean"] = stats.gmean(list(found.values()))
    header = [f"{what}, n = {n}" for n in ("1,000", "10,000") for what in ("quantile", "shortfall")]
    rows = ([name, *values.tolist()] for name, values in found.items())
    table("Median error at 0.999, over that of a generalised Pareto fit", ["law", *header], rows)


def quantiles(samples=300):
    def row(name, n):
        ranks = stats.binom.ppf([[0.025], [0.975]], n, LEVELS).astype(int) + np.array([[-1], [0]])
        inside, truth = (ranks[0] >= 0) & (ranks[1] < n), COVERED[name].ppf(LEVELS)
        data = np.sort(draws(COVERED[name], n, samples))
        ends = np.array([KDEConvex(x).fit().conf_int(LEVELS, of="ppf") for x in data])
        covered = ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0)
        ours, theirs = np.diff(ends[:, inside])[..., 0], np.diff(data[:, ranks[:, inside]], axis=1)[:, 0]
        return [
            name,
            n,
            *(100 * covered).tolist(),
            np.mean(ours.mean(axis=0) + 1e-9) / np.mean(theirs + 1e-9),
        ]

    rows = (row(name, n) for name in COVERED for n in (100, 1000, 10_000))
    table("Coverage of quantiles", ["law", "n", *map(str, LEVELS), "width over order statistics'"], rows)


def heights(samples=300):
    def covered(data, x, truth, of="pdf"):
        ends = np.array([KDEConvex(**given).fit().conf_int(x, of=of) for given in data])
        return (100 * ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0)).tolist()

    def rows():
        for n in 200, 500, 2000:
            data, x = [{"endog": x} for x in draws(BIMODAL, n, samples)], np.array([0, 1.5, 3])
            yield [f"density at a mode, the valley and a mode, n = {n}", *covered(data, x, BIMODAL.pdf(x))]
        law, x = stats.gamma(4), stats.gamma(4).ppf([0.1, 0.5, 0.9])
        data = [{"endog": x, "weights": 1 / x} for x in draws(stats.gamma(5), 500, samples)]
        yield ["density under weights 1 / x", *covered(data, x, law.pdf(x))]
        data = [{"endog": x} for x in draws(law, 500, samples)]
        yield ["hazard", *covered(data, x, law.pdf(x) / law.sf(x), "hazard")]

    table("Coverage at three points", ["interval", "first", "second", "third"], rows())


def truncated(law, side, n, rng):
    x = law.rvs(10 * n, random_state=rng)
    if side == "right":
        limit = rng.uniform(0, law.ppf(0.9999), x.size)
        seen = np.flatnonzero(x <= limit)[:n]
        return Intervals(x[seen], x[seen], window=(None, limit[seen]))
    entry = rng.uniform(0, law.ppf(0.7), x.size)
    seen = np.flatnonzero(x > entry)[:n]
    x, lost = x[seen], entry[seen] + rng.uniform(0, law.ppf(0.999), n)
    return Intervals.right_censored(np.minimum(x, lost), x <= lost, entry[seen])


def truncation(samples=60):
    def row(name, side):
        law, rng, errors = SURVIVAL[name], np.random.default_rng(19), []
        at = np.linspace(0, law.ppf(0.999), 500)
        for data in (truncated(law, side, 300, rng) for _ in range(samples)):
            x, levels = read_observations(data).empirical()
            fitted = [KDEConvex(data, alpha).fit().cdf(at) for alpha in (None, 1)]
            errors.append(np.abs([*fitted, np.append(0, levels)[x.searchsorted(at, "right")]] - law.cdf(at)))
        *ours, theirs = np.mean(errors, axis=(0, 2))
        return [name, side, *(np.array(ours) / theirs).tolist()]

    rows = (row(name, side) for side in ("left", "right") for name in SURVIVAL)
    table("Integrated error over the product-limit estimate's", ["law", "truncated", "bare", "alpha=1"], rows)
    data = truncated(SURVIVAL["Weibull(1.5)"], "left", 10**6, np.random.default_rng(0))
    sort = seconds(partial(np.sort, data.lower))
    rows = (
        [str(alpha), seconds(lambda a=alpha: KDEConvex(data, a).fit(), 3) / sort] for alpha in (None, 1, 0.5)
    )
    table("A million truncated and censored rows", ["alpha", "sorts"], rows)


def channing():
    read = "d <- subset(boot::channing, exit > entry); "
    entry, time, event = in_r(read + "c(d$entry, d$exit, d$cens)").reshape(3, -1)
    months = 12 * np.arange(70, 101, 5)
    code = "s <- summary(survival::survfit(survival::Surv(entry, exit, cens) ~ 1, d), times = months)"
    theirs = in_r(read + code + "; c(s$surv, s$lower, s$upper)", months=months).reshape(3, -1)
    ours = KDEConvex(Intervals.right_censored(time, event, entry)).fit().sf(months)
    rows = np.vstack((months / 12, ours, theirs)).T.tolist()
    table(
        "Survival at Channing House", ["age", "bare call", "survfit", "its lower end", "its upper end"], rows
    )


if __name__ == "__main__":
    for part in (extremes, quantiles, heights, truncation, channing):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
