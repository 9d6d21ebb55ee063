"""Dask arrays and series, reduced chunk by chunk to weights on a grid, and never gathered.

One pass finds the range and a thin sample for placing the nodes; a second bins the data.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np

from rdens.arrays import Floats
from rdens.data.inputs import as_floats, column_names
from rdens.data.sample import Sample, complete_rows, missing_error, read_sample
from rdens.numerics.auto_grid import LEVELS, graded_nodes
from rdens.numerics.binning import bin_linearly
from rdens.problem import Problem, state_problem

KEPT_PER_CHUNK, CELLS = 2000, 1500


class Survey(NamedTuple):
    """One chunk: rows in all, rows dropped, rows of positive weight; sums of weights and their squares."""

    counts: Floats
    points: Floats
    weights: Floats


def reduced_problem(
    endog: Any,
    weights: Any,
    freq_weights: Any,
    missing: str,
    alpha: Any,
    regularizer: Any,
    bounds: Any,
    grid: Any,
) -> Problem:
    chunks = list(zip(*_aligned_chunks(endog, weights, freq_weights), strict=True))
    surveys = dask.compute(*(dask.delayed(_survey)(*chunk) for chunk in chunks))
    rows, dropped, positive, total, squares = np.sum([survey.counts for survey in surveys], axis=0)
    if dropped and missing == "raise":
        raise missing_error(int(dropped), int(rows), weighted=weights is not None or freq_weights is not None)
    points, shares = (np.concatenate(parts) for parts in list(zip(*surveys, strict=True))[1:])
    problem = state_problem(read_sample(points, shares, missing=missing), alpha, regularizer, bounds, grid)
    if grid is None:
        nodes = graded_nodes([problem.sample.quantiles(LEVELS)], *problem.domain[0], CELLS)
    else:
        (nodes,) = problem.given_nodes()
    totals = np.sum(dask.compute(*(dask.delayed(_bin)(nodes, *chunk) for chunk in chunks)), axis=0)
    sizes = (positive, total**2 / squares) if weights is not None else (total, total)
    sample = Sample(nodes, totals, True, column_names(endog), (int(sizes[0]), float(sizes[1])))
    return replace(problem, sample=sample, grid=(nodes,))


def _aligned_chunks(endog: Any, *weights: Any) -> list[list[Any]]:
    """The delayed chunks of the data, and of each kind of weight or else None."""
    if len(endog.shape) > 2 or (len(endog.shape) == 2 and endog.shape[1] != 1):
        raise ValueError("A Dask endog must have one column; for more, fit a computed sample of the rows.")
    columns = [_chunks(endog)]
    for given in weights:
        if given is not None and isinstance(endog, dask.array.Array):
            given = dask.array.asarray(given)
            given = given if given.chunks[0] == endog.chunks[0] else given.rechunk({0: endog.chunks[0]})
        if given is not None and not (
            dask.is_dask_collection(given) and len(_chunks(given)) == len(columns[0])
        ):
            raise ValueError("The weights of a Dask series must be a Dask series with the same partitions.")
        columns.append([None] * len(columns[0]) if given is None else _chunks(given))
    return columns


def _chunks(collection: Any) -> list[Any]:
    chunks = collection.to_delayed()
    return list(chunks.flat) if isinstance(chunks, np.ndarray) else chunks


def _read(chunk: Any, weights: Any, freq_weights: Any) -> tuple[Floats, Floats | None, int]:
    """The values of positive weight, their weights, and the number of rows dropped as missing."""
    rows = np.require(as_floats(chunk, "endog", copy=False).reshape(-1), requirements="W")
    values, given = complete_rows(chunk, rows, weights, freq_weights, "drop")
    dropped = rows.size - values.size
    return (values, None, dropped) if given is None else (values[given > 0], given[given > 0], dropped)


def _survey(chunk: Any, weights: Any, freq_weights: Any) -> Survey:
    values, given, dropped = _read(chunk, weights, freq_weights)
    sums = (values.size, values.size) if given is None else (given.sum(), given @ given)
    counts = np.array([len(chunk), dropped, values.size, *sums], float)
    if values.size == 0:
        return Survey(counts, values, values)
    stride = values.size // KEPT_PER_CHUNK + 1
    kept = np.r_[0 : values.size : stride, values.argmin(), values.argmax()]
    shares = stride * (np.ones(kept.size) if given is None else given[kept])
    shares[-2:] *= 1e-9  # the extremes mark the range, and stand for no one else
    return Survey(counts, values[kept], shares)


def _bin(nodes: Floats, chunk: Any, weights: Any, freq_weights: Any) -> Floats:
    values, given, _ = _read(chunk, weights, freq_weights)
    return bin_linearly(nodes, values, given)
