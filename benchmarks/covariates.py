"""Densities given covariates: accuracy on real and simulated tables, and speed.

    python benchmarks/covariates.py FOLDER [real] [parametric] [speed] [large] [tuning]

`real` needs the peers' scores, which `covariate_peers.py` leaves in FOLDER. `speed` needs R with gamlss, and
ngboost. The fit was tuned on the tables whose name has an even CRC-32, which `tuning` selects.
"""

import pickle
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from covariate_peers import crps, folds, stored_tables
from harness import in_r, table
from scipy import optimize, special, stats

from rdens import Intervals, KDEConvex

LEVELS = np.array([0.5, 0.9, 0.98])


def held_out(frame):
    """The log score and the PIT of each held-out row, and the CRPS of the first hundred."""
    parts = []
    for held in folds(frame):
        rows = KDEConvex(frame["y"][~held], exog=frame[~held].iloc[:, 1:]).fit().predict(frame[held])
        y = frame["y"][held].to_numpy()
        first = crps(rows[:100].rvs((20, min(len(y), 100)), 0), y[:100])
        parts.append((rows.loglikeobs(y), rows.cdf(y), np.flatnonzero(held), first))
    return *(np.concatenate(part) for part in list(zip(*parts, strict=True))[:3]), parts[0][3]


def errors_by_thirds(x, covered):
    """Coverage less its level, in standard errors, in each third of each numeric covariate."""
    for _, column in x.select_dtypes("number").items():
        thirds = np.quantile(column, [1 / 3, 2 / 3]).searchsorted(column)
        for inside in (thirds == k for k in np.unique(thirds)):
            yield stats.binom.cdf(covered[inside].sum(axis=0) - [[0], [1]], inside.sum(), LEVELS)


def real(folder):
    rows, leads, coverage, chances, ratios = [], [], [], [], []
    for name, frame, stem in stored_tables(folder, "tuning" in sys.argv):
        scores, places, held, errors = held_out(frame)
        saved = pickle.loads(Path(f"{stem}.log").read_bytes())
        peers = pd.Series(
            {peer: np.concatenate([fold[peer][:-1] for fold in saved]).mean() for peer in saved[0]}
        )
        leads.append(scores.mean() - peers[np.isfinite(peers)])
        covered = np.abs(places[:, None] - 0.5) < LEVELS / 2
        coverage.append(covered.mean(axis=0))
        chances += errors_by_thirds(frame.iloc[held, 1:], covered)
        if (path := Path(f"{stem}.crps")).exists():
            ratios.append(errors.mean() / np.mean(pickle.loads(path.read_bytes())))
        rows.append([name, *frame.shape, leads[-1].min(), leads[-1].idxmin()])
    table("Lead in held-out log score", ["table", "rows", "columns", "lead", "best peer"], rows)
    leads = pd.DataFrame(leads).assign(best=lambda leads: leads.min(axis=1))
    summary = ([peer, lead.count(), lead.mean(), lead.median(), lead.min()] for peer, lead in leads.items())
    table("Over each peer", ["peer", "tables", "mean", "median", "least"], summary)
    at_most, below = np.swapaxes(chances, 0, 1)
    outside = 100 * np.mean((at_most < 0.025) | (below > 0.975), axis=0)
    found = zip(100 * LEVELS, 100 * np.mean(coverage, axis=0), outside, strict=True)
    table(f"Coverage, and {len(chances)} thirds", ["level", "covered", "thirds beyond 95% limits, %"], found)
    print(
        "CRPS over treeffuser's, geometric mean:",
        stats.gmean(ratios),
        "below 1 on",
        np.less(ratios, 1).sum(),
        "of",
        len(ratios),
    )


def weibull_scores(p, x, time, seen):
    z = (np.log(time) - x @ p[1:]) * np.exp(p[0])
    return seen * (z + p[0] - np.log(time)) - np.exp(z)


