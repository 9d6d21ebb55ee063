"""The tail's model, and what rests on it: `predictive`, intervals for quantiles, and shortfalls."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rdens
from rdens import Intervals, KDEConvex
from rdens.data.sample import Sample
from rdens.inference.order_statistics import OrderStatistics
from rdens.laws.tail_model import fit_tail

LAWS = {
    "normal": stats.norm(),
    "lognormal": stats.lognorm(1),
    "Pareto": stats.pareto(1.5),
    "flat": stats.uniform(),
}


@pytest.mark.parametrize("shape", [-0.3, 0, 0.4, 1.2])
def test_the_shape_of_a_generalised_pareto_tail(shape):
    x, *others = stats.genpareto(shape).rvs((15, 20_000), random_state=0)
    assert np.median([fit_tail(Sample(x), 1).shape(9) for x in others]) == pytest.approx(shape, abs=0.05)
    assert fit_tail(Sample(-1e-100 * x), -1).shape(9) == pytest.approx(
        fit_tail(Sample(x), 1).shape(9), abs=1e-4
    )


def test_a_second_mode_is_kept_out_of_the_tail():
    rng = np.random.default_rng(0)
    model = fit_tail(Sample(rng.normal(size=5000) + 20 * (rng.random(5000) < 0.3)), 1)
    assert model.share < 0.3 and abs(model.shape(model.last)) < 0.2


@pytest.mark.parametrize("name", ["normal", "lognormal", "Pareto"])
def test_far_quantiles_and_shortfalls(name):
    law = LAWS[name]
    news = [KDEConvex(x).fit().predictive() for x in law.rvs((21, 2000), random_state=0)]
    shortfall = law.expect(lb=law.ppf(0.999), conditional=True)
    assert np.median([new.ppf(0.9999) for new in news]) == pytest.approx(law.ppf(0.9999), rel=0.25)
    assert np.median([new.expected_shortfall(0.999) for new in news]) == pytest.approx(shortfall, rel=0.25)


@pytest.mark.parametrize("seed", range(24))
def test_a_new_point_s_density_is_continuous_and_falls(seed):
    law, n = list(LAWS.values())[seed % 4], (8, 100, 3000)[seed % 3]
    x = law.rvs(n, random_state=seed)
    new = KDEConvex(x, (None, 0.5)[seed // 12]).fit().predictive()
    for tail in new._law.parts[2:]:
        for end in filter(np.isfinite, tail.ends()):
            near = end + 1e-12 * abs(end) * np.array([-1, 1])
            assert new.pdf(near[0]) == pytest.approx(new.pdf(near[1]), rel=1e-3)
    beyond, body = np.geomspace(1e-6, 1e3, 300) * np.ptp(x), new._law.parts[0]
    assert (np.diff(new.logpdf([body.high + beyond, body.low - beyond])) <= 1e-9).all()
    assert new.cdf(new.ppf([1e-6, 0.3, 1 - 1e-6])) == pytest.approx([1e-6, 0.3, 1 - 1e-6])


def test_a_tail_with_no_mean():
    new = KDEConvex(stats.pareto(0.5).rvs(2000, random_state=0)).fit().predictive()
    assert new.mean() == new.std() == new.expected_shortfall(0.9) == np.inf > new.restricted_mean(1e6)
    with pytest.raises(ValueError, match="tail_index"):
        KDEConvex([0, 1, 3]).fit().predictive(-1)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("n", [100, 500])
def test_intervals_for_quantiles_cover(name, n):
    levels, samples = (
        np.array([0.001, 0.01, 0.5, 0.95, 0.99, 0.999]),
        LAWS[name].rvs((150, n), random_state=n),
    )
    ends = np.array([OrderStatistics(Sample(x), 0.95).ppf(levels, interpolate=True) for x in samples])
    truth = LAWS[name].ppf(levels)
    assert (((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0) > 0.91).all()
    assert np.isfinite(ends[:, 1:-1]).all() and np.isinf(ends[:, -1, 1]).all() == (n == 100)


def test_a_rare_event_is_not_ruled_out():
    x = np.random.default_rng(0).normal(size=200)
    res = KDEConvex(x, bounds=(-50, 50)).fit()
    (_, just_past), (lowest, far), outside = res.conf_int([x.max() + 1e-9, 40, 60], of="sf")
    assert 3 / 200 < just_past < 4 / 200 and lowest == 0 < far < 1 / 200 and not outside.any()
    assert_allclose(res.conf_int(x[:9], of="cdf"), 1 - res.conf_int(x[:9], of="sf")[:, ::-1])
    assert res.conf_int(0.9999, of="ppf")[0, 1] == 50


def test_intervals_for_the_quantiles_of_counts_are_counts():
    res = KDEConvex(np.random.default_rng(1).poisson(3, 100)).fit()
    ends = res.conf_int(np.linspace(0.001, 0.99, 30), of="ppf")
    assert not (ends % 1).any() and ends.min() == 0 and (np.diff(ends, axis=0) >= 0).all()


def test_intervals_allow_for_weights_that_depend_on_the_value():
    law, hits = stats.gamma(2), []
    at = law.ppf(0.15)
    for x in stats.gamma(3).rvs((60, 400), random_state=0):
        res = KDEConvex(x, 1, weights=1 / x).fit()
        hits.append([np.prod(res.conf_int(at, of=of) - getattr(law, of)(at)) < 0 for of in ("pdf", "cdf")])
    assert (np.mean(hits, axis=0) > 0.85).all()


def test_expectations_against_closed_forms():
    x = np.r_[np.zeros(1000), np.linspace(0, 8, 3001)[1:]]
    res = KDEConvex(x, 1, atoms=0).fit()  # a quarter at 0, and the rest uniform
    assert res.expect(lambda x: x > 4) == pytest.approx(0.375, abs=1e-3)
    assert res.expect(np.sqrt) == pytest.approx(0.75 * 2 / 3 * np.sqrt(8), rel=1e-3)
    assert res.restricted_mean([0, 4, np.inf]) == pytest.approx([0, 2.25, 3], abs=2e-3)
    assert res.expected_shortfall([0.1, 0.625]) == pytest.approx([3 / 0.9, 6], abs=2e-3)
    flag = KDEConvex(np.repeat([0, 1], [90, 10])).fit()
    assert [flag.expected_shortfall(0.8), flag.expect(np.exp)] == pytest.approx([0.5, 0.9 + 0.1 * np.e], 1e-3)
    assert np.isnan([res.expected_shortfall(np.nan), res.restricted_mean(np.nan)]).all()
    with pytest.raises(TypeError, match="must be a function"):
        res.expect(3)
    with pytest.raises(ValueError, match="level"):
        res.expected_shortfall(95)


def test_a_quantile_beyond_follow_up_is_not_reached():
    x = np.random.default_rng(0).exponential(20, (2, 300))
    first, second = (Intervals.right_censored(np.minimum(t, 8), t <= 8) for t in x)
    result = rdens.compare(first, second, 1, n_resamples=9)
    for text in str(result.summary()), str(result.fits[0].summary()):
        assert "not reached" in text.split("Median:")[1].splitlines()[0]
    assert str(result.summary()).count("not reached") == 4  # the first quartile is reached
