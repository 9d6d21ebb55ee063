"""Random censored samples and models, for the tests and for benchmarks/censored.py."""

import warnings

import numpy as np
from scipy import stats

from rdens import Decreasing, Intervals, KDEConvex, MisfitWarning, Penalty

INF = np.inf
LAWS = [
    stats.weibull_min(1.5),
    stats.gamma(3),
    stats.lognorm(1),
    stats.expon(),
    stats.norm(8),
    stats.uniform(),
]
MODELS = [
    *[{"alpha": 1}, {"alpha": 0.5}] * 3,
    {"alpha": 0.75},
    {"alpha": 1.5},
    {"alpha": 1, "scale": "log", "bounds": (0, None)},
    {"regularizer": Decreasing(), "bounds": (0, None)},
    {"alpha": 1, "regularizer": Penalty(1, 3)},
    {"alpha": 1, "regularizer": Penalty(1, 2)},
    {"alpha": 0.5, "regularizer": Penalty(2, 2)},
    {"alpha": 1, "regularizer": Penalty(1, 1)},
]


def right(x, rng, end):
    cuts = np.minimum(rng.uniform(0, 4 * end, x.size), end)
    return np.minimum(x, cuts), np.where(x <= cuts, x, INF)


def left(x, rng, end):
    cuts = end * rng.choice([0.8, 1.0], x.size)
    return np.where(x < cuts, -INF, x), np.maximum(x, cuts)


def current_status(x, rng, end):
    visits = rng.uniform(0, 2 * end, x.size)
    return np.where(x <= visits, rng.choice([0, -INF]), visits), np.where(x <= visits, visits, INF)


def inspections(x, rng, end):
    visits = np.c_[
        np.zeros(x.size), rng.exponential(end / 3, (x.size, 4)).cumsum(axis=1), np.full(x.size, INF)
    ]
    rows, after = np.arange(x.size), (visits < x[:, None]).sum(axis=1)
    return visits[rows, after - 1], visits[rows, after]


def grouped(x, rng, end):
    step = x.std() * rng.uniform(0.2, 1.2)
    return np.floor(x / step) * step, np.floor(x / step + 1) * step


KINDS = [right, left, current_status, inspections, grouped]


def draw(seed):
    """The ends of a sample of which 5% to 90% lie beyond the censoring's reach, and a model."""
    rng = np.random.default_rng(seed)
    law, kind = LAWS[rng.integers(len(LAWS))], KINDS[seed % len(KINDS)]
    x = law.rvs(rng.choice([5, 10, 30, 100, 300, 1000]), random_state=rng)
    return kind(x, rng, law.ppf(rng.uniform(0.1, 0.95))), MODELS[rng.integers(len(MODELS))]


def is_undetermined(lower, upper, model):
    """Either all the mass could lie at a point, or the share of events does not rise with time."""
    on_log = model.get("scale") == "log"
    if "bounds" in model:
        with np.errstate(divide="ignore"):
            lower, upper = (np.log(ends.clip(0)) if on_log else ends.clip(0) for ends in (lower, upper))
    if lower.max() <= upper.min():
        return True
    early, late = lower == -INF, upper == INF
    return (early | late).all() and upper[early].mean() <= lower[late].mean()


def outcome(seed):
    """The fit, which has passed its certificate, or None where a refusal is due. Anything else raises."""
    (lower, upper), model = draw(seed)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", MisfitWarning)
            res = KDEConvex(Intervals(lower, upper), **model).fit()
    except ValueError as error:
        if "do not determine a density" in str(error) and is_undetermined(lower, upper, model):
            return None
        raise
    assert res.certificate.verify() and not is_undetermined(lower, upper, model)
    return res
