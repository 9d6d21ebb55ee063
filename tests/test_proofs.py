"""Bounds over all convex functions, against other programs' fits, longer runs and an exact solution."""

import itertools
import pickle
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from mesh_sweeps import awkward_case, proof_audit
from scipy import optimize
from support import references

import rdens
from rdens import KDEConvex
from rdens.certificate import Certificate, ProvenCertificate
from rdens.certificate.proof import count_layers, lower_bound
from rdens.io.fields import Field
from rdens.io.proofs import read_proof, write_proof
from rdens.numerics.mesh.meshes import signed_volumes
from rdens.solvers.remesh import pooling, proving

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


def normal(n, d=2, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d))


@cache
def proved(alpha=1):
    res = KDEConvex(normal(80), alpha).fit()
    return res, res.certificate.prove().proof


@references("multivariate")
def test_the_bound_is_below_every_reference_fit(case):
    model = KDEConvex(case["x"], alpha=1, freq_weights=case.get("w"))
    exact = model.fit(tol=1e-4).certificate.prove(1e-3)
    best = max(entry["mean_loglik"] for entry in case.values() if isinstance(entry, dict))
    assert exact.passed and exact.scope == "exact"
    assert 1 - best - 1e-3 <= exact.dual_value <= 1 - best


@pytest.mark.parametrize("seed", range(1000, 1011))
def test_awkward_samples_are_proven_and_early_stops_are_exposed(seed):
    exact, margin, early_margin = proof_audit(*awkward_case(seed, largest=50)[1])
    assert exact.passed and exact.verify()
    assert margin > -1e-10 and -1e-10 < early_margin < 0.2


def smallest_maximum(x, alpha):
    """Five points with one inside: minimise the largest objective of all their triangulations, by SLSQP."""
    nodes, sizes = np.polynomial.legendre.leggauss(30)
    s, t = (grid.ravel() for grid in np.meshgrid((nodes + 1) / 2, (nodes + 1) / 2))
    shares, rule = np.column_stack((1 - s, s * t, s * (1 - t))), np.outer(sizes, sizes).ravel() * s / 4
    family = rdens.RenyiFamily(alpha)
    triangulations = ("012 023", "013 123", "014 124 234 304", "014 124 024 023", "014 034 134 123")

    def objective(g, triangulation):
        corners = np.array([[int(digit) for digit in word] for word in triangulation.split()])
        areas = np.abs(np.linalg.det(x[corners[:, 1:]] - x[corners[:, :1]]))
        return g.mean() + areas @ family.psi(g[corners] @ shares.T) @ rule

    below = [{"type": "ineq", "fun": lambda v, t=t: v[-1] - objective(v[:-1], t)} for t in triangulations]
    start = np.r_[np.full(5, family.inverse_link(1.0)), 5.0]
    return optimize.minimize(lambda v: v[-1], start, constraints=below, method="SLSQP", tol=1e-13).fun


@pytest.mark.parametrize("alpha", [0, 0.5, 0.75, 1, 1.5])
def test_the_bound_meets_an_exact_solution(alpha):
    x = np.vstack((SQUARE * [[1], [1], [1.2], [1]], [[0.45, 0.3]]))
    exact, optimum = KDEConvex(x, alpha).fit().certificate.prove(1e-7), smallest_maximum(x, alpha)
    assert exact.passed and optimum - 1e-6 < exact.dual_value <= optimum + 1e-10


def test_a_fit_that_misses_the_goal_gets_its_true_gap():
    with pytest.warns(rdens.ConvergenceWarning):
        early = KDEConvex(normal(80), 1).fit(maxiter=2)
    exact, shortfall = early.certificate.prove(), early.primal_value - proved()[0].primal_value
    assert early.duality_gap < 1e-8 and not exact.passed
    assert shortfall <= exact.duality_gap < 1.5 * shortfall


def test_layers_are_counted_only_where_the_cover_is_even():
    def layers(simplices, counts):
        simplices = np.array(simplices)
        return count_layers(SQUARE, SQUARE, simplices, np.array(counts), signed_volumes(SQUARE, simplices))

    both = [[0, 1, 2], [0, 2, 3], [0, 1, 3], [1, 2, 3]]
    assert layers(both, [3, 3, 4, 4]) == 7
    assert layers(both, [3, 4, 4, 3]) == 0  # the right area, unevenly spread
    assert layers([[0, 1, 2], [0, 1, 3]], [1, 1]) == 0
    inner = np.array(both[:2])
    assert count_layers(2 * SQUARE, SQUARE, inner, np.array([4, 4]), signed_volumes(SQUARE, inner)) == 0


