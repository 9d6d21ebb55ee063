"""Densities given covariates, against cvxpy, closed forms and the laws that the data were drawn from."""

from functools import cache

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

import rdens
from rdens import Intervals, KDEConvex
from rdens.conditional import estimate, newton
from rdens.conditional.certificate import certify

AT = np.array([-0.8, 0.1, 0.9])


def zero_inflated(x, rng):
    return rng.lognormal(x, 0.5) * (rng.random(x.size) < special.expit(1 - 2 * x))


def censored(x, rng):
    time, end = np.exp(x) * rng.weibull(1.5, x.size), rng.exponential(3, x.size)
    return Intervals.right_censored(np.minimum(time, end), time <= end)


def delayed(x, rng):
    """Each row is drawn until it outlives its entry."""
    entry = rng.uniform(0, 1, x.size) ** 3
    time = np.exp(x) * (rng.exponential(size=x.size) + (entry / np.exp(x)) ** 1.5) ** (1 / 1.5)
    return Intervals.right_censored(np.minimum(time, 4), time < 4, entry=entry)


# How to draw a response, and its true distribution function.
CASES = {
    "curved": (
        lambda x, rng: rng.normal(np.sin(3 * x), 0.3 * np.exp(x)),
        lambda y, x: stats.norm.cdf(y, np.sin(3 * x), 0.3 * np.exp(x)),
    ),
    "forked": (
        lambda x, rng: rng.normal(rng.choice([-1, 1], x.size) * (x + 1.5), 0.4),
        lambda y, x: (stats.norm.cdf(y, x + 1.5, 0.4) + stats.norm.cdf(y, -x - 1.5, 0.4)) / 2,
    ),
    "counts": (
        lambda x, rng: rng.poisson(np.exp(2 + 2 * x)),
        lambda y, x: stats.poisson.cdf(y, np.exp(2 + 2 * x)),
    ),
    "zeros": (
        zero_inflated,
        lambda y, x: (y >= 0) * (1 - special.expit(1 - 2 * x) * stats.lognorm.sf(y, 0.5, scale=np.exp(x))),
    ),
    "censored": (censored, lambda y, x: stats.weibull_min.cdf(y, 1.5, scale=np.exp(x))),
    "delayed": (delayed, lambda y, x: stats.weibull_min.cdf(y, 1.5, scale=np.exp(x))),
}


@cache
def fitted(case):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, 1500)
    return KDEConvex(CASES[case][0](x, rng), exog=x).fit()


@pytest.mark.parametrize("case", CASES)
def test_the_true_law_is_found_and_certified(case):
    res = fitted(case)
    rows = res.predict(AT)
    y = rows.ppf(np.linspace(0.02, 0.95, 40)[:, None])
    assert np.abs(rows.cdf(y) - CASES[case][1](y, AT)).max() < 0.08
    assert res.certificate.verify() and abs(res.duality_gap) < 3e-8
    assert stats.kstest(res.pit, "uniform").pvalue > 0.01 and "not rejected" in res.summary().as_text()


@pytest.mark.parametrize("case", CASES)
def test_the_methods_agree_with_each_other_even_far_from_the_data(case):
    rows, q = fitted(case).predict([-1e6, *AT, 1e6]), np.array([1e-6, 0.03, 0.5, 0.8, 1 - 1e-6])[:, None]
    y = rows.ppf(q)
    assert (rows.cdf(y) >= q - 1e-9).all() and (rows.cdf(y) - rows.pmf(y) <= q + 1e-9).all()
    assert_allclose(rows.isf(1 - q), y, rtol=1e-6)
    assert_allclose(rows.cdf(y) + rows.sf(y), 1)
    assert_array_equal(rows.cdf([[-np.inf], [np.inf]]), [[0] * 5, [1] * 5])
    assert np.isnan(rows.ppf(1.5)).all() and np.isnan(rows.cdf(np.nan)).all()
    draws = rows.rvs((20_000, 5), 0)
    assert (np.abs(draws.mean(axis=0) - rows.mean()) < 4 * rows.std() / 20_000**0.5).all()
    assert_allclose([rows[k].mean() for k in range(5)], rows.mean(), atol=2e-3 * rows.std().min())
    assert_allclose([rows[k].std() for k in range(5)], rows.std(), rtol=0.01)
    assert_allclose(rows[2].cdf(y[:, 2]), rows.cdf(y)[:, 2])
    if case == "counts":
        assert (draws % 1 == 0).all() and draws.min() >= 0
        assert_allclose(rows.pmf(np.arange(30.0)[:, None]).sum(axis=0), rows.cdf(29))
    else:
        grid = np.linspace(y[2] + 1e-9, y[3] + 1e-9, 4001)
        assert_allclose(
            integrate.trapezoid(rows.pdf(grid), grid, axis=0),
            np.diff(rows.cdf(grid[[0, -1]]), axis=0)[0],
            atol=1e-4,
        )


