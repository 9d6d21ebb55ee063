"""A model in the data's own terms, and the convex problem that it gives."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from rdens.data.observations import Ends, Observations
from rdens.data.sample import Sample
from rdens.data.scales import Plain, Scale
from rdens.laws.atomic import with_atoms
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.line.scaled import on_scale
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Axis, Problem
from rdens.problem.regularizers.base import Regularizer

PLAIN, NO_ATOMS = Plain(), np.empty(0)


class Restoration(NamedTuple):
    """What turns the law of a fit into one in the data's units. The `exact` values survive the `scale`."""

    scale: Scale
    exact: tuple[float, ...]
    atoms: Floats
    masses: Floats

    def applied_to(self, law: Law) -> Law:
        if law.ndim > 1:
            return law
        return with_atoms(on_scale(cast(UnivariateLaw, law), self.scale, self.exact), self.atoms, self.masses)


@dataclass(eq=False)
class Statement:
    """`data`, `bounds`, the nodes of a `grid` and `atoms` are in the data's units.

    The rows at the `atoms` are set aside as point masses, and the others are fitted on the `scale`.
    """

    data: Observations
    family: RenyiFamily
    regularizer: Regularizer
    bounds: tuple[Ends, ...]
    grid: tuple[Axis, ...] | None = None
    scale: Scale = PLAIN
    atoms: Floats = field(default_factory=lambda: NO_ATOMS)

    @cached_property
    def continuous(self) -> Observations:
        """The data without the rows at the atoms."""
        data: Any = self.data
        if not self.atoms.size:
            return data
        kept, share = ~data.is_at(self.atoms), 1 - self.atom_masses.sum()
        return replace(
            data,
            rows=data.rows[kept],
            row_weights=None if data.row_weights is None else data.row_weights[kept],
            reduced=data.reduced and (max(round(share * data.nobs), 2), share * data.effective_size),
        )

    @cached_property
    def atom_masses(self) -> Floats:
        if not self.atoms.size:
            return NO_ATOMS
        data = self.data
        if data.exact:
            values, weights = data.points().distinct
            return weights[values.searchsorted(self.atoms)]
        return np.array([np.average(data.is_at(atom), weights=data.row_weights) for atom in self.atoms])

    @cached_property
    def scaled(self) -> Observations:
        """The data that the convex problem is about: without atoms, within the bounds, and on the scale."""
        data = self.continuous if self.atoms.size else self.data
        data = data if data.exact else data.within(self.bounds)
        return data if self.scale.name is None else data.mapped(self.scale.forward)

    @property
    def restoration(self) -> Restoration:
        exact: tuple[float, ...] = ()
        if self.scale.name is not None:
            ends = (*self.continuous.extent[0], *self.bounds[0])
            exact = tuple(end for end in ends if end is not None and math.isfinite(end))
        return Restoration(self.scale, exact, self.atoms, self.atom_masses)

    def problem(self, points: Sample | None = None) -> Problem:
        """The convex problem for `points` on the scale; by default, for those of the data."""
        bounds, grid = self.bounds, self.grid
        if self.scale.name is not None:
            bounds = (self.scale.ends(bounds[0]),)
            grid = grid and tuple(
                axis if isinstance(axis, int) else self.scale.forward(axis) for axis in grid
            )
        return Problem(
            self.scaled.points() if points is None else points, self.family, self.regularizer, bounds, grid
        )
