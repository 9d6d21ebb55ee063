"""The distribution methods, against numerical integration and scipy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats
from support import breaks_of, integral
from sweeps import concave_case

from rdens import KDEConvex, Penalty

X = np.random.default_rng(4).standard_t(4, 80)
MODELS = {f"alpha={alpha}": {"alpha": alpha} for alpha in (0.25, 0.5, 1, 1.001, 2, 4)} | {
    "steps": {"regularizer": Penalty(1, 1, 0.05)},
    "grid": {"regularizer": Penalty(1, 3, 0.01), "grid": 25},
}


@pytest.fixture(params=MODELS.values(), ids=MODELS)
def res(request):
    return KDEConvex(X, **request.param).fit()


def test_integrals(res):
    breaks = breaks_of(res)
    points = res.ppf([0.01, 0.3, 0.8])
    assert_allclose(res.cdf(points), [integral(res.pdf, np.minimum(breaks, x)) for x in points], 1e-9)
    assert_allclose(res.sf(points), 1 - res.cdf(points))
    assert_allclose(res.hazard(points), res.pdf(points) / res.sf(points))
    moments = [integral(lambda x, k=k: x**k * res.pdf(x), breaks) for k in range(5)]
    assert_allclose([res.moment(k) for k in range(5)], moments, 1e-9, 1e-12)
    assert_allclose(res.var(), moments[2] - moments[1] ** 2)
    assert_allclose(res.entropy(), integral(lambda x: special.entr(res.pdf(x)), breaks))
    for order in (0.5, 2):
        power = integral(lambda x, order=order: res.pdf(x) ** order, breaks)
        assert_allclose(res.entropy(order), np.log(power) / (1 - order))
    assert_allclose(res.entropy(1 + 1e-12), res.entropy())
    assert_allclose(res.entropy(np.inf), -np.log(res.density.max()))


def test_dlogpdf(res):
    x = res.ppf([0.013, 0.37, 0.81])
    assert_allclose(res.dlogpdf(x), (res.logpdf(x + 1e-7) - res.logpdf(x - 1e-7)) / 2e-7, 1e-5, 1e-7)


def test_works_in_scipy(res):
    draws = res.rvs(4000, random_state=0)
    assert stats.kstest(draws, res.cdf).pvalue > 0.01
    assert stats.probplot(draws, dist=res)[1][2] > 0.99
    frozen = res.to_scipy()
    assert_allclose(frozen.interval(0.9), res.interval(0.9))
    assert_allclose([frozen.mean(), frozen.std(), frozen.median()], [res.mean(), res.std(), res.median()])
    assert_array_equal(draws, res.rvs(4000, np.random.default_rng(0)))


def test_works_in_statsmodels():
    from statsmodels.graphics.gofplots import ProbPlot

    res = KDEConvex(X, 0.5).fit()
    plot = ProbPlot(X, dist=res.to_scipy())
    assert_allclose(plot.theoretical_quantiles, res.ppf(plot.theoretical_percentiles))


@given(st.integers(0, 10_000))
def test_quantiles_invert_the_cdf_to_an_ulp(seed):
    res, q = concave_case(seed, largest=2000).fit(), np.r_[0, 1e-9, np.linspace(0.01, 0.99, 30), 1]
    x = res.ppf(q)
    ulp = np.spacing(np.abs(x))
    assert np.all(res.cdf(x - ulp) <= q + 1e-12)
    assert np.all(res.cdf(x + ulp) >= q - 1e-12)


def test_far_tails_keep_their_digits():
    res = KDEConvex([-400, -1, 0, 1, 400], alpha=1, weights=[1e-6, 1, 4, 1, 1e-6]).fit()
    rate = res.dlogpdf(-10.0)
    x = -1 - np.array([5, 200, 600]) / rate
    assert_allclose(res.cdf(x), res.pdf(x) / rate, 1e-11)
    assert_allclose(res.sf(-x), res.cdf(x), 1e-5)
    assert_allclose(res.ppf(res.cdf(x)), x, 1e-12)
    assert_allclose(res.isf(res.sf(-x)), -x, 1e-12)
    assert res.cdf(x[-1]) < 1e-250


def test_order_shape_and_outside_values():
    res = KDEConvex([0, 1, 2, 4, 9], 0.5).fit()
    at_three = res.pdf(3)
    assert isinstance(at_three, float)
    assert_array_equal(res.pdf([3, -1, 3, 100]), [at_three, 0, at_three, 0])
    assert_array_equal(res.logpdf([-1, np.inf, np.nan]), [-np.inf, -np.inf, np.nan])
    assert_array_equal(res.cdf([-np.inf, 100, np.nan]), [0, 1, np.nan])
    assert_array_equal(res.ppf([0, 1, -0.1, np.nan]), [0, 9, np.nan, np.nan])
    for method in (res.pdf, res.logpdf, res.dlogpdf, res.cdf, res.sf, res.ppf, res.isf, res.hazard):
        assert method([]).shape == (0,)
        assert method(np.full((2, 3), 0.5)).shape == (2, 3)
    assert (np.shape(res.rvs()), res.rvs((2, 3)).shape) == ((), (2, 3))
    assert KDEConvex([2, 6], 0.5).fit().mode() == 4


def test_least_squares_fit_may_leave_out_observations():
    res = KDEConvex(np.r_[np.linspace(0, 1, 50), 5], alpha=2).fit()
    assert res.llf == -np.inf
    assert res.support.max() == res.ppf(1) < 5
    assert "1 observation(s)" in str(res.summary())


def test_scipy_gets_central_moments_and_can_rebuild_the_distribution():
    x = np.random.default_rng(0).gamma(3, size=300)
    near, far = (KDEConvex(x + shift, 1).fit() for shift in (0, 1e6))
    mean, second, third = (near.moment(order) for order in (1, 2, 3))
    skewness = (third - 3 * mean * second + 2 * mean**3) / near.std() ** 3
    np.testing.assert_allclose(far.to_scipy().stats("sk"), near.to_scipy().stats("sk"), rtol=1e-6)
    assert far.to_scipy().stats("s") == pytest.approx(skewness)
    if hasattr(stats, "make_distribution"):  # from scipy 1.15
        assert stats.make_distribution(near.to_scipy().dist)().cdf(2.0) == pytest.approx(near.cdf(2.0))
