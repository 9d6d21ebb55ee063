import pickle
import warnings
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.mixture import GaussianMixture

import rdens
from rdens import ConvexMixture
from rdens.data.sample import Sample
from rdens.io import document
from rdens.io.mixture import write_mixture
from rdens.laws.law import UnivariateLaw
from rdens.laws.mixed import mixture_of
from rdens.mixture.clusters import find_clusters
from rdens.mixture.groups import cloud_of


def clusters(centres, n, seed, draw="gamma"):
    rng, centres = np.random.default_rng(seed), np.array(centres, float)
    labels, shape = rng.integers(len(centres), size=n), (n, *centres.shape[1:])
    return centres[labels] + (rng.gamma(2, size=shape) if draw == "gamma" else rng.normal(size=shape)), labels


@cache
def fitted(ndim):
    x, labels = clusters([np.zeros(ndim), np.full(ndim, 9.0)], 300 // ndim, ndim)
    return ConvexMixture(x).fit(), x.squeeze(), labels


@pytest.mark.parametrize(("centres", "n"), [([0, 5], 2000), ([[0, 0], [4, 3]], 300)])
def test_beats_a_gaussian_mixture_on_skewed_components(centres, n):
    x, labels = clusters(centres, n, 22)
    res = ConvexMixture(x, 2).fit()
    gaussian = np.mean(GaussianMixture(2, random_state=0).fit_predict(x.reshape(n, -1)) == labels)
    assert np.mean(res.predict() != labels) < min(gaussian, 1 - gaussian)
    assert np.all(np.diff(res.llf_history) > 0)
    assert_allclose(res.llf, np.log(res.pdf(x)).sum())
    assert_allclose(res.predict_proba(x).mean(axis=0), res.weights_, atol=0.01)
    assert all(part.certificate.verify() for part in res.components)
    assert f"{res.weights_[1]:.6g}" in str(res.summary())
    assert len(res.plot().get_legend().texts) >= 2
    plt.close()


def test_one_component_is_the_log_concave_fit():
    x = clusters([0], 100, 23)[0]
    for count in (1, "auto"):
        assert_allclose(ConvexMixture(x, count).fit().llf, rdens.KDEConvex(x, 1).fit().llf)


@pytest.mark.parametrize("centres", [[1, 10, 100, 1000], [0, 8, 3000], [0, 20, 1e5]])
def test_clusters_are_found_at_any_scale(centres):
    for seed in range(5):
        x, labels = clusters(centres, 300, seed, "normal")
        if centres[0]:  # each with a spread of 10%
            x = np.take(centres, labels) * (1 + 0.1 * (x - np.take(centres, labels)))
        for count in ("auto", len(centres)):
            assert np.mean(ConvexMixture(x, count).fit().predict() == labels) > 0.995


def test_auto_counts_skewed_clusters_where_bic_does_not():
    ours = theirs = 0
    for seed in range(12):
        count = 1 + seed % 4
        x = clusters(10 * np.arange(count), 200 * count, seed)[0][:, None]
        ours += ConvexMixture(x).fit().n_components == count
        if seed < 4:
            theirs += (
                np.argmin([GaussianMixture(k, random_state=0).fit(x).bic(x) for k in range(1, 7)]) < count
            )
    assert ours == 12 and theirs < 4


def test_a_plane_through_a_third_cluster_does_not_divide_it():
    for ndim in (2, 6):
        rng = np.random.default_rng(ndim)
        centres = np.zeros((7, ndim))
        centres[1:, :2] = 12 * np.exp(2j * np.pi * np.arange(6) / 6).view(float).reshape(6, 2)
        x = clusters(centres, 700, 0)[0] @ rng.normal(size=(ndim, ndim))
        assert [len(groups) for groups in find_clusters(cloud_of(Sample(x), rng), rng)] == [
            7,
            6,
            5,
            4,
            3,
            2,
            1,
        ]


@pytest.mark.filterwarnings("ignore::rdens.MisfitWarning")
def test_rounding_and_repeats_make_no_cluster():
    rng = np.random.default_rng(1)
    assert ConvexMixture(rng.normal(size=200), freq_weights=rng.integers(1, 50, 200)).fit().n_components == 1
    assert ConvexMixture(rng.normal(size=20_000).round(1)).fit().n_components == 1
    assert ConvexMixture(rng.poisson(3, size=(1000, 2))).fit().n_components == 1


@pytest.mark.parametrize("kind", ["outlier", "heap", "far heap", "spike", "cauchy"])
def test_auto_fits_what_one_density_for_each_cluster_would_not(kind):
    rng = np.random.default_rng(2)
    z = rng.normal(size=600)
    x = {
        "outlier": np.r_[z, 1e6],
        "heap": np.r_[z, np.zeros(400)],
        "far heap": np.r_[z, np.full(300, -30.0)],
        "spike": rng.gamma(0.3, size=600),
        "cauchy": rng.standard_cauchy(600),
    }[kind]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rdens.MisfitWarning)
        res = ConvexMixture(x).fit()
    edges = np.quantile(x, np.linspace(0.02, 0.98, 25)) + {"heap": 0.05, "far heap": 2}.get(kind, 0)
    assert np.abs(res.cdf(edges) - np.mean(x[:, None] <= edges, axis=0)).max() < 0.08