def drawn(family, rng, n):
    """Three covariates, the response, and the scores of the right model for it on other such rows."""
    x = rng.normal(size=(n, 3))
    x[:, 2] = x[:, 2] > 0
    line, design, kept = x @ [0.6, -0.4, 0.5], sm.add_constant(x), slice(1000)
    if family == "normal":
        fit = sm.OLS((y := rng.normal(1 + 2 * line))[kept], design[kept]).fit()
        return x, y.__getitem__, stats.norm.logpdf(y, fit.predict(design), fit.scale**0.5)
    if family == "Poisson":
        fit = sm.Poisson((y := rng.poisson(np.exp(1 + line)))[kept], design[kept]).fit(disp=0)
        return x, y.__getitem__, stats.poisson.logpmf(y, fit.predict(design))
    if family == "logistic":
        fit = sm.Logit((y := rng.binomial(1, special.expit(2 * line)))[kept], design[kept]).fit(disp=0)
        return x, y.__getitem__, stats.bernoulli.logpmf(y, fit.predict(design))
    event, end = np.exp(line) * rng.weibull(1.5, n), rng.exponential(3, n)
    y, seen = np.minimum(event, end), event <= end
    best = optimize.minimize(
        lambda p: -weibull_scores(p, design[kept], y[kept], seen[kept]).mean(), np.zeros(5)
    )
    return (
        x,
        lambda rows: Intervals.right_censored(y[rows], seen[rows]),
        weibull_scores(best.x, design, y, seen),
    )


def parametric(_):
    def losses(family, seed):
        rng, kept, held = np.random.default_rng(seed), slice(1000), slice(1000, None)
        x, response, scores = drawn(family, rng, 11_000)
        for columns in (x, np.column_stack((x, rng.normal(size=(len(x), 10))))):
            rows = KDEConvex(response(kept), exog=columns[kept]).fit().predict(columns[held])
            yield np.mean(scores[held] - rows.loglikeobs(response(held)))

    families = "normal", "Poisson", "logistic", "Weibull"
    rows = (
        [family, *np.mean([list(losses(family, seed)) for seed in range(10)], axis=0)] for family in families
    )
    table("Log score lost to the right model, n = 1,000", ["model", "3 covariates", "with 10 idle"], rows)


def curved(n):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, 5))
    return x, np.exp(
        (np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] / 2 + rng.normal(size=n) * np.exp(x[:, 3] / 3)) / 3
    )


def timed(call):
    start = time.process_time()
    return call(), time.process_time() - start


def speed(_):
    from ngboost import NGBRegressor

    def ours(x, y):
        return min(timed(KDEConvex(y, exog=x).fit)[1] for _ in range(3))

    x, y = curved(500)
    kernel = timed(lambda: sm.nonparametric.KDEMultivariateConditional([y], x, "c", "c" * 5, "cv_ml"))[1]
    rows = [["KDEMultivariateConditional", 500, kernel, ours(x, y)]]
    x, y = curved(3000)
    rows.append(["NGBoost", 3000, timed(lambda: NGBRegressor(verbose=False).fit(x, y))[1], ours(x, y)])
    side = "+".join(f"pb(X{k})" for k in range(1, 6))
    call = f"gamlss(y ~ {side}, ~ {side}, family = BCTo, data = d)"
    code = f"library(gamlss); d <- data.frame(y, x); system.time({call})[[1]]"
    rows.append(["gamlss", 3000, in_r(code, x=x, y=y)[0], rows[-1][-1]])
    table("Seconds", ["peer", "rows", "peer", "rdens", "ratio"], ([*row, row[2] / row[3]] for row in rows))


def large(_):
    from sklearn.ensemble import HistGradientBoostingRegressor

    def row(n):
        x, y = curved(n)
        res, seconds = timed(KDEConvex(y, exog=x).fit)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        quantiles = timed(lambda: res.predict(x[:100_000]).ppf([[0.05], [0.5], [0.95]]))[1]
        return [n, seconds, memory, quantiles, timed(lambda: HistGradientBoostingRegressor().fit(x, y))[1]]

    header = ["rows", "fit", "peak GB", "3 quantiles of 100,000 rows", "boosted trees"]
    table("Seconds", header, map(row, (100_000, 1_000_000)))


if __name__ == "__main__":
    for part in (real, parametric, speed, large):
        if part.__name__ in sys.argv:
            part(sys.argv[1])
