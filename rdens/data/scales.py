"""The scales on which a one-dimensional sample can be fitted: increasing maps y = forward(x)."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import check_choice

NORMAL_IQR = 1.349  # the interquartile range of the standard normal


class Scale(ABC):
    """An increasing map from an interval of the data's line onto the whole line."""

    name: ClassVar[str | None]

    @classmethod
    def of(cls, sample: Sample, low: float, high: float) -> "Scale":
        """The scale for this sample, between bounds that are infinite where there are none."""
        return cls()

    @abstractmethod
    def forward(self, x: Floats) -> Floats:
        """y; -inf and inf at the ends of the interval, and beyond them."""

    @abstractmethod
    def inverse(self, y: Floats) -> Floats:
        """x."""

    @abstractmethod
    def log_slope(self, x: Floats) -> Floats:
        """log dy/dx, inside the interval: add it to the log-density of y to get that of x."""

    @abstractmethod
    def dlog_slope(self, x: Floats) -> Floats:
        """The derivative of `log_slope`."""

    def ends(self, ends: Ends) -> Ends:
        """Bounds on this scale. None stays None, and the log's origin or a logit's end becomes infinite."""
        low, high = (None if end is None else float(self.forward(np.array([end]))[0]) for end in ends)
        return low, high


@dataclass(frozen=True)
class Plain(Scale):
    """y = x."""

    name = None

    def forward(self, x: Floats) -> Floats:
        return x

    def inverse(self, y: Floats) -> Floats:
        return y

    def log_slope(self, x: Floats) -> Floats:
        return np.zeros_like(x)

    def dlog_slope(self, x: Floats) -> Floats:
        return np.zeros_like(x)


@dataclass(frozen=True)
class Log(Scale):
    """y = log(x - origin); or with `sign` -1, for data below the origin, y = -log(origin - x)."""

    origin: float = 0.0
    sign: float = 1.0
    name = "log"

    def __post_init__(self) -> None:
        if not math.isfinite(self.origin) or self.sign not in (1, -1):
            raise ValueError(f"A log scale needs a finite origin and a sign of 1 or -1; got {self}.")

    @classmethod
    def of(cls, sample: Sample, low: float, high: float) -> "Log":
        """The origin is the lower bound. Without one it is 0, or the upper bound if that must serve."""
        least, greatest = sample.extent[0]
        if low == -math.inf and least <= 0 and greatest < high < math.inf:
            return cls(high, -1.0)
        origin = low if low > -math.inf else 0.0
        if least <= origin:
            raise ValueError(
                f'scale="log" needs every value above its origin, {origin:g}, but the least is {least:g}. '
                'Put the origin below the data with bounds=(origin, None), or use scale="asinh".'
            )
        return cls(origin)

    def forward(self, x: Floats) -> Floats:
        return self.sign * _log(self.sign * (x - self.origin))

    def inverse(self, y: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.origin + self.sign * np.exp(self.sign * y)

    def log_slope(self, x: Floats) -> Floats:
        return -_log(self.sign * (x - self.origin))

    def dlog_slope(self, x: Floats) -> Floats:
        return -1 / (x - self.origin)


@dataclass(frozen=True)
class Logit(Scale):
    """y = log((x - low) / (high - x))."""

    low: float = 0.0
    high: float = 1.0
    name = "logit"

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"A logit scale needs finite ends with low < high; got {self}.")

    @classmethod
    def of(cls, sample: Sample, low: float, high: float) -> "Logit":
        """The ends are the bounds, and otherwise 0 and 1."""
        least, greatest = sample.extent[0]
        low, high = low if low > -math.inf else 0.0, high if high < math.inf else 1.0
        if least <= low or greatest >= high:
            raise ValueError(
                f'scale="logit" needs every value strictly between {low:g} and {high:g}, but the data run '
                f"from {least:g} to {greatest:g}. Give wider ends as bounds=(lo, hi), or leave out scale."
            )
        return cls(low, high)

    def forward(self, x: Floats) -> Floats:
        return _log(x - self.low) - _log(self.high - x)

    def inverse(self, y: Floats) -> Floats:
        from_nearer_end = (self.high - self.low) * special.expit(-np.abs(y))
        return np.where(y < 0, self.low + from_nearer_end, self.high - from_nearer_end)

    def log_slope(self, x: Floats) -> Floats:
        return math.log(self.high - self.low) - _log(x - self.low) - _log(self.high - x)

    def dlog_slope(self, x: Floats) -> Floats:
        return 1 / (self.high - x) - 1 / (x - self.low)


@dataclass(frozen=True)
class Asinh(Scale):
    """y = asinh((x - centre) / spread): linear in the bulk, and logarithmic in both tails."""

    centre: float = 0.0
    spread: float = 1.0
    name = "asinh"

    def __post_init__(self) -> None:
        if not (math.isfinite(self.centre) and 0 < self.spread < math.inf):
            raise ValueError(f"An asinh scale needs a finite centre and a positive spread; got {self}.")

    @classmethod
    def of(cls, sample: Sample, low: float, high: float) -> "Asinh":
        """The median, and the standard deviation of a normal with the sample's quartiles."""
        lower, median, upper = sample.quantiles([0.25, 0.5, 0.75])
        least, greatest = sample.extent[0]
        spread = max(float(upper - lower) / NORMAL_IQR, 1e-300 * (greatest - least))  # so that y is finite
        return cls(float(median), spread if upper > lower else greatest - least)

    def forward(self, x: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.arcsinh((x - self.centre) / self.spread)

    def inverse(self, y: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.centre + self.spread * np.sinh(y)

    def log_slope(self, x: Floats) -> Floats:
        return -np.log(np.hypot(x - self.centre, self.spread))

    def dlog_slope(self, x: Floats) -> Floats:
        distance = np.hypot(x - self.centre, self.spread)
        return -(x - self.centre) / distance / distance


SCALES: dict[str | None, type[Scale]] = {kind.name: kind for kind in (Plain, Log, Logit, Asinh)}


def make_scale(name: str | None, sample: Sample, ends: Ends = (None, None)) -> Scale:
    """The named scale for a sample within these bounds; a ValueError says why there is none."""
    if name is None:
        return Plain()
    check_choice(name, "scale", tuple(known for known in SCALES if known))
    if sample.ndim > 1:
        raise ValueError(f"scale= needs one dimension, not {sample.ndim}; transform the columns yourself.")
    low, high = ends
    scale = SCALES[name].of(sample, -math.inf if low is None else low, math.inf if high is None else high)
    least, greatest = scale.forward(np.array(sample.extent[0]))
    if not least < greatest:
        raise ValueError(f'On scale="{name}" the data round to a single value; leave out scale.')
    return scale


def _log(values: Floats) -> Floats:
    """-inf at 0 and below."""
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(values, 0.0))
