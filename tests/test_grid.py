"""Fits on a one-dimensional grid, natively and through cvxpy."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support import l1_distance
from sweeps import grid_case, refusal_is_due

import rdens
from rdens import Concave, Decreasing, Increasing, KDEConvex, Penalty

X = np.random.default_rng(6).gamma(3, size=150)
ALPHAS = [2, 1, 0.5, 0, -1]
REGULARIZERS = [
    Concave(),
    Decreasing(),
    Increasing(),
    *(Penalty(p, order, lam=0.02) for p, order in itertools.product([1, 2], [1, 2, 3])),
    Penalty(1, 2, budget=0.2),
    Penalty(2, 2, budget=0.01),
    Penalty(1.5, 2, lam=0.02),
    Penalty(3, 1, budget=0.01),
]


def model(alpha, regularizer, nodes=40):
    return KDEConvex(X, alpha, regularizer, bounds=(0, 12), grid=nodes)


@pytest.mark.parametrize("regularizer", REGULARIZERS, ids=repr)
@pytest.mark.parametrize("alpha", ALPHAS)
def test_native_primal_and_dual_agree(alpha, regularizer):
    native, primal, dual = (model(alpha, regularizer).fit(method) for method in ("auto", "primal", "dual"))
    for other in (primal, dual):
        assert_allclose(other.density, native.density, atol=1e-3 * native.density.max())
        assert_allclose([other.primal_value, other.dual_value], native.dual_value, rtol=1e-4)
        assert_allclose(other.lam or 0, native.lam or 0, rtol=1e-2)
    assert native.certificate.scope == "grid"
    assert "A grid was used" in str(native.summary())


@pytest.mark.parametrize(
    "regularizer", [Concave(), Penalty(1, 2, lam=0.02), Penalty(2, 3, lam=0.02)], ids=repr
)
@pytest.mark.parametrize("alpha", ALPHAS)
def test_values_are_those_of_the_stated_problem(alpha, regularizer):
    nodes = np.linspace(X.min(), X.max(), 30)
    res, family, step = (
        KDEConvex(X, alpha, regularizer, grid=nodes).fit(),
        rdens.RenyiFamily(alpha),
        np.diff(nodes)[0],
    )
    g, order = res.params, regularizer.terms()[0].order
    value = np.interp(X, nodes, g).mean() + np.trapezoid(family.psi(g), nodes)
    if isinstance(regularizer, Penalty):
        value += regularizer.lam * step * np.sum(np.abs(np.diff(g, order) / step**order) ** regularizer.p)
    assert_allclose([res.primal_value, res.dual_value], value, rtol=1e-8)
    assert_allclose(np.trapezoid(res.density, res.support), 1, rtol=1e-12)
    assert_allclose(np.trapezoid(res.density * nodes, nodes), X.mean(), rtol=1e-8)
    # f dx = dP_n - D'h
    binned = np.maximum(1 - np.abs(X[:, None] - nodes) / step, 0).mean(axis=0)
    moved = np.diff(np.eye(30), order, axis=0).T @ res.certificate.multipliers / step ** (order - 1)
    assert_allclose(res.density * step * np.r_[0.5, np.ones(28), 0.5], binned - moved, atol=1e-8)


@pytest.mark.parametrize("method", ["primal", "dual"])
@pytest.mark.parametrize("solver", ["ecos", "scs", "clarabel"])
def test_every_solver(solver, method):
    res = model(0.5, Concave()).fit(method, solver)
    assert_allclose(res.density, model(0.5, Concave()).fit().density, atol=1e-3)
    assert solver.upper() in str(res.summary())


def test_a_solvers_verdict_is_not_believed(monkeypatch):
    from rdens.solvers.conic import runner

    monkeypatch.setitem(runner.SETTINGS, "SCS", ({"eps_abs": 0.02, "eps_rel": 0.02}, "max_iters", 1e-3))
    with pytest.raises(rdens.ConvergenceError, match="failed its certificate"):
        model(0.5, Concave()).fit(solver="scs")


@pytest.mark.parametrize(
    "regularizer", [Concave(), Decreasing(), Increasing(), Penalty(1, 1, 0.03)], ids=repr
)
@pytest.mark.parametrize(
    "draws", [X, np.abs(np.random.default_rng(7).standard_cauchy(500))], ids=["gamma", "cauchy"]
)
def test_the_automatic_grid_comes_within_one_percent(draws, regularizer):
    problem = KDEConvex(draws, None, regularizer, bounds=(0, 1.1 * draws.max()))
    assert l1_distance(problem.fit("primal"), problem.fit()) < 0.01


@pytest.mark.parametrize("regularizer", [Concave(), Decreasing(), Penalty(1, 1, lam=0.03)], ids=repr)
def test_grid_fits_converge_to_the_gridless_one(regularizer):
    exact = model(0.5, regularizer, None).fit()
    errors = [l1_distance(model(0.5, regularizer, nodes).fit(), exact) for nodes in (50, 500, 5000)]
    assert errors[2] < errors[1] / 3 < errors[0] / 9


@pytest.mark.parametrize("nodes", [None, 60])
@pytest.mark.parametrize("regularizer", [Decreasing(), Penalty(1, 1, lam=0.03)], ids=repr)
def test_order_one_fits_do_not_depend_on_alpha(regularizer, nodes):
    first, *others = (model(alpha, regularizer, nodes).fit() for alpha in ALPHAS)
    for other in others:
        assert_allclose(other.density, first.density, atol=1e-6)


@pytest.mark.parametrize(("p", "order", "nodes"), [(1, 1, None), (1, 1, 50), (1, 3, None), (2, 2, 50)])
@pytest.mark.parametrize("alpha", [2, 1, 0.5])
def test_a_budget_fit_is_the_fit_at_its_multiplier(alpha, p, order, nodes):
    capped = model(alpha, Penalty(p, order, budget=0.05), nodes).fit()
    priced = model(alpha, Penalty(p, order, lam=capped.lam), nodes).fit()
    assert_allclose(capped.density, priced.density, atol=1e-6)
    assert_allclose(capped.primal_value + capped.lam * 0.05, priced.primal_value, rtol=1e-7)


@pytest.mark.parametrize("p", [1, 2])
def test_a_strong_third_order_penalty_gives_the_truncated_gaussian(p):
    x = np.random.default_rng(8).normal(size=300)
    res = KDEConvex(x, 1, Penalty(p, 3, lam=1e7), grid=2000).fit()
    square, linear, _ = np.polyfit(res.knots, res.params, 2)
    mean, sd = -linear / (2 * square), (2 * square) ** -0.5
    gaussian = stats.truncnorm((x.min() - mean) / sd, (x.max() - mean) / sd, mean, sd)
    assert_allclose(res.density, gaussian.pdf(res.support), rtol=1e-4)
    assert_allclose(gaussian.stats(), (x.mean(), x.var()), atol=1e-4)


def test_uneven_nodes_keep_the_shape():
    nodes = 12 * (np.r_[0, np.random.default_rng(9).uniform(0.2, 1, 800).cumsum()] / 480) ** 2
    res = KDEConvex(X, 1, grid=nodes).fit()
    assert l1_distance(res, KDEConvex(X, 1).fit()) < 0.01
    assert res.density[[0, -1]].tolist() == [0, 0]


@pytest.mark.parametrize("alpha", [1, 0.5, 0])
def test_a_billion_binned_draws_leave_almost_no_constraint_active(alpha):
    nodes = np.linspace(-6.2, 6.2, 2000)
    counts = np.random.default_rng(27).poisson(1e9 * stats.norm.pdf(nodes) * 12.4 / 1999)
    counts[[0, -1]] += 1
    res = KDEConvex(nodes, alpha, freq_weights=counts, grid=nodes).fit()
    poisson_noise = np.sqrt(0.4 / (1e9 * 12.4 / 1999))  # of one node's count, at the peak
    assert_allclose(res.density, stats.norm.pdf(nodes), atol=3 * poisson_noise)
    assert res.iterations < 100


@pytest.mark.parametrize("kind", ["radial", "rotational"])
def test_star_velocities_at_alpha_minus_two(kind):
    assert KDEConvex(rdens.datasets.star_velocities(kind), -2, grid=1000).fit().certificate.verify(1e-8)


@pytest.mark.parametrize("alpha", [0, -0.2])
def test_the_automatic_grid_copes_with_heavy_tails(alpha):
    rng = np.random.default_rng(10)
    for x, truth in [
        (rng.standard_cauchy(10_000), stats.cauchy),
        (np.r_[rng.normal(size=10_000), 1e6], stats.norm),
    ]:
        assert_allclose(KDEConvex(x, alpha).fit().ppf([0.25, 0.75]), truth.ppf([0.25, 0.75]), rtol=0.3)


@pytest.mark.parametrize("first", range(0, 200, 100))
def test_sweep(first):
    for seed in range(first, first + 100):
        problem = grid_case(seed, most_nodes=1000)
        try:
            assert problem.fit().certificate.verify(1e-8), seed
        except rdens.NoSolutionError as error:
            assert refusal_is_due(problem, error), seed


@pytest.mark.parametrize("change", ["u", "multipliers", "lam"])
def test_a_perturbed_grid_fit_fails_its_certificate(change):
    res = model(0.5, Penalty(1, 2, lam=0.02)).fit()
    bad = replace(res._fit, **{change: getattr(res._fit, change) * (1 + 1e-5)})
    assert not rdens.Certificate(res._problem, bad, 1e-8).verify()


def test_problems_without_a_solution_name_the_remedy():
    with pytest.raises(rdens.NoSolutionError, match=r"atom.*larger alpha"):
        KDEConvex([-1, 0, 1], -1, weights=[0.1, 0.8, 0.1]).fit()
    assert KDEConvex([-1, 0, 1], -1, weights=[0.1, 0.8, 0.1], grid=21).fit().converged
    with pytest.raises(rdens.NoSolutionError, match="lower order"):
        KDEConvex([2, 6], 1, Penalty(1, 3, lam=1)).fit()
    assert_allclose(KDEConvex([2, 6], -1).fit().pdf([2, 3, 6]), 0.25)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ({"grid": 10**9}, {}, "limit is 20,000"),
        ({"grid": 2.5}, {}, "whole number"),
        ({"grid": [0, 5, 3, 12]}, {}, "increasing"),
        ({"grid": [1, 2, 3, 4]}, {}, "outside the bounds"),
        ({"grid": [0, 1, 2, 12], "bounds": (-1, None)}, {}, "contradicts"),
        ({"regularizer": Decreasing()}, {}, r"bounds=\(0, None\)"),
        ({"regularizer": Penalty(3, 2, 1.0)}, {"method": "native"}, "p = 1 and p = 2"),
        ({}, {"method": "native", "solver": "ecos"}, "leave it out"),
        ({}, {"solver": "simplex"}, "Unknown solver"),
        ({"alpha": 0.9999}, {"method": "primal"}, "cannot tell alpha=0.9999 from 1"),
        ({"alpha": 1e-4}, {"method": "dual"}, "cannot tell alpha=0.0001 from 0"),
        ({"regularizer": Penalty(1.0001, 2, budget=2)}, {}, "cannot tell p=1.0001 from 1"),
    ],
)
def test_refusals(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        KDEConvex(X, **arguments).fit(**options)


def test_a_power_beside_two_goes_through_cvxpy():
    near, exact = (model(1, Penalty(p, 2, 0.02)).fit() for p in (2.0001, 2))
    assert_allclose(near.density, exact.density, atol=1e-3)
    with pytest.raises(ValueError, match="at most 100"):
        Penalty(1e308)


@pytest.mark.parametrize(
    ("solver", "status"), [("ecos", {"exitFlag": -4}), ("scs", {"status": "interrupted", "status_val": -5})]
)
def test_ctrl_c_in_a_conic_solver_is_not_swallowed(solver, status, monkeypatch):
    """These solvers catch the signal themselves, and return with this status."""
    monkeypatch.setattr(f"{solver}.solve", lambda *arguments, **options: {"info": status})
    with pytest.raises(KeyboardInterrupt):
        model(0.5, Concave()).fit(solver=solver)
