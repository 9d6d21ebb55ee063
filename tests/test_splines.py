"""The active set of spline knots, against the interior-point method and closed forms; and open ends."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rdens
from rdens import KDEConvex, Penalty
from rdens.solvers.grid.attempts import solve_on_grid
from rdens.solvers.options import Options

OPEN = (-np.inf, np.inf)
pytestmark = pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")


@pytest.mark.parametrize("seed", range(24))
def test_agrees_with_the_interior_point_method(seed):
    rng = np.random.default_rng(seed)
    n, order = int(rng.integers(20, 600)), 2 + seed % 2
    x = rng.standard_t(rng.uniform(2, 10), n) + rng.choice([0, rng.uniform(0, 8)], n)
    lam, grid = 10 ** rng.uniform(-3.5, 0), [None, 150][seed % 3 == 0]
    res = KDEConvex(x, 1, Penalty(1, order, lam), weights=rng.exponential(size=n), grid=grid).fit()
    assert res._fit.report.solver == "active set of knots"
    other = solve_on_grid(res._problem, res._fit.space, Options(), lam)
    assert_allclose(np.exp(res._fit.log_density()), np.exp(other.log_density()), atol=1e-4)


def test_a_stiff_fit_with_open_ends_is_the_normal_with_the_sample_moments():
    x = np.random.default_rng(1).gamma(5, size=300)
    res, at = KDEConvex(x, 1, Penalty(1, 3, lam=1e4), bounds=OPEN).fit(), np.linspace(-3, 15, 50)
    assert_allclose(res.pdf(at), stats.norm.pdf(at, x.mean(), x.std()), atol=1e-3)
    assert res.pdf(x.min() - 1) > 0


def test_a_stiff_fit_with_one_open_end_is_the_exponential():
    x = np.random.default_rng(2).exponential(size=300)
    res, at = (
        KDEConvex(x, 1, Penalty(1, 2, lam=1e3), bounds=(0, np.inf)).fit(),
        np.linspace(0, x.max() + 1, 50),
    )
    assert_allclose(res.pdf(at), stats.expon.pdf(at, scale=x.mean()), rtol=0.02)
    assert res.pdf(-1e-9) == 0


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize("penalty", [Penalty(1, 2), Penalty(1, 3), Penalty(2, 2)], ids=repr)
def test_heavy_tails_run_on_and_decay(alpha, penalty):
    x = np.random.default_rng(3).standard_t(4, 400)
    res = KDEConvex(x, alpha, penalty, bounds=OPEN).fit()
    assert res.certificate.verify()
    assert 0 < res.sf(x.max()) < 0.02 and 0 < res.cdf(x.min()) < 0.02
    assert (np.diff(res.pdf(x.max() + np.geomspace(3, 1e7, 200))) <= 0).all()
    assert x.min() < res.modes().min() and res.modes().max() < x.max() + 3


def test_the_speck_at_infinity_is_no_part_of_the_density():
    x = np.random.default_rng(4).laplace(size=2000)
    res = KDEConvex(x, 1, Penalty(1, 3, lam=0.05), bounds=OPEN).fit()
    assert res.ppf(1) < 100 < res._fit.space.nodes[-1]
    assert len(res.modes()) == 1 and res.moment(4) < 40


def test_open_ends_survive_saving(tmp_path):
    x = np.random.default_rng(5).lognormal(size=200)
    res = KDEConvex(x, 1, Penalty(1, 3), scale="log", bounds=(0, np.inf)).fit()
    res.save(tmp_path / "fit.json")
    loaded, at = rdens.load(tmp_path / "fit.json"), [x.min() / 2, 1, 2 * x.max()]
    assert loaded.converged and (res.pdf(at) > 0).all()
    assert_allclose(loaded.pdf(at), res.pdf(at))
