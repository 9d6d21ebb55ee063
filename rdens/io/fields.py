"""Reading the fields of a saved record. Each is checked before use, and an error names it."""

import base64
import binascii
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numpy as np

DTYPES = {"f": "<f8", "i": "<i8"}
INFINITIES = {"inf": math.inf, "-inf": -math.inf}  # JSON has no such numbers

Shape = tuple[int | None, ...]  # None stands for any length


class FieldError(ValueError):
    """A field is missing, or does not hold what it should."""


def encode_array(value: np.ndarray) -> dict[str, Any]:
    dtype = DTYPES[value.dtype.kind]
    data = base64.b64encode(value.astype(dtype, copy=False).tobytes()).decode()
    return {"dtype": dtype, "shape": value.shape, "base64": data}


def encode_number(value: float | None) -> float | str | None:
    """For a number that may be infinite."""
    return value if value is None or math.isfinite(value) else str(value)


class Field:
    """A value in a record, and its `path` there. Indexing gives the fields inside it."""

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str) -> None:
        self.value, self.path = value, path

    def __getitem__(self, key: str) -> "Field":
        try:
            return Field(self.value[key], f"{self.path}.{key}")
        except (KeyError, TypeError, IndexError):
            self.get(key).refuse("is missing")

    def __bool__(self) -> bool:
        """False for null."""
        return self.value is not None

    def get(self, key: str) -> "Field":
        """A field that may be left out, which then reads as null."""
        self.require(isinstance(self.value, dict), "must be an object")
        return Field(self.value.get(key), f"{self.path}.{key}")

    def require(self, condition: Any, demand: str) -> None:
        if not condition:
            self.refuse(demand)

    def refuse(self, demand: str) -> NoReturn:
        raise FieldError(f"the field {self.path} {demand}") from None

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Report what a constructor's own checks refuse as a fault of this field."""
        try:
            yield
        except FieldError:
            raise
        except (ValueError, TypeError) as error:
            self.refuse(f"is not valid ({error})")

    def items(self, length: int | None = None) -> list["Field"]:
        self.require(isinstance(self.value, list | tuple), "must be a list")
        self.require(length in (None, len(self.value)), f"must have {length} item(s)")
        return [Field(item, f"{self.path}[{k}]") for k, item in enumerate(self.value)]

    def text(self) -> str:
        self.require(isinstance(self.value, str), "must be text")
        return self.value

    def choice(self, choices: Iterable[str]) -> str:
        if self.text() not in choices:
            self.refuse(f"must be one of {', '.join(choices)}")
        return self.value

    def flag(self) -> bool:
        self.require(isinstance(self.value, bool), "must be true or false")
        return self.value

    def number(self, least: float = -math.inf, *, finite: bool = True) -> float:
        value: Any = INFINITIES.get(self.value) if isinstance(self.value, str) else self.value
        if not (isinstance(value, float) or (type(value) is int and value.bit_length() < 1000)):
            self.refuse("must be a number")
        if not value >= least or (finite and math.isinf(value)):
            self.refuse(f"must be finite and at least {least}")
        return float(value)

    def positive(self) -> float:
        self.require((value := self.number()) > 0, "must be positive")
        return value

    def count(self, least: int = 0) -> int:
        self.require(self.number(least).is_integer(), "must be a whole number")
        return int(self.value)

    def floats(self, *shapes: Shape, finite: bool = True) -> np.ndarray:
        """An array of one of these shapes, with no NaN."""
        array = self._array("<f8", shapes)
        valid = np.isfinite(array) if finite else ~np.isnan(array)
        self.require(valid.all(), "must hold finite numbers")
        return array

    def results(self) -> np.ndarray:
        """An array of any shape, in which NaN marks a result that is missing."""
        return self._array("<f8", ((None,) * len(self["shape"].items()),))

    def increasing(self, least: int) -> np.ndarray:
        """At least so many finite values, in strictly increasing order."""
        array = self.floats((None,))
        rises = (array[1:] > array[:-1]).all()
        self.require(array.size >= least and rises, f"must have {least} or more increasing values")
        return array

    def indices(self, shape: Shape, size: int) -> np.ndarray:
        """Indices into something of this size."""
        array = self._array("<i8", (shape,))
        self.require(((array >= 0) & (array < size)).all(), f"must hold indices below {size}")
        return array

    def _array(self, dtype: str, shapes: tuple[Shape, ...]) -> np.ndarray:
        if isinstance(self.value, np.ndarray):  # handed over beside the text, as R's data are
            array = np.array(self.value, dtype, order="C")
        else:
            self["dtype"].choice((dtype,))
            lengths = [length.count() for length in self["shape"].items()]
            try:
                array = np.frombuffer(base64.b64decode(self["base64"].text()), dtype).reshape(lengths).copy()
            except (binascii.Error, ValueError, OverflowError):
                self.refuse(f"does not hold an array of shape {lengths}")
        for shape in shapes:
            pairs = zip(shape, array.shape, strict=True)
            if len(shape) == array.ndim and all(due in (None, got) for due, got in pairs):
                return array
        wanted = " or ".join(map(str, shapes)).replace("None", "n")
        self.refuse(f"must have shape {wanted}, not {array.shape}")
