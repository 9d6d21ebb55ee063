"""Checks on single arguments."""

import math
import numbers
import sys
from typing import Any


def as_number(value: Any, name: str, *, above: float = -math.inf) -> float:
    """A finite float greater than `above`."""
    if type(value) is not float and (isinstance(value, bool) or not isinstance(value, numbers.Real)):
        raise TypeError(f"{name} must be a real number, not {value!r}.")
    too_large = isinstance(value, int) and abs(value) > sys.float_info.max
    if too_large or not above < float(value) < math.inf:
        limit = f" and greater than {above:g}" if above > -math.inf else ""
        raise ValueError(f"{name} must be finite{limit}, not {value!r}.")
    return float(value)


def as_count(value: Any, name: str, *, least: int = 1) -> int:
    """A whole number of at least `least`; 50.0 will do for 50."""
    number = as_number(value, name)
    if number < least or not number.is_integer():
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(number)


def as_level(value: Any, name: str = "level") -> float:
    """A probability strictly between 0 and 1."""
    if not 0 < as_number(value, name) < 1:
        raise ValueError(f"{name} must lie between 0 and 1, such as 0.95; got {value}.")
    return float(value)


def check_choice(value: Any, name: str, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"Unknown {name}={value!r}; choose from {', '.join(map(repr, choices))}.")
