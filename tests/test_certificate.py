"""The certificate cannot be fooled: by damaged fits, by fits of other problems, or by nodes that crowd."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import breaks_of, integral, l1_distance
from sweeps import concave_case

import rdens
from rdens import Certificate, Concave, Decreasing, Increasing, KDEConvex, Penalty
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.grid import Grid
from rdens.problem.spaces.knots import Knots
from rdens.problem.spaces.steps import Steps
from rdens.solvers.options import Options
from rdens.solvers.table import solve

RNG = np.random.default_rng(31)
X, CLOUD = RNG.gamma(2, size=120), RNG.normal(size=(40, 2))
TWO_MODES = np.sort(RNG.normal(size=400) + 6 * (np.arange(400) % 2))
WIDE = {"bounds": (0, 15)}
MODELS = {
    "log-concave": (X, 1, Concave(), {}),
    "Hellinger": (X, 0.5, Concave(), {}),
    "least squares": (X, 2, Concave(), {}),
    "decreasing": (X, 1, Decreasing(), WIDE),
    "increasing": (X, 0.5, Increasing(), WIDE),
    "string": (X, 1, Penalty(1, 1, 0.04), WIDE),
    "string on a budget": (X, 1, Penalty(1, 1, budget=3), WIDE),
    "concave grid": (X, 0, Concave(), {"grid": 80}),
    "decreasing grid": (X, 1, Decreasing(), WIDE | {"grid": 80}),
    "order 2": (X, 0.5, Penalty(1, 2, 0.01), {"grid": 80}),
    "order 3": (X, 1, Penalty(1, 3, 0.003), {"grid": 400}),
    "quadratic": (X, 1, Penalty(2, 3, 0.003), {"grid": 80}),
    "grid on a budget": (X, 1, Penalty(1, 2, budget=2), {"grid": 40}),
    "mesh": (CLOUD, 1, Concave(), {}),
    "triogram": (CLOUD, 1, Penalty(lam=0.01), {"grid": 8}),
}


def fit(x, alpha, regularizer, options):
    return KDEConvex(x, alpha, regularizer, **options).fit()


@cache
def good(kind):
    return fit(*MODELS[kind])


def certificate(res, candidate):
    return Certificate(res._problem, candidate, 1e-8)


def normalised(candidate):
    """Damage that loses mass is too easy to see."""
    return replace(candidate, unit=candidate.unit * candidate.law().mass)


def rough_values(kind, size, rng):
    old = good(kind)._fit
    return normalised(replace(old, u=old.u + size * rng.random(old.u.size)))


def smooth_values(kind, size, rng):
    old = good(kind)._fit
    wave = 1 + np.sin(rng.uniform(1, 8) * np.linspace(0, 1, old.u.size) + rng.uniform(0, 6))
    return normalised(replace(old, u=old.u + size * wave))


def moved_knots(kind, size, rng):
    old = good(kind)._fit
    nodes = old.space.nodes.copy()
    if nodes.ndim == 1 and nodes.size > 2:
        nodes[1:-1] += size * rng.random(nodes.size - 2) * np.diff(nodes)[1:]
    else:
        nodes *= 1 + size
    return normalised(replace(old, space=replace(old.space, nodes=nodes)))


def other_multipliers(kind, size, rng):
    """The values and multipliers of reweighted data, which suit each other, but not these data."""
    x, alpha, regularizer, options = MODELS[kind]
    return fit(x, alpha, regularizer, options | {"weights": 1 + 10 * size * rng.random(len(x))})._fit


def other_lam(kind, size, rng):
    x, alpha, regularizer, options = MODELS[kind]
    if good(kind).lam is None:
        return replace(good(kind)._fit, lam=size)
    name, factor = "lam" if regularizer.lam else "budget", (1 + 10 * size) ** rng.choice([-1, 1])
    other = fit(x, alpha, replace(regularizer, **{name: getattr(regularizer, name) * factor}), options)._fit
    return replace(other, lam=rng.choice([other.lam, good(kind).lam]))


def other_problem(kind, size, rng):
    other = good(rng.choice([name for name in MODELS if MODELS[name][0] is MODELS[kind][0]]))._fit
    return replace(other, lam=good(kind).lam) if rng.random() < 0.5 else other


def distance(first, second):
    """L1, by Scheffe's identity on draws from the first."""
    draws = first.sample(4000, np.random.default_rng(0))
    return 2 * np.maximum(1 - second.pdf(draws) / first.pdf(draws), 0).mean()


