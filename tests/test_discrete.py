"""`step=` and `atoms=`, and discrete fits through every interface."""

import cvxpy as cp
import dask.array as da
import numpy as np
import pytest
from scipy import stats

import rdens
from rdens import ConvexMixture, Intervals, KDEConvex, Penalty

VALUES = np.arange(40.0)
COUNTS = np.random.default_rng(0).negative_binomial(4, 0.45, 600).astype(float)
AMOUNTS = np.r_[np.zeros(200), np.random.default_rng(1).gamma(5, size=400)]


def test_a_named_discrete_fit_is_the_discrete_log_concave_mle():
    table = np.bincount(COUNTS.astype(int)) / COUNTS.size
    log_p = cp.Variable(table.size)
    objective = table @ log_p - cp.sum(cp.exp(log_p))
    cp.Problem(cp.Maximize(objective), [cp.diff(log_p, 2) <= 0]).solve(cp.SCS, eps=1e-10)
    res = KDEConvex(COUNTS, 1, step=1).fit()
    assert res.pmf(np.arange(table.size)) == pytest.approx(np.exp(log_p.value), abs=1e-5)
    assert res.mean() == pytest.approx(COUNTS.mean(), rel=1e-7) and res.certificate.verify()


@pytest.mark.parametrize("seed", range(12))
def test_a_discrete_law_agrees_with_its_own_table(seed):
    rng = np.random.default_rng(seed)
    step, origin = rng.choice([1, 0.1, 0.25, 50]), rng.choice([0, -3, 1000])
    x = step * (origin + rng.poisson(rng.uniform(0.5, 12), rng.integers(30, 2000)))
    res = KDEConvex(x, step=step).fit()
    values = step * (origin + np.arange(-60, 120))
    masses, between = res.pmf(values), values + step / 2
    assert masses.sum() == pytest.approx(1) and not res.pmf(between).any()
    assert res.cdf(between) == pytest.approx(masses.cumsum()) == 1 - res.sf(between)
    assert res.mean() == pytest.approx(masses @ values)
    assert res.var() == pytest.approx(masses @ (values - res.mean()) ** 2)
    assert res.ppf(res.cdf(x)) == pytest.approx(x) and res.pmf(res.rvs(300, random_state=0)).all()
    assert res.hazard(x) == pytest.approx(res.pmf(x) / res.sf(x - step / 2))
    assert res.loglikeobs(x).sum() == pytest.approx(res.llf) == np.log(res.pmf(x)).sum()
    assert np.exp(res.loglikeobs(Intervals(x - step / 2, x + step / 2))) == pytest.approx(res.pmf(x))


def test_every_way_to_hold_counts_gives_one_fit():
    values, counts = np.unique(COUNTS, return_counts=True)
    expected = KDEConvex(COUNTS).fit().pmf(VALUES)
    models = [
        KDEConvex(values, freq_weights=counts),
        KDEConvex(COUNTS[::-1].astype("uint8")),
        KDEConvex(da.from_array(COUNTS, chunks=100)),
    ]
    for model in models:
        assert model.fit().pmf(VALUES) == pytest.approx(expected, abs=1e-6)
    weights = 1.0 + (COUNTS > 4)
    weighted = KDEConvex(COUNTS, weights=weights).fit()
    assert weighted.step == 1 and weighted.mean() == pytest.approx(np.average(COUNTS, weights=weights), 0.01)


def test_dask_keeps_an_atom():
    x = np.r_[np.full(30_000, 2.5), np.random.default_rng(0).normal(size=70_000)]
    res = KDEConvex(da.from_array(x, chunks=20_000)).fit()
    assert res.atoms[0].tolist() == [2.5] and res.pmf(2.5) == pytest.approx(0.3, abs=1e-3)


