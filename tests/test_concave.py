"""The gridless one-dimensional fit and its certificate."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize
from support import breaks_of, integral, references
from sweeps import concave_case

import rdens
from rdens import KDEConvex
from rdens.problem.spaces.knots import Knots

ALPHAS = [0.25, 0.5, 0.999, 1, 1.001, 1.5, 2]
GAMMA = np.random.default_rng(1).gamma(3, size=60)


@references("logconcave-1d")
def test_reference_fits(case):
    res = KDEConvex(case["x"], alpha=1, weights=case["w"]).fit()
    exact, peer = case["exact"], case["logcondens"]
    assert_allclose(res.llf / res.nobs, exact["mean_loglik"], rtol=0, atol=1e-9)
    assert_allclose(res.logpdf(exact["knots"]), exact["log_density"], rtol=0, atol=1e-5)
    assert_allclose(res.ppf(peer["probs"]), peer["quantiles"], rtol=0, atol=2e-3)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_values_and_multipliers_match_numerical_integration(alpha):
    res, family = KDEConvex(GAMMA, alpha).fit(), rdens.RenyiFamily(alpha)
    breaks = breaks_of(res)

    def g(x):
        return np.interp(x, res.knots, res.params)

    assert_allclose(res.primal_value, g(GAMMA).mean() + integral(lambda x: family.psi(g(x)), breaks), 1e-9)
    assert_allclose(res.dual_value, -integral(lambda x: family.conjugate(-res.pdf(x)), breaks), 1e-9)
    assert_allclose(family.link(g(GAMMA)), res.fittedvalues, 1e-9, 1e-14)
    assert_allclose(res.mean(), GAMMA.mean(), 1e-11)
    assert np.all(np.diff(np.diff(res.params) / np.diff(res.knots)) > 0)
    nodes = res.certificate.nodes
    h = [np.maximum(t - GAMMA, 0).mean() - integral(res.cdf, np.minimum(breaks, t)) for t in nodes[::7]]
    assert_allclose(res.certificate.multipliers[::7], h, atol=1e-10)
    assert res.certificate.multipliers.min() > -1e-10
    assert res.certificate.scope == "exact"


def test_hellinger_fit_matches_a_general_optimiser():
    x = np.sort(GAMMA[:12])
    slopes = np.diff(np.eye(x.size), axis=0) / np.diff(x)[:, None]

    def objective(g):
        ratio = np.diff(g) / g[:-1] + 1e-300
        return g.mean() + np.sum(np.diff(x) / g[:-1] * np.log1p(ratio) / ratio)

    convex = optimize.LinearConstraint(np.diff(slopes, axis=0), lb=0)
    start, bounds = 2 + (x - x.mean()) ** 2, [(0.1, None)] * x.size
    best = optimize.minimize(objective, start, bounds=bounds, constraints=convex, tol=1e-13, method="SLSQP")
    res = KDEConvex(x, 0.5).fit()
    assert_allclose(res.primal_value, best.fun, 1e-8)
    assert_allclose(res.fittedvalues, best.x**-2, 1e-3)


@pytest.mark.parametrize("first", range(0, 600, 200))
def test_sweep(first):
    for seed in range(first, first + 200):
        assert concave_case(seed, largest=20_000).fit().certificate.verify(1e-8), seed


@pytest.mark.parametrize("change", ["mass", "tilt", "bend", "moved knot", "lost knot"])
def test_a_perturbed_fit_fails_its_certificate(change):
    res = KDEConvex(GAMMA, 0.5).fit()
    good = res._fit
    bad = {
        "mass": replace(good, unit=good.unit * (1 + 1e-6)),
        "tilt": replace(good, u=good.u + 1e-6 * (res.knots - GAMMA.mean())),
        "bend": replace(good, u=good.u + 1e-5 * (np.arange(good.u.size) == 1)),
        "moved knot": replace(good, space=Knots(res.knots + 1e-9)),
        "lost knot": replace(good, space=Knots(np.delete(res.knots, 1)), u=np.delete(good.u, 1)),
    }[change]
    assert res.certificate.verify()
    assert not rdens.Certificate(res._problem, bad, 1e-8).verify()


def test_certificate_finds_one_hidden_violation_among_many_points():
    x = np.sort(np.random.default_rng(2).normal(size=50_000))
    res = KDEConvex(x, 0.5).fit()
    # Gather the mass between two knots' neighbours at its mean: no knot's hat notices, but a tent does.
    widest = np.diff(x.searchsorted(res.knots)).argmax()
    first, last = x.searchsorted(res.knots[widest : widest + 2])
    x[first + 1 : last] = x[first + 1 : last].mean()
    assert rdens.Certificate(KDEConvex(x, 0.5)._statement.problem(), res._fit, 1e-8).dual_infeasibility > 1e-4


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("tiny", [1e-8, 1e-12, 1e-300, 0])
def test_vanishing_weight(alpha, tiny):
    res = KDEConvex([0, 1, 2, 3, 50], alpha, weights=[0.2, 0.3, 0.3, 0.2, tiny]).fit()
    assert_allclose(res.pdf([0, 1.5, 3]), 1 / 3, atol=10 * tiny**0.5 + 1e-11)


@pytest.mark.parametrize("alpha", ALPHAS)
def test_two_points_give_the_uniform_density(alpha):
    assert_allclose(KDEConvex([2, 6], alpha).fit().pdf([2, 3, 6]), 0.25)
    assert_allclose(KDEConvex([0, 0.01], alpha).fit().pdf(0.004), 100)


def test_weights_counts_and_ties_agree():
    # The fit is a truncated exponential with the sample's mean, 1.6.
    rate = optimize.brentq(lambda r: 1 / r - 4 / np.expm1(4 * r) - 1.6, 0.01, 5)
    x = np.array([0, 1, 2, 4])
    fits = [
        KDEConvex(x, 1, weights=[1, 2, 1, 1]).fit(),
        KDEConvex(x, 1, freq_weights=[1, 2, 1, 1]).fit(),
        KDEConvex([4, 1, 0, 2, 1], 1).fit(),
    ]
    for res in fits:
        assert_allclose(res.logpdf(x), np.log(-rate / np.expm1(-4 * rate)) - rate * x, 1e-9)
    assert [res.nobs for res in fits] == [4, 5, 5]
    assert_allclose([fits[0].llf * 5 / 4, fits[1].llf], fits[2].llf)


def test_rows_of_zero_weight_are_ignored():
    res, plain = (
        KDEConvex([0, 1, 2, 40, 41, 42], 0.5, weights=[1, 1, 1, 0, 0, 0]).fit(),
        KDEConvex([0, 1, 2], 0.5).fit(),
    )
    assert str(res.summary()) == str(plain.summary())
    assert_allclose(res.median(), 1)
    assert_allclose(res.fittedvalues, [0.5, 0.5, 0.5, 0, 0, 0])


@given(
    st.sampled_from(ALPHAS), st.sampled_from([1e-200, 1e-9, -1.0, 1e9, 1e200]), st.sampled_from([0, 1.7e9])
)
def test_fits_move_and_scale_with_the_data(alpha, scale, shift):
    x = np.array([0, 1, 1.5, 2, 7])
    moved, plain = KDEConvex((x + shift) * scale, alpha).fit(), KDEConvex(x, alpha).fit()
    rtol = 1e-5 if shift else 1e-9
    assert_allclose(moved.fittedvalues * abs(scale), plain.fittedvalues, rtol)
    assert_allclose(moved.std() / abs(scale), plain.std(), rtol)


def test_warm_starts_reach_the_same_fit():
    rng = np.random.default_rng(3)
    x = rng.standard_t(3, 2000)
    first, weights = KDEConvex(x, 0.5).fit(), rng.uniform(0.99, 1.01, x.size)
    model = KDEConvex(x, 0.5, weights=weights)
    cold = model.fit()
    assert model.fit(start=first).iterations < cold.iterations / 2
    for start in (first, KDEConvex(1e6 + GAMMA, 2).fit(), KDEConvex(GAMMA * 1e-9, 0.25).fit()):
        assert_allclose(model.fit(start=start).fittedvalues, cold.fittedvalues, 1e-6)


def test_only_a_capped_fit_returns_unconverged():
    with pytest.warns(rdens.ConvergenceWarning, match="maxiter"):
        res = KDEConvex(GAMMA, 0.5).fit(maxiter=2)
    assert not res.converged
    with pytest.raises(rdens.ConvergenceError) as caught:
        KDEConvex(GAMMA, 0.5).fit(tol=1e-30)
    assert_allclose(caught.value.results.mean(), GAMMA.mean())
