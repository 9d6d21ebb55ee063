import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rdens
from rdens.sklearn import ConvexDensity

RNG = np.random.default_rng(0)


@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
@parametrize_with_checks([ConvexDensity(max_joint=1)])  # benchmarks/mixtures.py checks the defaults
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_scores_are_those_of_the_predictive_density():
    x, counts = RNG.gamma(2, size=(100, 1)), RNG.integers(0, 4, 100)
    new, expected = np.array([[-5.0], [2.0]]), rdens.KDEConvex(x.repeat(counts), 1).fit().predictive()
    density = ConvexDensity(1).fit(x, sample_weight=counts)
    assert_allclose(density.score_samples(new), expected.logpdf(new[:, 0]))
    assert_allclose(density.score(new, sample_weight=[0, 2]), 2 * expected.logpdf(2))
    assert stats.kstest(density.sample(2000, 0)[:, 0], expected.cdf).pvalue > 1e-3


@pytest.mark.parametrize("flat", [False, True])
def test_turned_data_get_a_density_that_matches_its_draws(flat):
    """The mean of q / f over draws from f is 1, for any narrower density q."""
    x = RNG.normal(size=(300, 3)) @ [[2, 1, 0], [0, 30, 5], [0, 0, 0.0 if flat else 0.5]] + 7
    density = ConvexDensity(1, max_joint=1).fit(x)
    draws = density.sample(20_000, 0)
    z = (draws - density.centre_) @ density.axes_
    log_q = stats.norm.logpdf(z, scale=z.std(axis=0) / 2).sum(axis=1) + np.linalg.slogdet(density.axes_)[1]
    assert_allclose(np.exp(log_q - density.score_samples(draws)).mean(), 1, atol=0.04)
    assert_allclose(np.corrcoef(draws.T), np.corrcoef(x.T), atol=0.05)
    assert len(density.results_) == 3 - flat and np.isfinite(density.score_samples(x + 1)).all()


def test_clusters_above_two_dimensions_get_a_mixture():
    x = RNG.normal(size=(60, 3)) + 12 * (np.arange(60) % 2)[:, None]
    assert ConvexDensity().fit(x).results_[0].n_components == 2


@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
def test_a_grid_search_over_a_pipeline():
    pipeline, grid = make_pipeline(StandardScaler(), ConvexDensity()), {"convexdensity__n_components": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3, shuffle=True, random_state=0))
    search.fit(rdens.datasets.faithful()[:, :1])
    assert search.best_params_ == {"convexdensity__n_components": 2}
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize(
    ("options", "x", "message"),
    [
        ({"max_joint": 7}, np.eye(3), "at most 6"),
        ({"alpha": 1, "n_components": 2}, np.eye(3), "leave out alpha"),
        ({"bounds": [(0, 1)] * 3}, np.eye(3), "of rank 2"),
        ({}, np.ones((5, 2)), "two distinct rows"),
    ],
)
def test_refusals(options, x, message):
    with pytest.raises(ValueError, match=message):
        ConvexDensity(**options).fit(x)


def test_the_module_is_an_attribute_that_loads_on_first_use():
    code = "import sys, rdens; assert 'sklearn' not in sys.modules; print(rdens.sklearn.ConvexDensity())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "ConvexDensity()"


@pytest.mark.parametrize("columns", [1, 3])
def test_a_misfit_names_the_setting_that_mends_it(columns):
    X = np.random.default_rng(0).normal(size=(120, columns))
    X[:60, 0] += 30
    with pytest.warns(rdens.MisfitWarning, match="Set n_components .* leave out alpha"):
        ConvexDensity(alpha=1).fit(X)


def test_it_behaves_as_kernel_density_does():
    x = np.random.default_rng(0).normal(size=(80, 1))
    density = ConvexDensity().fit(x, sample_weight=1)
    before = density.score(x)
    with pytest.raises(ValueError, match="Every row"):
        density.fit(np.ones((9, 3)))
    assert density.score(x) == before
    draws = [(np.random.seed(1), density.sample(3))[1] for _ in range(2)]  # noqa: NPY002
    assert np.array_equal(*draws)
