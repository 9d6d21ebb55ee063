"""Fits to intervals, against logconcens, closed forms and a slow, obvious E-step."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support import l1_distance, references

import rdens
from rdens import Decreasing, Increasing, Intervals, KDEConvex, Penalty
from rdens.choice.estimation import certified

INF = np.inf
RNG = np.random.default_rng(12)
X, CUTS = RNG.gamma(3, size=150), RNG.uniform(0, 8, 150)
TIME, EVENT = np.minimum(X, CUTS), X <= CUTS
SURVIVAL = Intervals.right_censored(TIME, EVENT)
BRACKETS = Intervals.histogram([40, 122, 126, 93, 88, 31], [0, 1, 2, 3, 4, 6, INF])  # as gamma(3) expects


@references("censored")
def test_the_likelihood_is_at_least_logconcens_s(case):
    lower, upper = np.array(case["lower"]), np.nan_to_num(np.array(case["upper"], float), nan=INF)
    res = KDEConvex(Intervals(lower, upper), alpha=1).fit()
    slow = np.log(np.where(lower == upper, res.pdf(lower), res.sf(lower) - res.sf(upper)))
    assert res.llf == pytest.approx(slow.sum(), rel=1e-10)
    assert slow.mean() >= case["logconcens"]["mean_loglik"] - 1e-5
    assert res.certificate.verify() and res.certificate.scope == "self-consistent"


@pytest.mark.parametrize("alpha", [0.5, 1, 1.5])
def test_a_fit_is_the_ordinary_fit_to_its_own_completed_data(alpha):
    res = KDEConvex(SURVIVAL, alpha).fit()
    levels = (np.arange(2000) + 0.5) / 2000
    beyond = res.isf(res.sf(TIME[~EVENT])[:, None] * levels).ravel()
    weights = np.r_[np.ones(EVENT.sum()), np.full(beyond.size, 1 / levels.size)]
    assert l1_distance(res, KDEConvex(np.r_[TIME[EVENT], beyond], alpha, weights=weights).fit()) < 3e-3


def test_one_event_among_later_censored_times_gives_the_exponential():
    res = KDEConvex(Intervals.right_censored([1, 2, 4], [1, 0, 0]), alpha=1).fit()
    assert_allclose(res.hazard([1.5, 4, 20]), 1 / 4, rtol=1e-6)
    assert res.isf(0.01) == pytest.approx(1 + 4 * np.log(100), rel=1e-6)


def test_a_monotone_histogram_is_its_own_monotone_fit():
    counts, edges = np.array([50, 60, 10]), np.array([0, 1, 3, 4])
    falling = KDEConvex(Intervals.histogram(counts, edges), 1, Decreasing(), bounds=(0, None)).fit()
    rising = KDEConvex(
        Intervals.histogram(counts[::-1], -edges[::-1]), 1, Increasing(), bounds=(None, 0)
    ).fit()
    assert_allclose(falling.cdf(edges[1:]), counts.cumsum() / 120)
    assert_allclose(rising.sf(-edges[1:]), counts.cumsum() / 120)


@pytest.mark.parametrize(
    "options", [{"alpha": 1}, {"alpha": 0.5}, {"grid": 60, "regularizer": Penalty(1, 3, 0.01)}]
)
def test_narrow_intervals_tend_to_the_ordinary_fit(options):
    plain = KDEConvex(X, **options).fit()
    assert_array_equal(KDEConvex(Intervals(X, X), **options).fit().params, plain.params)
    for width in (1e-3, 1e-6, 1e-13):
        res = KDEConvex(Intervals.rounded(X, width), **options).fit()
        assert l1_distance(res, plain) < 5 * width + 1e-7
        assert np.isfinite(res.llf)


def test_counts_equal_repeated_rows():
    rows = np.random.default_rng(0).permutation(np.arange(6).repeat(BRACKETS.counts.astype(int)))
    res = KDEConvex(Intervals(BRACKETS.lower[rows], BRACKETS.upper[rows])).fit()
    table = KDEConvex(BRACKETS).fit()
    assert l1_distance(res, table) < 1e-6
    assert (res.nobs, res.llf) == (500, pytest.approx(table.llf))


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e200, 0), (1, 1.7e9), (-1, 0)])
def test_units_do_not_matter(factor, shift):
    ends = [factor * SURVIVAL.lower + shift, factor * SURVIVAL.upper + shift]
    res, x = KDEConvex(Intervals(*np.sort(ends, axis=0)), 0.5).fit(), np.array([1, 3, 7, 9])
    assert_allclose(
        abs(factor) * res.pdf(factor * x + shift), KDEConvex(SURVIVAL, 0.5).fit().pdf(x), rtol=1e-4
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"alpha": 1, "scale": "log"},
        {"alpha": 1, "grid": 40, "bounds": (0, None)},
        {"alpha": 1, "regularizer": Penalty(1, 3)},
        {"alpha": 1, "regularizer": Penalty(2, 2, lam=0.01), "bounds": (0, INF)},
    ],
    ids=str,
)
@pytest.mark.parametrize("data", [SURVIVAL, BRACKETS], ids=["survival", "brackets"])
def test_every_model_finds_the_truth_and_survives_saving(data, options, tmp_path):
    res, x = KDEConvex(data, **options).fit(), np.linspace(0, 7, 30)
    assert np.abs(res.cdf(x) - stats.gamma(3).cdf(x)).max() < 1 / np.sqrt(res.nobs)
    res.save(tmp_path / "fit.json")
    for copy in (rdens.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(res))):
        assert_array_equal(copy.pdf(x), res.pdf(x))
        assert copy.certificate.verify() and copy.llf == res.llf


def test_the_certificate_refuses_a_fit_to_other_intervals():
    found = KDEConvex(SURVIVAL, alpha=1).fit()._estimate
    other = KDEConvex(Intervals.right_censored(TIME, EVENT ^ (np.sort(TIME)[70] == TIME)), alpha=1)._statement
    certificate = certified(
        replace(found.statement, data=other.data), found.problem, found.fit, 1e-8
    ).certificate
    assert certificate.relative_gap < 1e-8 and not certificate.passed and not certificate.verify()


def test_maxiter_caps_the_steps_of_em():
    with pytest.warns(rdens.ConvergenceWarning):
        res = KDEConvex(SURVIVAL, alpha=1).fit(maxiter=2)
    assert (res.iterations, res.converged) == (2, False)


def test_bounds_cut_the_intervals():
    res = KDEConvex(Intervals([-INF, 1, 2, 3], [1, 2, 3, INF]), alpha=1, bounds=(0, 4)).fit()
    assert_allclose(res.pdf([-0.1, 0.1, 3.9, 4.1]), [0, 0.25, 0.25, 0], atol=1e-4)
    with pytest.raises(ValueError, match=r"outside the bounds .* \(0, 1\]"):
        KDEConvex(BRACKETS, bounds=(1, None))


def test_misfit_is_measured_against_kaplan_meier():
    res = KDEConvex(SURVIVAL, alpha=1).fit()
    curve = stats.ecdf(stats.CensoredData.right_censored(TIME, ~EVENT)).cdf
    x = np.r_[TIME[EVENT], TIME.max()]
    above, below = res.cdf(x) - curve.evaluate(x), curve.evaluate(x - 1e-12) - res.cdf(x)
    assert res.misfit == pytest.approx(above.max() + below.max())


def test_turnbull_s_estimate_of_current_status_is_the_isotonic_regression():
    from scipy.optimize import isotonic_regression

    data = KDEConvex(Intervals(np.where(EVENT, -INF, CUTS), np.where(EVENT, CUTS, INF)))._statement.data
    order = CUTS.argsort()
    assert_allclose(np.interp(CUTS[order], *data.empirical()), isotonic_regression(EVENT[order]).x, atol=1e-6)


def test_very_many_rows_are_binned_without_moving_the_fit(monkeypatch):
    rng = np.random.default_rng(3)
    x, cuts = rng.weibull(1.5, 12_000), rng.uniform(0, 2, 12_000)
    data = Intervals.right_censored(np.minimum(x, cuts), x <= cuts)
    binned = KDEConvex(data, alpha=1).fit()
    monkeypatch.setattr(rdens.data.spans.merge_spans, "__defaults__", (INF,))
    assert -1e-9 < (KDEConvex(data, alpha=1).fit().llf - binned.llf) / x.size < 1e-6


def test_very_many_ends_are_snapped_without_moving_the_fit(monkeypatch):
    rng = np.random.default_rng(4)
    x = rng.gamma(3, size=5000)
    data = Intervals(x - rng.random(x.size) ** 4, x + rng.random(x.size) ** 4)
    snapped = KDEConvex(data, alpha=1).fit()
    monkeypatch.setattr(rdens.data.spans.merge_spans, "__defaults__", (INF,))
    assert abs(KDEConvex(data, alpha=1).fit().llf - snapped.llf) / x.size < 1e-5
