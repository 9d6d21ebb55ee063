import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import integral, references
from test_laws import normal

from rdens import Decreasing, KDEConvex, Penalty
from rdens.data.sample import Sample
from rdens.data.scales import Log
from rdens.laws.atomic import with_atoms
from rdens.laws.distribution import Distribution
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.line.scaled import on_scale
from rdens.laws.mixed import mixture_of
from rdens.laws.smoothed.bandwidth import smooth_law
from rdens.laws.smoothed.smoothed_line import SmoothedLine
from rdens.laws.walls import Walls

GAMMA = np.random.default_rng(16).gamma(3, size=200)
CLOUD = np.random.default_rng(17).normal(size=(150, 2)) @ [[1, 0.6], [0, 2]]


@references("logconcave-1d")
def test_matches_logcondens(case):
    peer = case["logcondens"]
    smooth = KDEConvex(case["x"], 1, weights=case["w"]).fit().smooth(peer["smoothing_sd"])
    assert_allclose(smooth.pdf(peer["smooth_x"]), peer["smooth_density"], rtol=0, atol=1e-3)
    assert_allclose(smooth.cdf(peer["smooth_x"]), peer["smooth_cdf"], rtol=0, atol=1e-3)


@pytest.mark.parametrize("bandwidth", [0.003, 0.3, 30])
@pytest.mark.parametrize(
    "options",
    [
        {"alpha": 0.25},
        {"alpha": 1},
        {"alpha": 2},
        {"alpha": 0, "grid": 30},
        {"regularizer": Penalty(1, 1, 0.03)},
    ],
    ids=str,
)
def test_is_the_convolution(options, bandwidth):
    res = KDEConvex(GAMMA, **options).fit()
    smooth, ends = res.smooth(bandwidth), res.ppf([0, 1])
    x = np.r_[ends + np.array([-4, 2]) * bandwidth, res.ppf([0.1, 0.5, 0.99])]
    for at in x:
        breaks = np.r_[res.knots, at + bandwidth * np.arange(-9, 10)].clip(*ends)
        for method, kernel in [(smooth.pdf, stats.norm.pdf), (smooth.cdf, stats.norm.cdf)]:
            exact = integral(lambda y, at=at, k=kernel: res.pdf(y) * k(at, y, bandwidth), np.r_[ends, breaks])
            assert_allclose(method(at), exact, rtol=2e-5)
    assert_allclose(smooth.ppf(smooth.cdf(x[2:])), x[2:], rtol=1e-9)
    assert_allclose(smooth.isf(smooth.sf(x)[1:]), x[1:], rtol=1e-9)
    assert_allclose([smooth.mean(), smooth.var()], [res.mean(), res.var() + bandwidth**2], rtol=1e-5)
    assert np.isfinite(smooth.logpdf(ends + np.array([-1e3, 1e3]))).all()
    assert smooth.ppf([0, 1]).tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize("alpha", [0.5, 1, 2])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e9])
def test_default_restores_the_variance(alpha, scale):
    smooth = KDEConvex(GAMMA * scale, alpha).fit().smooth()
    assert_allclose(smooth.std() / scale, GAMMA.std(), rtol=1e-6)
    assert stats.kstest(smooth.rvs(3000, 0), smooth.cdf).pvalue > 0.01
    assert abs(smooth.dlogpdf(smooth.mode()) * scale) < 1e-8


@pytest.mark.parametrize("n", [100, 1000, 100_000])
def test_a_cauchy_fit_keeps_its_peak(n):
    for seed in range(4):
        res = KDEConvex(np.random.default_rng(seed).standard_cauchy(n)).fit()
        assert res.smooth().pdf(res.mode()) > 0.85 * res.pdf(res.mode())


def test_a_cliff_inside_the_support_is_smoothed_like_its_end():
    cliff = KDEConvex([0, 1, 2, 3, 50], 1, weights=[0.2, 0.3, 0.3, 0.2, 1e-30]).fit().smooth(0.3)
    x = np.linspace(-1, 5, 30)
    assert_allclose(cliff.pdf(x), (stats.norm.sf(x - 3, 0, 0.3) - stats.norm.sf(x, 0, 0.3)) / 3, rtol=1e-4)


@pytest.mark.parametrize("bounds", [(0, None), (0, 2.6), (None, 3)])
def test_no_mass_leaks_past_the_bounds(bounds):
    res = KDEConvex([0.1, 0.2, 0.4, 0.9, 2.5], bounds=bounds).fit()
    smooth = res.smooth(2.0)
    low, high = -40 if bounds[0] is None else bounds[0], bounds[1] or 40
    assert_allclose(integral(smooth.pdf, np.linspace(low, high, 60)), 1, rtol=1e-7)
    assert smooth.pdf([low - 1e-9 if bounds[0] == 0 else high + 1e-9]) == 0
    assert stats.kstest(smooth.rvs(5000, 1), smooth.cdf).pvalue > 0.01


def test_a_monotone_fit_stays_monotone_and_gains_by_the_default():
    x, errors = np.linspace(0, 8, 2000), []
    for sample in np.random.default_rng(19).exponential(size=(8, 300)):
        res = KDEConvex(sample, regularizer=Decreasing(), bounds=(0, None)).fit()
        assert np.all(np.diff(res.smooth().density) < 1e-7)
        errors.append([np.abs(fit.pdf(x) - np.exp(-x)).sum() for fit in (res, res.smooth())])
    assert np.mean(errors, axis=0)[1] < 0.95 * np.mean(errors, axis=0)[0]
    with pytest.raises(ValueError, match="positive standard deviation"):
        res.smooth(-1)


