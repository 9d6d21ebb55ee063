"""Fits in three to six dimensions, against other programs' values and checks by sampling."""

import os
import signal
import threading

import numpy as np
import pytest
from mesh_sweeps import awkward_case, sampled_audit

from rdens import KDEConvex, datasets, load
from rdens.data.dimensions import MOST_POINTS


def normal(n, d):
    return np.random.default_rng(1).normal(size=(n, d))


@pytest.mark.parametrize(
    ("x", "peer"),
    [(normal(1000, 3), -4.09690), (datasets.iris(), -1.2948060), (normal(100, 5), -4.6465781)],
    ids=["fmlogcondens in 3-D", "LogConcDEAD on iris", "LogConcDEAD in 5-D"],
)
def test_the_likelihood_is_above_the_peer_s_and_proven(x, peer):
    res = KDEConvex(x, alpha=1).fit()
    assert res.llf / res.nobs > peer and res.certificate.prove(1e-4).passed


@pytest.mark.parametrize("seed", range(2000, 2011))
def test_awkward_samples(seed):
    x, alpha, weights = awkward_case(seed, largest=200, ndims=(4, 5, 6))[1]
    mass_score, mean_score, concavity = sampled_audit(KDEConvex(x, alpha, weights=weights).fit(), x, weights)
    assert mass_score < 5 and mean_score < 5 and concavity < 1e-6


@pytest.mark.parametrize("alpha", [0.5, 2])
def test_descent_agrees_with_shaken_rounds(alpha):
    model = KDEConvex(normal(30, 4), alpha)
    res = model.fit()
    assert res.primal_value == pytest.approx(model.fit(tol=1e-7, start=res).primal_value, rel=1e-6)


@pytest.mark.parametrize("ndim", MOST_POINTS)
def test_too_many_points_are_refused_unless_they_repeat(ndim):
    x = normal(MOST_POINTS[ndim] + 1, ndim)
    with pytest.raises(ValueError, match=f"limit in {ndim} dimensions is {MOST_POINTS[ndim]:,}.*subset"):
        KDEConvex(x)
    assert len(KDEConvex(np.vstack((x[1:], x[1:]))).endog) == 2 * MOST_POINTS[ndim]


def test_a_saved_fit_beyond_the_limit_still_loads(tmp_path, monkeypatch):
    KDEConvex(normal(20, 3), 1).fit().save(tmp_path / "fit.json")
    monkeypatch.setitem(MOST_POINTS, 3, 10)
    assert load(tmp_path / "fit.json").converged


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
@pytest.mark.parametrize("delay", [0.05, 0.11, 0.17, 0.23])
def test_ctrl_c_is_a_keyboard_interrupt(delay):
    model, timer = (
        KDEConvex(normal(3000, 3), 1),
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)),
    )
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            model.fit()
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
