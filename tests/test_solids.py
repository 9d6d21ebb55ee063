"""Marginals, conditionals, regions and smoothing of densities on simplices, in two to six dimensions."""

import itertools
import os
import signal
import threading
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.spatial import Delaunay

from rdens import KDEConvex
from rdens.laws.distribution import Distribution
from rdens.laws.smoothed.smoothed_space import SmoothedSpace
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.laws.walls import Walls
from rdens.numerics.mesh.meshes import Mesh

SHAPES = [(2, -0.5), (3, -1 / 3), (3, -0.5), (3, 1.0), (4, 0.0), (4, 0.3), (5, -0.2), (6, 0.0)]


def distribution(law):
    return Distribution(law, tuple("abcdef"[: law.ndim]))


def on_mesh(nodes, u, rho, simplices=None):
    mesh = Mesh(
        nodes, (Delaunay(nodes).simplices if simplices is None else simplices).astype(np.int64), 1e-12
    )
    frame = np.eye(nodes.shape[1] + 1, nodes.shape[1], k=-1)
    return distribution(SimplicialLaw(nodes, frame, mesh, u - u.min(), rho, 1.0))


@cache
def bowl(ndim, rho):
    """A paraboloid is convex on the Delaunay mesh of any points."""
    nodes = np.random.default_rng(ndim).gamma(3, size=(40 if ndim < 5 else 22, ndim)) - 2
    return on_mesh(nodes, (nodes**2).sum(axis=1) / 6, rho)


def exponentials(rates):
    """Independent exponentials cut off at 1, on the cube's d! simplices. A rate of 0 is uniform."""
    ndim = len(rates)
    nodes = np.array(list(itertools.product([0.0, 1.0], repeat=ndim)))
    paths = np.cumsum([[0, *order] for order in itertools.permutations(2 ** np.arange(ndim))], axis=1)
    margins = [stats.truncexpon(rate, scale=1 / rate) if rate else stats.uniform() for rate in rates]
    return on_mesh(nodes, nodes @ rates, 0.0, paths), margins


def product(margins, x, method="pdf"):
    return np.prod([getattr(margin, method)(column) for margin, column in zip(margins, x.T, strict=True)], 0)


def smoothed(fitted, covariance):
    return distribution(SmoothedSpace(fitted._law, np.linalg.cholesky(covariance), [Walls()] * fitted.ndim))


@pytest.mark.parametrize("rates", [(0, 0, 0), (2, 0, 1e-7, 40), (1, 2, 3, 4, 600)])
def test_a_product_has_its_closed_forms(rates):
    fitted, margins = exponentials(np.array(rates, float))
    x = np.vstack((fitted.rvs(20, 0), np.eye(len(rates)) / 2))
    assert_allclose(fitted.mean(), [margin.expect(lambda t: t) for margin in margins], rtol=1e-7)
    variances = [margin.expect(lambda t: t * t) for margin in margins] - fitted.mean() ** 2
    assert_allclose(fitted.cov(), np.diag(variances), rtol=1e-6, atol=1e-12)
    assert_allclose(fitted.entropy(), sum(-m.expect(m.logpdf) for m in margins), atol=1e-6)
    for axes in ([2, 0], list(range(1, len(rates))), list(range(len(rates)))[::-1]):
        expected = product([margins[axis] for axis in axes], x[:, axes])
        assert_allclose(fitted.marginal(axes).pdf(x[:, axes]), expected, rtol=1e-6)
    pair = fitted.marginal([0, 1])
    assert_allclose(pair.cdf(x[:, :2]), product(margins[:2], x[:, :2], "cdf"), atol=2e-4)
    others = fitted.conditional({"a": 0.0})
    assert_allclose(others.pdf(x[:, 1:]), product(margins[1:], x[:, 1:]), rtol=1e-6)
    assert_allclose(others.mean(), fitted.mean()[1:], rtol=1e-7)
    assert stats.kstest(fitted.rvs(5000, 1)[:, -1], margins[-1].cdf).pvalue > 1e-3


@pytest.mark.parametrize(("ndim", "rho"), SHAPES)
def test_integrals_agree_with_draws(ndim, rho):
    fitted = bowl(ndim, rho)
    draws = fitted.rvs(100_000, 0)
    log_f = fitted.logpdf(draws)
    assert_allclose(draws.mean(axis=0), fitted.mean(), atol=0.02)
    assert_allclose(np.cov(draws.T), fitted.cov(), atol=0.04)
    assert_allclose(fitted.entropy(), -log_f.mean(), atol=0.02)
    assert_allclose(fitted.entropy(2), -np.log(np.exp(log_f).mean()), atol=0.01)
    assert_allclose(np.mean(log_f >= fitted._law.log_threshold(0.9)), 0.9, atol=0.004)
    assert stats.kstest(draws[:, -1], fitted.marginal(-1).cdf).pvalue > 1e-3
    assert len(fitted.modes()) == 1 and fitted.logpdf(fitted.mode()) >= log_f.max()


