"""A shape that the package does not know, defined in one class."""

import pickle
from typing import ClassVar

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import rdens
from rdens.regularizers import Shape

X, NODES = np.random.default_rng(35).gamma(1.6, size=300), np.linspace(0, 12, 61)


class ConcaveDecreasing(Shape):
    """g is convex and rises."""

    signs: ClassVar = {1: 1, 2: 1}


class ConvexDecreasing(Shape):
    """g rises and is concave: for alpha = 2, f = -g is convex and decreasing."""

    signs: ClassVar = {1: 1, 2: -1}


class EverSteeper(Shape):
    signs: ClassVar = {2: 1, 3: -1}


def by_hand(shape, alpha):
    g, step = cp.Variable(NODES.size), NODES[1]
    weights = np.maximum(1 - np.abs(X[:, None] - NODES) / step, 0).mean(axis=0)
    widths = step * np.r_[0.5, np.ones(NODES.size - 2), 0.5]
    psi = {0.5: cp.inv_pos(g), 1: cp.exp(-g), 2: cp.square(cp.neg(g)) / 2}[alpha]
    signs = [sign * cp.diff(g, order) >= 0 for order, sign in shape.signs.items()]
    value = cp.Problem(cp.Minimize(weights @ g + widths @ psi), signs).solve("CLARABEL")
    return value, rdens.RenyiFamily(alpha).link(g.value)


@pytest.mark.parametrize("method", ["native", "primal", "dual"])
@pytest.mark.parametrize(
    ("shape", "alpha"),
    [(ConvexDecreasing(), 1), (ConvexDecreasing(), 2), (ConvexDecreasing(), 0.5), (EverSteeper(), 1)],
    ids=str,
)
def test_it_gets_a_certified_grid_fit(shape, alpha, method):
    res = rdens.KDEConvex(X, alpha, shape, grid=NODES).fit(method)
    value, density = by_hand(shape, alpha)
    assert res.certificate.verify()
    assert_allclose([res.primal_value, res.dual_value], value, rtol=1e-5)
    assert_allclose(res.density, density, atol=2e-3)


def test_it_gets_a_grid_of_its_own_and_is_saved_whole(tmp_path):
    res = rdens.KDEConvex(X, 1, ConcaveDecreasing(), bounds=(0, None)).fit()
    slopes = np.diff(res.params) / np.diff(res.knots)
    assert slopes.min() > -1e-7 and np.diff(slopes).min() > -1e-7
    res.save(tmp_path / "fit.json")
    copy = pickle.loads(pickle.dumps(rdens.load(tmp_path / "fit.json")))
    assert copy.converged and str(copy.summary()) == str(res.summary())
    with pytest.raises(ValueError, match=r"ConcaveDecreasing\(\) needs the point where the density starts"):
        rdens.KDEConvex(X, 1, ConcaveDecreasing())