def test_too_few_components_warn():
    with pytest.warns(rdens.MisfitWarning, match="larger n_components"):
        res = ConvexMixture(clusters([0, 20, 40], 600, 0)[0], 2).fit()
    assert "REJECTED" in str(res.summary())
    with pytest.warns(rdens.ConvergenceWarning, match="maxiter"):
        assert not ConvexMixture(clusters([0, 5], 600, 0)[0], 2).fit(maxiter=2).converged


@settings(max_examples=8)
@given(st.integers(-200, 200), st.integers(0, 100))
def test_order_units_and_counts_do_not_matter(power, seed):
    waits, scale = rdens.datasets.faithful()[:, 1], 10.0**power
    values, counts = np.unique(waits, return_counts=True)
    order = np.random.default_rng(seed).permutation(values.size)
    plain, other = (
        ConvexMixture(waits).fit(),
        ConvexMixture(scale * values[order], freq_weights=counts[order]).fit(),
    )
    assert_allclose(other.predict_proba(scale * waits), plain.predict_proba(), atol=1e-6)


def test_rows_of_no_weight_do_not_count():
    x = fitted(1)[1]
    res = ConvexMixture(np.r_[x, 100 + np.arange(20)], weights=np.r_[np.ones(x.size), np.zeros(20)]).fit()
    assert_allclose(res.llf, fitted(1)[0].llf)
    assert (res.predict()[-20:] >= 0).all()


def test_a_collapsing_component_is_never_returned():
    x = np.repeat([0, 0.3, 2.5, 7], [150, 2, 2, 150])
    with pytest.raises(rdens.NoSolutionError, match="fewer components"):
        ConvexMixture(x, 2, step=0, atoms=()).fit()


@pytest.mark.parametrize(
    ("count", "message"), [(3, "at most 2"), ("bic", '"auto"'), (0, "at least 1"), (1.5, "whole")]
)
def test_a_bad_count_is_refused(count, message):
    with pytest.raises(ValueError, match=message):
        ConvexMixture(np.arange(12.0) ** 2, count)


def test_a_mixture_on_the_line_is_a_full_distribution():
    res, x, _ = fitted(1)
    levels = np.linspace(0.01, 0.99, 9)
    assert_allclose(res.cdf(res.ppf(levels)), levels, atol=1e-12)
    assert_allclose(res.mean(), x.mean(), rtol=1e-4)
    assert_allclose(res.smooth().var(), x.var(), rtol=1e-3)
    assert_allclose(np.sort(res.modes()), [1, 10], atol=1)
    assert_allclose(np.diff(res.cdf(res.hdr(0.8).intervals)).sum(), 0.8, atol=1e-6)
    for distribution in (res, res.predictive(), res.smooth(0.5)):
        assert stats.kstest(distribution.rvs(3000, 0), distribution.cdf).pvalue > 1e-3
    assert np.isfinite(res.predictive().logpdf([-1e6, 8, 1e6])).all()
    assert_array_equal(res.predict([[-3, np.nan], [8.9, 30]]), [[0, -1], [1, 1]])


@pytest.mark.parametrize("ndim", [2, 4])
def test_a_mixture_above_is_a_full_distribution(ndim):
    res, x, labels = fitted(ndim)
    assert_array_equal(res.predict(), labels)
    assert_array_equal(res.predict([np.full(ndim, -2), np.full(ndim, 20)]), [0, 1])
    assert_allclose(res.mean(), x.mean(axis=0), rtol=1e-4)
    assert_allclose(res.smooth().cov(), np.cov(x.T, ddof=0), rtol=0.02)
    draws, pair = res.rvs(20_000, 0), res.marginal([0, 1])
    assert_allclose(np.cov(draws.T), res.cov(), rtol=0.03)
    assert_allclose(pair.cdf([10, 11]), (draws[:, :2] <= [10, 11]).all(axis=1).mean(), atol=0.01)
    assert_allclose(res.conditional({0: 11}).mean(), res.components[1].conditional({0: 11}).mean())
    assert np.isfinite(res.predictive().logpdf(np.full(ndim, -100)))
    assert "2 (chosen)" in str(res.summary())


@pytest.mark.parametrize("ndim", [1, 2])
def test_saved_and_pickled_mixtures_are_the_same(ndim, tmp_path):
    res, x, _ = fitted(ndim)
    res.save(tmp_path / "mixture.json")
    for copy in (rdens.load(tmp_path / "mixture.json"), pickle.loads(pickle.dumps(res))):
        assert_array_equal(copy.predictive().logpdf(x + 1), res.predictive().logpdf(x + 1))
        assert str(copy.summary()) == str(res.summary())


