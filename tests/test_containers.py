"""Every data frame library gives the same fit, and names are matched in one way."""

import csv
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rdens import ConvexMixture, KDEConvex, Penalty

TABLES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "arrow-backed": lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    "polars": lambda columns: pl.DataFrame(columns, nan_to_null=True),
    "pyarrow": lambda columns: pa.Table.from_pandas(pd.DataFrame(columns)),
    "batch": lambda columns: pa.RecordBatch.from_pandas(pd.DataFrame(columns)),
    "xarray": lambda columns: xr.Dataset({name: ("row", values) for name, values in columns.items()}),
    "records": lambda columns: np.rec.fromarrays(list(columns.values()), names=list(columns)),
    "dict": dict,
}
A, B = np.random.default_rng(3).gamma(3, size=(2, 30)) * [[1], [10]]


@pytest.fixture(autouse=True)
def threaded_scheduler():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.fixture(scope="module")
def plane():
    return KDEConvex(pd.DataFrame({"a": A, "b": B}), alpha=1).fit()


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from(["f8", "f4", "i8", "u2"]), st.booleans())
def test_one_table_in_every_library_gives_one_fit(seed, dtype, has_missing):
    rng = np.random.default_rng(seed)
    size = rng.integers(10, 80)
    columns = {"x": rng.gamma(3, 20, size).astype(dtype), "w": rng.integers(0, 4, size).astype(float)}
    columns["w"][:5] = np.nan if has_missing else 1.0

    def fit(table):
        return KDEConvex(table["x"], 1, freq_weights=table["w"], missing="drop").fit()

    plain, lazy = fit(columns), dd.from_pandas(pd.DataFrame(columns), npartitions=3)
    arrays = {name: da.from_array(values, 7) for name, values in columns.items()}
    for table in [*(make(columns) for make in TABLES.values()), lazy, arrays]:
        res = fit(table)
        assert res.nobs == plain.nobs
        assert_allclose(res.pdf(table["x"]), plain.pdf(columns["x"]), rtol=1e-9)


@pytest.mark.parametrize("make", [*TABLES.values(), pl.LazyFrame], ids=[*TABLES, "lazy"])
def test_columns_are_matched_by_name(make, plane):
    model = KDEConvex(make({"a": A, "b": B}))
    assert model.endog_names == ("a", "b")
    assert_allclose(model.endog, plane.model.endog)
    assert_allclose(plane.pdf(make({"b": B, "extra": B, "a": A})), plane.fittedvalues)
    assert_allclose(plane.marginal("b").cdf(make({"a": A, "b": B})).ravel(), plane.marginal("b").cdf(B))
    for wrong in ({"b": B, "A": A}, {"B": B, "A": A}):
        with pytest.raises(ValueError, match="no single column 'a'"):
            plane.pdf(make(wrong))


def test_labelled_rows_and_arrays_are_matched_by_name(plane):
    frame = pd.DataFrame({"b": B, "a": A, "note": "text"})
    assert plane.pdf(frame.iloc[4]) == plane.pdf({"b": B[4], "a": A[4]}) == plane.fittedvalues[4]
    labelled = xr.DataArray(frame[["b", "a"]])
    assert_array_equal(plane.pdf(labelled), plane.fittedvalues)
    assert plane.pdf(labelled[4]) == plane.fittedvalues[4]


def test_columns_without_names_are_matched_by_position(plane):
    rows = np.c_[A, B]
    assert_array_equal(plane.pdf(pd.DataFrame(rows)), plane.fittedvalues)
    assert_array_equal(plane.pdf(pl.DataFrame(rows)), plane.fittedvalues)
    unnamed = KDEConvex(rows, alpha=1).fit()
    assert_array_equal(unnamed.pdf(pd.DataFrame(rows, columns=["b", "a"])), plane.fittedvalues)
    assert KDEConvex(pd.DataFrame(rows, columns=["a", "a"])).endog_names == ("a", "a")


def test_a_mixture_matches_names_too():
    frame = pd.DataFrame({"a": np.r_[A, A + 30], "b": np.r_[B, B]})
    res = ConvexMixture(frame, 2).fit()
    assert_array_equal(res.predict(pl.from_pandas(frame[["b", "a"]])), res.predict())


@pytest.mark.parametrize("weights", [xr.DataArray(pd.Series(B)[::-1]), pd.Series(B)[::-1]])
def test_weights_labelled_in_another_order_are_refused(weights):
    with pytest.raises(ValueError, match="different indexes"):
        KDEConvex(xr.DataArray(pd.Series(A)), weights=weights)


