"""The members of a conditional fit. Each is a base law and its tilt, and solves one convex problem."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from rdens.conditional.bases import BASES
from rdens.conditional.features import Features
from rdens.conditional.laws import Counted, Located, RowLaws, Tilted
from rdens.conditional.location import PARTS, Frame, LocationLikelihood
from rdens.conditional.newton import (
    Batches,
    Expansion,
    Likelihood,
    Predictor,
    ascend,
    expand,
    without_each_row,
)
from rdens.conditional.response import Response
from rdens.conditional.terms import SETTLED, Search
from rdens.conditional.tilts import Ladder, Places, TiltLikelihood
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats, Indices
from rdens.problem.statement import NO_ATOMS

TELLING = 6.0  # of log evidence, below which the covariates are taken to tell nothing
FLOOR = 0.3  # observations' worth of each law that stays untilted


@dataclass(eq=False)
class Rows:
    """What every member is fitted to. Terms are chosen on the rows `chosen`.

    `left_out` is the weight that goes when a row is left out: one count, or the whole row.
    """

    response: Response
    features: Features
    values: Floats
    chosen: Indices
    left_out: Floats

    def batches(
        self, likelihood: Callable[[Indices], Likelihood], rows: Indices, of: Predictor | None = None
    ) -> Batches:
        """With every feature, or only those `of` one predictor."""
        features = self.features if of is None else self.features.only(block.term for block in of.blocks)
        return Batches(features, self.values, self.response.weights, likelihood, rows)


@dataclass(eq=False)
class Member:
    """The response's own fit, tilted."""

    rows: Rows
    tilt: Predictor = field(init=False)
    iterations: int = field(default=0, init=False)

    @property
    def name(self) -> str:
        return "plain fit"

    @property
    def base(self) -> UnivariateLaw:
        return self.rows.response.base

    @property
    def ladder(self) -> Ladder:
        return self.rows.response.ladder

    @property
    def used(self) -> np.ndarray:
        return self.rows.response.weights > 0

    @property
    def predictors(self) -> list[Predictor]:
        return [self.tilt]

    def places(self, rows: Indices) -> Places:
        lower, upper, low, high = (np.ascontiguousarray(end) for end in self.rows.response.ends[:, rows])
        below, above, exact = self.base.cdf(lower), self.base.cdf(upper), lower == upper
        below[exact] = (below[exact] - self.base.pmf(lower[exact])).clip(0)
        return Places(below, above, self.base.cdf(low), self.base.cdf(high), ~exact)

    def problem(self, choosing: bool = False) -> Batches:
        """The tilt's problem: on every row that it uses, or on those that serve for `choosing` terms."""
        rows = self.rows.chosen[self.used[self.rows.chosen]] if choosing else np.flatnonzero(self.used)
        places = self.places(rows)

        def likelihood(own: Indices) -> TiltLikelihood:
            at = rows.searchsorted(own)
            return TiltLikelihood(self.ladder, Places(*(part[at] for part in places)), choosing)

        return self.rows.batches(likelihood, rows, None if choosing else self.tilt)

    def tilted(self, eta: Floats) -> Tilted:
        return Tilted(self.base, self.ladder, eta, FLOOR / (self.rows.response.data.effective_size + 1))

    def laws(self, features: Floats) -> RowLaws:
        return self.tilted(self.tilt(features))

    def choose(self) -> RowLaws:
        """Choose the terms, and return the law of each chosen row as fitted without that row."""
        return self.tilted(self._choose_tilt())

    def _choose_tilt(self) -> Floats:
        batches = self.problem(choosing=True)
        found = Search(self.ladder.parts, batches).run()
        if not self._may_tilt(found):
            found = ascend(Predictor.zero(found.predictor.width), batches, 0)[0]
        self.tilt, eta = found.predictor, np.zeros((found.predictor.width, self.rows.chosen.size))
        eta[:, self.used[self.rows.chosen]] = without_each_row(found, batches, self.rows.left_out)
        return eta

    def _may_tilt(self, found: Expansion) -> bool:
        """Among so many terms, some always have a little evidence by chance."""
        return bool(found.predictor.covariates) and found.evidence > TELLING

    def finish(self, most: int, tol: float) -> None:
        """Solve the problem on all the rows."""
        if self.tilt.blocks:
            batches = self.problem()
            found, self.iterations = ascend(self.tilt, batches, most, gap=tol * batches.total / 2)
            self.tilt = found.predictor