@pytest.mark.parametrize("kind", MODELS)
@settings(max_examples=40)
@given(
    st.sampled_from([rough_values, smooth_values, moved_knots, other_multipliers, other_lam, other_problem]),
    st.floats(-4.5, -1.3),
    st.integers(0, 10**6),
)
def test_damage_that_moves_the_density_fails(kind, damage, log_size, seed):
    res, damaged = good(kind), damage(kind, 10**log_size, np.random.default_rng(seed))
    assert res.certificate.verify()
    assert not certificate(res, damaged).verify() or distance(res._law, damaged.law()) < 1e-4


def only_fails(found):
    names = ("relative_gap", "primal_infeasibility", "dual_infeasibility")
    assert not found.passed
    return [name for name in names if not abs(getattr(found, name)) <= 1e-8]


def test_the_fit_for_another_lam_fails_by_its_gap_alone():
    rough, stiff = (KDEConvex(TWO_MODES, 1, Penalty(1, 2, lam), grid=100).fit() for lam in (0.002, 10))
    assert not certificate(stiff, rough._fit).passed
    assert only_fails(certificate(stiff, replace(rough._fit, lam=10.0))) == ["relative_gap"]


@pytest.mark.parametrize("apart", [1e-3, 2e-9, 1e-13])
def test_two_modes_between_twin_knots_fail_by_their_shape_alone(apart):
    """The data are weights at the knots that make g optimal in all but its shape."""
    knots = np.array([0, 1, 2, 2 + apart, 3, 4.0])
    bimodal = normalised(Fit(Knots(knots), np.array([2, 0, 2, 2, 0, 2.0]), 0.0, 1.0, Report("by hand", 0)))
    points, masses = bimodal.law().quadrature()
    weights = [masses @ np.interp(points, knots, hat) for hat in np.eye(6)]
    assert only_fails(certificate(KDEConvex(knots, 1, weights=weights).fit(), bimodal)) == [
        "primal_infeasibility"
    ]


def test_a_fit_with_too_few_knots_fails_by_its_dual_alone():
    res, ends = good("log-concave"), np.array([X.min(), X.max()])
    share = (X.mean() - ends[0]) / np.ptp(ends)
    line = KDEConvex(ends, 1, weights=[1 - share, share]).fit()
    assert only_fails(certificate(res, line._fit)) == ["dual_infeasibility"]


def test_a_sawtooth_with_sliver_steps_is_not_decreasing():
    knots, weights = np.array([0, 1, 1 + 1e-10, 2]), np.array([0.3, 1e-11, 0.7])
    log_f = np.log(weights / np.diff(knots))
    sawtooth = Fit(Steps(knots), log_f.max() - log_f, 0.0, np.exp(-log_f.max()), Report("by hand", 0))
    res = KDEConvex(knots[1:], 1, Decreasing(), weights=weights, bounds=(0, None)).fit()
    assert certificate(res, sawtooth).primal_infeasibility > 0.1


def test_fits_of_another_kind_or_grid_fail():
    concave, penalized = KDEConvex(X, 1).fit(), KDEConvex(X, 1, Penalty(1, 2, 0.01)).fit()
    assert not certificate(penalized, replace(concave._fit, lam=0.01)).passed
    coarse, fine = (KDEConvex(X, 1, grid=nodes).fit() for nodes in (4, 500))
    assert not certificate(fine, coarse._fit).passed
    wider = KDEConvex(X, 1, Penalty(1, 2, 0.01), bounds=(-5, 20)).fit()
    assert not certificate(penalized, wider._fit).passed


def test_a_mesh_of_the_corners_fails_whatever_gain_it_reports():
    corners = np.array([[-7, -4], [7, -4], [0, 8.0]])
    x = np.vstack((corners, np.random.default_rng(32).normal(size=(200, 2))))
    shares = np.linalg.solve(np.c_[corners, np.ones(3)].T, np.r_[x.mean(axis=0), 1])
    res, on_corners = KDEConvex(x, 1).fit(), KDEConvex(corners, 1, weights=shares).fit()._fit
    forged = certificate(res, replace(on_corners, report=res._fit.report))
    assert only_fails(forged) == []


