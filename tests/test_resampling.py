"""Intervals, the bootstrap, and choosing alpha."""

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
    ("truth", "options"), [(stats.norm(), {"alpha": 1}), (stats.t(3), {}), (stats.expon(), MONOTONE)]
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
    plain, relative = KDEConvex(X).fit(), KDEConvex(X, weights=np.full(300, 4)).fit()
    counted = KDEConvex(X, freq_weights=np.full(300, 4)).fit()
    assert_allclose(relative.conf_int(0.3), plain.conf_int(0.3))
    assert_allclose(np.diff(counted.conf_int(0.3)), np.diff(plain.conf_int(0.3)) / 2)
    assert KDEConvex(X, bounds=(-9, 9)).fit().conf_int([8, 10]).tolist() == [[0, np.inf], [0, 0]]
    band = plain.plot(level=0.95).collections[-1].get_paths()[0]
    assert band.contains_point((0.3, plain.pdf(0.3)))
    plt.close()


@pytest.mark.parametrize("options", [{"alpha": 1}, {}, MONOTONE], ids=str)
def test_intervals_on_a_fine_grid_are_the_gridless_ones(options):
    x = np.quantile(np.abs(X), np.linspace(0.1, 0.9, 9))
    exact, on_grid = (KDEConvex(np.abs(X), grid=grid, **options).fit().conf_int(x) for grid in (None, 4000))
    assert np.median(np.abs(np.diff(on_grid) / np.diff(exact) - 1)) < 0.01


def test_unsound_intervals_are_refused():
    with pytest.raises(ValueError, match="bias"):
        KDEConvex(X, regularizer=Penalty(lam=0.1)).fit().conf_int([0])
    with pytest.raises(ValueError, match="d >= 2"):
        KDEConvex(X[:20].reshape(-1, 2)).fit().conf_int([0, 0])


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ({}, "auto"),
        ({}, "data"),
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
    res = KDEConvex(X).fit()
    runs = [
        res.bootstrap(lambda fit: fit.mode(), 90, random_state=1, n_jobs=jobs).replicates for jobs in (1, 2)
    ]
    assert_array_equal(*runs)
    assert np.unique(runs[0]).size == 90


def test_bootstrap_in_two_dimensions():
    cloud = X[:120].reshape(-1, 2)
    result = KDEConvex(cloud).fit().bootstrap(lambda fit: fit.mean(), 30, random_state=0)
    assert_allclose(result.standard_error, cloud.std(axis=0) / 60**0.5, rtol=0.4)


def test_bootstrap_refusals_and_failures():
    with pytest.raises(ValueError, match="inconsistent"):
        KDEConvex(np.abs(X), **MONOTONE).fit().bootstrap(lambda fit: fit.pdf(1))
    with pytest.raises(ValueError, match="same shape"):
        KDEConvex(X).fit().bootstrap(lambda fit: fit.knots, 20, random_state=0)
    with pytest.warns(UserWarning, match="no fit"):
        result = (
            KDEConvex([0, 1, 2, 4])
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
