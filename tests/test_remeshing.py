"""Concave fits in two and three dimensions, against LogConcDEAD and checks that share no code with them."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from mesh_sweeps import audit, awkward_case
from support import references

import rdens
from rdens import KDEConvex
from rdens.certificate import Certificate

SQUARE = [[0, 0], [1, 0], [0, 1], [1, 1]]


def normal(n, d=2, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


@cache
def fitted():
    return KDEConvex(normal(200), alpha=1).fit()


@references("multivariate")
def test_reference_values(case):
    x, counts = np.array(case["x"]), case.get("w")
    res = KDEConvex(x, alpha=1, freq_weights=counts).fit()
    assert res.llf / res.nobs >= case["LogConcDEAD"]["mean_loglik"] - (1e-6 if res.ndim == 2 else 1e-5)
    assert res.primal_value == pytest.approx(1 - res.llf / res.nobs, abs=1e-9)
    assert max(audit(res, x, counts)) < 1e-7
    if best := case["best_known"].get("hellinger_primal_value"):
        res = KDEConvex(x, 0.5, freq_weights=counts).fit()
        assert res.primal_value == pytest.approx(best, rel=1e-5)
        assert max(audit(res, x, counts)) < 1e-7


@pytest.mark.parametrize("alpha", [-1, 0, 0.5, 1, 2])
@pytest.mark.parametrize(
    ("x", "height"), [(SQUARE, 1), (SQUARE[:3], 2), (np.indices((2, 2, 2)).reshape(3, 8).T, 1)]
)
def test_corners_give_the_uniform_density(x, height, alpha):
    res = KDEConvex(x, alpha).fit()
    inside = np.random.default_rng(0).dirichlet(np.full(len(x), 0.2), 50) @ x
    np.testing.assert_allclose(res.pdf(np.vstack((x, inside))), height, rtol=1e-12)
    assert res.pdf(np.full(res.ndim, -1e-9)) == 0


@pytest.mark.parametrize("seed", range(66))
def test_awkward_samples(seed):
    x, alpha, weights = awkward_case(seed, largest=150)[1]
    res = KDEConvex(x, alpha, weights=weights).fit()
    assert res.certificate.verify() and res.certificate.scope == "mesh"
    assert (np.abs(res.mean() - np.average(x, 0, weights)) < 1e-6 * np.ptp(x, axis=0)).all()
    assert alpha > 1 or np.isfinite(res.llf)


@pytest.mark.parametrize("alpha", [0, 0.25, 0.75, 1.5, 2, 3])
def test_the_sample_is_more_spread_than_the_fit_for_every_alpha(alpha):
    """Dual feasibility: every convex function has a larger mean under the sample, on the mesh or not."""
    x, rng = normal(80), np.random.default_rng(1)
    res = KDEConvex(x, alpha).fit()
    assert max(audit(res, x)) < (1e-7 if alpha <= 1 else 1e-3)  # plain quadrature is poor where f ends
    points, masses = res._law.quadrature()
    slopes, shifts = rng.normal(size=(2, 40)), rng.normal(size=40)
    fitted_means = masses @ np.hypot(0.1, points @ slopes + shifts)
    assert (fitted_means < np.hypot(0.1, x @ slopes + shifts).mean(axis=0)).all()


@pytest.mark.parametrize("ndim", [2, 3])
def test_affine_equivariance(ndim):
    x, matrix = normal(120, ndim), normal(ndim, ndim, seed=1) * [1e-6, 1e3, 1][:ndim]
    shift = np.array([1e-3, 5e6, 2])[:ndim]
    res, moved = KDEConvex(x).fit(), KDEConvex(x @ matrix + shift).fit()
    log_scale = np.linalg.slogdet(matrix)[1]
    assert moved.entropy(res.alpha) - log_scale == pytest.approx(res.entropy(res.alpha), abs=1e-5)
    np.testing.assert_allclose(np.log(moved.fittedvalues) + log_scale, np.log(res.fittedvalues), atol=0.02)


def test_row_order_and_repeats_change_nothing():
    rng, state = np.random.default_rng(0), np.random.get_state()[1].copy()  # noqa: NPY002
    x, weights, counts, order = normal(90), rng.random(90), rng.integers(0, 4, 90), rng.permutation(90)
    first, second = (KDEConvex(x[rows], weights=weights[rows]).fit() for rows in (slice(None), order))
    np.testing.assert_array_equal(first.params, second.params)
    counted, repeated = KDEConvex(x, freq_weights=counts).fit(), KDEConvex(x.repeat(counts, axis=0)).fit()
    assert counted.llf == pytest.approx(repeated.llf, abs=1e-4)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_tiny_weight_tends_to_no_weight():
    x = np.vstack((normal(40), [[30, 30]]))
    without = KDEConvex(x[:-1], alpha=1).fit()
    for tiny in (1e-20, 1e-300):
        res = KDEConvex(x, alpha=1, weights=np.r_[np.ones(40), tiny]).fit()
        np.testing.assert_allclose(res.fittedvalues[:-1], without.fittedvalues, rtol=0.02)


def test_a_warm_start_needs_fewer_rounds():
    cold = fitted().model.fit(tol=1e-5)
    warm = cold.model.fit(tol=1e-5, start=cold)
    assert warm.iterations < cold.iterations / 2 and warm.llf >= cold.llf - 1e-5
    other = KDEConvex(normal(150, seed=5))
    assert other.fit(start=cold).primal_value == pytest.approx(other.fit().primal_value, rel=1e-5)


def test_maxiter_returns_a_density_that_has_not_converged():
    with pytest.warns(rdens.ConvergenceWarning, match="gain"):
        res = fitted().model.fit(maxiter=6)
    assert not res.converged and res.iterations == 6 and res.llf < fitted().llf
    assert max(audit(res, normal(200))) < 1e-7


def test_a_perturbed_fit_fails_its_certificate():
    problem, solution = fitted()._problem, fitted()._fit
    bump = 1e-5 * (np.arange(solution.u.size) == 3)
    for change in (
        {"u": solution.u + bump},
        {"unit": solution.unit * (1 + 1e-6)},
        {"space": replace(solution.space, simplices=solution.space.simplices[1:])},
        {"multipliers": 1.001 * solution.multipliers},
        {"report": solution.report._replace(gain=1e-3)},
    ):
        assert not Certificate(problem, replace(solution, **change), 1e-8).passed


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([[t, 2 * t + 1] for t in np.linspace(0, 1, 9)], "lie on a line"),
        ([[t, 5] for t in range(9)], "lie on a line"),
        (normal(20) @ [[1, 0, 0.3], [0, 1, 0.7]] + 1e6, "lie in a plane"),
        ([[0, 0], [1, 1], [0, 0]], "Too few points"),
        (normal(50).T, "transpose"),
        (normal(3).T, "transposed"),
        (normal(50, 7), "limit is 6"),
        (normal(30, 3) @ normal(3, 5), "subspace of 3 dimensions"),
        (normal(9) * 1e-200, "Rescale"),
    ],
)
def test_data_with_no_density_are_refused(x, message):
    with pytest.raises(ValueError, match=message):
        KDEConvex(x)


@pytest.mark.parametrize("alpha", [-1, 0, 0.25])
def test_an_atom_is_named(alpha):
    with pytest.raises(rdens.NoSolutionError, match="atom is forming at the mode"):
        KDEConvex([*SQUARE, [0.5, 0.5]], alpha, weights=[1, 1, 1, 1, 40]).fit()


def test_the_progress_bar_shows_only_when_wanted(capsys):
    KDEConvex(SQUARE, 0.5).fit()
    assert capsys.readouterr().err == ""
    KDEConvex(SQUARE, 0.5).fit(progress=True)
    assert "Re-meshing" in capsys.readouterr().err


def test_thousands_of_points_in_convex_position():
    angles = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    res = KDEConvex(np.column_stack((np.cos(angles), np.sin(angles))), 0.5).fit()
    np.testing.assert_allclose(res.fittedvalues, 1 / np.pi, rtol=1e-4)


def test_a_nearly_flat_fit_in_three_dimensions_does_not_jam():
    x = np.random.default_rng(3).exponential(size=(80, 3))
    model = KDEConvex(x, alpha=1)
    res = model.fit()
    assert model.fit(tol=1e-8, start=res).primal_value > res.primal_value - 2e-6


@pytest.mark.parametrize(("seed", "largest"), [(48, 300), (3022, 100)])
def test_rounding_beside_a_weightless_corner_is_not_taken_for_a_fold(seed, largest):
    x, alpha, weights = awkward_case(seed, largest)[1]
    assert KDEConvex(x, alpha, weights=weights).fit().converged
