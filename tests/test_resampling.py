"""Intervals, the bootstrap, and choosing alpha."""

import os
import signal
import threading

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rdens
from rdens import Decreasing, KDEConvex, Penalty

X = np.random.default_rng(19).normal(size=300)
MONOTONE = {"regularizer": Decreasing(), "bounds": (0, None)}


@pytest.mark.parametrize(
    ("truth", "options"),
    [(stats.norm(), {"alpha": 1}), (stats.t(3), {"alpha": 0.5}), (stats.expon(), MONOTONE)],
)
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_keep_their_level(truth, options, level):
    x = truth.ppf([0.3, 0.5, 0.7])
    draws = truth.rvs((1000, 500), random_state=20)
    lower, upper = np.array([KDEConvex(d, **options).fit().conf_int(x, level) for d in draws]).T
    covered = (lower <= truth.pdf(x)[:, None]) & (truth.pdf(x)[:, None] <= upper)
    assert abs(covered.mean() - level) < 0.03 * np.sqrt(
        level * (1 - level) / (0.95 * 0.05)
    )  # 92% to 98% at 95%


def test_intervals_use_the_sample_size_that_weights_imply():
    plain, relative = KDEConvex(X, 0.5).fit(), KDEConvex(X, 0.5, weights=np.full(300, 4)).fit()
    counted = KDEConvex(X, 0.5, freq_weights=np.full(300, 4)).fit()
    assert_allclose(relative.conf_int(0.3), plain.conf_int(0.3))
    assert_allclose(np.diff(np.log(counted.conf_int(0.3))), np.diff(np.log(plain.conf_int(0.3))) / 2)
    assert KDEConvex(X, 0.5, bounds=(-9, 9)).fit().conf_int([8, 10]).tolist() == [[0, np.inf], [0, 0]]
    band = plain.plot(level=0.95).collections[-1].get_paths()[0]
    assert band.contains_point((0.3, plain.pdf(0.3)))
    plt.close()


@pytest.mark.parametrize("options", [{"alpha": 1}, {"alpha": 0.5}, MONOTONE], ids=str)
def test_intervals_on_a_fine_grid_are_the_gridless_ones(options):
    x = np.quantile(np.abs(X), np.linspace(0.1, 0.9, 9))
    exact, on_grid = (KDEConvex(np.abs(X), grid=grid, **options).fit().conf_int(x) for grid in (None, 4000))
    assert np.median(np.abs(np.diff(on_grid) / np.diff(exact) - 1)) < 0.01


def coverage(truth, samples, x, **options):
    ends = np.array([KDEConvex(sample, **options).fit().conf_int(x) for sample in samples])
    return ((ends[..., 0] <= truth(x)) & (truth(x) <= ends[..., 1])).mean(axis=0)


def test_intervals_keep_their_level_in_heavy_tails():
    t = stats.t(3)
    covered = coverage(t.pdf, t.rvs((600, 200), random_state=1), t.ppf([0.05, 0.1, 0.9, 0.95]), alpha=0.5)
    assert covered.min() > 0.91


@pytest.mark.parametrize("penalty", [Penalty(1, 3), Penalty(1, 1), Penalty(2, 2, lam=1.0)], ids=str)
def test_intervals_of_penalized_fits_hold_on_average_even_if_they_oversmooth(penalty):
    rng = np.random.default_rng(2)
    samples = rng.normal(size=(30, 600)) + 4 * (rng.random((30, 600)) < 0.4)

    def truth(x):
        return 0.6 * stats.norm.pdf(x) + 0.4 * stats.norm.pdf(x, 4)

    x = np.quantile(samples, np.linspace(0.05, 0.95, 19))
    assert 0.9 < coverage(truth, samples, x, alpha=1, regularizer=penalty).mean() < 0.99


@pytest.mark.parametrize("regularizer", [None, Penalty(1, 3, lam=1e-3)], ids=str)
def test_intervals_on_a_scale_are_those_of_the_transformed_data(regularizer):
    y = np.array([-1.0, 0.2, 1.5])
    plain, scaled = (
        KDEConvex(X, 1, regularizer).fit(),
        KDEConvex(np.exp(X), 1, regularizer, scale="log").fit(),
    )
    assert_allclose(scaled.conf_int(np.exp(y)) * np.exp(y)[:, None], plain.conf_int(y), rtol=1e-4)
    assert_array_equal(scaled.conf_int([np.nan]), [[np.nan, np.nan]])


