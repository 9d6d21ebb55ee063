"""Monotone fits and total variation of order 1, without a grid."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize
from support import references
from sweeps import awkward_sample

import rdens
from rdens import Decreasing, Increasing, KDEConvex, Penalty
from rdens.problem.spaces.steps import Steps


@references("grenander")
def test_reference_fits(case):
    x, knots = np.array(case["x"]), np.array(case["knots"])
    falling = KDEConvex(x, regularizer=Decreasing(), bounds=(0, None)).fit()
    rising = KDEConvex(-x, regularizer=Increasing(), bounds=(None, 0)).fit()
    for at in (knots[1:], (knots[1:] + knots[:-1]) / 2):
        assert_allclose([falling.pdf(at), rising.pdf(-at)], [case["density"]] * 2, rtol=1e-12)


def test_small_example():
    res = KDEConvex([0.1, 0.2, 0.5, 0.9], 1, Decreasing(), bounds=(0, None)).fit()
    assert_allclose(res.pdf([-0.1, 0.1, 0.2, 0.21, 0.5, 0.9, 0.91]), [0, 2.5, 2.5, 5 / 6, 5 / 6, 0.625, 0])
    assert_allclose(res.knots, [0, 0.2, 0.5, 0.9])
    assert_allclose(res.primal_value, 1 - res.llf / 4)


@pytest.mark.parametrize("n", [50, 30_000])
def test_weighted_grenander_is_an_isotonic_regression(n):
    rng = np.random.default_rng(n)
    x, w = np.sort(rng.exponential(size=n)), rng.dirichlet(np.ones(n))
    gaps = np.diff(x, prepend=0)
    expected = optimize.isotonic_regression(w / gaps, weights=gaps, increasing=False).x
    res = KDEConvex(x, regularizer=Decreasing(), weights=w, bounds=(0, None)).fit()
    assert_allclose(res.fittedvalues, expected, rtol=1e-9)


def test_the_string_minimises_the_integral_of_f_squared_in_its_tube():
    x, lam = np.sort(np.random.default_rng(11).normal(size=25)), 0.06
    edges, steps = np.r_[-3, x, 3], np.arange(1, 26) / 25
    scale = np.diff(edges) ** -0.5
    slopes = scale[:, None] * np.diff(np.eye(27), axis=0)
    best = optimize.lsq_linear(slopes[:, 1:-1], -slopes[:, -1], (steps - lam, steps - 1 / 25 + lam), "bvls")
    res = KDEConvex(x, 1, Penalty(1, 1, lam), bounds=(-3, 3)).fit()
    assert_allclose(res.cdf(x), best.x, atol=1e-10)
    assert_allclose(np.abs(res.certificate.multipliers).max(), lam)
    variation = np.abs(np.diff(res.logpdf((edges[1:] + edges[:-1]) / 2))).sum()
    assert_allclose([res.primal_value, res.dual_value], 1 - res.llf / 25 + lam * variation)


@given(st.integers(0, 10**6))
def test_awkward_samples_are_certified(seed):
    rng = np.random.default_rng(seed)
    x, weights = awkward_sample(rng, int(10 ** rng.uniform(0.4, 4.5)))
    margin, heaviest = np.ptp(x) / 10, KDEConvex(x, weights=weights)._statement.data.distinct[1].max()
    bounds = x.min() - margin, x.max() + margin
    for regularizer in (Decreasing(), Increasing(), Penalty(1, 1, heaviest * rng.choice([0.5, 1, 7, 100]))):
        assert (
            KDEConvex(x, regularizer=regularizer, weights=weights, bounds=bounds).fit().certificate.verify()
        )


@pytest.mark.parametrize("regularizer", [Decreasing(), Penalty(1, 1, 0.03)], ids=repr)
def test_merging_two_steps_fails_the_certificate(regularizer):
    res = KDEConvex(np.random.default_rng(12).gamma(1.2, size=200), 1, regularizer, bounds=(0, None)).fit()
    good, nodes = res._fit, np.delete(res.knots, 2)
    merged = -np.log(np.diff(res.cdf(nodes)) / np.diff(nodes) * good.unit)
    assert not rdens.Certificate(res._problem, replace(good, space=Steps(nodes), u=merged), 1e-8).verify()


def test_atoms_are_refused_with_a_remedy_that_works():
    rounded = [0, 0, 0.1, 0.1, 0.2, 0.5, 0.9]
    with pytest.raises(rdens.NoSolutionError, match="grid=10"):
        KDEConvex(rounded, regularizer=Decreasing(), bounds=(0, None)).fit()
    assert KDEConvex(rounded, regularizer=Decreasing(), bounds=(0, None), grid=10).fit().converged
    with pytest.raises(rdens.NoSolutionError, match=r"lam >= 0\.2857"):
        KDEConvex(rounded, regularizer=Penalty(1, 1, 0.2)).fit()
    assert KDEConvex(rounded, regularizer=Penalty(1, 1, 0.2), bounds=(-1, 1)).fit().converged
    with pytest.raises(rdens.NoSolutionError, match="Lower the budget"):
        KDEConvex(rounded, regularizer=Penalty(1, 1, budget=100)).fit()
