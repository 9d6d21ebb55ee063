import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import rdens
from rdens import KDEConvex

X = [4, 0, 9, 1, 2, 1]


def read_only(values):
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "endog",
    [
        tuple(X),
        [Decimal(x) for x in X],
        *(np.array(X, dtype) for dtype in ("u1", "i8", "f2", "f4", ">f8", "g", "O")),
        read_only(X),
        np.array(X * 2, float).reshape(2, -1).T[:, :1],
        pd.Series(X, dtype="Int64", index=list("abcdef")),
        pd.DataFrame({"height": X}),
    ],
)
def test_every_container_gives_the_same_fit(endog):
    before = np.array(endog)
    res = KDEConvex(endog).fit()
    assert_array_equal(res.fittedvalues, KDEConvex(X).fit().pdf(X))
    assert_array_equal(res.pdf(endog).ravel(), res.fittedvalues)
    assert_array_equal(endog, before)


def test_later_changes_to_the_input_do_not_reach_the_fit():
    x, weights = np.array(X, float), np.ones(6)
    res = KDEConvex(x, weights=weights).fit()
    x[:], weights[:] = 0, 0
    assert_array_equal(res.model.endog, X)
    assert res.certificate.verify()


@pytest.mark.parametrize(
    "endog",
    [
        [1, 2, np.nan, 4, 7],
        [1, 2, None, 4, 7],
        [1, 2, pd.NA, 4, 7],
        pd.Series([1, 2, None, 4, 7], dtype="Int64"),
        np.ma.masked_equal([1, 2, -99, 4, 7], -99),
    ],
)
def test_missing_values(endog):
    with pytest.raises(ValueError, match=r'1 of 5 rows.*missing="drop"'):
        KDEConvex(endog)
    res = KDEConvex(endog, weights=[1, 2, 3, 4, 5], missing="drop").fit()
    assert_array_equal(res.fittedvalues, KDEConvex([1, 2, 4, 7], weights=[1, 2, 4, 5]).fit().fittedvalues)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"endog": [7] * 5}, "two distinct values with positive weight"),
        ({"endog": [7, 9], "weights": [1, 0]}, "two distinct values with positive weight"),
        ({"endog": []}, "two distinct values"),
        ({"endog": [1, np.inf, 2], "missing": "drop"}, "infinite"),
        ({"endog": ["1", "2"]}, "text"),
        ({"endog": pd.Series(["1", "2"])}, "text"),
        ({"endog": pd.date_range("2020-01-01", periods=3)}, "dates"),
        ({"endog": [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]}, "dates"),
        ({"endog": [1j, 2]}, "complex"),
        ({"endog": [[1, 2], [3]]}, "equal length"),
        ({"endog": [X]}, "transpose"),
        ({"endog": 2**60 + np.array(X)}, "offset"),
        ({"endog": [-1e308, 1e308]}, "rescale"),
        ({"weights": [1, 2]}, "one value for each"),
        ({"weights": [1, 1, 1, 1, 1, -1]}, "negative"),
        ({"weights": [0] * 6}, "positive weight"),
        ({"weights": [1, 1, 1, 1, 1, np.inf]}, "infinite"),
        ({"freq_weights": [0.5] * 6}, "whole numbers"),
        ({"weights": X, "freq_weights": X}, "not both"),
        ({"endog": pd.Series(X), "weights": pd.Series(X)[::-1]}, "indexes"),
        ({"missing": "none"}, "Unknown missing"),
        ({"alpha": np.nan}, "alpha must be finite"),
        ({"bounds": (1, None)}, "outside the bounds"),
        ({"bounds": (9, 0)}, "lo < hi"),
        ({"bounds": 0}, "bounds must be"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        KDEConvex(**{"endog": X, **arguments})


def test_bad_options():
    with pytest.raises(TypeError, match="parentheses"):
        KDEConvex(X, regularizer=rdens.Concave)
    with pytest.raises(TypeError, match="earlier fit"):
        KDEConvex(X).fit(start=[1, 2])
    with pytest.raises(ValueError, match="Unknown method"):
        KDEConvex(X).fit(method="newton")
    with pytest.raises(ValueError, match="Unknown kind"):
        KDEConvex(X).fit().plot("pie")