@pytest.mark.parametrize(
    ("field", "edit"),
    [
        ("weights", lambda record: record.update(weights=np.array([0.7, 0.7]))),
        ("history", lambda record: record.update(weights=np.array([0.1, 0.9]))),
        ("components", lambda record: record["components"].pop()),
        (r"components\[1\]", lambda record: record["components"][1]["density"].update(unit=1e3)),
        (r"components\[0\]", lambda record: record["model"].update(bounds=[[-1, None]])),
    ],
)
def test_an_edited_file_is_refused(field, edit, tmp_path):
    record = write_mixture(fitted(1)[0]._estimate)
    edit(record)
    (tmp_path / "edited.json").write_text(document.to_text(record))
    with pytest.raises(ValueError, match=field):
        rdens.load(tmp_path / "edited.json")


def test_old_faithfuls_waits_have_two_clusters_from_any_seed():
    model = ConvexMixture(rdens.datasets.faithful()[:, 1])
    for seed in range(6):
        assert_allclose(model.fit(random_state=seed).weights_, [0.35, 0.65], atol=0.02)


@pytest.mark.parametrize("kind", ["right", "interval", "histogram", "counts"])
def test_intervals(kind, tmp_path):
    rng, (x, labels) = np.random.default_rng(3), clusters([0, 10], 600, 3)
    stop, edges, width = rng.uniform(5, 40, x.size), np.arange(0, 30, 1.5), rng.uniform(0.5, 2, x.size)
    lower = np.floor(x / width) * width
    data = {
        "right": rdens.Intervals.right_censored(np.minimum(x, stop), x <= stop),
        "interval": rdens.Intervals(lower, lower + width),
        "histogram": rdens.Intervals.histogram(np.histogram(x, edges)[0], edges),
        "counts": np.round(x / 2) * 2,
    }[kind]
    res, at = ConvexMixture(data).fit(), edges if kind == "histogram" else np.arange(1.0, 20, 2)
    assert res.n_components == 2 and np.all(np.diff(res.llf_history) > 0)
    assert_allclose(res.cdf(at), (stats.gamma(2).cdf(at) + stats.gamma(2).cdf(at - 10)) / 2, atol=0.05)
    assert kind == "histogram" or np.mean(res.predict() == labels) > 0.98
    assert_array_equal(res.predict(rdens.Intervals([-np.inf, 11, 90], [3, np.inf, 91])), [0, 1, 1])
    assert np.isfinite(res.predictive().logpdf(50)) and len(res.smooth().modes()) == 2
    res.save(tmp_path / "mixture.json")
    assert str(rdens.load(tmp_path / "mixture.json").summary()) == str(res.summary())
    if kind == "interval":
        assert_allclose(res.llf, np.log(res.cdf(lower + width) - res.cdf(lower)).sum())


def test_clusters_a_billion_spreads_apart_along_a_diagonal():
    x, labels = clusters([[0, 0], [1e9, 1e9], [2e9, 2e9]], 120, 0, "normal")
    assert_array_equal(ConvexMixture(x).fit().predict(), labels)
    assert np.isfinite(ConvexMixture(x, 1).fit().smooth().logpdf(x[0]))


def test_censored_mixtures_are_not_widened_by_their_imputed_points():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(3, 0.5, 150), 8 + rng.gamma(2, 2, 150)]
    stop = np.minimum(rng.uniform(4, 40, x.size), 14)
    res = ConvexMixture(rdens.Intervals.right_censored(np.minimum(x, stop), x <= stop), 2).fit()
    assert res.predictive().var() == pytest.approx(res.var(), rel=0.2)
    assert res.smooth().var() == pytest.approx(res.var(), rel=0.02)


def test_the_edge_of_a_component_is_not_a_mode():
    rng, bumps = np.random.default_rng(0), 0
    for _ in range(4):
        res = ConvexMixture(np.r_[rng.normal(size=150), rng.normal(4, size=200)], 2).fit()
        bumps += UnivariateLaw.modes(res._law).size - 2
        assert_allclose(np.sort(res.modes()), [0, 4], atol=0.8)
        assert res.mode() == res.modes()[0]
    assert bumps > 0


def test_a_large_hill_where_components_overlap_is_a_mode():
    def part(x):
        return rdens.KDEConvex(x, 1).fit()._law

    x = stats.triang(0.1, scale=10).ppf(np.linspace(0.001, 0.999, 200))
    ramp = np.linspace(0, 1, 200) ** 1.05 * 10
    assert mixture_of([part(x), part(x + 20)], np.array([0.98, 0.02])).modes().size == 2
    crossed = mixture_of([part(ramp), part(17 - ramp)], np.ones(2))
    assert 7 <= crossed.mode() <= 10 and crossed.modes().size == 3