@pytest.mark.parametrize(("ndim", "rho"), SHAPES[1:])
def test_a_marginal_is_the_integral_over_the_last_axis(ndim, rho):
    fitted = bowl(ndim, rho)
    marginal, last = fitted.marginal(range(ndim - 1)), np.linspace(-2, 12, 100_001)
    for point in fitted.rvs(2, 0)[:, :-1]:
        f = fitted.pdf(np.column_stack((np.tile(point, (last.size, 1)), last)))
        assert_allclose(marginal.pdf(point), integrate.trapezoid(f, last), rtol=3e-4)
        line = fitted.conditional(dict(enumerate(point)))
        assert_allclose(line.pdf(last[::999]), f[::999] / marginal.pdf(point), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize(("ndim", "rho"), SHAPES[4:])
def test_marginals_and_conditionals_commute(ndim, rho):
    fitted, y = bowl(ndim, rho), np.linspace(-1, 2, 7)
    pair = fitted.marginal(["c", "a"])
    ratio = pair.pdf(np.column_stack((y, np.full(7, 0.5)))) / fitted.marginal("a").pdf(0.5)
    assert_allclose(pair.conditional({"a": 0.5}).pdf(y), ratio, atol=1e-5)
    assert_allclose(fitted.conditional({"a": 0.5}).marginal("c").pdf(y), ratio, atol=1e-5)
    special = pair.logpdf([[np.inf, 0], [-9, 0], [1e300, 1e300], [np.nan, 0]])
    np.testing.assert_array_equal(special, [-np.inf, -np.inf, -np.inf, np.nan])


def test_a_plane_that_misses_or_only_touches_the_support_has_no_conditional():
    fitted = bowl(3, 1.0)
    for value in (100.0, fitted.support[:, 0].min(), fitted.support[:, 0].max() - 0.1):
        with pytest.raises(ValueError, match="density is 0"):
            fitted.conditional({0: value})


def test_the_cdf_and_the_regions_of_a_cone():
    fitted, margins = exponentials(np.array([30.0, 30.0]))
    x = np.array([[0.01, 0.05], [np.inf, 0.02], [-1, 0.5], [2, 2], [0.03, -np.inf]])
    assert_allclose(fitted.cdf(x), product(margins, x, "cdf"), atol=1e-12)
    for level in (0.01, 0.9):  # the fall in log f is a sum of two exponentials
        assert_allclose(np.log(900) - fitted._law.log_threshold(level), stats.gamma(2).ppf(level), atol=1e-6)


def test_regions_of_a_marginal_hold_their_mass():
    fitted = exponentials(np.array([30.0, 30.0, 1.0]))[0].marginal([0, 1])
    assert_allclose(stats.gamma(2).cdf(np.log(900) - fitted._law.log_threshold(0.9)), 0.9, atol=1e-3)
    assert_allclose(fitted.entropy(), 2 - np.log(900), atol=2e-3)


def test_every_maximum_is_found_but_no_ripple():
    nodes = np.array(list(itertools.product(np.linspace(-6, 6, 49), repeat=2)))
    centres, heights = np.array([[3, 3], [-3, 0], [2, -4]]), [1, 0.6, 0.1]
    f = np.minimum(np.exp(-((nodes[:, None] - centres) ** 2).sum(axis=2)) @ heights, 0.8)
    ripples = 1 + 1e-4 * np.random.default_rng(0).random(f.size)
    fitted = on_mesh(nodes, 1 - f * ripples / np.max(f * ripples), 1.0)
    assert_allclose(fitted.modes(), centres, atol=0.3)
    assert_allclose(smoothed(fitted, 0.1 * np.eye(2)).modes(), centres, atol=0.01)
    assert len(smoothed(fitted, 25 * np.eye(2)).modes()) == 1


def smoothed_exponential(x, rate, sd):
    inside = stats.norm.sf((rate * sd**2 - x) / sd) - stats.norm.sf((rate * sd**2 + 1 - x) / sd)
    return rate / -np.expm1(-rate) * np.exp(rate**2 * sd**2 / 2 - rate * x) * inside


@pytest.mark.parametrize("sd", [1e-7, 0.003, 0.1, 1.0])
@pytest.mark.parametrize(
    ("rates", "typical", "worst"), [((1.0, 12.0), 1e-4, 1e-3), ((1.0, 2.0, 3.0), 0.01, 0.1)]
)
def test_smoothing_has_its_closed_form(rates, typical, worst, sd):
    rates = np.array(rates)
    smooth = smoothed(exponentials(rates)[0], sd**2 * np.eye(rates.size))
    x = np.vstack((smooth.rvs(30, 0), np.zeros(rates.size)))
    errors = np.abs(smooth.pdf(x) / smoothed_exponential(x, rates, sd).prod(axis=1) - 1)
    assert np.median(errors) < typical and errors.max() < worst
    assert np.all(np.diff(smooth.logpdf(np.outer([3, 30, 1e3, 1e9], -np.ones(rates.size)))) < 0)


def test_a_smoothed_plane_is_a_full_distribution():
    rates, y = np.array([1.0, 4.0]), np.linspace(-0.5, 1.5, 9)
    smooth = smoothed(exponentials(rates)[0], 0.04 * np.eye(2))
    x, margins = smooth.rvs(20, 0), [smooth.marginal(0), smooth.marginal(1)]
    assert_allclose(smooth.cdf(x), product(margins, x, "cdf"), atol=2e-4)
    assert_allclose(smooth.entropy(), margins[0].entropy() + margins[1].entropy(), atol=2e-3)
    assert_allclose(smooth.mode(), [margin.mode() for margin in margins], atol=1e-3)
    assert_allclose(smooth.conditional({0: 1.2}).pdf(y), smoothed_exponential(y, 4, 0.2), atol=1e-3)
    far = np.array([[-2.0, 0.5], [-1.0, -1.0]])
    assert_allclose(smooth.pdf(far), smoothed_exponential(far, rates, 0.2).prod(axis=1), rtol=3e-3)


def test_a_smoothed_solid_has_smoothed_marginals():
    rates = np.array([1.0, 2.0, 3.0, 4.0])
    smooth = smoothed(exponentials(rates)[0], 0.09 * np.eye(4))
    x = smooth.rvs(10, 0)
    for axes, error in (([3, 1], 2e-3), ([0, 1, 2], 0.03)):
        exact = smoothed_exponential(x[:, axes], rates[axes], 0.3).prod(axis=1)
        assert_allclose(smooth.marginal(axes).pdf(x[:, axes]), exact, rtol=error)
    rest = smooth.conditional({1: 0.5})
    assert_allclose(
        rest.pdf(x[:, 1:]), smoothed_exponential(x[:, 1:], rates[[0, 2, 3]], 0.3).prod(axis=1), rtol=0.05
    )
    assert_allclose(rest.mean(), smooth.mean()[[0, 2, 3]], atol=0.005)
    assert_allclose(rest.marginal(2).pdf(x[:, 3]), smoothed_exponential(x[:, 3], 4, 0.3), atol=3e-3)
    with pytest.raises(ValueError, match="too far out"):
        smooth.conditional({1: 500}).mean()


def test_a_correlated_kernel_shifts_a_conditional():
    covariance = 4 * np.array([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    smooth = smoothed(exponentials(np.zeros(3))[0], covariance)
    assert_allclose(smooth.conditional({0: 2.5}).mean(), [0.5 + 2 * 3.2 / (4 + 1 / 12), 0.5], atol=0.02)


@pytest.mark.parametrize(("draw", "bandwidth"), [("lognormal", None), ("normal", 0.01)])
def test_smoothing_skewed_data_or_with_a_tiny_bandwidth(draw, bandwidth):
    res = KDEConvex(getattr(np.random.default_rng(5), draw)(size=(1000, 2)), 0.5).fit()
    smooth = res.smooth(bandwidth)
    x = smooth.rvs(20, 0)
    noise = stats.qmc.MultivariateNormalQMC([0, 0], smooth.bandwidth, seed=0).random(2**15)
    assert_allclose(smooth.pdf(x), res.pdf(x[:, None] + noise).mean(axis=1), rtol=3e-3)


def test_ctrl_c_is_heard_during_a_long_evaluation(monkeypatch):
    from rdens.laws.smoothed import plane_convolution

    smooth, done = smoothed(bowl(2, -0.5), np.eye(2)), []
    smooth.pdf([0, 0])
    add = plane_convolution._add_trapezoids
    monkeypatch.setattr(
        plane_convolution, "_add_trapezoids", lambda z, *rest: done.append(len(z)) or add(z, *rest)
    )
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        smooth.pdf(np.zeros((1_000_000, 2)))
    assert sum(done) < 200_000
