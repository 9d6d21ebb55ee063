"""Dask arrays and series, reduced chunk by chunk to weights on nodes, and never gathered.

One pass finds the range and a thin sample for placing the nodes; a second bins the data.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np

from rdens.data.containers import is_dask
from rdens.data.dask_columns import check_paired, partitions
from rdens.data.inputs import as_floats, column_names
from rdens.data.sample import Sample, complete_rows, missing_error, read_sample, weights_given
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import check_choice
from rdens.numerics.line.auto_grid import LEVELS, graded_nodes, with_nodes
from rdens.numerics.line.binning import bin_linearly

KEPT_PER_CHUNK = 2000  # enough to place 33 quantiles even from a single chunk
CELLS = 1500  # binning on this many moves a fit by about 1e-3 in L1 at most
MOST_REPEATED = 5000  # values that get a node of their own; a fit on this many is still instant

NodeRule = Callable[[Sample], Floats]


class Survey(NamedTuple):
    """What the first pass learns from one chunk."""

    totals: Floats  # rows in all, dropped and of positive weight; the sums of weights and their squares
    points: Floats  # the thin sample
    weights: Floats  # the weight that each of its points stands for
    levels: Floats  # every distinct value, if they are few


def reduced_sample(
    endog: Any, weights: Any, freq_weights: Any, missing: str, given_nodes: NodeRule | None = None
) -> Sample:
    """The data binned linearly on nodes that follow them.

    `given_nodes` supplies the nodes instead, from a thin sample that has the data's extent.
    """
    check_choice(missing, "missing", ("raise", "drop"))
    name, given = weights_given(weights, freq_weights)
    chunks = _chunks(endog, given, name)
    surveys = dask.compute(*(dask.delayed(_survey)(*chunk, name) for chunk in chunks))
    rows, dropped, positive, total, squares = np.sum([survey.totals for survey in surveys], axis=0)
    if dropped and missing == "raise":
        raise missing_error(int(dropped), int(rows), weighted=given is not None)
    points, shares, levels = (np.concatenate(parts) for parts in list(zip(*surveys, strict=True))[1:])
    thin = read_sample(points, shares)
    nodes = _nodes(thin, levels) if given_nodes is None else given_nodes(thin)
    binned = np.sum(dask.compute(*(dask.delayed(_bin)(nodes, *chunk, name) for chunk in chunks)), axis=0)
    count, size = (total, total) if weights is None else (positive, min(total**2 / squares, positive))
    return Sample(nodes, binned, True, column_names(endog), (int(count), float(size)))


def _nodes(thin: Sample, levels: Floats) -> Floats:
    """Nodes that follow the data, with one on each repeated value, so that atoms and counts stay exact."""
    values, counts = np.unique(thin.rows, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_REPEATED]
    levels = np.unique(levels)
    tied = values[commonest[counts[commonest] > 1]]
    repeated = np.union1d(tied, levels if levels.size <= MOST_REPEATED else [])
    return with_nodes(graded_nodes([thin.quantiles(LEVELS)], *thin.extent[0], CELLS), repeated)


def _chunks(endog: Any, weights: Any, name: str) -> list[tuple[Any, Any]]:
    """Each delayed chunk of the data, with its weights or None."""
    if endog.ndim not in (1, 2) or (endog.ndim == 2 and endog.shape[1] != 1):
        raise ValueError("A Dask endog must have one column; for more, fit a computed sample of the rows.")
    if weights is None:
        return [(chunk, None) for chunk in _delayed(endog)]
    if isinstance(endog, dask.array.Array):
        return _array_chunks(endog, weights, name)
    if not is_dask(weights):
        raise ValueError("The weights of a Dask series must be a Dask series with the same partitions.")
    return [(pair[0], pair[1]) for pair in partitions([endog, weights])]


def _array_chunks(endog: Any, weights: Any, name: str) -> list[tuple[Any, Any]]:
    weights = dask.array.asarray(weights if is_dask(weights) else as_floats(weights, name))
    check_paired([endog, weights])
    if np.isnan(endog.shape[0]) or np.isnan(weights.shape[0]):
        if endog.numblocks[0] != weights.numblocks[0]:
            raise ValueError(f"Dask cannot pair endog with {name}; call compute_chunk_sizes() on both.")
    elif weights.shape not in (endog.shape[:1], (len(endog), 1)):
        raise ValueError(
            f"{name} needs one value for each of the {len(endog)} rows; got shape {weights.shape}."
        )
    else:
        weights = weights.rechunk({0: endog.chunks[0]})
    return list(zip(_delayed(endog), _delayed(weights), strict=True))


def _delayed(collection: Any) -> list[Any]:
    return list(np.ravel(chunks)) if isinstance(chunks := collection.to_delayed(), np.ndarray) else chunks


def _read(chunk: Any, weights: Any, name: str) -> tuple[Floats, Floats | None, int]:
    """The values of positive weight, their weights, and the number of rows dropped as missing."""
    rows = np.require(as_floats(chunk, "endog", copy=False).reshape(-1), requirements="W")
    relative, counts = (weights, None) if name == "weights" else (None, weights)
    values, given = complete_rows(chunk, rows, relative, counts, "drop")
    dropped = rows.size - values.size
    return (values, None, dropped) if given is None else (values[given > 0], given[given > 0], dropped)


def _survey(chunk: Any, weights: Any, name: str) -> Survey:
    values, given, dropped = _read(chunk, weights, name)
    sums = (values.size, values.size) if given is None else (given.sum(), given @ given)
    totals = np.array([len(chunk), dropped, values.size, *sums], float)
    none = np.empty(0)  # an empty slice would keep the whole chunk in memory
    if values.size == 0:
        return Survey(totals, none, none, none)
    stride = values.size // KEPT_PER_CHUNK + 1
    kept = np.r_[0 : values.size : stride, values.argmin(), values.argmax()]
    shares = stride * (np.ones(kept.size) if given is None else given[kept])
    shares[-2:] *= 1e-9  # the extremes mark the range, and stand for no one else
    is_tied = np.unique(values[kept]).size < 0.9 * kept.size  # only then is the chunk worth sorting
    levels = np.unique(values) if is_tied or stride == 1 else none
    return Survey(totals, values[kept], shares, levels if levels.size <= MOST_REPEATED else none)


def _bin(nodes: Floats, chunk: Any, weights: Any, name: str) -> Floats:
    values, given, _ = _read(chunk, weights, name)
    return bin_linearly(nodes, values, given)