@pytest.mark.parametrize(
    "make",
    [
        list,
        pl.Series,
        pa.array,
        lambda values: pd.array(values, dtype="Int64"),
        lambda values: pd.DataFrame({"t": pd.array(values, dtype="Int64"), "u": [0.5, 1, 3, 2]}),
    ],
)
def test_huge_integers_are_refused_beside_a_missing_value(make):
    start = 1_700_000_000_000_000_000
    with pytest.raises(ValueError, match="subtract an offset"):
        KDEConvex(make([start, start + 300, None, start + 1000]), missing="drop")


@pytest.mark.parametrize(
    ("endog", "cause"),
    [
        (pl.DataFrame({"a": A, "kind": ["x"] * 30}), "column 'kind' holds text"),
        (pa.array(np.arange(5).astype("datetime64[D]")), "dates"),
        (pl.Series(["1", "2"], dtype=pl.Categorical), "text"),
        ({"a": A, "b": B[1:]}, "unequal"),
    ],
)
def test_columns_that_are_not_numbers_are_named(endog, cause):
    with pytest.raises(ValueError, match=cause):
        KDEConvex(endog)


@pytest.mark.parametrize(
    ("endog", "name"),
    [
        (da.from_array(A), "x"),
        (pl.Series(A), "x"),
        (pa.array(A), "x"),
        (pa.table({"rain": A}), "rain"),
        (xr.DataArray(A, name="rain"), "rain"),
        (dd.from_pandas(pd.DataFrame({"rain": A}), npartitions=2), "rain"),
    ],
)
def test_names_are_plain(endog, name):
    assert KDEConvex(endog).endog_names == (name,)


def test_dask_weights_stay_with_their_rows(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=8000)
    frame = dd.from_pandas(pd.DataFrame({"x": x, "key": rng.integers(0, 50, x.size)}), npartitions=6)
    frame = frame.assign(w=np.exp(frame.x))
    frame.to_parquet(tmp_path)
    stored, keys = dd.read_parquet(tmp_path), dd.from_pandas(pd.DataFrame({"key": range(50)}), npartitions=3)
    indexed, merged = frame.set_index("key"), frame.merge(keys, on="key", broadcast=False)
    for endog, weights in [(indexed.x, indexed.w), (merged.x, merged.w), (stored.x, np.exp(stored.x))]:
        mean = KDEConvex(endog, 1, weights=weights).fit().mean()
        assert mean == pytest.approx(np.average(x, weights=np.exp(x)), abs=1e-6)
    with pytest.raises(ValueError, match="shuffled separately"):
        KDEConvex(merged.x.values, weights=merged.w.values)


def test_dask_counts_are_reduced_exactly():
    counts = np.random.default_rng(1).poisson(4, 50_000)
    res = KDEConvex(da.from_array(counts, 20_000), alpha=1).fit()
    assert_allclose(res.pdf(counts[:50]), KDEConvex(counts, alpha=1).fit().pdf(counts[:50]), rtol=1e-9)


@pytest.mark.parametrize("weight", [1.0, 0.1, 1e-300])
def test_equal_weights_are_no_weights(weight):
    x, options = np.random.default_rng(2).normal(size=600), {"alpha": 1, "regularizer": Penalty(1, 3)}
    plain = KDEConvex(x, **options).fit()
    assert_array_equal(KDEConvex(x, weights=np.full(600, weight), **options).fit().params, plain.params)
    padded = KDEConvex(np.r_[x, 9.0], weights=np.r_[np.full(600, weight), 0], **options).fit()
    assert_array_equal(padded.params, plain.params)


def test_a_plain_fit_imports_no_data_frame_library():
    code = "import sys, rdens; rdens.KDEConvex([0, 1, 3]).fit().pdf(1)"
    code += "; print({'narwhals', 'pandas'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_summaries_as_csv_and_with_extra_text(plane):
    summary = plane.summary()
    summary.add_extra_txt(["Weighed, <then> measured"])
    rows = list(csv.reader(summary.as_csv().splitlines()))
    assert {len(row) for row in rows} == {4}
    assert rows[1][1] == "a, b" and rows[-1][0] == "Weighed, <then> measured"
    assert "<then>" in summary.as_text() and "&lt;then&gt;" in summary.as_html()
    assert "Weighed" in summary.as_latex()
    cells = KDEConvex(pd.Series(-A, name="=1+1"), alpha=1).fit().summary().as_csv()
    assert ",'=1+1," in cells and "'-" not in cells


def test_nulls_in_a_dictionary_column_are_missing():
    column = pa.chunked_array([pa.array([1.5, None, 4.0, 1.5, 2.0]).dictionary_encode()])
    for data in column, column.chunk(0), pa.table({"x": column}):
        assert KDEConvex(data, missing="drop").endog.tolist() == [1.5, 4, 1.5, 2]


def test_a_row_is_matched_by_integer_names_as_its_frame_is():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)) * [1, 9], columns=[7, 3])
    res = KDEConvex(frame, 1).fit()
    assert res.pdf(frame[[3, 7]].iloc[0]) == res.pdf(frame)[0] > 0
