"""A fitted mixture, before it is dressed as results."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.ties import as_rounded
from rdens.data.sample import Sample
from rdens.inference.kuiper import FORGIVEN, Misfit
from rdens.inference.misfit import misfit_of
from rdens.laws.law import Law
from rdens.laws.mixed import mixture_of
from rdens.laws.tails import INDEX
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats
from rdens.problem.statement import Statement, walls_of


def smooth_part(asked: Statement) -> Statement:
    """What the components are fitted to: the data without their atoms, and in any coarse cells."""
    data, lattice = as_rounded(asked.unscaled, asked.reading), asked.reading.lattice
    if lattice is None:
        return Statement(data, asked.family, asked.regularizer, asked.bounds)
    walls = lattice.inside(*walls_of(asked.data, asked.bounds[0])) + lattice.step * np.array([-0.5, 0.5])
    return Statement(data, asked.family, asked.regularizer, (Walls(*walls).ends,))


@dataclass(eq=False)
class MixtureEstimate:
    """The components' `parts` and `weights`, for the data of `statement`, the smooth part of the one `asked`.

    `history` has the log-likelihood after each step. `chosen` says that the data chose the number of parts.
    """

    statement: Statement
    parts: list[Estimate]
    weights: Floats
    history: Floats
    converged: bool
    chosen: bool
    asked: Statement

    @cached_property
    def smooth_law(self) -> Law:
        return mixture_of([part.law for part in self.parts], self.weights)

    @cached_property
    def law(self) -> Law:
        return self.asked.recording.applied_to(self.smooth_law)

    @cached_property
    def points(self) -> Sample:
        """The data, with any interval spread as the components spread it."""
        data = self.statement.data
        if data.exact:
            return data.points()
        rows, shares = zip(*(part.points.distinct for part in self.parts), strict=True)
        weights = np.concatenate(list(map(np.multiply, self.weights, shares)))
        return Sample(
            np.concatenate(rows), weights, False, data.names, (round(data.nobs), data.effective_size)
        )

    def widened(self, index: float | None) -> list[Law]:
        """Each component's predictive law, for its own share of the data."""
        from rdens.laws.predictive import stand_in

        data = self.statement.data
        samples = [part.points if data.exact else stand_in(part.law, data, index) for part in self.parts]
        return self._with_tails(samples, index)

    @cached_property
    def reaching(self) -> list[Law]:
        """Each component with tails beyond its own points, which say whose a far observation is."""
        return self._with_tails([part.points for part in self.parts], INDEX)

    def _with_tails(self, samples: list[Sample], index: float | None) -> list[Law]:
        from rdens.laws.predictive import predictive_law

        data, bounds, laws = self.statement.data, self.statement.support, []
        for part, weight, sample in zip(self.parts, self.weights, samples, strict=True):
            size = max(round(weight * data.nobs), 1), max(weight * data.effective_size, 1.0)
            laws.append(predictive_law(part.law, Sample(*sample.distinct, reduced=size), bounds, index))
        return laws

    @cached_property
    def misfit(self) -> Misfit:
        return misfit_of(self.points, self.smooth_law, FORGIVEN if self.statement.data.exact else 1.0)
