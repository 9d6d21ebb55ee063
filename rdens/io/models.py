"""A model's options, as saved: the regularizer, the bounds and the grid."""

from dataclasses import asdict, dataclass
from typing import Any

from rdens.data.observations import Ends
from rdens.io.fields import Field, encode_number
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import MAX_NODES, Axis
from rdens.problem.regularizers import Concave, Decreasing, Increasing, Penalty, Regularizer, Shape


@dataclass(frozen=True, repr=False)
class SavedShape(Shape):
    """A shape that its user defined, in a program that need not define it again."""

    name: str
    pairs: tuple[tuple[int, int], ...]

    @property
    def signs(self) -> dict[int, int]:  # type: ignore[override]
        return dict(self.pairs)

    def describe(self, family: RenyiFamily) -> str:
        return self.name.lower()

    def __repr__(self) -> str:
        return f"{self.name}()"


def write_regularizer(regularizer: Regularizer) -> dict[str, Any]:
    if isinstance(regularizer, Penalty):
        return {"kind": "penalty", **asdict(regularizer)}
    if isinstance(regularizer, Shape):
        name = getattr(regularizer, "name", type(regularizer).__name__)
        return {"kind": "shape", "name": name, "signs": sorted(regularizer.signs.items())}
    raise ValueError(f"A fit under {regularizer} cannot be saved, as it is no Shape or Penalty; pickle it.")


def read_regularizer(fields: Field) -> Regularizer:
    if fields["kind"].choice(("shape", "penalty")) == "penalty":
        with fields.blamed():
            return Penalty(*(fields[name].value for name in ("p", "order", "lam", "budget")))
    saved = (pair.items(2) for pair in fields["signs"].items())
    pairs = tuple((order.count(1), sign.count(-1)) for order, sign in saved)
    valid = pairs and all(order <= 3 and abs(sign) == 1 for order, sign in pairs)
    fields["signs"].require(valid, "must pair orders from 1 to 3 with signs of 1 or -1")
    known = (kind() for kind in (Concave, Decreasing, Increasing) if kind.signs == dict(pairs))
    return next(known, SavedShape(fields["name"].text(), pairs))


def write_domain(bounds: tuple[Ends, ...], grid: tuple[Axis, ...] | None) -> dict[str, Any]:
    return {"bounds": [list(map(encode_number, ends)) for ends in bounds], "grid": grid}


def read_domain(fields: Field, ndim: int) -> tuple[tuple[Ends, ...], tuple[Axis, ...] | None]:
    """The bounds and the grid."""
    grid = tuple(map(_read_axis, fields["grid"].items(ndim))) if fields["grid"] else None
    return tuple(map(_read_ends, fields["bounds"].items(ndim))), grid


def _read_ends(field: Field) -> Ends:
    low, high = (end.number(finite=False) if end else None for end in field.items(2))
    field.require(low is None or high is None or low < high, "must have its lower end first")
    return low, high


def _read_axis(field: Field) -> Axis:
    if isinstance(field.value, dict):
        return field.increasing(4)
    field.require(field.count(4) <= MAX_NODES, f"must be at most {MAX_NODES}")
    return field.count()
