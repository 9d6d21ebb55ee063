"""The law of a new point, and highest-density regions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from test_laws import normal, public, uniform

from rdens import Decreasing, Intervals, KDEConvex
from rdens.data.sample import Sample
from rdens.data.scales import Log
from rdens.laws.atomic import with_atoms
from rdens.laws.distribution import Distribution
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.line.scaled import on_scale
from rdens.laws.mixed import mixture_of
from rdens.laws.predictive import predictive_law
from rdens.laws.space.student import Student, student_law

RNG = np.random.default_rng(5)
GAP = PiecewiseLaw(np.arange(4.0), np.array([0, -np.inf, 0]), np.array([0, -np.inf, 0]), 0.0)
LAWS = {
    "normal": normal(),
    "gap": GAP,
    "log": on_scale(normal(0, 2), Log()),
    "atoms": with_atoms(uniform(1, 2), np.array([0.0]), np.array([0.3])),
    "far apart": mixture_of([uniform(0, 1), normal(1e5)], np.array([1.0, 2.0])),
}


def widened(law, rows, bounds=None):
    names = tuple("abc"[: law.ndim])
    return Distribution(predictive_law(law, Sample(rows), bounds or [(None, None)] * law.ndim), names)


@pytest.mark.parametrize("bounds", [(None, None), (-20, None), (-20, 1e14)])
@pytest.mark.parametrize("name", LAWS)
def test_a_predictive_law_is_positive_and_consistent(name, bounds):
    law = LAWS[name]
    new = widened(law, law.sample(200, np.random.default_rng(1)), [bounds])
    assert np.isfinite(new.logpdf([-20, -1, 0, 1.5, 5e4, 1e14])).all()
    assert np.isfinite(new.logpdf([-1e300, 1e300])).tolist() == [end is None for end in bounds]
    assert new.moment(0) == pytest.approx(1, abs=1e-9)
    q = np.array([1e-9, 0.45, 0.65])  # none of them within the atom
    assert_allclose(new.cdf(new.ppf(q)), q, rtol=1e-6)
    assert_allclose(new.sf(new.isf(q)), q, rtol=1e-6)
    left, right = new.isf([0.002, 1e-5])
    assert integrate.quad(new.pdf, left, right, limit=200)[0] == pytest.approx(0.002 - 1e-5, rel=1e-4)
    assert np.isfinite(new.var()) and np.isfinite(new.moment(4)) == (bounds[1] is not None)


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_tails_hold_one_observation_each_and_join_the_fit(scale):
    x = scale * np.random.default_rng(2).normal(size=400)
    new = widened(KDEConvex(x, 0.5).fit()._law, x)
    assert_allclose([new.cdf(x.min()), new.sf(x.max())], 1 / 401)
    assert_allclose(new.pdf(np.nextafter(x.max(), np.inf)), new.pdf(x.max()))
    assert new.std() / scale == pytest.approx(1, abs=0.1) and np.isnan(new.moment(3))


def test_a_point_five_deviations_out_is_unlikely_but_not_absurd():
    samples = np.random.default_rng(3).normal(size=(9, 4000))
    assert -14 < np.median([widened(KDEConvex(x, 0.5).fit()._law, x).logpdf(5) for x in samples]) < -10


def test_a_fit_that_reaches_its_bound_keeps_its_shape():
    x = RNG.exponential(size=100)
    new = widened(KDEConvex(x, regularizer=Decreasing(), bounds=(0, None)).fit()._law, x, [(0, None)])
    assert (np.diff(new.pdf(np.linspace(0, x.max(), 500))) <= 1e-12).all() and new.pdf(-1e-9) == 0


def test_a_censored_fit_keeps_its_own_tail():
    times, limits = np.random.default_rng(6).weibull(2, 200), np.linspace(0.01, 1.2, 200)
    res = KDEConvex(Intervals.right_censored(np.minimum(times, limits), times < limits), 1).fit()
    assert res.predictive().sf(1.2) == pytest.approx(res.sf(1.2), rel=0.05)
    assert res.predictive().std() == pytest.approx(res.std(), rel=0.25)


def test_a_t_in_a_box_agrees_with_scipy():
    root, low, high = np.array([[2, 0, 0], [1, 1, 0], [-1, 0.5, 3.0]]), [-1, -np.inf, 0], [4, np.inf, np.inf]
    t = Distribution(student_law(Student(np.ones(3), root, 3.0, np.array(low), np.array(high)), 3), "abc")
    free = stats.multivariate_t(np.ones(3), root @ root.T, 3)
    draws = free.rvs(400_000, random_state=0)
    inside = ((draws >= low) & (draws <= high)).all(axis=1)
    draws = draws[inside]
    assert_allclose(t.pdf(draws[:5]) * inside.mean(), free.pdf(draws[:5]), rtol=5e-3)
    assert_allclose([t.mean(), t.rvs(100_000, 0).mean(axis=0)], [draws.mean(axis=0)] * 2, atol=0.03)
    assert t.marginal([2, 1]).cdf([3, 1]) == pytest.approx((draws[:, 1:] < [1, 3]).all(1).mean(), abs=4e-3)
    assert t.marginal(1).cdf(2) == pytest.approx((draws[:, 1] < 2).mean(), abs=4e-3)
    joint = t.marginal(0).pdf(2.0) * t.conditional({0: 2.0}).pdf([1.0, 3.0])
    assert joint == pytest.approx(t.pdf([2.0, 1.0, 3.0]), rel=1e-3)


@pytest.mark.parametrize("bounds", [None, [(0, None), (0, 50)]])
def test_a_predictive_law_in_the_plane(bounds):
    x = np.random.default_rng(4).gamma(2, size=(80, 2))
    new = widened(KDEConvex(x, 1).fit()._law, x, bounds)
    assert np.isfinite(new.logpdf([[0, 0], [1e200, 50], [3, 3]])).all()
    assert (new.pdf([-1, 1]) > 0) == (bounds is None)
    draws = new.rvs(40_000, 0)
    assert_allclose(new.mean(), draws.mean(axis=0), atol=0.05)
    assert stats.kstest(draws[:, 1], new.marginal("b").cdf).pvalue > 1e-3
    axis = np.arange(0.025, 12, 0.05)
    mass = new.pdf(np.dstack(np.meshgrid(axis, axis))).sum() * 0.05**2
    assert mass == pytest.approx(((draws > 0) & (draws < 12)).all(axis=1).mean(), abs=4e-3)
    assert new.conditional({"a": 40}).pdf(1) > 0
    assert_allclose(new.modes()[0], KDEConvex(x, 1).fit().mode(), atol=0.3)
    assert new.hdr(0.9).contains(draws).mean() == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.9, 0.999999])
@pytest.mark.parametrize("name", LAWS)
def test_a_region_holds_its_level(name, level):
    fitted = public(LAWS[name])
    region = pickle.loads(pickle.dumps(fitted.hdr(level)))
    left, right = region.intervals.T
    held = (fitted.cdf(right) - fitted.cdf(np.nextafter(left, -np.inf))).sum()
    assert held == pytest.approx(max(level, fitted._law.atoms[1].sum()), abs=1e-9)
    x = fitted.rvs(500, 0)
    assert region.contains(x[fitted.pdf(x) > region.threshold * (1 + 1e-6)]).all()
    x = x[~np.isin(x, fitted._law.atoms[0])]
    assert not region.contains(np.r_[np.nan, x[fitted.pdf(x) < region.threshold * (1 - 1e-6)]]).any()


def test_regions_in_closed_form():
    assert_allclose(public(normal()).hdr(0.95).intervals, [stats.norm.interval(0.95)], rtol=1e-6)
    assert_allclose(public(uniform(0, 10)).hdr(0.8).intervals, [[1, 9]])
    assert_allclose(public(GAP).modes(), [0.5, 2.5])
    with pytest.raises(ValueError, match="between 0 and 1"):
        public(GAP).hdr(90)


def test_a_flat_density_in_the_plane_has_regions_of_every_level():
    square = KDEConvex([[0, 0], [1, 0], [0, 1], [1, 1]], 1).fit()
    axis = np.arange(0.001, 1, 0.002)
    region = square.hdr(0.5)
    assert region.contains(np.dstack(np.meshgrid(axis, axis))).mean() == pytest.approx(0.5, abs=2e-3)
    assert not hasattr(region, "intervals")
