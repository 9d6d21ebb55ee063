"""Which stretch of an axis a picture shows, and on what scale."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from rdens.laws.law import Law, UnivariateLaw
from rdens.numerics.arrays import Flags, Floats

LEVELS = np.linspace(0, 1, 201)  # of the quantiles that describe an axis
TAIL = 1e-3  # the probability left out at each end of a distribution that has no data to set its range
DRAWS = 10_000  # for quantiles above one dimension: ten fall in each such tail
# An axis is crowded where one SLIVER of it, about ten pixels, holds this share of the data. A normal
# sample puts 5% there and an exponential one 15%.
SLIVER, CROWDED = 0.02, 0.35
ROOMY = 0.12  # the first warp that brings the share down to this is taken
# Data further than this many times the length of their middle 94% are cut off, at one such length.
FARTHEST = 5.0
NEARBY = 0.5  # the view stretches to a bound that is within this share of its length
MARGIN = 0.05  # the share of the view that matplotlib adds on each side
OVERHANG = 0.15  # the view follows a fit past the data for at most this share
# Tails are heavy where the data's range is this many times the length of their middle 80%. A million
# normal draws give 4, a million exponential ones 6.5, and a thousand from t with 3 degrees of freedom 8.
HEAVY = 7.0


class Warp(NamedTuple):
    """The map from an axis to the page, by matplotlib's name. asinh is linear within its `width` of 0."""

    name: str
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    width: float = 1.0


LINEAR, LOG = Warp("linear", np.array, np.array), Warp("log", np.log, np.exp)


@dataclass(frozen=True)
class View:
    """The stretch from `low` to `high` of an axis, which `warp` maps to the page.

    `quantiles` are the distinct ones, within that stretch, of what is drawn. `cropped` says that some fell
    outside it, and `heavy` that a density's tails would lie flat on a plain vertical axis.
    """

    warp: Warp
    low: float
    high: float
    quantiles: Floats
    cropped: bool
    heavy: bool

    @property
    def warped(self) -> bool:
        return self.warp.name != "linear"

    def length(self, ends: Iterable[float]) -> float:
        """The distance between two points on the page, in the units of the warp."""
        return float(np.ptp(self.warp.forward(np.array([*ends]))))

    def even(self, count: int, ends: tuple[float, float] | None = None) -> Floats:
        """Points that look evenly spaced, across the view or between `ends`."""
        ends = ends or (self.low, self.high)
        first, last = self.warp.forward(np.array(ends))
        x = self.warp.inverse(np.linspace(first, last, count))
        x[[0, -1]] = ends
        return x

    def padded(self, count: int) -> Floats:
        """Points that look evenly spaced, across the view and the margins around it."""
        first, last = self.warp.forward(np.array([self.low, self.high]))
        return self.warp.inverse(first + (last - first) * np.linspace(-MARGIN, 1 + MARGIN, count))

    def holds(self, x: Floats) -> Flags:
        return (x >= self.low) & (x <= self.high)


def law_quantiles(law: Law, axis: int = 0) -> Floats:
    """The quantiles of one axis at `LEVELS`, short of the far tails."""
    levels = LEVELS.clip(TAIL, 1 - TAIL)
    if law.ndim == 1:
        return cast(UnivariateLaw, law).ppf(levels)
    return np.quantile(law.sample(DRAWS, np.random.default_rng(0))[:, axis], levels)


def choose_view(
    quantiles: Floats,
    warp: Warp | None = None,
    *,
    musts: Iterable[float] = (),
    bounds: Iterable[float] = (),
    tails: Iterable[float] = (),
) -> View:
    """What to show of data with these quantiles at `LEVELS`; by default, on the warp that suits them.

    The view takes in the `musts`, any of the `bounds` that are near, and some of the way to a fit's `tails`.
    """
    groups = [np.unique([*quantiles, *musts]), np.array([*bounds]), np.array([*tails])]
    warp = warp or choose_warp(groups[0])
    if warp.name == "log":
        groups = [group[group > 0] for group in groups]
    low, high, cropped = _stretch(warp, *groups)
    shown = quantiles[(quantiles >= low) & (quantiles <= high)]
    heavy = warp.name != "linear" or 0 < HEAVY * np.ptp(np.quantile(shown, [0.1, 0.9])) < np.ptp(shown)
    return View(warp, low, high, np.unique(shown), cropped, bool(heavy))


def _stretch(warp: Warp, values: Floats, bounds: Floats, tails: Floats) -> tuple[float, float, bool]:
    """The two ends of the view, and whether they cut off any of the sorted `values`."""
    places, back = warp.forward(values), warp.inverse
    core = places[[round(0.03 * (places.size - 1)), round(0.97 * (places.size - 1))]]
    outward = np.array([-1.0, 1.0])
    cut = outward * (places[[0, -1]] - core) > FARTHEST * np.ptp(core)
    ends = np.where(cut, back(core + outward * np.ptp(core)), values[[0, -1]])
    span = warp.forward(ends)
    near, farthest = (back(span + outward * share * np.ptp(span)) for share in (NEARBY, OVERHANG))
    shown = np.r_[ends, bounds[(bounds >= near[0]) & (bounds <= near[1])], tails.clip(*farthest)]
    low, high = np.where(cut, ends, [shown.min(), shown.max()])
    return float(low), float(high), bool(cut.any())


def choose_warp(values: Floats, *, forced: bool = False) -> Warp:
    """For sorted distinct values, a logarithm if it is `forced`, or if it halves a plain axis's crowding.

    Where the values reach 0 it is asinh, which is linear around 0 and logarithmic further out.
    """
    plain = _crowding(values)
    if plain < CROWDED and not forced:
        return LINEAR
    if values[0] > 0 and (forced or _crowding(np.log(values)) <= ROOMY):
        return LOG
    # The linear part holds a peak that lies around 0, but as little as it can of data that start at 0.
    shares = [0.5, 0.2, 0.05] if values[0] < 0 < values[-1] else [0.03, 0.2, 0.5]
    widths = np.quantile(np.abs(values[values != 0]), shares)
    with np.errstate(over="ignore", invalid="ignore"):
        crowdings = [_crowding(np.arcsinh(values / width)) for width in widths]
    best = int(np.argmin(np.maximum(crowdings, ROOMY)))
    if crowdings[best] > plain / 2 and not forced:
        return LINEAR
    width = float(widths[best])
    return Warp("asinh", lambda x: np.arcsinh(x / width), lambda y: width * np.sinh(y), width)


def _crowding(places: Floats) -> float:
    """The greatest share of these sorted places that lies in a sliver of their range."""
    reached = places.searchsorted(places + SLIVER * (places[-1] - places[0]), side="right")
    return float((reached - np.arange(places.size) - 1).max() / (places.size - 1))
