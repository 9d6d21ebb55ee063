"""From what the user passed to observations: exact points, or intervals in any library's form."""

from typing import Any

import numpy as np

from rdens.data.containers import is_instance
from rdens.data.inputs import as_floats
from rdens.data.interval_sample import IntervalSample
from rdens.data.intervals import Intervals
from rdens.data.observations import Observations
from rdens.data.sample import Sample, read_sample, read_weights, weights_given
from rdens.data.truncated import TruncatedSample, in_windows
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import check_choice


def read_observations(
    endog: Any, weights: Any = None, freq_weights: Any = None, missing: str = "raise"
) -> Observations:
    """Validate and copy the user's data. Intervals that all have zero width are ordinary points."""
    given = as_intervals(endog)
    if given is None:
        return read_sample(endog, weights, freq_weights, missing)
    check_choice(missing, "missing", ("raise", "drop"))
    if given.counts is not None:
        if weights_given(weights, freq_weights)[1] is not None:
            raise ValueError("A histogram's counts are its weights; leave out weights and freq_weights.")
        freq_weights = given.counts
    row_weights = read_weights(given._labelled, len(given), weights, freq_weights)
    rows, row_weights = _complete(table_of(given), row_weights, missing)
    names, counted = None if given.name is None else (given.name,), freq_weights is not None
    data: Any = IntervalSample(rows, row_weights, counted, names)
    if rows.size == 0 or (row_weights is not None and not row_weights.any()):
        raise ValueError("No observation is left: two intervals with positive weight are needed.")
    if rows.shape[1] > 2:
        return TruncatedSample.of(data)
    if np.array_equal(*data.weighted[0].T):
        data = Sample(
            np.where(np.isinf(rows[:, 0]), data.weighted[0][0, 0], rows[:, 0]), row_weights, counted, names
        )
        data.check()
    return data


def table_of(given: Intervals) -> Floats:
    """Two columns of ends, or four if any window can hide a row."""
    if given.window is None or np.isinf(given.window).all():
        return np.column_stack((given.lower, given.upper))
    return in_windows(given.lower, given.upper, *given.window)


def unweighted(given: Intervals) -> IntervalSample:
    """New rows to score, which need not determine anything."""
    rows = table_of(given)
    return TruncatedSample(rows) if rows.shape[1] > 2 else IntervalSample(rows)


def _complete(rows: Floats, weights: Floats | None, missing: str) -> tuple[Floats, Floats | None]:
    if not (np.isnan(rows).any() or (weights is not None and np.isnan(weights).any())):
        return rows, weights
    absent = np.isnan(rows).any(axis=1) | (False if weights is None else np.isnan(weights))
    if missing == "raise":
        raise ValueError(
            f"{absent.sum()} of {len(rows)} rows have a missing end{' or weight' * (weights is not None)} "
            '(NaN, NA or masked). Write an open end as -inf or inf, or pass missing="drop" to leave them out.'
        )
    return rows[~absent], None if weights is None else weights[~absent]


def as_intervals(endog: Any) -> Intervals | None:
    """The data as `Intervals`, if they are intervals of any library's kind."""
    if type(endog) is np.ndarray and endog.dtype.kind != "O":
        return None
    if isinstance(endog, Intervals):
        return endog
    if is_instance(endog, "scipy.stats", "CensoredData"):
        return _from_scipy(endog)
    if is_instance(endog, "rpy2.rinterface", "Sexp") and "Surv" in endog.rclass:
        return from_surv(as_floats(endog, "endog"), endog.do_slot("type")[0])
    if is_instance(endog, "pandas", "DataFrame") and endog.shape[1] == 1:
        endog = endog.iloc[:, 0]
    return _from_pandas(endog) if _holds_pandas_intervals(endog) else None


def _from_scipy(data: Any) -> Intervals:
    """In scipy's own order: the exact values, then the left-, right- and interval-censored ones."""
    exact, left, right, (lower, upper) = data._uncensored, data._left, data._right, data._interval.T
    return Intervals(
        np.concatenate((exact, np.full(left.size, -np.inf), right, lower)),
        np.concatenate((exact, left, np.full(right.size, np.inf), upper)),
    )


def _holds_pandas_intervals(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    if is_instance(dtype, "pandas", "CategoricalDtype"):
        dtype = values.dtype.categories.dtype
    if is_instance(dtype, "pandas", "IntervalDtype"):
        return True
    is_list = isinstance(values, list | tuple) or (
        isinstance(dtype, np.dtype) and dtype.kind == "O" and values.ndim == 1
    )
    return is_list and is_instance(next(iter(values), None), "pandas", "Interval")


def _from_pandas(values: Any) -> Intervals:
    import pandas as pd

    array = values.array if isinstance(values, pd.Series | pd.Index) else values
    if isinstance(array, pd.Categorical):  # integer intervals cannot hold a missing row, so index their ends
        bins = array.categories
        ends = (np.append(as_floats(side, "endog"), np.nan)[array.codes] for side in (bins.left, bins.right))
        return Intervals(*ends)._from(values)
    array = pd.arrays.IntervalArray(array if hasattr(array, "left") else list(array))
    return Intervals(as_floats(array.left, "endog"), as_floats(array.right, "endog"))._from(values)


def from_surv(table: Floats, kind: str) -> Intervals:
    """The matrix inside one of R's `Surv` objects, whose attribute "type" is `kind`."""
    if kind == "counting":
        return Intervals.right_censored(table[:, 1], table[:, 2], entry=table[:, 0])
    if kind not in ("right", "left", "interval"):
        raise ValueError(
            f'A Surv object of type "{kind}" is not supported, since it holds several kinds of event. The '
            'types "right", "left", "interval", "interval2" and "counting" are.'
        )
    time, status = table[:, 0], table[:, -1]
    if kind == "left":
        status = 2 - status
    # survival's codes are 0 for right-censored, 1 for exact, 2 for left-censored and 3 for an interval.
    upper = np.select([status == 0, status == 3, np.isnan(status)], [np.inf, table[:, 1], np.nan], time)
    return Intervals(np.where(status == 2, -np.inf, time), upper)
