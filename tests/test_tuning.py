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