def test_intervals_for_probabilities_and_quantiles():
    res = KDEConvex(X, 1).fit()
    assert_allclose(np.diff(res.conf_int(0, of="cdf")), 2 * 1.96 * 0.5 / 300**0.5, rtol=0.25)
    assert_allclose(res.conf_int([0, 9], of="sf"), 1 - res.conf_int([0, 9], of="cdf")[:, ::-1], atol=1e-12)
    (low, high), outside = res.conf_int([0.5, 2], of="ppf")
    assert low < res.median() < high and np.isnan(outside).all()


def test_intervals_allow_for_coarse_rounding():
    x = np.r_[np.linspace(-1.5, 1.5, 13), 9.0]
    ends = KDEConvex(np.round(np.random.default_rng(4).normal(size=30_000)), 1).fit().conf_int(x)
    assert ((ends[:, 0] <= stats.norm.pdf(x)) & (stats.norm.pdf(x) <= ends[:, 1])).all()


def test_unsound_intervals_are_refused():
    with pytest.raises(ValueError, match="at most"):
        KDEConvex(X, 0.5).fit().conf_int([0], 1 - 1e-9, of="cdf")
    with pytest.raises(ValueError, match="d >= 2"):
        KDEConvex(X[:20].reshape(-1, 2), 1).fit().conf_int([0, 0])


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ({}, "auto"),
        ({}, "smooth"),
        ({"regularizer": Penalty(2, 2)}, "auto"),
        ({"weights": np.ones(300)}, "data"),
        ({"freq_weights": np.ones(300)}, "data"),
    ],
)
def test_bootstrap_gives_the_standard_error_of_the_mean(options, source):
    result = (
        KDEConvex(X, **options).fit().bootstrap(lambda fit: [fit.mean()], 400, source=source, random_state=0)
    )
    assert result.replicates.shape == (400, 1)
    assert_allclose(result.standard_error, X.std() / 300**0.5, rtol=0.1)
    assert_allclose(result.conf_int(), [stats.norm.interval(0.95, X.mean(), X.std() / 300**0.5)], atol=0.025)


def test_a_seed_gives_one_answer_on_any_number_of_workers():
    res = KDEConvex(X, 0.5).fit()

    def replicates(backend, jobs):
        with joblib.parallel_config(backend):
            return res.bootstrap(lambda fit: fit.median(), 90, random_state=1, n_jobs=jobs).replicates

    alone = replicates("loky", 1)
    assert np.unique(alone).size == 90
    assert_array_equal(replicates("loky", 2), alone)
    assert_array_equal(replicates("multiprocessing", 2), alone)


def test_the_default_bootstrap_covers_the_quantiles_of_heavy_tails():
    levels, covered = [0.1, 0.9], []
    for seed, x in enumerate(stats.cauchy.rvs(size=(40, 400), random_state=3)):
        res = KDEConvex(x, 0.5).fit()
        low, high = res.bootstrap(lambda fit: fit.ppf(levels), 60, random_state=seed).conf_int().T
        covered.append((low <= stats.cauchy.ppf(levels)) & (stats.cauchy.ppf(levels) <= high))
    assert np.mean(covered) > 0.85  # draws from the smoothed fit cover about half


def test_an_interval_widens_only_away_from_the_bias():
    result = rdens.BootstrapResults(np.float64(490), np.arange(1.0, 1000), "data")
    assert_allclose(result.conf_int(method="percentile"), [25, 975])
    assert_allclose(result.conf_int(), [5, 975])


@pytest.mark.parametrize("source", ["data", "smooth"])
def test_the_bootstrap_keeps_a_scale_and_atoms(source):
    res = KDEConvex(np.r_[np.zeros(150), np.exp(2 * X)]).fit()
    assert res.atoms[0].tolist() == [0]
    result = res.bootstrap(lambda fit: fit.cdf(0), 60, source=source, random_state=0)
    assert_allclose(result.standard_error, (2 / 9 / 450) ** 0.5, rtol=0.3)
    low, high = res.conf_int(1.0)[0]
    assert low < 2 / 3 * stats.lognorm.pdf(1, 2) < high


def test_a_taut_string_is_refitted_although_ties_need_a_higher_lam():
    res = KDEConvex(X[:12], 1, Penalty(1, 1, lam=1 / 12 + 1e-9)).fit()
    assert np.isfinite(res.bootstrap(lambda fit: fit.mean(), 50, random_state=0).replicates).all()


def test_ctrl_c_stops_a_bootstrap():
    res = KDEConvex(np.random.default_rng(0).normal(size=20_000), 1).fit()
    for _ in range(8):  # most land inside a compiled kernel
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            res.bootstrap(lambda fit: fit.median(), 20_000)


