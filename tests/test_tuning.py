"""Choosing lam from the data."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats
from support import l1_distance

from rdens import KDEConvex, Penalty, datasets

PENALTIES = [Penalty(1, 1), Penalty(1, 2), Penalty(1, 3), Penalty(2, 2), Penalty(2, 3)]
TWO_MODES = np.random.default_rng(13).normal(size=600) + 5 * (np.arange(600) % 2)


def count_modes(res):
    return len(signal.find_peaks(np.r_[0, res.density, 0], prominence=0.05 * res.density.max())[0])


@pytest.mark.parametrize("penalty", [*PENALTIES, Penalty(1.5, 2)], ids=repr)
@pytest.mark.parametrize("alpha", [2, 1, 0.5])
def test_finds_two_modes(alpha, penalty):
    res = KDEConvex(TWO_MODES, alpha, penalty).fit()
    assert count_modes(res) == 2
    assert_allclose(
        res.density,
        KDEConvex(TWO_MODES, alpha, Penalty(penalty.p, penalty.order, res.lam)).fit().density,
        atol=1e-4,
    )


@pytest.mark.parametrize("penalty", PENALTIES, ids=repr)
@pytest.mark.parametrize(
    "x", [TWO_MODES, np.array([0, 1, 1.5, 2, 7]), np.array([0, 1, 2, 3, 4, 20])], ids=len
)
def test_choice_ignores_order_and_units(x, penalty):
    plain = KDEConvex(x, regularizer=penalty).fit()
    assert np.isfinite(plain._fit.path).all()
    for scale, shift in [(1e-9, 0), (1e9, 0), (1, 1.7e9)]:
        moved = KDEConvex(x[::-1] * scale + shift, regularizer=penalty).fit()
        assert_allclose(moved.fittedvalues[::-1] * scale, plain.fittedvalues, rtol=2e-3 if shift else 1e-6)


@pytest.mark.parametrize("penalty", PENALTIES, ids=repr)
@pytest.mark.parametrize("grid", [None, 1000])
def test_rounded_data_do_not_become_a_comb(penalty, grid):
    eruptions, waits = datasets.faithful().T
    scores = np.random.default_rng(14).binomial(6, 0.4, 5000)
    for x, modes in [(eruptions, 2), (waits, 2), (datasets.star_velocities(), 1), (scores, 1)]:
        found = count_modes(KDEConvex(x, 1, penalty, grid=grid).fit())
        # A step function pays for every step of a mode, and may leave out a small one.
        assert found <= modes if penalty.order == 1 else found == modes


@pytest.mark.parametrize("penalty", PENALTIES, ids=repr)
def test_ties_that_arithmetic_has_split_tune_like_ties(penalty):
    before, after = np.random.default_rng(28).normal(5, 0.4, (2, 3000)).round(1)
    assert np.unique(after - before).size > np.unique((after - before).round(1)).size
    split, tied = (KDEConvex(x, 1, penalty).fit() for x in (after - before, (after - before).round(1)))
    assert l1_distance(split, tied) < 0.01


@pytest.mark.parametrize(("alpha", "penalty"), [(0.5, Penalty()), (1, Penalty(1, 3))], ids=repr)
def test_heavy_tails_and_outliers(alpha, penalty):
    rng = np.random.default_rng(15)
    for x, truth in [
        (rng.standard_cauchy(10_000), stats.cauchy),
        (np.r_[rng.normal(size=1000), 1e6], stats.norm),
    ]:
        res = KDEConvex(x, alpha, penalty).fit()
        at = truth.ppf(np.linspace(0.001, 0.999, 999))
        assert 2 * np.maximum(1 - res.pdf(at) / truth.pdf(at), 0).mean() < 0.2


def test_counts_tune_like_repeated_rows():
    values, counts = np.unique(datasets.faithful()[:, 1], return_counts=True)
    counted = KDEConvex(values, 1, Penalty(1, 3), freq_weights=counts).fit()
    assert l1_distance(counted, KDEConvex(values.repeat(counts), 1, Penalty(1, 3)).fit()) < 1e-6


def test_the_choice_is_shown():
    res = KDEConvex(TWO_MODES, 1, Penalty(1, 3)).fit()
    assert f"{res.lam:.6g}" in str(res.summary())
    assert "chosen from the data" in str(res.summary())
    lams, scores = res.plot("path").lines[0].get_data()
    assert_allclose(lams[scores.argmin()], res.lam)
    plt.close()
    with pytest.raises(ValueError, match="no path"):
        KDEConvex(TWO_MODES[::2], alpha=1).fit().plot("path")


def tv3(x, **options):
    return KDEConvex(x, 1, Penalty(1, 3), **options).fit()


def error(res, truth, at):
    return np.trapezoid(np.abs(res.pdf(at) - truth), at)


@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
def test_heaps_leave_the_modes_alone():
    rng, at = np.random.default_rng(16), np.linspace(0, 90, 2000)
    x = np.r_[rng.normal(30, 5, 10_000), rng.normal(55, 6, 10_000)]
    res = tv3(np.where(rng.random(x.size) < 0.8, 5 * np.round(x / 5), np.round(x)))
    assert count_modes(res) == 2
    assert error(res, (stats.norm.pdf(at, 30, 5) + stats.norm.pdf(at, 55, 6)) / 2, at) < 0.1


@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
def test_atoms_leave_the_rest_alone():
    rng, at = np.random.default_rng(17), np.linspace(2.5, 12.5, 500)
    x = np.r_[rng.normal(5, 1, 1400), rng.normal(10, 1, 1400)]
    truth = (stats.norm.pdf(at, 5) + stats.norm.pdf(at, 10)) / 2
    assert error(tv3(np.r_[x, np.zeros(1200)]), 0.7 * truth, at) < 0.05
    assert (
        error(tv3(np.r_[x, np.zeros(400), np.full(400, 15)], bounds=(0, 15)), truth / (1 + 8 / 28), at) < 0.05
    )
    stars = datasets.star_velocities("rotational")
    inside = np.mean((stars > 7.5) & (stars < 27.5))
    assert_allclose(np.diff(tv3(stars).cdf([7.5, 27.5])), inside, rtol=0.1)


@pytest.mark.parametrize("penalty", [Penalty(1, 3), Penalty(2, 2)], ids=repr)
@pytest.mark.parametrize("clusters", [2, 3])
def test_far_clusters_keep_their_peaks(clusters, penalty):
    centres = 1e8 * np.arange(clusters)
    x = np.random.default_rng(18).normal(centres, size=(1000, clusters)).ravel()
    assert_allclose(KDEConvex(x, 1, penalty).fit().pdf(centres), 0.399 / clusters, rtol=0.15)


def test_a_small_far_cluster_is_resolved():
    x = np.random.default_rng(19).normal(size=2040) + 1e5 * (np.arange(2040) < 40)
    assert_allclose(np.diff(tv3(x).cdf([1e5 - 3, 1e5 + 3])), 40 / 2040, rtol=0.1)


def test_equal_weights_tune_like_none():
    assert tv3(TWO_MODES, weights=np.ones(600)).lam == tv3(TWO_MODES).lam


@pytest.mark.parametrize(("n", "limit"), [(3, 0.8), (5, 0.65), (10, 0.45)])
def test_tiny_samples_do_about_as_well_as_a_kernel(n, limit):
    at = np.linspace(-8, 8, 2000)
    assert (
        np.mean(
            [error(tv3(x), stats.norm.pdf(at), at) for x in np.random.default_rng(20).normal(size=(40, n))]
        )
        < limit
    )


def test_grids_resolve_the_data_or_refuse():
    rng = np.random.default_rng(21)
    z = rng.normal(size=1000)
    for x, penalty, bounds in [(z, Penalty(), (-10, 1e18)), (np.r_[z, 1e9], Penalty(2, 2), None)]:
        assert stats.ks_1samp(x, KDEConvex(x, regularizer=penalty, bounds=bounds).fit().cdf).statistic < 0.05
    for x, bounds, message in [
        (np.r_[z, 1e20], None, r"reach 1e\+20"),
        (z, (-1e200, None), r"reach -1e\+200"),
        (rng.gamma(0.1, size=2000), None, 'scale="log"'),
    ]:
        with pytest.raises(ValueError, match=message):
            KDEConvex(x, regularizer=Penalty(), bounds=bounds).fit()


def test_a_thinned_sample_tunes_as_the_whole_would(monkeypatch):
    x = np.random.default_rng(22).normal(size=100_000) + 3 * (np.arange(100_000) % 2)
    thinned = [KDEConvex(x, 1, Penalty(1, order)).fit() for order in (1, 3)]
    monkeypatch.setattr("rdens.choice.evidence.KEPT", x.size)
    for order, res in zip((1, 3), thinned, strict=True):
        assert l1_distance(res, KDEConvex(x, 1, Penalty(1, order)).fit()) < 0.01
