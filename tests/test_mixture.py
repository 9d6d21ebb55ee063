import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.mixture import GaussianMixture

import rdens
from rdens import ConvexMixture


def skewed(shift, n, seed):
    rng = np.random.default_rng(seed)
    labels = rng.random(n) < 0.4
    return rng.gamma(2, size=(n, len(shift))) + np.outer(labels, shift), labels


@pytest.mark.parametrize(("shift", "n"), [([5], 2000), ([4, 3], 400)])
def test_beats_a_gaussian_mixture_on_skewed_components(shift, n):
    x, labels = skewed(shift, n, 22)
    res = ConvexMixture(x, 2).fit()
    gaussian = np.mean(GaussianMixture(2, random_state=0).fit_predict(x) == labels)
    assert np.mean(res.predict() != labels) < min(gaussian, 1 - gaussian)
    assert np.all(np.diff(res.llf_history) > -1e-9)
    assert_allclose(res.llf, np.log(res.pdf(x)).sum())
    assert_allclose(res.predict_proba(x).mean(axis=0), res.weights_, atol=0.01)
    assert_allclose(res.predict_proba(x[:1] + 100).sum(), 1)
    assert all(part.certificate.verify() for part in res.components)
    assert f"{res.weights_[1]:.6g}" in str(res.summary())
    assert len(res.plot().get_legend().texts) >= 2
    plt.close()


def test_one_component_is_the_log_concave_fit():
    x = skewed([0], 100, 23)[0]
    assert_allclose(ConvexMixture(x, 1).fit().llf, rdens.KDEConvex(x, 1).fit().llf)


def test_order_units_and_counts_do_not_matter():
    waits = rdens.datasets.faithful()[:, 1]
    values, counts = np.unique(waits, return_counts=True)
    plain, other = ConvexMixture(waits, 2).fit(), ConvexMixture(1e-9 * values, 2, freq_weights=counts).fit()
    assert_allclose(other.predict_proba(1e-9 * waits), plain.predict_proba(), atol=1e-6)


@pytest.mark.parametrize("extra", [[50.0], [50.0, 50.0 + 1e-9], [0.3] * 150])
def test_a_collapsing_component_is_never_returned(extra):
    x = np.r_[np.random.default_rng(24).normal(size=100), extra]
    with pytest.raises(rdens.NoSolutionError, match="fewer components"):
        ConvexMixture(x, 2).fit()