def test_bootstrap_in_two_dimensions():
    cloud = X[:120].reshape(-1, 2)
    result = KDEConvex(cloud, 0.5).fit().bootstrap(lambda fit: fit.mean(), 30, random_state=0)
    assert_allclose(result.standard_error, cloud.std(axis=0) / 60**0.5, rtol=0.4)


def test_bootstrap_refusals_and_failures():
    with pytest.raises(ValueError, match="limit is 10,000,000"):
        KDEConvex(X, 0.5).fit().bootstrap(lambda fit: fit.pdf(1), 10**12)
    with pytest.raises(ValueError, match="too small or too tied"):
        KDEConvex([0, 1], 1).fit().bootstrap(lambda fit: fit.mean(), 100, random_state=0)
    with pytest.raises(ValueError, match="same shape"):
        KDEConvex(X, 0.5).fit().bootstrap(lambda fit: fit.knots, 20, random_state=0)
    with pytest.warns(UserWarning, match="no fit"):
        result = (
            KDEConvex([0, 1, 2, 4], 0.5)
            .fit()
            .bootstrap(lambda fit: fit.mean(), 400, source="data", random_state=0)
        )
    assert 0 < np.isnan(result.replicates).sum() < 20


@pytest.mark.parametrize(
    ("truth", "allowed"), [(stats.norm(), {1}), (stats.t(3), {0.75}), (stats.cauchy(), {0.25, 0.5})]
)
def test_select_alpha_finds_the_class(truth, allowed):
    x = truth.rvs(5000, random_state=21)
    choice = rdens.select_alpha(x)
    assert choice.alpha in allowed
    assert_array_equal(choice.fit.params, KDEConvex(x, choice.alpha).fit().params)
    assert_allclose(rdens.select_alpha(1e9 * x[::-1]).table["excess"], choice.table["excess"], atol=1e-9)
    assert_array_equal(choice.plot().lines[0].get_ydata(), choice.table["excess"])
    plt.close()


def test_select_alpha_scores_stay_finite_outside_the_hull():
    assert np.isfinite(rdens.select_alpha([0, 1, 2, 3, 4, 20], [0.5, 1, 2]).table["score"]).all()
    assert np.isfinite(
        rdens.select_alpha(X[:80].reshape(-1, 2), folds=3, weights=np.arange(40)).table["score"]
    ).all()


@pytest.mark.parametrize("side", [1, -1])
def test_intervals_claim_nothing_beyond_follow_up(side):
    life = np.random.default_rng(0).exponential(3, size=120)  # 72% outlive the follow-up of 1
    ends = side * np.array([np.minimum(life, 1), np.where(life < 1, life, np.inf)])
    res = KDEConvex(rdens.Intervals(*ends[::side]), 1).fit()
    early, late = side * res.conf_int([0.5 - 0.4 * side, 0.5], of="ppf")[:, ::side]
    assert 0 < early[0] < stats.expon.ppf(0.1, scale=3) < early[1] < 1
    assert late.tolist() == [1, np.inf]
    outer, inner = ("sf", "cdf")[::side]
    x = side * np.array([1, 1.5, 50, np.inf])
    last, *beyond, never = tail = res.conf_int(x, of=outer)
    assert 0.5 < last[0] < np.exp(-1 / 3) < last[1] < 0.9
    assert_array_equal([*beyond, never], [[0, last[1]], [0, last[1]], [0, 0]])
    assert_allclose(res.conf_int(x, of=inner), 1 - tail[:, ::-1], atol=1e-12)
    within, past = res.conf_int([0.5 * side, 1.5 * side])
    assert 0 < within[0] < within[1] < 1 and past.tolist() == [0, np.inf]
    assert "quantiles" in res.summary().as_text()


def test_a_bound_closes_the_intervals_beyond_follow_up():
    life = np.random.default_rng(0).uniform(0, 4, size=80)
    res = KDEConvex(rdens.Intervals.right_censored(np.minimum(life, 1), life < 1), 1, bounds=(0, 4)).fit()
    assert res.conf_int(0.8, of="ppf").tolist() == [[1, 4]]
    assert_allclose(res.conf_int([4, 5], of="sf"), 0, atol=1e-12)


def test_counts_beyond_integers_are_not_resampled():
    res = KDEConvex(X, 1, freq_weights=np.full(X.size, 1e18)).fit()
    with pytest.raises(ValueError, match="too many to resample"):
        res.bootstrap(lambda fit: fit.mean(), 10)
