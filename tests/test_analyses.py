"""Whole analyses, with data as users hold them."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rdens
from rdens import Decreasing, KDEConvex


def p_values():
    rng = np.random.default_rng(0)
    return np.r_[rng.random(4000), rng.beta(0.15, 4, 1000)]


def test_permutation_p_values_with_zeros_give_the_share_of_nulls():
    p = np.round(p_values() * 199).clip(0, 198) / 199
    with pytest.raises(rdens.NoSolutionError, match="grid=200"):
        KDEConvex(p, regularizer=Decreasing(), bounds=(0, 1)).fit()
    ((low, high),) = KDEConvex(p, regularizer=Decreasing(), bounds=(0, 1), grid=200).fit().conf_int(0.7)
    assert 0.7 < low < 0.8 < high < 0.9


def test_tiny_p_values_spoil_neither_the_picture_nor_the_smoothing():
    res = KDEConvex(p_values(), regularizer=Decreasing(), bounds=(0, 1)).fit()
    assert res.density.max() > 1e15
    assert res.plot().get_ylim()[1] < 20
    smooth = res.smooth(0.02)
    assert_allclose(smooth.cdf([0.3, 0.6]), res.cdf([0.3, 0.6]), atol=1e-3)
    assert_array_equal(smooth.plot().lines[0].get_ydata(), smooth.density)
    plt.close("all")


def test_rounded_measurements_in_a_data_frame():
    rng = np.random.default_rng(0)
    height = rng.normal(170, 9, 300).round()
    frame = pd.DataFrame({"height": height, "weight": (height - 116 + rng.gamma(4, 4, 300)) // 5 * 5})
    res, swapped = KDEConvex(frame).fit(), frame[["weight", "height"]].assign(other=0)
    assert_array_equal(res.pdf(swapped), res.fittedvalues)
    assert_allclose(res.marginal("weight").mean(), frame["weight"].mean(), rtol=1e-5)
    assert res.smooth().plot().get_ylabel() == "weight"
    plt.close("all")
    mixture = rdens.ConvexMixture(frame, 2).fit()
    assert_array_equal(mixture.predict(swapped), mixture.predict())
