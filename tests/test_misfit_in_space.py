"""The misfit above one dimension: quiet inside the class, and loud outside it."""

import numpy as np
import pytest

from rdens import Concave, KDEConvex, datasets
from rdens.data.sample import Sample
from rdens.inference.misfit import misfit_of
from rdens.solvers.options import Options

Z = np.random.default_rng(0).normal(size=(600, 2))


def misfit(x, **arguments):
    return KDEConvex(x, regularizer=Concave(), **arguments)._estimate(Options(tol=1e-2)).misfit


class Normal:
    """Stands in for a fit, in any dimension: the normal law with a sample's mean and covariance."""

    def __init__(self, x):
        self.mean, self.root = x.mean(axis=0), np.linalg.cholesky(np.cov(x.T))

    def sample(self, count, rng):
        return self.mean + rng.normal(size=(count, self.mean.size)) @ self.root.T


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((200, 2)),
        lambda rng: rng.gamma(1.5, size=(200, 2)),
        lambda rng: rng.normal(size=(200, 2)) / np.sqrt(rng.chisquare(3, (200, 1))),
        lambda rng: rng.integers(6, size=(20_000, 2)),
        lambda rng: rng.poisson((1, 4), size=(20_000, 2)),
        lambda rng: np.round(rng.normal(size=(20_000, 2)) @ [[2, 1], [0, 1]]),
    ],
)
def test_samples_from_the_class_pass(draw):
    assert not any(misfit(draw(np.random.default_rng(seed))).rejected for seed in range(3))


def test_rounded_and_weighted_samples_pass():
    assert not misfit(datasets.crimtab()).rejected
    assert not misfit(Z, weights=np.exp(Z[:, 0])).rejected
    assert np.isfinite(misfit(Z[:20], weights=[1, *[1e-9] * 19], alpha=1)).all()


def test_clusters_and_a_wrecking_outlier_are_rejected():
    clusters = Z + np.outer(np.arange(600) % 2, [4, -4])
    assert misfit(clusters).rejected and misfit(np.round(2 * clusters)).rejected
    assert misfit(np.r_[Z, [[1e4, 1e4]]]).rejected


def test_clusters_are_found_in_a_direction_that_no_pair_of_axes_shows():
    x = np.random.default_rng(1).normal(size=(1000, 6))
    assert not misfit_of(Sample(x), Normal(x)).rejected
    x += np.outer(np.arange(1000) % 2, 5 * np.array([0.3, 0.3, 0.35, 0.4, 0.45, 0.6]))
    assert misfit_of(Sample(x), Normal(x)).rejected


def test_the_limit_allows_for_a_fit_that_is_tighter_than_its_data():
    loose, tight = (misfit_of(Sample(Z), Normal(Z * factor)) for factor in (1.6, 1 / 1.6))
    assert loose.rejected and not tight.rejected


def test_order_and_units_change_nothing():
    x, weights = np.round(Z, 1), np.exp(Z[:, 0] / 2)
    first = misfit_of(Sample(x, weights), Normal(x))
    moved = x[::-1] * [1e-100, 1e100]
    assert misfit_of(Sample(moved, weights[::-1]), Normal(moved)) == pytest.approx(first, abs=1e-3)
