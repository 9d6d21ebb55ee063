"""Scales, and the laws that are built from other laws, against scipy's closed forms."""

import numpy as np
import pytest
from scipy import stats

from rdens.data.sample import Sample
from rdens.data.scales import Asinh, Log, Logit, Plain, make_scale
from rdens.laws.atomic import with_atoms
from rdens.laws.distribution import Distribution
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.line.scaled import on_scale
from rdens.laws.mixed import mixture_of

LEVELS = np.array([1e-6, 0.01, 0.3, 0.5, 0.77, 0.999])


def normal(mean=0.0, sd=1.0, count=14001):
    z = np.linspace(-14, 14, count)
    return PiecewiseLaw(mean + sd * z, -(z[:-1] ** 2) / 2, -(z[1:] ** 2) / 2, 0.0)


def uniform(low, high):
    return PiecewiseLaw(np.array([low, high], float), np.zeros(1), np.zeros(1), 0.0)


def public(law):
    return Distribution(law, ("x",))


@pytest.mark.parametrize(
    ("scale", "truth"),
    [
        (Plain(), stats.norm(0.5, 1.5)),
        (Log(2.0), stats.lognorm(1.5, 2.0, np.exp(0.5))),
        (Logit(-1.0, 3.0), stats.johnsonsb(-0.5 / 1.5, 1 / 1.5, -1, 4)),
        (Asinh(1.0, 2.0), stats.johnsonsu(-0.5 / 1.5, 1 / 1.5, 1, 2)),
    ],
)
def test_a_normal_on_each_scale_is_the_known_family(scale, truth):
    fitted, x = public(on_scale(normal(0.5, 1.5), scale)), truth.ppf(LEVELS)
    for name in ("pdf", "cdf", "sf"):
        np.testing.assert_allclose(getattr(fitted, name)(x), getattr(truth, name)(x), rtol=1e-5)
    np.testing.assert_allclose(fitted.ppf(LEVELS), x, rtol=1e-5)
    np.testing.assert_allclose(fitted.isf(1 - LEVELS), x, rtol=1e-5)
    np.testing.assert_allclose([fitted.mean(), fitted.var()], truth.stats("mv"), rtol=1e-5)
    assert fitted.entropy() == pytest.approx(truth.entropy(), abs=1e-5)
    slope = (truth.logpdf(x + 1e-7) - truth.logpdf(x - 1e-7)) / 2e-7
    np.testing.assert_allclose(fitted.dlogpdf(x), slope, rtol=5e-3, atol=2e-3)
    assert fitted.pdf(fitted.mode()) >= truth.pdf(truth.ppf(np.linspace(1e-4, 0.9999, 999))).max() * 0.9999
    assert np.array_equal(fitted.pdf([-np.inf, np.inf, np.nan]), [0, 0, np.nan], equal_nan=True)


def test_bounds_place_a_scale():
    sample = Sample(np.array([0.2, 0.4, 0.9]))
    assert make_scale("log", sample) == Log(0.0)
    assert make_scale("log", sample, (-1.0, None)).ends((-1.0, None)) == (-np.inf, None)
    assert make_scale("logit", sample, (None, 2.0)) == Logit(0.0, 2.0)
    below = make_scale("log", Sample(-sample.rows), (None, 0.0))
    np.testing.assert_allclose(below.forward(-sample.rows), -np.log(sample.rows))


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("log", [0.0, 1.0], "above its origin, 0"),
        ("logit", [0.5, 1.0], "strictly between 0 and 1"),
        ("sqrt", [1.0, 2.0], "choose from 'log', 'logit', 'asinh'"),
        ("log", [[1.0, 2.0], [2.0, 1.0]], "one dimension"),
        ("log", [1e300, np.nextafter(1e300, np.inf)], "single value"),
    ],
)
def test_a_scale_that_cannot_hold_the_data_is_refused(name, rows, message):
    with pytest.raises(ValueError, match=message):
        make_scale(name, Sample(np.array(rows)))


def test_a_scaled_support_ends_exactly_at_the_data():
    for low, high in np.sort(np.random.default_rng(0).lognormal(0, 3, (50, 2))):
        fitted = public(on_scale(uniform(*np.log([low, high])), Log(), (low, high)))
        assert fitted.ppf([0, 1]).tolist() == [low, high]
        assert fitted.pdf([low, high]).all()


def test_a_scale_makes_no_modes_of_a_grids_straight_lines():
    y = np.linspace(-16, 12, 100)
    log_f = stats.norm.logpdf(y, 0, 3)
    modes = public(on_scale(PiecewiseLaw(y, log_f[:-1], log_f[1:], 1.0), Log())).modes()
    np.testing.assert_allclose(np.log(modes), [-9], atol=0.3)


def test_atoms_count_in_everything_but_the_density():
    fitted = public(with_atoms(uniform(1, 3), np.array([2.0, 0.0, 5.0]), np.array([0.1, 0.3, 0.2])))
    x = [-1, 0, 1.5, 2, 3, 5]
    np.testing.assert_allclose(fitted.cdf(x), [0, 0.3, 0.4, 0.6, 0.8, 1])
    np.testing.assert_allclose(fitted.sf(x), [1, 0.7, 0.6, 0.4, 0.2, 0])
    q, quantiles = np.array([0, 0.29, 0.4, 0.55, 0.7, 0.81, 1, 2]), [0, 0, 1.5, 2, 2.5, 5, 5, np.nan]
    np.testing.assert_allclose(fitted.ppf(q), quantiles)
    np.testing.assert_allclose(fitted.isf(1 - q), quantiles)
    np.testing.assert_allclose([fitted.pdf(2), fitted.mean()], [0.2, 2.0])
    assert np.mean(fitted.rvs(20000, 0) == 0) == pytest.approx(0.3, abs=0.01)
    with pytest.raises(ValueError, match="atoms"):
        fitted.entropy()


def test_a_mixture_on_the_line_is_that_of_its_parts():
    fitted = public(mixture_of([normal(), normal(40, 0.5)], np.array([3.0, 7.0])))
    x = fitted.ppf(LEVELS)
    np.testing.assert_allclose(0.3 * stats.norm.cdf(x) + 0.7 * stats.norm.cdf(x, 40, 0.5), LEVELS, rtol=1e-5)
    np.testing.assert_allclose(fitted.sf(fitted.isf([1e-20, *LEVELS])), [1e-20, *LEVELS], rtol=1e-11)
    np.testing.assert_allclose(fitted._law.modes(), [40, 0], atol=1e-9)
    np.testing.assert_allclose([fitted.mean(), fitted.var()], [28, 0.3 + 0.175 + 0.21 * 1600], rtol=1e-6)
    assert fitted.entropy(0) == pytest.approx(np.log(42))
    assert stats.kstest(fitted.rvs(2000, 0), fitted.cdf).pvalue > 1e-3
