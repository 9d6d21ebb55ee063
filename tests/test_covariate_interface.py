"""What users pass to a fit with covariates, and what they get: formulas, errors, files and pictures."""

import pickle
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import rdens
from rdens import Intervals, KDEConvex
from rdens.io.document import to_text
from rdens.sklearn import ConvexRegressor

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {"x": RNG.uniform(1, 5, 150), "g": RNG.choice(["a", "b", "c"], 150), "f": RNG.random(150) < 0.5}
)
DATA["y"] = RNG.lognormal(DATA.x / 2 + (DATA.g == "b"), 0.2)
X, Y = DATA[["x", "g", "f"]], DATA.y


@cache
def fitted(formula="y ~ x + g + f"):
    return KDEConvex.from_formula(formula, DATA).fit()


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda x: x.to_dict("list"),
        pd.DataFrame.to_numpy,
        lambda x: x.astype({"g": "category"}),
    ],
)
def test_every_container_gives_one_fit(convert):
    res = KDEConvex(Y, exog=convert(X)).fit()
    assert_allclose(res.predict(convert(X[:5])).median(), fitted().predict(X[:5]).median())


def test_new_rows_are_matched_by_name_and_a_single_value_serves_all():
    expected = fitted().predict(pd.DataFrame({"f": True, "extra": 0, "g": "b", "x": [2.0, 3.0]})).median()
    assert_allclose(fitted().predict({"x": [2, 3], "g": "b", "f": True}).median(), expected)
    assert_allclose(expected, np.exp([2, 2.5]), rtol=0.12)


def test_a_formula_has_transforms_local_names_and_intervals():
    limit = 12.0  # noqa: F841
    data = DATA.assign(code=pd.factorize(DATA.g)[0], **{"an x": DATA.x})
    text = "Intervals.right_censored(np.minimum(y, limit), y < limit) ~ center(Q('an x')) + C(code)"
    res = KDEConvex.from_formula(text, data).fit()
    assert res.exog_names == ("center(Q('an x'))", "code") and "Right-censored" in res.summary().as_text()
    assert_allclose(res.predict(data[:3]).median(), res.predict()[:3].median())
    assert_allclose(pickle.loads(pickle.dumps(res)).predict(data[:3]).median(), res.predict()[:3].median())


