"""Fits on a grid in the plane: the finite-difference scheme, and total variation."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pytest
from mesh_sweeps import awkward_case
from scipy import ndimage, stats

import rdens
from rdens import KDEConvex, Penalty
from rdens.certificate import Certificate

X = np.random.default_rng(0).normal(size=(150, 2)) * [1, 30]


@cache
def two_modes():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(600, 2)) + np.outer(rng.random(600) < 0.5, [5, 3])
    return x, KDEConvex(x, regularizer=Penalty()).fit()


@pytest.mark.parametrize("alpha", [-0.5, 0, 0.5, 0.75, 1, 2])
def test_primal_and_dual_agree_and_the_hessians_are_semidefinite(alpha):
    primal, dual = (KDEConvex(X, alpha, grid=16).fit(method) for method in ("primal", "dual"))
    assert primal.certificate.scope == "grid"
    assert primal.primal_value == pytest.approx(dual.dual_value, rel=1e-5)
    np.testing.assert_allclose(primal.density, dual.density, atol=2e-3 * primal.density.max())
    assert primal._law.mass == pytest.approx(1, abs=1e-5)
    g = np.where(np.isfinite(primal.params), primal.params, np.nan).reshape(16, 16)
    a, b = np.diff(g, 2, axis=0)[:, 1:-1], np.diff(g, 2, axis=1)[1:-1]
    c = (g[2:, 2:] - g[2:, :-2] - g[:-2, 2:] + g[:-2, :-2]) / 4
    assert np.nanmin(a + b - np.hypot(a - b, 2 * c)) > -1e-5 * np.nanmax(np.abs(g))


@pytest.mark.parametrize("alpha", [0.5, 1])
def test_the_grid_scheme_approaches_the_gridless_fit(alpha):
    exact = KDEConvex(X, alpha).fit()
    draws = exact.rvs(20_000, random_state=0)
    fits = [KDEConvex(X, alpha, grid=side).fit() for side in (10, 20, 40)]
    errors = [2 * np.maximum(1 - fit.pdf(draws) / exact.pdf(draws), 0).mean() for fit in fits]
    assert errors[2] < 0.7 * errors[1] < 0.49 * errors[0] and errors[2] < 0.1


def test_uneven_nodes_wide_bounds_and_the_automatic_grid():
    exact = KDEConvex(X, 0.5).fit()
    nodes = [np.sinh(np.linspace(-2.5, 2.5, 30)), np.linspace(-150, 150, 35)]
    for res in (KDEConvex(X, grid=nodes).fit(solver="ecos"), KDEConvex(X, 0.5).fit("dual")):
        assert res.primal_value == pytest.approx(exact.primal_value, rel=0.06)
        assert "A grid was used" in res.summary().as_text() and res.pdf([5.5, 140]) == 0
        assert np.linalg.eigvalsh(res.certificate.multipliers).min() > -1e-6


def test_a_grid_is_the_remedy_for_an_atom():
    x = [[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 0.5]]
    res = KDEConvex(x, 0, weights=[1, 1, 1, 1, 40], grid=9).fit()
    np.testing.assert_allclose(res.mode(), 0.5)


def total_variation(res, g):
    """Length times the jump in gradient, over the inner edges, with each axis in its 10% to 90% spread."""
    x = res.model.endog
    knots = res.knots / np.ptp(np.quantile(x, [0.1, 0.9], axis=0, method="hazen"), axis=0)
    slopes, terms = {}, []
    for triangle in res.simplices:
        gradient = np.linalg.inv(np.column_stack((knots[triangle], np.ones(3))))[:2] @ g[triangle]
        for edge in combinations(sorted(triangle), 2):
            if edge in slopes:
                along = knots[edge[1]] - knots[edge[0]]
                terms.append(np.array([along[1], -along[0]]) @ (gradient - slopes[edge]))
            slopes[edge] = gradient
    return cp.norm1(cp.hstack(terms))


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 2])
def test_total_variation_matches_a_direct_cvxpy_model(alpha):
    x = X / [1, 15]
    res = KDEConvex(x, alpha, Penalty(lam=0.004), grid=7).fit()
    corners = np.concatenate((res.knots[res.simplices], np.ones((len(res.simplices), 3, 1))), axis=2)
    areas = np.bincount(res.simplices.ravel(), np.abs(np.linalg.det(corners)).repeat(3) / 6)
    shares = np.einsum("pj,sji->psi", np.column_stack((x, np.ones(len(x)))), np.linalg.inv(corners))
    holders = shares.min(axis=2).argmax(axis=1)
    weights = np.bincount(
        res.simplices[holders].ravel(), shares[np.arange(len(x)), holders].ravel(), 49
    ) / len(x)
    g = cp.Variable(49)
    psi = {0: -cp.log(g), 0.5: cp.inv_pos(g), 1: cp.exp(-g), 2: cp.square(cp.neg(g)) / 2}[alpha]
    value = cp.Problem(cp.Minimize(weights @ g + areas @ psi + 0.004 * total_variation(res, g))).solve(
        "CLARABEL"
    )
    assert res.primal_value == pytest.approx(value, rel=1e-6)
    np.testing.assert_allclose(
        res.density, rdens.RenyiFamily(alpha).link(g.value), atol=1e-3 * res.density.max()
    )


def test_a_budget_is_spent_and_gives_its_multiplier():
    res = KDEConvex(X, 1, Penalty(budget=12.0), grid=10).fit()
    assert total_variation(res, res.params).value == pytest.approx(12, rel=1e-6)
    priced = KDEConvex(X, 1, Penalty(lam=res.lam), grid=10).fit()
    np.testing.assert_allclose(priced.density, res.density, rtol=1e-4)
    assert np.abs(priced.certificate.multipliers).max() == pytest.approx(res.lam)


def test_automatic_lam_finds_both_modes_and_beats_a_kernel():
    x, res = two_modes()
    grid = np.stack(np.meshgrid(np.linspace(-4, 9, 131), np.linspace(-4, 7, 111)), axis=-1)
    truth = sum(stats.multivariate_normal(centre).pdf(grid) for centre in ([0, 0], [5, 3])) / 2
    f, kernel = res.pdf(grid), stats.gaussian_kde(x.T)(grid.reshape(-1, 2).T).reshape(truth.shape)
    assert ndimage.label(f > 0.3 * f.max())[1] == 2
    assert np.abs(f - truth).sum() < np.abs(kernel - truth).sum()
    assert res.plot("path").get_xlabel() == "lam"
    plt.close("all")


def test_automatic_lam_is_equivariant_on_each_axis(tmp_path):
    x, res = two_modes()
    moved = KDEConvex(x * [1e-6, 1e4] + [1, 1e7], regularizer=Penalty()).fit()
    assert moved.lam == res.lam
    np.testing.assert_allclose(moved.fittedvalues * 1e-2, res.fittedvalues, rtol=1e-4)
    moved.save(tmp_path / "fit.json")
    assert rdens.load(tmp_path / "fit.json").converged


def test_rounded_data_do_not_become_spikes():
    x = np.round(2 * np.random.default_rng(2).normal(size=(5000, 2)))
    automatic, fine = (KDEConvex(x, regularizer=Penalty(), grid=grid).fit() for grid in (None, 41))
    assert automatic.density.max() == pytest.approx(1 / (8 * np.pi), rel=0.1)
    assert fine.density.max() < 2 / (8 * np.pi)  # a spike on this grid would be seven times the true peak


@pytest.mark.parametrize("seed", range(22))
def test_total_variation_on_awkward_samples(seed):
    x, alpha, weights = awkward_case(seed)[1]
    penalty = Penalty(lam=10.0 ** (seed % 9 - 5)) if seed % 2 else Penalty()
    res = KDEConvex(x[:, :2], alpha, penalty, weights=weights, grid=14).fit()
    assert res._law.mass == pytest.approx(1, abs=1e-8)


def test_perturbed_grid_fits_fail_their_certificates():
    for res in (two_modes()[1], KDEConvex(X, grid=12).fit()):
        solution = res._fit
        bump = 0.05 * (solution.u == 0)
        for change in ({"u": solution.u + bump}, {"multipliers": 0.9 * solution.multipliers}):
            assert not Certificate(res._problem, replace(solution, **change), res.certificate.tol).passed


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ({"regularizer": Penalty(order=3)}, {}, "needs one dimension"),
        ({"regularizer": rdens.Decreasing()}, {}, "needs one dimension"),
        ({"regularizer": Penalty()}, {"method": "dual"}, "solved natively"),
        ({"grid": 500}, {}, "limit is 40,000"),
        ({"grid": 10}, {"method": "native"}, "needs cvxpy"),
        ({"endog": np.c_[X, X[:, 0] ** 2], "grid": 10}, {}, "Three dimensions"),
        ({"endog": np.c_[X, X[:, 0] ** 2]}, {"solver": "ecos"}, "at most 2 dimensions"),
        ({"endog": X @ [[1, 1], [0, 1e-6]], "grid": 10}, {}, "too coarse"),
    ],
)
def test_what_cannot_be_done_is_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        KDEConvex(**({"endog": X} | arguments)).fit(**options)
