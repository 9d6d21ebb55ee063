"""The test of a fit's class, and the comparison of two samples."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from rdens import Decreasing, Intervals, KDEConvex, MisfitWarning, Penalty, compare, load

RNG = np.random.default_rng(7)
X, Y = RNG.normal(0.8, 1, 90), RNG.normal(0, 1, 60)


@pytest.mark.parametrize("truth", [stats.norm, stats.expon, stats.uniform], ids=lambda truth: truth.name)
def test_the_statistic_of_data_in_the_class_is_distributed_as_that_of_its_resamples(truth):
    samples = enumerate(truth.rvs(size=(500, 300), random_state=0))
    results = [KDEConvex(x, 1).fit().test_fit(2, seed) for seed, x in samples]
    critical = np.quantile([result.null_distribution for result in results], 0.9)
    assert 0.06 < np.mean([result.statistic > critical for result in results]) < 0.14


def test_two_modes_and_a_rise_are_rejected():
    x = RNG.normal(size=300) + 4 * (RNG.random(300) < 0.5)
    with pytest.warns(MisfitWarning):
        assert KDEConvex(x, 1).fit().test_fit(199, 0).pvalue == 1 / 200
    with pytest.warns(MisfitWarning):
        rising = KDEConvex(RNG.gamma(4, size=300), regularizer=Decreasing(), bounds=(0, None)).fit()
    assert rising.test_fit(99, 0).pvalue == 0.01
    assert KDEConvex(x, 1, Penalty(1, 3)).fit().test_fit(19, 0).pvalue > 0.05


def test_the_test_ignores_order_and_units_and_counts_frequencies():
    result = KDEConvex(X, 1).fit().test_fit(99, 0)
    moved = KDEConvex(1e200 * X[::-1], 1).fit().test_fit(99, 0)
    assert (moved.statistic, moved.pvalue) == pytest.approx((result.statistic, result.pvalue))
    with pytest.warns(MisfitWarning):
        assert KDEConvex(X, 1, freq_weights=np.full(90, 10**7)).fit().test_fit(9, 0).pvalue == 0.1


def test_the_test_in_the_plane():
    cloud = np.random.default_rng(1).normal(size=(100, 2))
    assert KDEConvex(cloud, 1).fit().test_fit(9, 0).pvalue > 0.1
    cloud[:50] += 7
    assert KDEConvex(cloud, 1).fit().test_fit(9, 0).pvalue == 0.1


def test_two_uniforms_compare_as_in_closed_form():
    result = compare([1, 3], [0, 2], alpha=1)
    assert result.auc == pytest.approx(7 / 8)
    assert_allclose(result.roc([0, 0.25, 0.5, 1, 2]), [0, 0.75, 1, 1, np.nan])
    assert result.statistic == pytest.approx(0.5)


@pytest.mark.parametrize("options", [{}, {"alpha": 1}, {"alpha": 1, "regularizer": Penalty(1, 3)}], ids=str)
def test_a_shift_is_found(options):
    result = pickle.loads(pickle.dumps(compare(X, Y, n_resamples=99, random_state=0, **options)))
    assert result.auc == pytest.approx(stats.mannwhitneyu(X, Y).statistic / (90 * 60), abs=0.03)
    t = np.linspace(0, 1, 4001)
    assert np.trapezoid(result.roc(t), t) == pytest.approx(result.auc, abs=3e-4)
    assert result.pvalue == 0.01


def test_the_statistic_is_the_gap_between_the_fits():
    result, x = compare(X, Y, 1, n_resamples=9), np.linspace(-4, 5, 20_001)
    gap = np.abs(result.fits[0].cdf(x) - result.fits[1].cdf(x)).max()
    assert result.statistic == pytest.approx(6 * gap, rel=1e-3)
    assert f"{result.auc:.4f}" in result.summary().as_text()
    at, heights = result.plot("sf").lines[-1].get_xydata().T
    assert_allclose(heights, result.fits[1].sf(at))
    assert_allclose(result.plot("roc").lines[0].get_xydata()[[0, -1]], [[0, 0], [1, 1]])
    assert [len(result.plot(kind).get_legend().texts) for kind in ("density", "cdf")] == [2, 2]
    plt.close("all")


def test_a_comparison_can_be_saved(tmp_path):
    result = compare(X, Y, n_resamples=49)
    result.save(tmp_path / "comparison.json")
    assert load(tmp_path / "comparison.json").summary().as_text() == result.summary().as_text()


def test_censored_samples_are_compared_with_exact_ones():
    late, limits = np.exp(X / 2), np.linspace(0.5, 6, 90)
    censored = Intervals.right_censored(np.minimum(late, limits), late <= limits)
    result = compare(censored, np.exp(Y / 2), 1, n_resamples=9, random_state=0)
    assert result.auc == pytest.approx(compare(late, np.exp(Y / 2), 1).auc, abs=0.03)
    assert result.pvalue == 0.1


def test_the_permutation_test_holds_its_level():
    samples = enumerate(np.random.default_rng(2).gamma(2, size=(200, 50)))
    pvalues = np.array(
        [compare(z[:20], z[20:], 1, n_resamples=19, random_state=k).pvalue for k, z in samples]
    )
    assert 0.01 < np.mean(pvalues <= 0.05) < 0.09 and abs(pvalues.mean() - 0.525) < 0.06


def test_counts_order_and_units_change_nothing():
    counts = np.arange(60) % 3
    counted = compare(X, Y, 1, freq_weights=(None, counts), n_resamples=400, random_state=0)
    rows = compare(X, Y.repeat(counts), 1, n_resamples=400, random_state=0)
    moved = compare(1e-200 * X[::-1], 1e-200 * Y.repeat(counts), 1, n_resamples=400, random_state=0)
    assert_allclose([counted.auc, counted.statistic], [rows.auc, rows.statistic])
    assert stats.ks_2samp(counted.null_distribution, rows.null_distribution).pvalue > 0.01
    assert_allclose(moved.null_distribution, rows.null_distribution, rtol=1e-6)


def test_a_shared_atom_counts_as_ties():
    x, y = np.r_[np.zeros(60), np.exp(X)], np.r_[np.zeros(120), np.exp(Y)]
    result, t = compare(x, y, n_resamples=19, random_state=0), np.linspace(0, 1, 4001)
    assert result.auc == pytest.approx(stats.mannwhitneyu(x, y).statistic / (x.size * y.size), abs=0.01)
    assert np.trapezoid(result.roc(t), t) == pytest.approx(result.auc, abs=1e-3)
    assert result.pvalue == 0.05


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([1, np.nan, 2], {}, "In y: 1 of 3 rows"),
        (X.reshape(-1, 2), {}, "y has 2 columns"),
        (Y, {"weights": np.ones(90)}, "must be a pair"),
        (Y, {"weights": (np.exp(X), None), "freq_weights": (None, np.arange(60))}, "cannot pool"),
    ],
)
def test_bad_samples_are_refused_by_name(y, options, message):
    with pytest.raises(ValueError, match=message):
        compare(X, y, **options).summary()