def test_the_options_turn_the_reading_on_and_off():
    assert KDEConvex(COUNTS, step=0).fit().pmf(np.unique(COUNTS)).sum() == 0
    assert KDEConvex(COUNTS, 1).fit().step == 0
    assert KDEConvex(AMOUNTS, atoms=()).fit().pmf(0) == 0
    named = KDEConvex(AMOUNTS, 1, atoms=0).fit()
    assert named.pmf(0) == pytest.approx(1 / 3)
    assert named.pdf(4) == pytest.approx(2 / 3 * KDEConvex(AMOUNTS[200:], 1).fit().pdf(4))
    inflated = KDEConvex(np.r_[COUNTS, np.zeros(300)], 1, Penalty(1, 3), step=1, atoms=[0]).fit()
    assert inflated.pmf(0) == pytest.approx((300 + np.sum(COUNTS == 0)) / 900)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (COUNTS, {"step": -1}, "step must be positive"),
        (COUNTS, {"step": 2}, "not a whole number of steps"),
        (COUNTS, {"step": 1, "grid": 50}, "either step or grid"),
        (AMOUNTS, {"atoms": [7.0]}, "no exact value"),
        ([0, 0, 1, 2], {"atoms": [0, 1]}, "Two distinct values must remain"),
        (np.eye(3)[:, :2], {"step": 1}, "need one column"),
    ],
)
def test_bad_options(x, options, message):
    with pytest.raises(ValueError, match=message):
        KDEConvex(x, **options).fit()


def test_a_continuous_fit_to_a_flag_is_rejected():
    with pytest.warns(rdens.MisfitWarning):
        assert KDEConvex(np.repeat([0, 1], [800, 200]), 0.5).fit().misfit > 0.5


def test_a_new_count_may_be_any_count():
    new = KDEConvex(COUNTS).fit().predictive()
    values = np.arange(5000.0)
    assert (
        new.pmf(values).all() and new.pmf(values).sum() == pytest.approx(1, abs=1e-6) and new.cdf(-0.5) == 0
    )
    assert np.abs(new.pmf(VALUES) - stats.nbinom(4, 0.45).pmf(VALUES)).sum() < 0.1


def test_inference_on_counts():
    res, truth = KDEConvex(COUNTS).fit(), stats.nbinom(4, 0.45)
    error = res.bootstrap(lambda fit: fit.mean(), 200, random_state=0).standard_error
    assert error == pytest.approx(stats.sem(COUNTS), rel=0.2)
    for of, true in ("cdf", truth.cdf(4)), ("pdf", truth.pmf(4)):
        ((low, high),) = res.conf_int([4], of=of)
        assert true - 0.08 < low < true < high < true + 0.08
    assert KDEConvex(COUNTS, 1, step=1).fit().test_fit(99, 0).pvalue > 0.05
    assert "discrete, in steps of 1" in str(res.summary())


def test_mixtures_read_ties_too():
    rng = np.random.default_rng(0)
    counts = np.r_[rng.poisson(2, 600), rng.poisson(15, 400)]
    res = ConvexMixture(counts, 2).fit()
    truth = 0.6 * stats.poisson(2).pmf(VALUES) + 0.4 * stats.poisson(15).pmf(VALUES)
    assert np.abs(res.pmf(VALUES) - truth).sum() < 0.12 and np.mean(res.predict(counts[:600]) == 0) > 0.98
    res = ConvexMixture(np.r_[AMOUNTS, rng.normal(25, 2, 400)], 2).fit()
    assert res.pmf(0) == pytest.approx(0.2) and res.cdf(17) == pytest.approx(0.6, abs=0.01)


@pytest.mark.filterwarnings("error")
def test_a_given_grid_bins_the_ties():
    p = np.random.default_rng(0).beta(0.3, 1, 3000).round(3)
    assert KDEConvex(p, regularizer=rdens.Decreasing(), bounds=(0, 1), grid=1001).fit().misfit < 0.03


@pytest.mark.parametrize("step", [0.05, 0.5])
def test_intervals_cover_the_valley_between_rounded_modes(step):
    rng, truth = np.random.default_rng(0), stats.norm.pdf(1.5)
    samples = step * np.round((rng.normal(size=(40, 1000)) + 3 * (rng.random((40, 1000)) < 0.5)) / step)
    low, high = np.concatenate([KDEConvex(x).fit().conf_int(1.5) for x in samples]).T
    assert np.mean((low < truth) & (truth < high)) > 0.85 and np.mean(high - low) < 0.7 * truth


def test_intervals_for_the_hazard_of_counts():
    res = KDEConvex(np.random.default_rng(0).geometric(0.3, 3000)).fit()
    *on, off, beyond = res.conf_int([1, 2, 5, 2.5, 99], 0.99, of="hazard")
    assert all(low < 0.3 < high < low + 0.1 for low, high in on) and not off.any() and beyond[0] == 0
