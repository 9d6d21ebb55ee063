"""Windows: delayed entry, deductibles and reporting delays."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import rdens
from rdens import ConvexMixture, Decreasing, Intervals, KDEConvex, Penalty
from rdens.data.reading import from_surv, read_observations

INF, LAW = np.inf, stats.gamma(3)
LEVELS = np.array([0.1, 0.5, 0.9])


def entered(n, seed=0, law=LAW):
    rng = np.random.default_rng(seed)
    x, entry = law.rvs(5 * n, random_state=rng), rng.uniform(-1, 5, 5 * n).clip(0)
    seen = np.flatnonzero(x > entry)[:n]
    x, lost = x[seen], entry[seen] + rng.uniform(0, 12, n)
    return np.minimum(x, lost), x <= lost, entry[seen]


def reported(n, seed=0, width=INF):
    rng = np.random.default_rng(seed)
    x, limit = LAW.rvs(20 * n, random_state=rng), rng.uniform(0, 16, 20 * n)
    seen = np.flatnonzero((x <= limit) & (x > limit - width))[:n]
    return Intervals(x[seen], x[seen], window=(limit[seen] - width, limit[seen]))


KINDS = {
    "delayed entry": Intervals.right_censored(*entered(2000)),
    "reporting delay": reported(2000),
    "both": reported(2000, width=6),
}
MODELS = [{}, {"alpha": 1}, {"alpha": 0.5}, {"scale": "log"}, {"alpha": 1, "regularizer": Penalty(1, 3)}]


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_every_model_recovers_the_law(kind, model, tmp_path):
    res = KDEConvex(KINDS[kind], **model).fit()
    assert_allclose(res.cdf(LAW.ppf(LEVELS)), LEVELS, atol=0.04)
    assert not res._estimate.misfit.rejected and res.llf == pytest.approx(res.loglikeobs(KINDS[kind]).sum())
    res.save(tmp_path / "fit.json")
    copy = rdens.load(tmp_path / "fit.json")
    assert copy.certificate.verify() and copy.llf == res.llf


def test_the_log_concave_fit_is_as_likely_as_the_best_gamma():
    time, event, entry = entered(300)

    def loss(logs):
        law = stats.gamma(1 + np.exp(logs[0]), scale=np.exp(logs[1]))
        return -(np.where(event, law.logpdf(time), law.logsf(time)) - law.logsf(entry)).sum()

    best = optimize.minimize(loss, [0.7, 0])
    assert 0 < KDEConvex(Intervals.right_censored(time, event, entry), 1).fit().llf + best.fun < 12


@pytest.mark.parametrize("seed", range(5))
def test_the_product_limit_estimates(seed):
    time, event, entry = entered(80, seed)
    time, entry = np.ceil(4 * time), np.floor(4 * entry)
    times = np.unique(time[event])[:, None]
    hazards = ((time == times) & event).sum(axis=1) / ((entry < times) & (times <= time)).sum(axis=1)
    x, levels = read_observations(Intervals.right_censored(time, event, entry)).empirical()
    assert_allclose(1 - levels[x.searchsorted(times[:, 0], "right") - 1], np.cumprod(1 - hazards), atol=1e-9)

    data = reported(60, seed)  # Lynden-Bell's runs backwards in time
    values = np.sort(data.lower)[:0:-1, None]
    ratios = 1 - 1 / ((data.lower <= values) & (values <= data.window[1])).sum(axis=1)
    x, levels = read_observations(data).empirical()
    assert_allclose(levels[x.searchsorted(values[:, 0])], np.cumprod(ratios), atol=1e-6)


def test_one_deductible_is_a_bound_and_the_summary_says_so():
    losses = 500 + np.random.default_rng(0).exponential(300, 400)
    data = Intervals(losses, losses, window=(500, None))
    for model in {"regularizer": Decreasing()}, {"alpha": 1}:
        res, plain = KDEConvex(data, **model).fit(), KDEConvex(losses, bounds=(500, None), **model).fit()
        assert_allclose(res.cdf(losses), plain.cdf(losses), atol=1e-5)
    res = KDEConvex(data).fit()
    assert "conditional on a value above 500" in str(res.summary())
    assert res.predictive().cdf(500) == res.smooth().cdf(500) == 0
    assert res.conf_int(0.0001, of="ppf")[0, 0] == 500


@pytest.mark.parametrize("lowest", [0, 1])
def test_counts_without_their_zeros(lowest):
    x = np.random.default_rng(0).poisson(2, 3000)
    res = KDEConvex(Intervals(x[x > 0], x[x > 0], window=(lowest, None))).fit()
    truth = stats.poisson(2).pmf([1, 2, 3]) / stats.poisson(2).sf(0)
    assert res.pmf(0) == 0 and res.pmf([1, 2, 3]) == pytest.approx(truth, abs=0.025)


def test_containers_weights_and_open_windows():
    time, event, entry = entered(200)
    expected = KDEConvex(Intervals.right_censored(time, event, entry), 1).fit().cdf(time)
    frame = pd.DataFrame({"t": time, "e": event, "entry": entry}).sample(frac=1, random_state=0)
    frame.loc[999] = 3, True, np.nan
    with_missing = Intervals.right_censored(frame.t, frame.e.astype(float), frame.entry)
    models = [
        KDEConvex(with_missing, 1, missing="drop"),
        KDEConvex(from_surv(np.column_stack((entry, time, event)), "counting"), 1),
        KDEConvex(Intervals.right_censored(time, event, entry), 1, freq_weights=np.full(200, 3)),
    ]
    for model in models:
        assert_allclose(model.fit().cdf(time), expected, atol=1e-6)
    assert KDEConvex(Intervals(time, time, window=(None, None)), 1).fit().certificate.scope == "exact"


def test_a_mixture_recovers_its_weights(tmp_path):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(3000) < 0.5, rng.gamma(4, 0.5, 3000), rng.normal(8, 1, 3000))
    entry = rng.uniform(0, 7, 3000)
    res = ConvexMixture(Intervals(x[x > entry], x[x > entry], window=(entry[x > entry], None))).fit()
    assert res.weights_ == pytest.approx([0.5, 0.5], abs=0.06) and res.predict().mean() > 0.7
    res.save(tmp_path / "fit.json")
    assert rdens.load(tmp_path / "fit.json").llf == res.llf


def test_intervals_and_pictures():
    res, x = KDEConvex(Intervals.right_censored(*entered(300)), 1).fit(), LAW.ppf(LEVELS)
    for of, truth in ("sf", LAW.sf(x)), ("hazard", LAW.pdf(x) / LAW.sf(x)):
        low, high = res.conf_int(x, of=of).T
        assert (low < truth).all() and (truth < high).all() and (high < 2.5 * truth).all()
    steps = res.plot("sf").lines[0]
    assert steps.get_label() == "Kaplan-Meier" and np.interp(x[1], *steps.get_data()) == pytest.approx(
        0.5, 0.2
    )


@pytest.mark.parametrize(
    ("lower", "upper", "window", "message"),
    [
        ([1, 2, 3], [1, 2, 3], (1.5, None), "outside their own windows"),
        ([1, 2, 3], [1, 2, 3], 0, "must be a pair"),
        ([1, 2, 3], [1, 2, 3], (4, 0), "is empty"),
        ([1, 2, 3], [1, 2, 3], ([0, 0], None), "one length"),
        ([1, 2, 5, 6], [1, 2, 5, 6], ([0, 0, 4, 4], [3, 3, 7, 7]), "no window reaches across 3"),
        ([1, 2, 3], [1, 2, 3], (None, [1, 2, 3]), "same end of its own window"),
        ([1, 2, 3], INF, ([0, 1, 2], None), "same end of its own window"),
    ],
)
def test_refusals(lower, upper, window, message):
    with pytest.raises(ValueError, match=message):
        KDEConvex(Intervals(lower, upper, window=window))


def test_intervals_are_wide_where_few_windows_reach():
    rng = np.random.default_rng(0)
    x = LAW.rvs(1500, random_state=rng)
    entry = np.where(np.arange(x.size) < 8, 0, 2)
    res = KDEConvex(Intervals(x[x > entry], x[x > entry], window=(entry[x > entry], None))).fit()
    ((low, high),) = res.conf_int(2, of="cdf")
    assert low < LAW.cdf(2) < high and high - low > 0.35  # about as for eight rows


def test_a_window_that_opens_just_below_a_point_holds_it():
    x = 5000.0 * np.random.default_rng(0).poisson(2, 500)
    res = KDEConvex(Intervals(x, x, window=(-1, None))).fit()
    assert res.pmf(0) == pytest.approx(np.mean(x == 0), abs=0.03)


def test_atoms_that_empty_the_risk_set_are_refused():
    x = np.r_[np.zeros(9), 2, 3, 5, 8]
    with pytest.raises(ValueError, match="take all the probability"):
        KDEConvex(Intervals(x, x, window=(np.where(x > 0, 1, -1), None)), 1, atoms=0)
