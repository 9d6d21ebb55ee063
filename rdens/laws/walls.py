"""Known bounds, at which a smoothed density is reflected so that no mass leaks out."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats


class Walls(NamedTuple):
    """The ends of one axis; infinite where it is open."""

    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def at(cls, low: float | None, high: float | None) -> "Walls":
        """From bounds, in which None is an open end."""
        return cls(-math.inf if low is None else low, math.inf if high is None else high)

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """As bounds, with None for an open end."""
        low, high = (float(end) if math.isfinite(end) else None for end in self)
        return low, high

    def fold(self, x: Floats) -> Floats:
        """Reflect x until it lies between the walls."""
        width = self.high - self.low
        if width < math.inf:
            return self.high - np.abs(width - np.mod(x - self.low, 2 * width)).clip(0, width)
        if self.low > -math.inf:
            return self.low + np.abs(x - self.low)
        return self.high - np.abs(self.high - x) if self.high < math.inf else x

    def images(self, x: Floats, reach: float) -> list[Floats]:
        """The points that fold onto x, as far as `reach` beyond the walls."""
        width = self.high - self.low
        if width == math.inf:
            return [x] + [2 * wall - x for wall in self if math.isfinite(wall)]
        laps = math.ceil(reach / width)
        return [
            (2 * self.low - x + (lap + 1) * width) if lap % 2 else x + lap * width
            for lap in range(-laps, laps + 1)
        ]

    def holds(self, x: Floats) -> np.ndarray:
        return ~((x < self.low) | (x > self.high))


def box_images(walls: list[Walls], x: Floats, reaches: Floats) -> list[Floats]:
    """`Walls.images` on every axis of points of shape (m, d)."""
    per_axis = (wall.images(axis, reach) for wall, axis, reach in zip(walls, x.T, reaches, strict=True))
    return [np.column_stack(columns) for columns in itertools.product(*per_axis)]


def box_fold(walls: list[Walls], x: Floats) -> Floats:
    return np.column_stack([wall.fold(axis) for wall, axis in zip(walls, x.T, strict=True)])
