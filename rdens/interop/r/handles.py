"""From the plain data of an R object back to the Python object that it stands for.

A handle holds the saved record without its data (`state`), and the data (`phi` and `weights`). Its
`derivation` lists the steps from that fit to a region or another distribution, such as a smoothed marginal.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rdens.io.document import from_text
from rdens.io.fields import Field
from rdens.loading import read_record
from rdens.mixture.results import ConvexMixtureResults
from rdens.numerics.arrays import Floats
from rdens.results import KDEConvexResults

Handle = dict[str, Any]
Results = KDEConvexResults | ConvexMixtureResults

MOST_KEPT = 8  # fits, and distributions derived from each: enough for a loop over a few, and each holds data
MOST_KEPT_ROWS = 5_000_000  # over all but the last fit; some hundred megabytes

STEPS: dict[str, Callable[..., Any]] = {
    "hdr": lambda source, level: source.hdr(level),
    "predictive": lambda source, tail_index=3: source.predictive(tail_index),  # 0.2.0 stored none, and had 3
    "smoothed": lambda source, bandwidth: source.smooth(bandwidth),
    "marginal": lambda source, axes: source.marginal(np.ravel(axes).astype(int).tolist()),
    "conditional": lambda source, axes, values: source.conditional(
        {
            source._names[int(axis)]: float(value)
            for axis, value in zip(np.ravel(axes), np.ravel(values), strict=True)
        }
    ),
}


@dataclass
class _Opened:
    results: Results
    derived: dict[bytes, Any] = field(default_factory=dict)


_opened: dict[str, _Opened] = {}  # by state, the last used last


def distribution(handle: Handle) -> Any:
    """What any handle stands for."""
    steps = handle.get("derivation")
    if not steps:  # the state alone fixes the fit's own distribution, so the data need no comparing
        return (_opened.get(handle["state"]) or _open(handle)).results
    derived, key = _with_its_data(handle).derived, pickle.dumps(steps)
    if key not in derived:
        source, arguments = distribution(handle | {"derivation": steps[:-1]}), dict(steps[-1])
        derived[key] = STEPS[arguments.pop("name")](source, **arguments)
        if len(derived) > MOST_KEPT:
            del derived[next(iter(derived))]
    return derived[key]


def results(handle: Handle) -> Any:
    """The fit or the mixture that a handle starts from."""
    return _with_its_data(handle).results


def _with_its_data(handle: Handle) -> _Opened:
    """The same rows in another order, or each of them twice, give the same state."""
    if opened := _opened.get(handle["state"]):
        data, (rows, weights) = opened.results._estimate.asked.data, _data_of(handle)
        if np.array_equal(data.rows, rows) and np.array_equal(data.row_weights, weights):  # type: ignore[arg-type]
            return opened
    return _open(handle)


def _open(handle: Handle) -> _Opened:
    def read(record: Field) -> Results:
        record["data"]["kind"].text()
        record.value["data"]["rows"], record.value["data"]["weights"] = _data_of(handle)
        return read_record(record)

    return keep(handle["state"], from_text(handle["state"], "This fit", read))


def _data_of(handle: Handle) -> tuple[Floats, Floats | None]:
    phi, weights = np.asarray(handle["phi"], float), handle["weights"]
    if phi.ndim != 2:
        raise ValueError("This fit has lost its data, the matrix phi; fit the data again.")
    rows = phi[:, 0] if phi.shape[1] == 2 else phi[:, :-1]
    return rows, np.asarray(weights, float) if weights is not None and np.size(weights) else None


def keep(state: str, res: Results) -> _Opened:
    """Spare the next calls the reading and certifying of these results."""
    _opened.pop(state, None)
    sizes = [len(other.results._estimate.asked.data.rows) for other in _opened.values()]
    while len(sizes) >= MOST_KEPT or sum(sizes) > MOST_KEPT_ROWS:
        del _opened[next(iter(_opened))], sizes[0]
    opened = _opened[state] = _Opened(res)
    return opened
