"""The answer to a statement: its fit, its certificate, and the law that is delivered."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from rdens.censoring.certificate import CensoredCertificate
from rdens.certificate import Certificate
from rdens.data.sample import Sample
from rdens.inference.censored_misfit import censored_misfit, corner_distance
from rdens.inference.kuiper import FORGIVEN, Misfit
from rdens.inference.misfit import misfit_of
from rdens.laws.law import Law, UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.spaces.base import Fit
from rdens.problem.statement import AS_GIVEN, Statement

NOTABLE_TAIL = 0.005  # less mass than this beyond the data hardly moves the mean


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

    @property
    def asked(self) -> Statement:
        """The statement about all the data, which for a mixture is not the one that is fitted."""
        return self.statement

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
        """A scale changes no probability, so for data as they were given, the convex problem's will do."""
        lattice = self.statement.reading.lattice
        if self.statement.reading is AS_GIVEN:
            forgiven = 1.0 if self.statement.grid else FORGIVEN  # a given grid bins the ties
            return misfit_of(self.problem.sample, self.scaled_law, forgiven)
        return misfit_of(self.points.on(lattice) if lattice else self.points, self.law)

    def reached(self, levels: Floats) -> Floats:
        """The quantiles, with NaN for those that lie beyond the end of follow-up."""
        values, (low, high) = cast(UnivariateLaw, self.law).ppf(levels), self.statement.data.followed
        return np.where((values < low) | (values > high), np.nan, values)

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
        return self.statement.data.log_likelihood(self.law)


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
        return corner_distance(*self.statement.data.empirical(), self.law, self.statement.data.effective_size)

    @property
    def notes(self) -> list[str]:
        certificate = self.certificate
        data, name = self.statement.scaled, self.statement.data.empirical_name
        notes = [
            "The problem for intervals is not convex. The certificate covers the last convex fit of EM.",
            f"That fit is self-consistent to {certificate.inconsistency:.1e}, "
            f"against a limit of {certificate.inconsistency_tol:.0e}.",
            f"The misfit is measured against the {name}{' estimate' * (name != 'histogram')}.",
        ]
        (low, high), law = data.followed, cast(UnivariateLaw, self.scaled_law)
        for side, end, mass in (("below", low, law.cdf), ("above", high, law.sf)):
            if (share := float(mass(np.array([end]))[0])) > NOTABLE_TAIL:
                place = self.statement.scale.inverse(np.array([end]))[0]
                notes.append(
                    f"The data do not show how the {share:.1%} of the probability {side} {place:.6g} "
                    "is spread, so the moments, and the quantiles that lie there, are extrapolations."
                )
        return notes
