"""A model in the data's own terms, and the convex problem that it gives."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from rdens.data.interval_sample import IntervalSample
from rdens.data.lattice import Lattice
from rdens.data.observations import Ends, Observations
from rdens.data.scales import Plain, Scale
from rdens.laws.discrete import Recording, cells_of, from_heights
from rdens.laws.law import Law
from rdens.laws.line.scaled import on_scale
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Axis, Counting, Problem
from rdens.problem.regularizers.base import Regularizer

PLAIN, NO_ATOMS = Plain(), np.empty(0)


@dataclass(frozen=True, eq=False)
class Reading:
    """How the values were recorded: some at `atoms`, and the rest on a `lattice` or not.

    If `discrete`, the law is that of the recorded values. It is then their table of counts, shrunk towards
    the smooth fit, which is worth `prior` observations.
    """

    lattice: Lattice | None = None
    atoms: Floats = field(default_factory=lambda: NO_ATOMS)
    discrete: bool = False
    prior: float = math.inf

    @property
    def step(self) -> float:
        return self.lattice.step if self.lattice and self.discrete else 0.0


AS_GIVEN = Reading()


class Restoration(NamedTuple):
    """What turns the law of a fit into one in the data's units. The `exact` values survive the `scale`.

    A fit under counting measure has `counted_within`, the two limits that its curve may not pass.
    """

    scale: Scale
    exact: tuple[float, ...]
    recording: Recording
    counted_within: Floats | None = None

    def applied_to(self, law: Any) -> Law:
        scale, exact, recording, limits = self
        if limits is None or (lattice := recording.lattice) is None:
            return recording.applied_to(on_scale(law, scale, exact))
        x, half = lattice.nearest(scale.inverse(law.knots)), np.array([-0.5, 0.5]) * lattice.step
        curve = from_heights(x, law.logpdf(law.knots) + scale.log_slope(x), (x[[0, -1]] + half).clip(*limits))
        return recording.applied_to(curve, cells_of(curve, x, lattice, recording.atoms))


@dataclass(eq=False)
class Statement:
    """Everything is in the data's units. The rows at the reading's atoms are set aside as point masses, and
    the others are fitted on the `scale`. A model that was chosen has a `span` within the user's `bounds`.
    """

    data: Observations
    family: RenyiFamily
    regularizer: Regularizer
    bounds: tuple[Ends, ...]
    grid: tuple[Axis, ...] | None = None
    scale: Scale = PLAIN
    reading: Reading = AS_GIVEN
    span: tuple[Ends, ...] | None = None

    def with_model(self, **changes: Any) -> "Statement":
        """Another statement about the same data and atoms, which are not parted again."""
        other = replace(self, **changes)
        other._split = self._split
        if other.reading.lattice is self.reading.lattice:
            other._recorded = self._recorded
        return other

    @property
    def atoms(self) -> Floats:
        return self.reading.atoms

    @cached_property
    def _split(self) -> tuple[Floats, Observations]:
        return self.data.split_at(self.atoms) if self.atoms.size else (NO_ATOMS, self.data)

    @property
    def atom_masses(self) -> Floats:
        return self._split[0]

    @property
    def continuous(self) -> Observations:
        """The data without the rows at the atoms."""
        return self._split[1]

    @property
    def counting(self) -> Counting | None:
        """Exact values on a lattice are fitted under counting measure, and intervals as runs of its cells."""
        lattice = self.reading.lattice
        return Counting(lattice, self.scale, self.atoms) if lattice and self.data.exact else None

    @cached_property
    def _recorded(self) -> Observations:
        return self.continuous.on(self.reading.lattice) if self.reading.lattice else self.continuous

    @cached_property
    def unscaled(self) -> Observations:
        """The data that the convex problem is about: without atoms, on any lattice, and within the domain."""
        return self._recorded if self.data.exact else self._recorded.within(self.domain)

    @property
    def support(self) -> tuple[Ends, ...]:
        """The bounds, as far as any row could have been seen."""
        return _narrowed(self.bounds, self.data)

    @cached_property
    def scaled(self) -> Observations:
        return self.unscaled if self.scale.name is None else self.unscaled.mapped(self.scale.forward)

    @cached_property
    def domain(self) -> tuple[Ends, ...]:
        """The span or the bounds. On a lattice they end at points, or for intervals at edges of cells."""
        domain, lattice = _narrowed(self.span or self.bounds, self._recorded), self.reading.lattice
        if lattice is None:
            return domain
        half = np.array([-0.5, 0.5]) * (0 if self.data.exact else lattice.step)
        return (Walls(*lattice.inside(*Walls.at(*domain[0])) + half).ends,)

    @property
    def recording(self) -> Recording:
        reading = self.reading
        recording = Recording(self.atoms, self.atom_masses, reading.discrete, reading.lattice)
        if reading.prior == math.inf:
            return recording
        (levels, weights), size = self.unscaled.points().distinct, self.unscaled.effective_size
        return recording._replace(levels=levels, level_masses=weights * size / (size + reading.prior))

    @property
    def restoration(self) -> Restoration:
        exact: tuple[float, ...] = ()
        if self.scale.name is not None:
            ends = (*self.continuous.extent[0], *self.domain[0])
            exact = tuple(end for end in ends if end is not None and math.isfinite(end))
        limits = self.counting and np.array(
            Walls() if self.reading.discrete else walls_of(self.data, self.bounds[0])
        )
        return Restoration(self.scale, exact, self.recording, limits)

    def problem(self) -> Problem:
        """The convex problem on the scale. For intervals, its sample is only a stand-in."""
        bounds, grid = self.domain, self.grid
        if self.scale.name is not None:
            bounds = (self.scale.ends(bounds[0]),)
            grid = grid and tuple(
                axis if isinstance(axis, int) else self.scale.forward(axis) for axis in grid
            )
        return Problem(self.scaled.points(), self.family, self.regularizer, bounds, grid, self.counting)


def _narrowed(bounds: tuple[Ends, ...], data: Observations) -> tuple[Ends, ...]:
    (low, high), (first, last) = bounds[0], data.seen
    low = low if first == -math.inf else first if low is None else max(low, first)
    high = high if last == math.inf else last if high is None else min(high, last)
    return ((low, high), *bounds[1:])


def walls_of(data: Observations, bounds: Ends) -> Walls:
    """The bounds, and 0 as well for data that keep to one side of it."""
    (low, high), (least, greatest) = Walls.at(*bounds), data.extent[0]
    lower, upper = (least, greatest) if data.exact else cast(IntervalSample, data).spans[:2]
    is_wide = np.less(lower, upper) & (not data.exact)
    positive = least >= 0 and not np.any(is_wide & np.equal(upper, 0))
    negative = greatest <= 0 and not np.any(is_wide & np.equal(lower, 0))
    return Walls(max(low, 0.0) if positive else low, min(high, 0.0) if negative else high)
