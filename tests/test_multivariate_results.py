"""The distribution methods and the output of multivariate fits."""

import pickle
from functools import cache

import numpy as np
import pytest
from scipy import integrate, stats

import rdens
from rdens import KDEConvex

CASES = [(2, 0.5), (2, 1), (2, 2), (3, 1)]


@cache
def fit(ndim, alpha):
    x = np.random.default_rng(ndim).gamma(2, size=(40, ndim))
    return KDEConvex(x @ np.triu(np.ones((ndim, ndim))), alpha).fit()


def midpoint_rule(res):
    side = 1200 if res.ndim == 2 else 130
    low, span = res.knots.min(axis=0), np.ptp(res.knots, axis=0)
    points = low + span * (np.indices((side,) * res.ndim).reshape(res.ndim, -1).T + 0.5) / side
    return points, res.pdf(points), np.prod(span / side)


@pytest.mark.parametrize(("ndim", "alpha"), CASES)
def test_moments_and_entropies_match_a_midpoint_rule(ndim, alpha):
    res = fit(ndim, alpha)
    points, f, cell = midpoint_rule(res)
    points, f = points[f > 0], f[f > 0]
    assert f.sum() * cell == pytest.approx(1, abs=1e-3)
    np.testing.assert_allclose(res.mean(), res.model.endog.mean(axis=0), rtol=1e-9)
    np.testing.assert_allclose(res.cov(), np.cov(points.T, aweights=f, ddof=0), rtol=3e-3)
    np.testing.assert_allclose(res.moment(4), f @ points**4 * cell, rtol=3e-3)
    assert res.entropy() == pytest.approx(-f @ np.log(f) * cell, abs=3e-3)
    for order in (0, 0.5, 2):
        assert res.entropy(order) == pytest.approx(np.log((f**order).sum() * cell) / (1 - order), abs=3e-3)
    assert res.pdf(res.mode()) >= f.max()


@pytest.mark.parametrize(("ndim", "alpha"), CASES)
def test_draws_follow_the_marginals(ndim, alpha):
    res = fit(ndim, alpha)
    draws = res.rvs(100_000, random_state=1)
    assert (res.pdf(draws) > 0).all()
    np.testing.assert_allclose(np.cov(draws.T), res.cov(), rtol=0.03)
    for axis in (0, -1):
        marginal = res.marginal(axis)
        assert marginal._law.mass == pytest.approx(1, abs=3e-6)
        assert marginal.std() == pytest.approx(res.std()[axis], rel=1e-5)
        assert stats.kstest(draws[:, axis], marginal.cdf).pvalue > 1e-3


def test_a_marginal_is_the_integral_along_a_line():
    res = fit(2, 0.5)
    marginal, y = res.marginal(0), np.linspace(0, res.knots[:, 1].max(), 400_001)
    for x in (1.0, 2.5, 4.0):
        exact = integrate.trapezoid(res.pdf(np.column_stack((np.full(y.size, x), y))), y)
        assert marginal.pdf(x) == pytest.approx(exact, abs=5e-6)
    square = KDEConvex([[0, 0], [2, 0], [0, 1], [2, 1]], 0.5).fit()
    np.testing.assert_allclose(square.marginal(0).pdf([0, 1, 2]), 0.5)
    np.testing.assert_allclose(square.mode(), [1, 0.5])


def test_shapes_and_special_points():
    res = fit(2, 1)
    assert res.pdf(np.zeros((4, 5, 2))).shape == (4, 5) and res.pdf(res.mean()).shape == ()
    assert res.pdf([]).shape == (0,) and res.rvs().shape == (2,) and res.rvs((3, 0)).shape == (3, 0, 2)
    special = res.logpdf([[np.inf, -np.inf], [1e300, 0], [-5, -5], [np.nan, 1]])
    np.testing.assert_array_equal(special, [-np.inf, -np.inf, -np.inf, np.nan])
    np.testing.assert_allclose(res.logpdf(res.knots), -res.params, atol=1e-9)
    with pytest.raises(ValueError, match=r"marginal\(axis\)"):
        res.sf([0, 0])


def test_summary_states_the_scope_and_the_rounds():
    res = fit(3, 1)
    text = res.summary().as_text()
    assert "It is proven" in text and f"{res.iterations} rounds" in text and "x1, x2, x3" in text
    assert res.certificate.nodes.shape == (res.certificate.multipliers.size, 3)


def test_saved_and_pickled_fits_are_the_same(tmp_path):
    res = fit(2, 0.5)
    res.save(tmp_path / "fit.json")
    for copy in (rdens.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(res))):
        assert copy.converged
        np.testing.assert_array_equal(copy.fittedvalues, res.fittedvalues)