def test_a_fork_has_two_modes_and_a_zero_keeps_its_mass():
    assert_allclose(np.sort(fitted("forked").predict([0.5]).modes()[0][:2]), [-2, 2], atol=0.3)
    rows = fitted("zeros").predict(AT)
    assert_allclose(rows.pmf(0), special.expit(2 * AT - 1), atol=0.05)
    assert (rows.cdf(-1e-9) == 0).all()


def test_a_row_has_regions_and_a_picture_whatever_its_jumps():
    zeros, counts = (fitted(case).predict([0.1])[0] for case in ("zeros", "counts"))
    low, high = zeros.hdr(0.9).intervals.T
    assert_allclose((zeros.cdf(high) - zeros.cdf(low - 1e-12)).sum(), 0.9, atol=1e-3)
    assert_allclose(counts.hdr(0.9).intervals, [stats.poisson.interval(0.9, np.exp(2.2))], atol=1.5)
    assert zeros.plot().lines and counts.plot().lines
    plt.close("all")


def test_a_stray_covariate_leaves_the_others_their_effect():
    rng = np.random.default_rng(13)
    x = rng.uniform(-1, 1, 400)
    res = KDEConvex(rng.normal(2 * x, 0.3), exog=np.r_[1e30, x[1:]]).fit()
    assert_allclose(res.predict(AT).median(), 2 * AT, atol=0.15)


def test_restricted_means_and_scores_of_intervals_match_the_weibull():
    rows, truth = fitted("censored").predict(AT), stats.weibull_min(1.5, scale=np.exp(AT))
    t = np.linspace(0, 2, 500)[:, None]
    assert_allclose(rows.restricted_mean(2), integrate.trapezoid(truth.sf(t), t, axis=0), rtol=0.06)
    scores = rows.loglikeobs(Intervals([1.0], np.inf, window=(0.5, None)))
    assert_allclose(np.exp(scores), rows.sf(1) / rows.sf(0.5))


def test_past_the_data_the_law_levels_off():
    medians = fitted("curved").predict([1, 1.01, 10, 1e9]).median()
    assert abs(medians[1] - medians[0]) < 0.05 and abs(medians[3] - medians[2]) < 1e-6 and abs(medians[3]) < 2


@pytest.mark.parametrize("case", ["forked", "counts"])
def test_the_solver_agrees_with_cvxpy(case):
    rng = np.random.default_rng(2)
    x = rng.uniform(-1, 1, 120)
    fit = KDEConvex(CASES[case][0](x, rng), exog=x).fit(tol=1e-12)._fit
    member = max(fit.members, key=lambda member: member.tilt.coef.size)
    tilt, (batch,) = member.tilt, member.problem()
    rows, (left, right, output) = batch.likelihood, tilt.columns
    coef, columns = cp.Variable(tilt.coef.size), batch.features[left] * batch.features[right]
    eta = cp.vstack([cp.multiply(output == j, coef) @ columns for j in range(tilt.width)])
    with np.errstate(divide="ignore"):
        exponents = rows.ladder.statistics.T @ eta + np.log(rows.windows).clip(-40)
    loss = cp.sum(cp.log_sum_exp(exponents, axis=0)) - cp.sum(
        cp.multiply(rows.completed(tilt(batch.features)), eta)
    )
    value = cp.Problem(cp.Minimize(loss + tilt.precisions @ coef**2 / 2)).solve("CLARABEL")
    measures = certify(member.problem(), tilt)
    assert tilt.coef.size > 1
    assert_allclose([measures.primal_value, measures.dual_value], value / x.size, atol=1e-6)
    assert_allclose(tilt.coef, coef.value, atol=5e-3)
    wrong = certify(member.problem(), tilt.at(1.05 * tilt.coef))
    assert not wrong.within(1e-6)
    if not rows.censored.size:  # or other coefficients spread the cells otherwise, and pose another problem
        assert wrong.dual_value < value / x.size < wrong.primal_value


def test_leaving_a_row_out_is_near_a_refit_without_it():
    rng = np.random.default_rng(3)
    x = rng.normal(size=80)
    member = KDEConvex(rng.random(80) < special.expit(2 * x), exog=x).fit()._fit.members[0]
    problem = member.problem()
    held = newton.without_each_row(newton.expand(member.tilt, problem), problem, np.ones(80))
    features = problem.features(problem.values)
    row = np.abs(held - member.tilt(features))[0].argmax()
    others = member.rows.batches(problem.likelihood, np.delete(np.arange(80), row))
    refit = newton.ascend(member.tilt, others, 20, 1e-12)[0].predictor(features)
    assert abs(held - refit)[0, row] < 0.25 * abs(member.tilt(features) - refit)[0, row]


