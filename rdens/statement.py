"""A model in the data's own terms, and its answer. Between them lies the convex problem."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from rdens.arrays import Floats
from rdens.certificate import Certificate
from rdens.certificate.censored import CensoredCertificate
from rdens.certificate.censored_misfit import censored_misfit, kuiper_distance
from rdens.certificate.kuiper import Misfit
from rdens.certificate.misfit import misfit_of
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.data.scales import Plain, Scale
from rdens.densities.atomic import with_atoms
from rdens.densities.law import Law, UnivariateLaw
from rdens.densities.scaled import on_scale
from rdens.numerics.family import RenyiFamily
from rdens.problem import Axis, Problem
from rdens.regularizers.base import Ends, Regularizer
from rdens.spaces.base import Fit

PLAIN, NO_ATOMS = Plain(), np.empty(0)
NOTABLE_TAIL = 0.005  # less mass than this beyond the data hardly moves the mean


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


@dataclass(eq=False)
class Estimate:
    """The `fit` of a statement's convex `problem`, and its `certificate`.

    `reason` is a sentence on why this model was chosen, where the user did not name it.
    """

    statement: Statement
    problem: Problem
    fit: Fit
    certificate: Certificate
    reason: str = ""

    @cached_property
    def scaled_law(self) -> Law:
        """The law that the convex problem gives: on the scale, and without the atoms."""
        return self.fit.law()

    @cached_property
    def law(self) -> Law:
        """The law in the data's units."""
        return self.statement.restoration.applied_to(self.scaled_law)

    @cached_property
    def points(self) -> Sample:
        """The data in their own units, with any interval spread as the fit spreads it."""
        return self.statement.data.points()

    @cached_property
    def misfit(self) -> Misfit:
        """Atoms fit exactly and a scale changes no probability, so the convex problem's own data will do."""
        return misfit_of(self.problem.sample, self.scaled_law)

    @property
    def distance(self) -> float:
        """Kuiper's distance from the data's own distribution function, as users see it."""
        return self.misfit.distance

    @property
    def notes(self) -> list[str]:
        """What the summary must say of how the data were used."""
        return []

    @property
    def description(self) -> str:
        """The class of densities that was searched."""
        statement = self.statement
        scale = f", on the {statement.scale.name} scale" if statement.scale.name else ""
        return statement.regularizer.describe(statement.family) + scale

    @property
    def regularizer(self) -> Regularizer:
        """The statement's, with a lam that was chosen from the data filled in."""
        return self.statement.regularizer.settled(self.fit.lam)

    @cached_property
    def log_likelihood(self) -> float:
        """A row at an atom counts with the atom's probability."""
        statement, masses = self.statement, self.statement.atom_masses
        data = statement.continuous
        on_atoms = float(masses @ np.log(masses))
        return statement.data.nobs * (
            on_atoms + (1 - masses.sum()) * data.log_likelihood(self.law) / data.nobs
        )


class CensoredEstimate(Estimate):
    """The answer for intervals. Its convex problem is the last of those that EM solved."""

    certificate: CensoredCertificate

    @cached_property
    def points(self) -> Sample:
        return self.problem.sample.mapped(self.statement.scale.inverse)

    @cached_property
    def misfit(self) -> Misfit:
        completion = self.certificate._completion
        return censored_misfit(completion.data, completion.cells, self.scaled_law)

    @cached_property
    def distance(self) -> float:
        return kuiper_distance(*self.statement.data.empirical(), self.law)

    @property
    def notes(self) -> list[str]:
        certificate = self.certificate
        data, name = self.statement.scaled, self.statement.data.empirical_name
        notes = [
            *cast(IntervalSample, self.statement.data).notes,
            "The problem for intervals is not convex. The certificate covers the last convex fit of EM.",
            f"That fit is self-consistent to {certificate.inconsistency:.1e}, "
            f"against a limit of {certificate.inconsistency_tol:.0e}.",
            f"The misfit is measured against the {name}{' estimate' * (name != 'histogram')}.",
        ]
        (low, high), law = data.extent[0], cast(UnivariateLaw, self.scaled_law)
        for side, end, mass in (("below", low, law.cdf), ("above", high, law.sf)):
            if (share := float(mass(np.array([end]))[0])) > NOTABLE_TAIL:
                place = self.statement.scale.inverse(np.array([end]))[0]
                notes.append(
                    f"The data do not show how the {share:.1%} of the probability {side} {place:.6g} "
                    "is spread, so the moments, and the quantiles that lie there, are extrapolations."
                )
        return notes
