"""The data, as saved."""

from typing import Any

import numpy as np

from rdens.data.dimensions import check_cloud
from rdens.data.interval_sample import IntervalSample, RoundedSample
from rdens.data.intervals import Intervals
from rdens.data.observations import Observations
from rdens.data.sample import Sample, check_spread
from rdens.data.truncated import TruncatedSample, in_windows
from rdens.io.fields import Field
from rdens.numerics.arrays import Floats

KINDS = {
    Sample: "points",
    IntervalSample: "intervals",
    RoundedSample: "rounded",
    TruncatedSample: "truncated",
}


def write_observations(data: Observations) -> dict[str, Any]:
    record = {
        "kind": KINDS[type(data)],
        "rows": data.rows,
        "weights": data.row_weights,
        "counted": data.counted,
        "names": data.names,
        "reduced": data.reduced,
    }
    if isinstance(data, TruncatedSample):
        return record | {"seen": np.array(data.seen)}
    return record | {"step": data.step} if isinstance(data, RoundedSample) else record


def read_observations(fields: Field) -> Observations:
    readers = {
        "points": read_points,
        "intervals": _read_intervals,
        "rounded": _read_rounded,
        "truncated": _read_truncated,
    }
    return readers[fields["kind"].choice(readers)](fields)


def read_points(fields: Field) -> Sample:
    rows = fields["rows"].floats((None,), (None, None))
    fields["rows"].require(rows.shape[1:] != (1,), "must not be a single column")
    sample = Sample(rows, *_read_details(fields, rows, 1 if rows.ndim == 1 else rows.shape[1]))
    with fields["rows"].blamed():
        check_cloud(sample) if sample.ndim > 1 else sample.check()
    return sample


def _read_intervals(fields: Field) -> IntervalSample:
    rows = fields["rows"].floats((None, 2), finite=False)
    data = IntervalSample(rows, *_read_details(fields, rows, 1))
    with fields["rows"].blamed():
        Intervals(*rows.T)
        check_spread(*data.extent[0])
    return data


def _read_truncated(fields: Field) -> TruncatedSample:
    rows, (low, high) = (
        fields["rows"].floats((None, 4), finite=False),
        fields["seen"].floats((2,), finite=False),
    )
    data = TruncatedSample(rows, *_read_details(fields, rows, 1), limits=(low, high))
    with fields["rows"].blamed():
        Intervals(*rows.T[:2], window=tuple(rows.T[2:]))
        in_windows(*rows.T)
        check_spread(*data.extent[0])
    fields["seen"].require(low <= data.extent[0][0] and data.extent[0][1] <= high, "must hold the data")
    return data


def _read_rounded(fields: Field) -> RoundedSample:
    rows = fields["rows"].floats((None,))
    data = RoundedSample(rows, *_read_details(fields, rows, 1), fields["step"].positive())
    with fields["rows"].blamed():
        data.check()
    return data


def _read_details(
    fields: Field, rows: Floats, ndim: int
) -> tuple[Floats | None, bool, tuple[str, ...] | None, tuple[int, float] | None]:
    """The weights, whether they are counts, the names, and the size of data that were reduced."""
    fields["rows"].require(rows.size > 0, "must not be empty")
    weights = fields["weights"].floats((len(rows),)) if fields["weights"] else None
    if weights is not None:
        fields["weights"].require(weights.min() >= 0 and np.any(weights), "must not be negative or all 0")
    names = tuple(name.text() for name in fields["names"].items(ndim)) if fields["names"] else None
    reduced = None
    if fields["reduced"]:
        nobs, size = fields["reduced"].items(2)
        reduced = nobs.count(1), size.positive()
    return weights, fields["counted"].flag(), names, reduced
