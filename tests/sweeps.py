"""Seeded hard cases. The tests run a few; benchmarks/sweep.py runs thousands."""

import numpy as np

import rdens


def awkward_sample(rng, n, extreme=True):
    """Values and weights (or None), of one of the kinds that break estimators.

    `extreme` puts outliers up to 1e9 deviations away and spreads weights over 12 orders, not 1e3 and 3.
    """
    kind = rng.choice(["normal", "gamma", "uniform", "cauchy", "outlier", "ties", "ulps", "two modes"])
    x = {
        "gamma": lambda: rng.gamma(rng.uniform(0.3, 4), size=n),
        "uniform": lambda: rng.random(n),
        "cauchy": lambda: rng.standard_cauchy(n),
        "ties": lambda: np.round(rng.standard_t(4, n) * 10 ** rng.uniform(-0.5, 1.5)),
        "two modes": lambda: rng.normal(size=n) + 8 * rng.integers(2, size=n),
    }.get(kind, lambda: rng.normal(size=n))()
    if kind == "outlier":
        x[0] = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 9 if extreme else 3)
    x = x * 10 ** rng.uniform(-6, 6)
    if kind == "ulps":
        x[1::2] = np.nextafter(x[: n - 1 : 2], np.inf)
    if np.ptp(x) == 0:
        x[0] += 1 + abs(x[0])
    weights = 10 ** rng.uniform(-12 if extreme else -3, 0, n) if rng.random() < 0.35 else None
    return x, weights


def concave_case(seed, largest=100_000):
    rng = np.random.default_rng(seed)
    x, weights = awkward_sample(rng, int(2 * (largest / 2) ** rng.random()))
    return rdens.KDEConvex(x, rng.choice([0.25, 0.5, 0.75, 0.999, 1, 1.001, 1.5, 2]), weights=weights)


def grid_case(seed, most_nodes=5000, extreme=False):
    rng = np.random.default_rng(seed)
    x, weights = awkward_sample(rng, int(10 ** rng.uniform(1, 4)), extreme)
    alpha = rng.choice([2, 1.5, 1, 0.5, 0, -1, -2, rng.uniform(-2, 2)])
    grid = None if rng.random() < 0.35 else int(20 * (most_nodes / 20) ** rng.random())
    span, kind = np.ptp(x), rng.integers(10)
    bounds = (x.min() - 0.2 * span, x.max() + 0.1 * span) if rng.random() < 0.25 else (x.min(), x.max())
    if kind < 3:
        regularizer = [rdens.Concave(), rdens.Concave(), rng.choice([rdens.Decreasing, rdens.Increasing])()][
            kind
        ]
    else:
        p, order = (1 if kind < 8 else 2), rng.integers(1, 4)
        spread = np.subtract(*np.quantile(x, [0.8, 0.2])) or span
        lam = 10 ** rng.uniform(-7, 3) * spread ** (order * p - 1 + (alpha - 1) * (p - 1))
        regularizer = rdens.Penalty(p, order, lam)
    return rdens.KDEConvex(x, alpha, regularizer, weights=weights, bounds=bounds, grid=grid)


def refusal_is_due(model, error):
    """Whether a NoSolutionError is right, by the conditions of docs/limits.md, worked out afresh."""
    problem = model._statement.problem()
    (x, w), (low, high), (term,) = problem.sample.distinct, problem.domain[0], model.regularizer.terms()
    if problem.grid is not None:
        nodes = problem.given_nodes()[0]
        touched = np.flatnonzero([w @ np.interp(x, nodes, hat) > 1e-10 for hat in np.eye(nodes.size)])
        return term.order > 1 and term.p is not None and touched.size <= 2
    if term.p is None and term.order == 1:
        return x[0] == low if term.sign > 0 else x[-1] == high
    if (term.p, term.order) == (1, 1):
        return model.regularizer.lam < max(w.max() / 2, w[0] * (x[0] == low), w[-1] * (x[-1] == high))
    if "atom of mass" not in str(error):
        return x.size == 2 and term.order == 3
    return model.alpha <= 0 and _keeps_an_atom(model, x, w, float(str(error).split(" at ")[-1].split(",")[0]))


def _keeps_an_atom(model, x, w, place):
    """On grids that close in on the named point, the mass beside the mode must not shrink with the cells."""
    (low, high), centre = model._statement.problem().domain[0], x[np.abs(x - place).argmin()]
    spread, masses = max(np.subtract(*np.quantile(x, [0.8, 0.2])), 1e-4 * (high - low)), []
    for finest in (1e-2 * spread, 1e-4 * spread):
        offsets = finest * np.sinh(np.linspace(0, np.arcsinh((high - low) / finest), 150))
        nodes = np.unique(np.r_[low, high, centre - offsets[:-1], centre + offsets[:-1]].clip(low, high))
        try:
            res = rdens.KDEConvex(x, model.alpha, model.regularizer, weights=w, grid=nodes).fit()
        except rdens.ConvergenceError as failure:
            res = failure.results
        beside = res.knots[np.clip(res.density.argmax() + np.array([-1, 1]), 0, res.knots.size - 1)]
        masses.append(np.diff(res.cdf(beside))[0])
    return masses[1] > max(0.1 * masses[0], 0.01)  # a density would give a hundredth of the first