def test_missing_rows_are_dropped_on_request():
    holed = DATA.assign(g=DATA.g.mask(DATA.index == 3), y=DATA.y.mask(DATA.index == 7))
    res, complete = (
        KDEConvex.from_formula("y ~ x + g", d, missing="drop").fit() for d in (holed, holed.dropna())
    )
    assert res.nobs == 148
    assert_allclose(res.pit, complete.pit)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KDEConvex(Y, exog=X.assign(x=X.x.mask(X.x > 4))), "missing value, such as in 'x'"),
        (lambda: KDEConvex(Y, exog=X.assign(x=np.inf)), "'x' holds an infinite"),
        (lambda: KDEConvex(Y, exog=X.assign(x=pd.Timestamp(0))), "dates"),
        (lambda: KDEConvex(Y, exog=np.ones(9)), "150 rows and exog has 9"),
        (lambda: KDEConvex(Y, exog=X[::-1]), "different indexes"),
        (lambda: KDEConvex(Y, exog=X[[]]), "no columns"),
        (lambda: KDEConvex(Y, exog=X[["x", "x"]]), "repeats"),
        (lambda: KDEConvex(Y, exog=np.ones((150, 2, 2))), "n rows of columns"),
        (lambda: KDEConvex(Y, exog={"a": [1, 2], "b": [1, 2, 3]}), "one length"),
        (lambda: KDEConvex(np.arange(600.0), exog=np.arange(600).astype(str)), "identifier"),
        (lambda: KDEConvex(Y.astype(str), exog=X), "2 to 50 levels"),
        (lambda: KDEConvex((X.index % 40).astype(str), exog=X.x.astype(str)), "over 2,500 pairs"),
        (lambda: KDEConvex(DATA[["x", "y"]], exog=X), "one column"),
        (lambda: KDEConvex(Y, 1, exog=X), "leave out alpha"),
        (lambda: KDEConvex(DATA.g, exog=Y, step=1), "step= needs a response of numbers"),
        (lambda: KDEConvex(Intervals.histogram([3, 4], [0, 1, 2]), exog=[0, 1]), "histogram"),
        (lambda: KDEConvex(Y, exog=X).fit("dual"), "one solver"),
        (lambda: KDEConvex.from_formula("y ~ (x", DATA), "cannot be read"),
        (lambda: KDEConvex.from_formula("y ~ 1", DATA), "some covariates"),
        (lambda: KDEConvex.from_formula("y ~ z", DATA), "'z' cannot be computed"),
        (lambda: KDEConvex.from_formula("y ~ x", np.ones(3)), "data frame"),
        (lambda: KDEConvex.from_formula(DATA, "y ~ x"), "must be text"),
        (lambda: fitted().predict(X.assign(g="d")), "'d', which the fit never saw"),
        (lambda: fitted().predict(X.assign(x=np.nan)), "'x' is missing in row 0"),
        (lambda: fitted().predict(X.assign(x="high")), "holds text"),
        (lambda: fitted().predict(X[["x", "f"]]), "'g' cannot be computed"),
        (lambda: KDEConvex(Y, exog=X).fit().predict(X[["x", "f"]]), "without 'g'"),
        (lambda: fitted().predict().ppf([0.1, 0.9]), "broadcast against 150 rows"),
        (lambda: fitted().predict().interval(95), "between 0 and 1"),
        (lambda: fitted().bootstrap(3), "must be a function"),
        (lambda: fitted().plot("z"), "covariate"),
        (lambda: fitted().plot("x", kind="pie"), "kind"),
        (lambda: fitted().plot("x", given={"f": np.nan}), "missing value"),
        (lambda: ConvexRegressor().fit(X[["x"]], Y).predict_quantiles(X[["x"]], 95), "between 0 and 1"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_fit_that_stops_short_says_so(capsys):
    with pytest.warns(rdens.ConvergenceWarning):
        assert not KDEConvex(DATA.g, exog=DATA[["x", "y"]]).fit(maxiter=1, tol=1e-15, progress=True).converged
    assert "Fitting" in capsys.readouterr().err


def test_the_summary_ranks_the_terms_and_keeps_names_as_text():
    summary = KDEConvex(Y, exog=X.rename(columns={"x": "<b>_x"})).fit().summary()
    assert "&lt;b&gt;_x" in summary.as_html() and r"\textless{}b\textgreater{}\_x" in summary.as_latex()
    assert summary.tables[1].data[0][0] == "<b>_x:" and "location" in summary.tables[1].data[0][1]


@pytest.mark.parametrize("formula", ["y ~ x + g + f", "g ~ x + y", "np.round(y) ~ x + C(g)"])
def test_saved_fits_and_predictions_come_back(formula, tmp_path):
    res, path = fitted(formula), tmp_path / "fit.json"
    res.save(path)
    loaded = rdens.load(path)
    assert loaded.summary().as_text() == res.summary().as_text()
    assert_array_equal(loaded.predict(DATA).cdf(1), res.predict().cdf(1))
    for part in res.predict()[:4], res.predict()[2]:
        part.save(path)
        assert_array_equal(rdens.load(path).ppf(0.3), part.ppf(0.3))


def test_a_damaged_record_is_refused_and_a_changed_one_warns(tmp_path):
    record, path = fitted("g ~ x + y")._record(), tmp_path / "fit.json"
    tilt, covariates = record["tilt"], record["covariates"]
    for field, change in [
        ("blocks", {"tilt": tilt | {"blocks": ["odds line 7"]}}),
        ("variances", {"tilt": tilt | {"variances": -tilt["variances"]}}),
        ("weights", {"weights": np.array([0.5])}),
        ("values", {"covariates": covariates | {"levels": [["p", "q"], None]}}),
        ("levels", {"covariates": covariates | {"levels": [["p", "p"], None]}}),
    ]:
        path.write_text(to_text(record | change))
        with pytest.raises(ValueError, match=f"damaged.*{field}"):
            rdens.load(path)
    path.write_text(to_text(record | {"tilt": tilt | {"coef": 2 * tilt["coef"]}}))
    with pytest.warns(rdens.ConvergenceWarning):
        rdens.load(path)


def test_pictures_show_the_fit():
    ax = fitted().plot("x", given={"g": "b", "f": True}, levels=[0.5])
    x, median = ax.lines[-1].get_data()
    assert_allclose(median, fitted().predict({"x": x, "g": "b", "f": True}).median())
    assert [text.get_text() for text in fitted().plot("g", kind="sf").get_legend().texts] == [
        "g = a",
        "g = b",
        "g = c",
    ]
    assert [label.get_text() for label in fitted().plot("g", kind="residuals").get_xticklabels()] == [
        "a",
        "b",
        "c",
    ]
    assert_allclose(np.mean([bar.get_height() for bar in fitted().plot(kind="pit").patches]), 1)
    assert_allclose(sum(line.get_ydata() for line in fitted("g ~ x + y").plot("y").lines), 1)
    plt.close("all")


@parametrize_with_checks([ConvexRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_base_regressor_supplies_a_location_that_the_terms_lack():
    x = np.random.default_rng(1).normal(size=(600, 3))
    y = x.prod(axis=1) + np.random.default_rng(2).normal(0, 0.1, 600)
    base = make_pipeline(FunctionTransformer(lambda x: x.prod(axis=1, keepdims=True)), LinearRegression())
    low, high = ConvexRegressor(base).fit(x[:300], y[:300]).predict_quantiles(x[300:], [0.05, 0.95]).T
    assert_allclose(np.median(high - low), 0.329, rtol=0.2)
    assert 0.84 < np.mean((low < y[300:]) & (y[300:] < high)) < 0.96
