"""Dask data and joblib's Dask back end, on a real cluster on loopback."""

import os
import tracemalloc

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from support import l1_distance

import rdens
from rdens import KDEConvex, Penalty
from rdens.data.inputs import as_floats

X = np.random.default_rng(25).standard_t(4, 40_000)


@pytest.fixture(scope="module", autouse=True)
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def die_once(marker):
    """The first worker to get here is lost."""
    try:
        marker.touch(exist_ok=False)
    except FileExistsError:
        return
    os._exit(1)


@pytest.mark.parametrize(
    "options", [{"grid": 500}, {"grid": 300, "regularizer": Penalty(1, 3, 0.01)}], ids=str
)
@pytest.mark.parametrize("kind", [None, "weights", "freq_weights"])
def test_same_fit_as_in_memory(options, kind, tmp_path):
    weights = {kind: np.arange(X.size) % 3} if kind else {}
    res, plain = (
        KDEConvex(da.from_array(X, 7000), **options, **weights).fit(),
        KDEConvex(X, **options, **weights).fit(),
    )
    assert_allclose(res.density, plain.density, rtol=1e-6)
    res.save(tmp_path / "fit.json")
    assert rdens.load(tmp_path / "fit.json").nobs == plain.nobs


def test_series_with_missing_values_and_the_automatic_grid():
    series = dd.from_pandas(
        pd.Series(np.r_[X, np.nan, np.nan], name="return", dtype="Float64"), npartitions=5
    )
    with pytest.raises(ValueError, match="2 of 40002 rows"):
        KDEConvex(series)
    res = KDEConvex(series, missing="drop").fit()
    assert (res.nobs, res.model.endog_names) == (X.size, ("return",))
    assert l1_distance(res, KDEConvex(X).fit()) < 2e-3


def test_a_lost_worker_does_not_change_the_fit(tmp_path):
    marker = tmp_path / "lost"

    def read(chunk, block_id=None):
        if block_id == (3,):
            die_once(marker)
        return chunk

    res = KDEConvex(da.from_array(X, 5000).map_blocks(read, meta=X[:0]), grid=200).fit()
    assert marker.exists()
    assert_array_equal(res.density, KDEConvex(da.from_array(X, 5000), grid=200).fit().density)


def test_resampling_and_tuning_spread_over_the_cluster(client, tmp_path):
    client.wait_for_workers(2)
    res, marker, parent = KDEConvex(X[:500]).fit(), tmp_path / "lost", os.getpid()

    def median(fit):
        if os.getpid() != parent:
            die_once(marker)
        return fit.median()

    with joblib.parallel_config(backend="dask", n_jobs=-1):
        spread, choice = res.bootstrap(median, 80, random_state=2), rdens.select_alpha(X[:500])
    assert marker.exists()
    assert_array_equal(spread.replicates, res.bootstrap(median, 80, random_state=2).replicates)
    assert choice.table.equals(rdens.select_alpha(X[:500]).table)


def test_chunks_are_let_go_as_they_are_read():
    chunk, count = 200_000, 40
    draws = da.random.default_rng(0).standard_normal(chunk * count, chunks=chunk)
    with dask.config.set(scheduler="synchronous"):
        KDEConvex(draws[:chunk])
        tracemalloc.start()
        KDEConvex(draws)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < draws.nbytes / 3


def test_columns_of_a_shuffled_frame_stay_paired():
    x = np.random.default_rng(0).permutation(4000).astype(float)
    table = pd.DataFrame({"key": x % 7, "low": x, "high": x + 1, "entry": x - 0.5, "event": x % 2})
    frame = dd.from_pandas(table, npartitions=16).shuffle("key")
    data = rdens.Intervals(frame.low, frame.high, window=(frame.entry, None))
    assert (data.upper - data.lower == 1).all() and (data.lower - data.window[0] == 0.5).all()
    data = rdens.Intervals.right_censored(frame.low, frame.event)
    assert np.array_equal(data.upper == np.inf, data.lower % 2 == 0)
    assert (np.diff(as_floats({"a": frame.low, "b": frame.high}, "x")) == 1).all()
    with pytest.raises(ValueError, match="compute the frame first"):
        rdens.KDEConvex(data, weights=frame.high)
