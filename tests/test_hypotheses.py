"""The test of a fit's class, and the comparison of two samples."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rdens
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


def censored(x, limit, entry=None):
    return rdens.Intervals.right_censored(np.minimum(x, limit), x <= limit, entry)


def entered(x, rng, latest):
    entry = rng.uniform(0, latest, x.size)
    return censored(x[x > entry], (entry + rng.uniform(0, 9, x.size))[x > entry], entry[x > entry])


@pytest.mark.parametrize(
    ("first", "second", "weighted"),
    [
        (lambda x, rng: x, lambda x, rng: x, True),
        (lambda x, rng: censored(x, rng.uniform(0, 5, 60)), lambda x, rng: censored(x, 9), False),
        (lambda x, rng: entered(x, rng, 4), lambda x, rng: x, False),
    ],
    ids=["weights", "censoring", "truncation"],
)
def test_compare_holds_its_level_where_rows_are_not_exchangeable(first, second, weighted):
    rng = np.random.default_rng(0)

    def pvalue(scale):
        x, y = first(scale * rng.gamma(3, size=60), rng), second(rng.gamma(3, size=250), rng)
        models = [KDEConvex(x, weights=rng.lognormal(size=60) if weighted else None), KDEConvex(y)]
        return rdens.comparison._Test(models, {}, rdens.comparison.Plan(99, (0,)))().pvalue

    assert stats.kstest([pvalue(1) for _ in range(100)], "uniform").pvalue > 0.005
    assert np.median([pvalue(1.7) for _ in range(9)]) == 0.01


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, k: rng.poisson(k, 2000),
        lambda rng, k: rng.gamma(2, size=2000) * (rng.random(2000) < k / 5),
    ],
)
def test_the_auc_of_tied_data_is_mann_and_whitney_s(draw):
    x, y = (draw(np.random.default_rng(seed), k) for seed, k in enumerate((1, 0.3)))
    assert rdens.compare(x, y).auc == pytest.approx(stats.mannwhitneyu(x, y).statistic / 2000**2, abs=0.005)


@pytest.mark.parametrize(
    "record",
    [
        lambda x, rng: x.round(),
        lambda x, rng: entered(x + 4, rng, 5),
        lambda x, rng: rdens.Intervals(
            *np.where(x <= (t := rng.uniform(-3, 8, x.size)), [t - np.inf, t], [t, t + np.inf])
        ),
        lambda x, rng: rdens.Intervals.rounded(x.round(), 1),
    ],
    ids=["rounded", "truncated", "current status", "grouped"],
)
@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
def test_the_fit_test_sees_two_modes_however_they_were_recorded(record):
    rng = np.random.default_rng(0)
    z, coin = rng.normal(size=1500), rng.random(1500) < 0.5
    assert KDEConvex(record(z + 5 * coin, rng), 0.5).fit().test_fit(19, 0).pvalue == 0.05
    assert KDEConvex(record(z, rng), 0.5).fit().test_fit(19, 0).pvalue > 0.05
