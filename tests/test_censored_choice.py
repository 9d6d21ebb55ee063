"""The bare call and `select` on intervals, counts and ratings; and a sweep over the kinds of censoring."""

import numpy as np
import pandas as pd
import pytest
from censored_sweeps import outcome
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rdens
from rdens import Intervals, KDEConvex, MisfitWarning, Penalty

INF = np.inf
EDGES = 1e3 * np.array([0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 75, 100, 125, 150, 200, INF])


def two_modes(rng, size):
    return np.where(rng.random(size) < 0.4, rng.normal(2, 0.4, size), rng.normal(6, 1, size))


@pytest.mark.parametrize("seed", [*range(60), 393, 10194, 10595])
def test_random_fits_converge_or_are_rightly_refused(seed):
    res = outcome(seed)
    assert res is None or res.cdf(INF) == 1


def test_counts_are_read_as_discrete(tmp_path):
    counts = pd.Series(np.random.default_rng(0).poisson(1, 10_000), name="claims")
    res = KDEConvex(counts).fit()
    assert res.cdf(0.5) == pytest.approx(np.mean(counts == 0), abs=0.002)
    assert res.pdf(np.arange(12)).sum() == pytest.approx(1, abs=0.03)
    assert "discrete" in str(res.summary())
    assert_array_equal(res.fittedvalues, res.pdf(counts))
    res.save(tmp_path / "fit.json")
    copy = rdens.load(tmp_path / "fit.json")
    assert copy.certificate.verify() and copy.llf == res.llf
    assert KDEConvex(counts, alpha=0.5).fit().certificate.scope == "exact"


@pytest.mark.parametrize(
    "shares", [[0.25, 0.07, 0.08, 0.15, 0.45], [0.45, 0.03, 0.06, 0.1, 0.12, 0.1, 0.07, 0.04, 0.02, 0.01]]
)
def test_ratings_and_excess_zeros_keep_their_probabilities(shares):
    values = np.arange(len(shares))
    res = KDEConvex(values, freq_weights=np.round(3000 * np.array(shares))).fit()
    assert_allclose(res.cdf(values + 0.5), np.cumsum(shares), atol=0.02)
    assert_allclose(res.pmf(values), shares, atol=0.01)


def test_values_heaped_at_fives_are_not_on_one_lattice():
    rng = np.random.default_rng(1)
    x = rng.normal(40, 5, 5000)
    ages = np.where(rng.random(x.size) < 0.8, 5 * np.round(x / 5), np.round(x))
    assert KDEConvex(ages).fit().certificate.scope != "self-consistent"


def test_brackets_give_under_half_the_histogram_s_error():
    law, x = stats.lognorm(0.8, scale=4e4), np.linspace(5, 2e5 - 5, 20_000)
    counts = np.histogram(law.rvs(20_000, random_state=2), EDGES)[0]
    bars = (counts / 20_000 / np.diff(EDGES))[EDGES.searchsorted(x) - 1]
    data = Intervals.histogram(counts, EDGES)
    chosen = rdens.select(data).fit
    assert chosen.scale == "log"
    for res in (KDEConvex(data).fit(), chosen):
        assert np.abs(res.pdf(x) - law.pdf(x)).sum() < 0.5 * np.abs(bars - law.pdf(x)).sum()


@pytest.mark.parametrize("inspected_once", [False, True])
def test_two_modes_are_found_through_censoring(inspected_once):
    rng = np.random.default_rng(3)
    x, cuts = two_modes(rng, 2000), rng.uniform(0, 10, 2000)
    lower, upper = (np.where(x <= cuts, 0, cuts), cuts) if inspected_once else (np.minimum(x, cuts), x)
    data = Intervals(lower, np.where(x <= cuts, upper, INF))
    with pytest.warns(MisfitWarning):
        KDEConvex(data, alpha=1).fit()
    res = KDEConvex(data).fit()
    assert res.pdf(2) > 3 * res.pdf(3.5) < res.pdf(6)


def test_a_plateau_in_survival_is_fitted():
    rng = np.random.default_rng(4)
    x, cuts = np.where(rng.random(300) < 0.4, 1e9, rng.gamma(3, size=300)), rng.uniform(5, 30, 300)
    res = KDEConvex(Intervals.right_censored(np.minimum(x, cuts), x <= cuts), 1, Penalty(1, 3)).fit()
    assert_allclose(res.sf([15, 25]), np.mean(x > 100), atol=0.05)


def test_select_alpha_takes_intervals():
    x = np.random.default_rng(5).standard_t(2, 3000)
    assert rdens.select_alpha(Intervals.right_censored(np.minimum(x, 5), x <= 5)).alpha < 1


def test_events_at_time_zero_are_an_atom(tmp_path):
    rng = np.random.default_rng(6)
    x, cuts = rng.gamma(3, size=300) * (rng.random(300) < 0.75), rng.uniform(0, 9, 300)
    res = KDEConvex(Intervals.right_censored(np.minimum(x, cuts), x <= cuts)).fit()
    assert_allclose(res.atoms, [[0], [np.mean(x == 0)]])
    assert res.misfit < 0.12 and np.isfinite(res.llf)
    res.save(tmp_path / "fit.json")
    assert rdens.load(tmp_path / "fit.json").certificate.verify()


@pytest.mark.parametrize("mean", [0.1, 0.4, 2, 6])
def test_the_density_at_a_count_is_about_its_probability(mean):
    res, counts = KDEConvex(np.random.default_rng(7).poisson(mean, 5000)).fit(), np.arange(25)
    assert np.abs(res.pdf(counts) - stats.poisson(mean).pmf(counts)).sum() < 0.1


def counts_of(kind, size=5000):
    rng = np.random.default_rng(0)
    if kind == "poisson":
        return rng.poisson(1, size)
    if kind == "overdispersed":
        return rng.negative_binomial(0.5, 0.15, size)
    counts = rng.poisson(4, size) if kind == "inflated poisson" else rng.negative_binomial(2, 0.25, size)
    return counts * (rng.random(size) < 0.5)


@pytest.mark.parametrize("kind", ["poisson", "overdispersed", "inflated poisson", "inflated overdispersed"])
def test_counts_with_a_bound_at_zero_keep_their_tail(kind):
    counts, levels = counts_of(kind), [0.99, 0.999]
    for res in (rdens.select(counts, bounds=(0, None)).fit, KDEConvex(counts, bounds=(0, None)).fit()):
        assert res.cdf(-1e-9) == 0 and res.pmf(0) == pytest.approx(np.mean(counts == 0), abs=0.01)
        assert np.isfinite(res.llf)
        assert_allclose(res.ppf(levels), np.quantile(counts, levels), rtol=0.15, atol=0.5)


def test_ratings_keep_their_probabilities_within_bounds():
    values, shares = np.arange(1, 6), np.array([0.25, 0.07, 0.08, 0.15, 0.45])
    stated = {"freq_weights": np.round(3000 * shares), "bounds": (1, 5)}
    for res in (rdens.select(values, **stated).fit, KDEConvex(values, **stated).fit()):
        assert (res.cdf(0.999), res.sf(5)) == (0, 0)
        assert_allclose(res.cdf(values + 0.5), shares.cumsum(), atol=0.01)


def test_one_exact_value_among_intervals():
    lower = np.floor(np.random.default_rng(0).gamma(4, size=200))
    res = KDEConvex(Intervals(np.r_[3.3, lower], np.r_[3.3, lower + 1])).fit()
    assert res.cdf(4) == pytest.approx(np.mean(lower < 4), abs=0.05)
