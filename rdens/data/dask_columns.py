"""Keeping the rows of Dask columns paired. Each graph shuffles a frame's rows in an order of its own."""

from typing import Any

import dask
import dask.array
import numpy as np
import pandas as pd


def shuffles(column: Any) -> set[str]:
    """The steps that reorder a data frame's rows on the way to this column."""
    steps = {str(key[0] if isinstance(key, tuple) else key) for key in column.__dask_graph__()}
    return {step for step in steps if any(word in step for word in ("diskshuffle", "p2p", "zpartd"))}


def partitions(series: list[Any]) -> list[Any]:
    """For each partition, a delayed tuple of the series' parts, which one graph makes."""
    if any(isinstance(one, dask.array.Array) or one.npartitions != series[0].npartitions for one in series):
        raise ValueError("Dask columns that go with a Dask series must be series with the same partitions.")
    options = {"meta": (None, object), "align_dataframes": False, "enforce_metadata": False}
    return [parts.iloc[0] for parts in series[0].map_partitions(_packed, *series[1:], **options).to_delayed()]


def check_paired(arrays: list[Any]) -> None:
    if any(shuffles(array) != shuffles(arrays[0]) for array in arrays):
        raise ValueError(
            "These Dask arrays were shuffled separately, so their rows may not pair. "
            "Pass the columns of the Dask frame themselves, not arrays made from them."
        )


def computed_as_one(columns: list[Any]) -> list[Any]:
    if all(isinstance(column, dask.array.Array) for column in columns):
        check_paired(columns)
        return list(map(np.asarray, dask.compute(*columns)))
    return [pd.concat(parts) for parts in zip(*dask.compute(*partitions(columns)), strict=True)]


def _packed(*parts: Any) -> pd.Series:
    return pd.Series([parts], dtype=object)