class LocationSearch(Search):
    """It keeps the rows' leverages up to date."""

    def _fitted(self, start: Predictor) -> Expansion:
        own = start.groups[0]
        covariance = expand(start, self.batches).covariance()[np.ix_(own, own)]
        for _, features, _, likelihood in self.batches:
            design = start.design(features)
            information = likelihood.derivatives(start(features, design))[2][0, 0]
            cast(LocationLikelihood, likelihood).leverages = (covariance @ design[0] * design[0]).sum(
                0
            ) * information
        return super()._fitted(start)


@dataclass(eq=False)
class LocatedMember(Member):
    """The base named `start`, tilted, for the residuals in a `frame`.

    `held` has the `location`'s outputs for each row. In a small sample they are fitted without that row, so
    that its residual is as large as a new one.
    """

    frame: Frame
    location: Predictor = field(init=False)
    held: Floats = field(init=False)
    start: str = field(init=False)

    @property
    def name(self) -> str:
        return f"{self.frame.warp.name} residual"

    @property
    def base(self) -> UnivariateLaw:
        return BASES[self.start]

    @cached_property
    def ladder(self) -> Ladder:
        return Ladder.over(self.base, NO_ATOMS)

    @property
    def used(self) -> np.ndarray:
        return self.rows.response.smooth

    @property
    def predictors(self) -> list[Predictor]:
        return [self.location, self.tilt]

    def places(self, rows: Indices) -> Places:
        response = self.rows.response
        cells = response.cells[:, rows]
        r = self.frame.residuals(cells.clip(*response.walls), self.held[:, rows])
        lower, upper, low, high = self.base.cdf(r)
        return Places(lower, upper, low, high, cells[0] < cells[1])

    def laws(self, features: Floats) -> RowLaws:
        return self.laws_at(self.tilt(features), self.location(features))

    def laws_at(self, eta: Floats, location: Floats) -> RowLaws:
        response = self.rows.response
        laws = Located(self.tilted(eta), self.frame, location, response.walls)
        return Counted(laws, response.lattice) if response.lattice else laws

    def choose(self) -> RowLaws:
        self._locate()
        return self.laws_at(self._choose_tilt(), self.held[:, self.rows.chosen])

    def _locate(self) -> None:
        """Choose and fit the location, the scale and the base."""
        rows, batches = self.rows, self._locating(self.rows.chosen[self.used[self.rows.chosen]])
        search = LocationSearch(PARTS, batches)
        kinds = [(block.term.kind, block.part.name) for block in search.blocks]
        fixed = [k for k, (kind, _) in enumerate(kinds) if kind == "constant"]
        found = search.run([k for k, kind in enumerate(kinds) if kind == ("line", "location")], fixed)
        self.location, self.held = found.predictor, np.zeros((2, self.used.size))
        self.held[:, batches.rows] = held = without_each_row(found, batches, rows.left_out)
        cells, weights = rows.response.cells[:, batches.rows], rows.response.weights[batches.rows]
        self.start = max(
            BASES, key=lambda name: weights @ LocationLikelihood(self.frame, cells, BASES[name]).values(held)
        )

    def _locating(self, rows: Indices, of: Predictor | None = None) -> Batches:
        cells = self.rows.response.cells
        return self.rows.batches(lambda own: LocationLikelihood(self.frame, cells[:, own]), rows, of)

    def _may_tilt(self, found: Expansion) -> bool:
        return True

    def finish(self, most: int, tol: float) -> None:
        if not np.isin(every := np.flatnonzero(self.used), self.rows.chosen).all():
            batches = self._locating(every, self.location)
            self.location = ascend(self.location, batches, 3, SETTLED * self.rows.chosen.size)[0].predictor
            for batch in batches:
                self.held[:, batch.rows] = self.location(batch.features)
        super().finish(most, tol)