def test_a_doctored_average_is_refused():
    res, proof = proved()
    backwards = proof.simplices[:1, [1, 0, 2]]
    cancelling = np.vstack((proof.simplices, proof.simplices[:1], backwards)), np.r_[proof.counts, 9, 9]
    for simplices, counts in (
        (proof.simplices[1:], proof.counts[1:]),
        (proof.simplices, np.roll(proof.counts, 1)),
        (proof.simplices + 1, proof.counts),
        cancelling,
    ):
        doctored = proof._replace(simplices=simplices, counts=counts)
        assert lower_bound(res._problem, res._fit, doctored) == -np.inf
        assert not ProvenCertificate(res.certificate, doctored, 1.0).passed


@pytest.mark.parametrize("alpha", [-0.5, 0, 0.5, 0.999, 1, 2])
def test_no_heights_can_raise_the_bound_above_the_optimum(alpha):
    """Unbalanced heights have too much or too little mass, and the check must charge for either."""
    (res, proof), rng = proved(alpha), np.random.default_rng(0)
    for shift, spread in itertools.product((-0.3, -0.01, 0, 0.01, 0.3), (0, 0.01, 0.2)):
        u = proof.u + shift + spread * rng.normal(size=proof.u.size)
        assert lower_bound(res._problem, res._fit, proof._replace(u=u)) <= res.primal_value


def test_pooled_points_still_give_a_bound(monkeypatch):
    monkeypatch.setattr(pooling, "MOST_NODES", 500)
    monkeypatch.setattr(pooling, "POOLED_NODES", 500)
    exact = KDEConvex(normal(1500), 1).fit().certificate.prove(2e-2)
    assert exact.passed and exact.proof.u.size < 600 and exact.duality_gap > 0


def test_a_proof_is_saved_and_checked_again_without_a_search(tmp_path, monkeypatch):
    res = proved()[0]
    res.save(tmp_path / "fit.json")
    monkeypatch.setattr(proving, "find_proof", None)
    for copy in (rdens.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(res))):
        assert copy.certificate.prove().dual_value == res.certificate.prove().dual_value


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"simplices": np.full((3, 3), 80)}, "simplices must be rows of 3 node numbers"),
        ({"simplices": np.zeros((3, 4), int)}, "simplices.zlib_base64 must hold 3 packed rows"),
        ({"counts": np.ones(2, int)}, "counts must hold one positive"),
        ({"groups": np.zeros(80, int)}, "groups must give"),
        ({"u": np.full(80, np.nan)}, "values must hold finite"),
        ({"goal": -1.0}, "goal must be positive"),
    ],
)
def test_a_malformed_proof_does_not_load(change, message):
    res, proof = proved()
    with pytest.raises(ValueError, match=message):
        read_proof(Field(write_proof(proof._replace(**change)), "proof"), res._problem)


def test_another_sample_s_proof_proves_nothing():
    other = KDEConvex(normal(80, seed=1), 1).fit()
    assert lower_bound(other._problem, other._fit, proved()[1]) == -np.inf
    other._fit.proof = proved()[1]
    assert other.certificate.prove().passed


def test_what_prove_does_for_each_scope(capsys):
    line = KDEConvex([0, 1, 1, 2, 4], 0.5).fit().certificate
    assert line.prove() is line
    exact = KDEConvex(normal(30), 0.5).fit().certificate.prove(progress=True)
    assert "Proving" in capsys.readouterr().err
    assert exact.prove() is exact and exact.prove(1e-6).relative_gap <= 1e-6 < exact.relative_gap
    assert not exact.verify(1e-9)
    with pytest.raises(ValueError, match="scope 'grid'"):
        KDEConvex(normal(30)[:, 0], grid=20).fit().certificate.prove()
    with pytest.raises(ValueError, match="tol"):
        exact.prove(0)


def test_a_mesh_of_the_corners_fails_though_its_variance_is_below_the_data_s():
    corners, rng = np.array([[-7, -4], [7, -4], [0, 8.0]]), np.random.default_rng(0)
    x = np.vstack(
        (corners, 0.1 * rng.normal(size=(200, 2)) + np.r_[0.9 * corners, np.zeros((5, 2))].repeat(25, 0))
    )
    shares = np.linalg.solve(np.c_[corners, np.ones(3)].T, np.r_[x.mean(axis=0), 1])
    res, on_corners = KDEConvex(x, 1).fit(), KDEConvex(corners, 1, weights=shares).fit()
    assert np.linalg.eigvalsh(np.cov(x.T) - on_corners.cov()).min() > 0
    forged = Certificate(res._problem, replace(on_corners._fit, report=res._fit.report), 1e-8)
    assert forged.relative_gap < 1e-8 and forged.dual_infeasibility < 1e-8 and not forged.passed


@pytest.mark.parametrize("seed", [3163, 3273])
def test_weightless_corners_on_flat_faces_do_not_stop_the_search(seed):
    exact, margin, early_margin = proof_audit(*awkward_case(seed, largest=100)[1])
    assert exact.relative_gap < 0.01 and min(margin, early_margin) > -1e-10