def test_the_primal_value_is_evaluated():
    res = good("log-concave")
    bent = replace(res._fit, u=res._fit.u + 0.3 * (np.arange(res.knots.size) == 1))
    g = np.log(bent.unit) + bent.u
    value = np.interp(X, res.knots, g).mean() + integral(
        lambda x: np.exp(-np.interp(x, res.knots, g)), res.knots
    )
    assert_allclose(certificate(res, bent).primal_value, value, rtol=1e-10)


def split_by_arithmetic():
    before = np.random.default_rng(33).normal(50, 10, 1500).round(1)
    after = (before + np.resize(TWO_MODES, 1500)).round(1)
    return after - before


def test_twin_nodes_are_merged():
    x = split_by_arithmetic()
    exact, res = KDEConvex(x, 1).fit(), KDEConvex(x, 1, grid=np.unique(x)).fit()
    assert res.knots.size == np.unique(x.round(6)).size < np.unique(x).size
    assert l1_distance(res, exact) < 0.01 and res.llf < exact.llf
    assert KDEConvex([0, 1, 3], grid=[0, 1, 2, 3, 4, 1e12]).fit().knots.size == 6


@pytest.mark.parametrize("regularizer", [Concave(), Penalty(1, 3, 0.01)], ids=repr)
def test_a_large_rounding_allowance_fails_the_fit(regularizer):
    x = split_by_arithmetic()
    problem = replace(KDEConvex(x, 1, regularizer)._statement.problem(), grid=(np.unique(x),))
    found = solve(problem, Options(maxiter=100), Grid(np.unique(x)))
    assert Certificate(problem, found, 1e-8).primal_infeasibility > 1e-2


@pytest.mark.parametrize("regularizer", [Decreasing(), Increasing()], ids=repr)
def test_a_step_too_high_for_floating_point_is_refused(regularizer):
    sign, p_values = regularizer.signs[1], np.random.default_rng(34).random(200)
    options = {"regularizer": regularizer, "bounds": sorted([0, sign])}
    assert_allclose(KDEConvex(sign * np.r_[p_values, 1e-300], **options).fit().cdf(sign * 0.5), 0.5, atol=0.1)
    with pytest.raises(ValueError, match="Raise such tiny values"):
        KDEConvex(sign * np.r_[p_values, 5e-324], **options).fit()


@pytest.mark.parametrize("unit", [0.0, 5e-324, np.inf, np.nan])
def test_a_fit_whose_density_overflows_fails(unit):
    assert not certificate(good("decreasing"), replace(good("decreasing")._fit, unit=unit)).passed


@given(st.integers(0, 10**6))
def test_the_skipped_tents_are_those_of_a_plain_sum(seed):
    """The certificate skips tents by the solver's own bound. Here tents are summed plainly."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.standard_t(5, 600))
    with pytest.warns(rdens.ConvergenceWarning):
        res = KDEConvex(x, rng.choice([0.5, 1])).fit(maxiter=int(rng.integers(1, 6)))
    mass, fine = res._law.mass, np.linspace(x[:-1], x[1:], 33)
    points = ((fine[1:] + fine[:-1]) / 2).ravel()
    masses = mass * res.pdf(points) * np.diff(fine, axis=0).ravel()
    largest = 0.0
    for peak in np.setdiff1d(x, res.knots)[::7]:
        a, b = res.knots[res.knots.searchsorted(peak) + np.array([-1, 0])]
        tent = [np.interp(at, [a, peak, b], [0, 1, 0]) for at in (x, points)]
        largest = max(largest, tent[0].mean() - masses @ tent[1])
    assert res.certificate.dual_infeasibility >= 0.8 * largest - 1e-5


@given(st.integers(0, 10**6))
def test_no_tent_is_violated_at_a_certified_fit(seed):
    res = concave_case(seed, largest=3000).fit()
    scale = np.ptp(breaks_of(res)) + np.ptp(res.knots)
    assert res.certificate.multipliers.min() > -1e-9 * scale