def test_idle_covariates_give_the_plain_fit():
    rng, same, positive = np.random.default_rng(4), 0, {"bounds": (0, None)}
    for _ in range(6):
        y, x = rng.gamma(2, size=400), rng.normal(size=(400, 2))
        plain, rows = (
            KDEConvex(y, **positive).fit().predictive(3),
            KDEConvex(y, exog=x, **positive).fit().predict(),
        )
        same += np.allclose(rows.logpdf(y), plain.logpdf(y))
        assert np.abs(rows.cdf(y) - plain.cdf(y)).mean() < 0.04
    assert same >= 5
    assert_allclose(KDEConvex(y, exog=np.ones(400), **positive).fit().predict().logpdf(y), plain.logpdf(y))


def test_categories_are_near_multinomial_regression():
    rng = np.random.default_rng(5)
    x = rng.normal(size=2000)
    codes = (np.outer(x, [0, 1.5, -1]) + rng.gumbel(size=(2000, 3))).argmax(axis=1)
    res = KDEConvex(np.array(["a", "b", "c"])[codes], exog=x).fit()
    expected, rows = sm.MNLogit(codes, sm.add_constant(x)).fit(disp=0), res.predict(AT)
    assert_allclose(rows.pmf([["a"], ["b"], ["c"]]).T, expected.predict(sm.add_constant(AT)), atol=0.02)
    assert rows.mode()[[0, 2]].tolist() == ["c", "b"] and set(res.predict().rvs(random_state=0)) == {
        *res.categories
    }
    assert abs(res.llf - expected.llf) < 4


def test_an_interaction_with_no_main_effect_is_found():
    rng = np.random.default_rng(6)
    x = rng.normal(size=(600, 4))
    res = KDEConvex(x[:, 1] * x[:, 3] + rng.normal(0, 0.3, 600), exog=x).fit()
    assert_allclose(res.predict([[0, 1, 0, 1], [0, 1, 0, -1]]).mean(), [1, -1], atol=0.15)
    assert next(iter(res._fit.contributions())) == (1, 3)


def test_counts_are_copies_and_bounds_hold():
    rng = np.random.default_rng(7)
    x, counts = rng.uniform(-1, 1, 200), rng.integers(0, 3, 200)
    y, options = rng.beta(np.exp(1 + x), 1.0), {"bounds": (0, 1), "atoms": ()}
    rows = KDEConvex(y, exog=x, freq_weights=counts, **options).fit().predict(AT)
    copies = KDEConvex(y.repeat(counts), exog=x.repeat(counts), **options).fit().predict(AT)
    assert_allclose(rows.median(), copies.median(), rtol=1e-5)
    assert_array_equal(rows.interval(1), [[0] * 3, [1] * 3])


def test_relative_weights_undo_biased_sampling():
    rng = np.random.default_rng(8)
    x = rng.uniform(-1, 1, 3000)
    y = rng.normal(x + 0.5)  # the density of N(x, 1), times exp((y - x) / 2)
    assert_allclose(KDEConvex(y, exog=x, weights=np.exp((x - y) / 2)).fit().predict(AT).mean(), AT, atol=0.1)


def test_units_do_not_matter():
    rng = np.random.default_rng(9)
    x = rng.normal(size=300)
    y = rng.normal(x, np.exp(x / 2))
    usual, moved = KDEConvex(y, exog=x).fit(), KDEConvex(1e-30 * y, exog=1e20 * x).fit()
    assert_allclose(moved.predict(1e20 * AT).ppf(0.9) * 1e30, usual.predict(AT).ppf(0.9), rtol=1e-4)


def test_an_exact_function_gives_a_narrow_proper_law():
    x = np.random.default_rng(10).normal(size=200)
    rows = KDEConvex(3 * x + 1, exog=x).fit().predict(AT)
    assert_allclose(rows.interval(0.9), [3 * AT + 1] * 2, atol=1e-3)


def test_a_large_sample_chooses_on_a_part_and_fits_the_whole(monkeypatch):
    monkeypatch.setattr(newton, "KEPT", 500)
    monkeypatch.setattr(estimate, "KEPT", 500)
    rng = np.random.default_rng(11)
    x = rng.uniform(-1, 1, 8000)
    res = KDEConvex(rng.normal(5 * x), exog=x).fit()
    assert_allclose(res.predict(AT).mean(), 5 * AT, atol=0.07)
    assert res.certificate.verify() and res.pit.size == 8000


def test_calibration_rejects_a_law_that_ignores_its_covariate():
    res = fitted("curved")
    assert res.misfit < 0.1
    wrong = rdens.ConditionalResults(res._fit)
    wrong.pit = stats.rankdata(res._fit.response.ends[0]) / 1501  # uniform over all the rows
    assert wrong.misfit > 0.3 and "REJECTED" in wrong.summary().as_text()


def test_the_bootstrap_has_the_standard_error_of_least_squares():
    rng = np.random.default_rng(12)
    x = rng.integers(2, size=200)
    res = KDEConvex(rng.normal(2 * x), exog=x).fit()
    boot = res.bootstrap(lambda fit: np.diff(fit.predict([0, 1]).mean()), 30, random_state=0)
    assert_allclose(boot.standard_error, (4 / 200) ** 0.5, rtol=0.4)
