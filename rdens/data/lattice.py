"""The lattice that values were recorded on, and finding it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdens.numerics.arrays import Flags, Floats

NEAR = 1e-3  # of a step: a value this near a point is on it, as float32 or a text file leaves it
STRAYS = 0.02  # the share of the rows that may lie off a lattice, as imputed values do
WHOLE_UP_TO = 1e15  # beyond this every float is a whole number


@dataclass(frozen=True, eq=False)
class Lattice:
    """Points `step` apart. Those that occur in the data are its `marks`, and keep the data's own floats."""

    step: float
    marks: Floats

    @classmethod
    def through(cls, values: Floats, counts: Floats, step: float) -> "Lattice":
        """Through the commonest of these sorted values. The commonest value near each point marks it."""
        first, order = cls(step, values[[counts.argmax()]]), np.argsort(-counts, kind="stable")
        on = values[order][first.holds(values[order])]
        return cls(step, on[np.unique(first.index(on), return_index=True)[1]])

    def index(self, x: Floats) -> Floats:
        """The number of the nearest point."""
        with np.errstate(over="ignore"):
            return np.rint((x - self._origin) / self.step)

    def value(self, index: Floats) -> Floats:
        at = self._indices.searchsorted(index).clip(max=self.marks.size - 1)
        # 3 / 10 is 0.3, but 3 * 0.1 is not.
        exact = (self.phase + index) / (1 / self.step) if self.step < 1 else self._origin + index * self.step
        return np.where(self._indices[at] == index, self.marks[at], exact)

    def nearest(self, x: Floats) -> Floats:
        return self.value(self.index(x))

    def holds(self, x: Floats) -> Flags:
        with np.errstate(invalid="ignore"):
            return np.abs(x - self.nearest(x)) <= NEAR * self.step

    def snapped(self, x: Floats) -> Floats:
        """Values on the lattice in its own floats, and others as they are."""
        return np.where(self.holds(x), self.nearest(x), x)

    def edge_above(self, x: Floats) -> Floats:
        """The upper edge of the cell of the last point that is at most x."""
        index = self.index(x)
        return self._origin + self.step * (index - (x < self.value(index)) + 0.5)

    def inside(self, low: float, high: float) -> Floats:
        """The first and the last point in [low, high]."""
        edges = self.edge_above(np.array([np.nextafter(low, -np.inf), high]))
        return self.nearest(edges + self.step * np.array([0.5, -0.5]))

    @property
    def is_whole(self) -> bool:
        return _are_whole(self.marks) and self.step >= 1

    @cached_property
    def phase(self) -> float:
        """The steps from 0 to the point whose index is 0."""
        return round(self._origin / self.step, 6)

    @cached_property
    def _origin(self) -> float:
        return float(self.marks[self.marks.size // 2])

    @cached_property
    def _indices(self) -> Floats:
        return self.index(self.marks)


def find_lattice(values: Floats, counts: Floats) -> Lattice | None:
    """For sorted distinct values that were seen `counts` times. A few may stray from it."""
    if _are_whole(values):
        return Lattice(float(np.gcd.reduce(np.diff(values).astype(np.int64))), values)
    others = counts.sum() - counts.max()  # the commonest value lies on every lattice that is tried
    tied = np.diff(values[counts > 1]) if np.count_nonzero(counts > 1) > 1 else np.diff(values)
    for gap in np.quantile(tied, 0.5, method="lower"), tied.min(), np.diff(values).min(), 1.0:
        lattice = Lattice.through(values, counts, _refined(gap, np.diff(values)))
        strays = counts[~np.isin(values, lattice.marks)]
        if strays.sum() <= STRAYS * others or (strays.size == 1 and strays[0] < others / 2):
            return lattice
    return None


def _refined(step: float, gaps: Floats) -> float:
    """The mean of the gaps that are about this long, in as few digits as the errors of floats allow."""
    alike = gaps[np.abs(gaps - step) <= NEAR * step]
    mean = alike.mean() if alike.size else step
    short = float(f"{mean:.3g}")
    return short if abs(short - mean) < 1e-5 * mean else float(mean)


def _are_whole(values: Floats) -> bool:
    return bool(np.abs(values[[0, -1]]).max() < WHOLE_UP_TO and not (values % 1).any())
