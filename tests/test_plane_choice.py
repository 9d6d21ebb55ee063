"""The automatic grid for total variation, and the choice of a model, in two dimensions."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from test_saving import resigned

import rdens
from rdens import KDEConvex, Penalty, datasets, select
from rdens.certificate import Certificate
from rdens.choice.evidence import gather
from rdens.data.sample import Sample

Z = np.random.default_rng(0).normal(size=(2000, 2))
PROBES = np.random.default_rng(1).normal(size=(3000, 2))
TRUTH = stats.norm.pdf(PROBES).prod(axis=1)
INF = np.inf


def l1_error(estimate, truth=TRUTH):
    return 2 * np.maximum(1 - estimate / truth, 0).mean()


def tilt(correlation):
    return np.linalg.cholesky([[1, correlation], [correlation, 1]]).T


@cache
def tilted():
    return KDEConvex(Z @ tilt(0.999), regularizer=Penalty()).fit()


def test_the_grid_follows_a_tilted_cloud(tmp_path):
    res = tilted()
    assert l1_error(res.pdf(PROBES @ tilt(0.999)) * tilt(0.999)[1, 1]) < 0.15
    res.save(tmp_path / "fit.json")
    assert rdens.load(tmp_path / "fit.json").certificate.verify()


@pytest.mark.parametrize("correlation", [-0.99, 1 - 1e-12])
def test_slanted_rows_keep_to_the_extremes_and_hold_every_point(correlation):
    x = Z[:300] @ tilt(correlation)
    res = KDEConvex(x, 1, Penalty(lam=0.002)).fit()
    for extreme in (np.min, np.max):  # a very thin band may overhang, by its own width
        np.testing.assert_allclose(extreme(res.knots, axis=0), extreme(x, axis=0), atol=1e-4)
    assert res.pdf(x).min() > 0
    assert l1_error(res.pdf(PROBES @ tilt(correlation)) * tilt(correlation)[1, 1]) < 0.3


def test_a_tilted_fit_fills_its_bounds_and_no_more():
    res = KDEConvex(np.abs(Z[:300]) @ tilt(0.98), 1, Penalty(lam=0.002), bounds=[(0, 5), (0, 5)]).fit()
    assert res.pdf([[0, 5], [5, 0], [0, 0]]).min() > 0 == res.pdf([[0.1, -1e-6], [-1e-6, 0.1]]).max()


def test_open_ends_run_on_and_decay():
    x = Z[:300]
    res = KDEConvex(x, 1, Penalty(), bounds=[(-INF, INF), (None, INF)]).fit()
    (left, bottom), (right, top) = x.min(axis=0), x.max(axis=0)
    assert res.pdf([[left - 1, 0], [right + 1, 0], [0, top + 1]]).min() > 0 == res.pdf([0, bottom - 0.01])
    assert res.pdf([right + 5, 0]) < 1e-3 * res.pdf([0, 0])
    assert l1_error(res.pdf(PROBES)) < 0.25


@pytest.mark.parametrize(
    ("outlier", "alpha"), [([1e4, 1e4], 0.5), ([1e4, 0], 0.5), ([0, -1e6], 0.5), ([1e8, -1e8], 1)]
)
def test_a_far_outlier_leaves_the_rest_unharmed(outlier, alpha):
    res = KDEConvex(np.r_[Z[:400], [outlier]], alpha, Penalty(lam=0.001)).fit()
    assert l1_error(res.pdf(PROBES)) < 0.25
    assert res._law.mass == pytest.approx(1, abs=1e-6)


def test_a_small_far_cluster_gets_cells_of_its_own():
    res = KDEConvex(np.r_[Z[:980], np.add(Z[980:1000], [1000, 0])], 1, Penalty(lam=5e-4)).fit()
    assert np.mean(np.abs(res.rvs(20_000, random_state=0)[:, 0] - 1000) < 5) == pytest.approx(0.02, rel=0.25)


def test_heaps_do_not_become_modes():
    rng = np.random.default_rng(2)
    steps = np.where(rng.random((5000, 1)) < 0.8, 5, 1)
    res = KDEConvex(np.round(rng.normal(40, 8, (5000, 2)) / steps) * steps, 1, Penalty()).fit()
    assert l1_error(64 * res.pdf(40 + 8 * PROBES)) < 0.12


def test_an_atom_in_one_column_keeps_off_its_neighbours():
    x = Z[:600] * np.where(np.arange(600) < 200, 0, 1)[:, None] ** [1, 0]
    res = KDEConvex(x, 1, Penalty()).fit()
    assert np.mean(np.abs(res.rvs(5000, random_state=0)[:, 0]) < 0.05) > 0.3


@pytest.mark.parametrize("n", [3, 5, 10])
def test_tiny_samples_get_no_spikes(n):
    for res in (KDEConvex(Z[:n], regularizer=Penalty()).fit(), select(Z[:n]).fit):
        assert res.density.max() * np.ptp(Z[:n], axis=0).prod() < 12


@pytest.mark.parametrize(
    ("x", "bounds", "message"),
    [
        (np.r_[Z[:100], [[1e11, 0]]], None, r"column 0, 1e\+11 lies"),
        (Z[:100], [(None, None), (-10, 1e18)], r"column 1, 1e\+18 lies"),
        (Z[:100] @ [[1, 1], [0, 1e-10]], None, "from one line"),
        (Z[:400] + np.outer(np.arange(400) % 20, [1e7, 0]), None, "clusters so far apart"),
    ],
)
def test_what_no_grid_resolves_is_refused(x, bounds, message):
    with pytest.raises(ValueError, match=message):
        KDEConvex(x, regularizer=Penalty(), bounds=bounds).fit()


def test_the_certificate_builds_its_own_frame_and_grid():
    res, x = tilted(), Z @ tilt(0.999)
    fit, problem = res._fit, res._problem
    for space in (
        replace(fit.space, frame=fit.space.frame * [[1], [2], [2]]),
        replace(fit.space, nodes=fit.space.nodes * (1 + 1e-3)),
        replace(fit.space, margin=0.1),
        KDEConvex(x, regularizer=Penalty(lam=res.lam), grid=4).fit()._fit.space,
    ):
        assert not space.suits(problem)
    coarse = KDEConvex(x, regularizer=Penalty(lam=res.lam), grid=4).fit()._fit
    assert not Certificate(problem, coarse, 1e-8).passed


def test_an_automatic_grid_from_version_1_still_passes(tmp_path):
    document = json.loads((Path(__file__).parent / "data/saved/v1_triogram.json").read_text())
    document["fit"]["grid"] = None
    (tmp_path / "fit.json").write_text(resigned(document))
    assert rdens.load(tmp_path / "fit.json").certificate.verify()


def test_old_faithful_has_two_modes_in_any_order_and_units():
    x = datasets.faithful()
    res = KDEConvex(x).fit()
    np.testing.assert_allclose(np.sort(res.modes(), axis=0), [[1.95, 53], [4.4, 80]], rtol=0.1)
    moved = select(x[::-1] * [1e-90, 1e100]).fit
    np.testing.assert_allclose(moved.fittedvalues[::-1] * 1e10, res.fittedvalues, rtol=1e-4)


def test_a_sharp_slanted_edge_goes_to_a_concave_fit():
    res = select(np.random.default_rng(3).dirichlet([1, 1, 1], 400)[:, :2]).fit
    assert res.regularizer == rdens.Concave()


def test_the_bare_call_survives_an_outlier_or_names_it():
    assert l1_error(KDEConvex(np.r_[Z[:400], [[1e4, 1e4]]]).fit().pdf(PROBES)) < 0.25
    with pytest.raises(ValueError, match=r"1e\+11 lies"):
        KDEConvex(np.r_[Z[:100], [[1e11, 0]]]).fit()


def test_thinning_keeps_a_far_outlier():
    evidence = gather(Sample(np.r_[np.random.default_rng(4).normal(size=(20_000, 2)), [[0, 1e4]]]))
    assert evidence.is_thinned and len(evidence.points) < 3100 and evidence.points.max() == 1e4
