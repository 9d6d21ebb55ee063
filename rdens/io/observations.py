"""The data, as saved."""

from typing import Any

import numpy as np

from rdens.data.cloud import check_cloud
from rdens.data.observations import Observations
from rdens.data.sample import Sample, check_spread
from rdens.io.fields import Field


def write_observations(data: Observations) -> dict[str, Any]:
    return {
        "kind": "points",
        "rows": data.rows,
        "weights": data.row_weights,
        "counted": data.counted,
        "names": data.names,
        "reduced": data.reduced,
    }


def read_observations(fields: Field) -> Observations:
    fields["kind"].choice(("points",))
    return read_points(fields)


def read_points(fields: Field) -> Sample:
    rows = fields["rows"].floats((None,), (None, None))
    fields["rows"].require(rows.size > 0 and rows.shape[1:] != (1,), "must have rows, and no single column")
    weights = fields["weights"].floats((len(rows),)) if fields["weights"] else None
    if weights is not None:
        fields["weights"].require(
            weights.min() >= 0 < weights.max() and weights.max() < np.inf, "must not be negative or all 0"
        )
    ndim = 1 if rows.ndim == 1 else rows.shape[1]
    names = tuple(name.text() for name in fields["names"].items(ndim)) if fields["names"] else None
    reduced = None
    if fields["reduced"]:
        nobs, size = fields["reduced"].items(2)
        reduced = nobs.count(1), size.positive()
    sample = Sample(rows, weights, fields["counted"].flag(), names, reduced)
    with fields["rows"].blamed():
        check_cloud(sample) if ndim > 1 else check_spread(*sample.extent[0])
    return sample