def test_the_default_keeps_narrow_peaks_that_lie_far_apart():
    law = mixture_of([normal(count=501), normal(1e6, count=501)], np.ones(2))
    rows = Sample(law.sample(1000, np.random.default_rng(0)))
    smooth = smooth_law(PiecewiseLaw.like(law), rows, [(None, None)], None, concave=False)
    assert_allclose(smooth.pdf([0, 1e6]), 0.2, rtol=0.05)
    assert_allclose(np.sort(smooth.modes()), [0, 1e6], atol=0.01)


def test_a_density_that_underflows_between_far_clusters_is_smoothed():
    knots, log_f = np.array([0, 1, 2, 1e8, 1e8 + 1, 1e8 + 2]), np.array([0, 0, -900, -900, 0, 0.0])
    smooth = Distribution(SmoothedLine(PiecewiseLaw(knots, log_f[:-1], log_f[1:], 1.0), 0.1, Walls()), ("x",))
    assert_allclose(smooth.pdf([0.5, 1.5, 1e8 + 0.5]), [1 / 3, 1 / 6, 1 / 6], rtol=1e-4)


def test_composite_laws_are_smoothed_part_by_part():
    lognormal, bounds = on_scale(normal(count=1401), Log()), [(None, None)]
    law = with_atoms(lognormal, np.array([0.0]), np.array([0.25]))
    rows = Sample(law.sample(400, np.random.default_rng(0)))
    given, default = (smooth_law(law, rows, bounds, width, concave=False) for width in (0.3, None))
    exact = integral(lambda y: stats.lognorm.pdf(y, 1) * stats.norm.pdf(1, y, 0.3), np.linspace(0, 5, 99))
    assert_allclose([given.pdf(1), given.mean()], [0.75 * exact, 0.75 * np.exp(0.5)], rtol=1e-4)
    assert_allclose(default.cdf([-1e-9, 0]), [0, 0.25])
    assert_allclose(default.pdf(3), 0.75 * stats.lognorm.pdf(3, np.hypot(1, default.bandwidth)), rtol=1e-4)
    mixture = mixture_of([normal(), normal(3, 2)], np.ones(2))
    smooth = smooth_law(mixture, Sample(GAMMA), bounds, 0.5, concave=True)
    assert_allclose(smooth.pdf(1), stats.norm.pdf(1, [0, 3], np.hypot([1, 2], 0.5)).mean(), rtol=1e-5)


@pytest.mark.parametrize("rate", [0.5, 20.0])
def test_deep_tails_are_exact(rate):
    law = PiecewiseLaw(np.array([0, 2000.0]), np.zeros(1), np.array([-2000 * rate]), 0.0)
    smooth, x = Distribution(SmoothedLine(law, 1.0, Walls()), ("x",)), np.array([-5, 3, 19, 240, 480, 1500.0])
    exact = np.log(rate) + rate**2 / 2 - rate * x + stats.norm.logcdf(x - rate)
    assert_allclose(smooth.logpdf(x), exact, rtol=1e-5)
    assert len(smooth.modes()) == 1


def test_the_hazard_far_outside_is_the_rate_of_decay():
    smooth = KDEConvex(GAMMA, 1).fit().smooth(0.5)
    x = GAMMA.max() + 0.5 * np.array([20, 36, 37.5, 39, 100, 1e6])
    assert_allclose(smooth.hazard(x), -smooth.dlogpdf(x), rtol=3e-3)


def test_smoothed_square_is_a_product_of_closed_forms():
    smooth = KDEConvex([[0, 0], [1, 0], [0, 1], [1, 1]], 0.5).fit().smooth([0.1, 0.2])
    x = np.random.default_rng(18).uniform(-0.2, 1.2, (200, 2))
    exact = (stats.norm.cdf(x / [0.1, 0.2]) - stats.norm.cdf((x - 1) / [0.1, 0.2])).prod(axis=1)
    assert_allclose(smooth.pdf(x), exact, atol=1e-3)
    assert_allclose(smooth.marginal(0).pdf(0), 0.5, rtol=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_two_dimensions(alpha):
    res = KDEConvex(CLOUD, alpha).fit()
    smooth, x = res.smooth(), CLOUD[:8]
    assert_allclose(smooth.cov(), np.cov(CLOUD.T, ddof=0), rtol=1e-6)
    noise = stats.qmc.MultivariateNormalQMC([0, 0], smooth.bandwidth, seed=0).random(2**15)
    assert_allclose(smooth.pdf(x), res.pdf(x[:, None] + noise).mean(axis=1), rtol=3e-3)
    assert_allclose(-smooth.logpdf(smooth.rvs(5000, 0)).mean(), smooth.entropy(), atol=0.05)
    assert smooth.pdf(smooth.mode()) >= smooth.pdf(CLOUD).max()
    assert np.isfinite(smooth.logpdf([100, 100]))


def test_two_dimensions_within_bounds():
    smooth = KDEConvex(np.abs(CLOUD), bounds=[(0, None), (0, None)]).fit().smooth([0.3, 0.5])
    centres = (np.arange(80) + 0.5) / 8
    assert_allclose(smooth.pdf(np.dstack(np.meshgrid(centres, centres))).sum() / 64, 1, atol=2e-3)
    assert smooth.pdf([-0.01, 1]) == 0
    assert_allclose(smooth.rvs(40_000, 0).mean(axis=0), smooth.mean(), atol=0.02)
