"""The response as the conditional problems take it: each row's cell, window and weight, and its plain fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.conditional.location import Frame, LogWarp, Warp
from rdens.conditional.table import Levels
from rdens.conditional.tilts import Ladder
from rdens.data.interval_sample import four_ends
from rdens.data.lattice import Lattice
from rdens.data.observations import Observations
from rdens.laws.discrete import DiscreteLaw, Recording
from rdens.laws.law import UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.predictive import predictive_law, stand_in
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats
from rdens.problem.statement import NO_ATOMS, walls_of

LEAST_VALUES = 5  # a response with fewer has no location and scale apart from its shape
FINEST = 1e-7  # of the response's spread: the least scale, which an exact function of the covariates reaches


@dataclass(eq=False)
class Response:
    """The `data`, with the `base` law that tilts start from, and its `ladder`.

    `plain` is the fit that gave the base. A category has `levels` in its place, and its data are codes.
    """

    data: Observations
    base: UnivariateLaw
    ladder: Ladder
    plain: Estimate | None = None
    levels: Levels | None = None
    lattice: Lattice | None = None
    walls: Walls = Walls()  # noqa: RUF009

    @classmethod
    def of(cls, plain: Estimate) -> "Response":
        """From the response's own fit. Values that keep to one side of 0 stay there."""
        statement, reading = plain.statement, plain.statement.reading
        points = plain.points if statement.data.exact else stand_in(plain.law, statement.data)
        walls = walls_of(statement.data, statement.support[0])
        base = cast(UnivariateLaw, predictive_law(plain.law, points, [walls.ends]))
        if lattice := reading.lattice if reading.discrete else None:
            walls = Walls(*lattice.inside(*walls) + np.array([-0.5, 0.5]) * lattice.step)
        ladder = Ladder.over(base, reading.atoms, statement.data.effective_size)
        return cls(statement.data, base, ladder, plain, None, lattice, walls)

    @classmethod
    def of_categories(cls, codes: Observations, levels: Levels) -> "Response":
        """Each level has half a row more than its count, so that a resample rules none out."""
        rows, weights = codes.weighted
        counts = np.bincount(rows.astype(int), weights, len(levels))
        counts, marks = counts * codes.effective_size / counts.sum() + 0.5, np.arange(len(levels) + 1.0)
        cells, lattice = (
            PiecewiseLaw(marks - 0.5, np.log(counts), np.log(counts), 1.0),
            Lattice(1.0, marks[:-1]),
        )
        base = DiscreteLaw(cells, cells, Recording(NO_ATOMS, NO_ATOMS, True, lattice))
        return cls(codes, base, Ladder.of_categories(counts / counts.sum()), None, levels, lattice)

    @cached_property
    def ends(self) -> Floats:
        return four_ends(self.data.rows)

    @cached_property
    def weights(self) -> Floats:
        """They sum to the effective size."""
        weights = self.data.weights_or_ones
        weights = weights / weights.max()
        return weights * (self.data.effective_size / weights.sum())

    @property
    def atoms(self) -> Floats:
        return NO_ATOMS if self.plain is None else self.plain.statement.atoms

    @cached_property
    def smooth(self) -> np.ndarray:
        """The rows that count, and are not at an atom."""
        return (self.weights > 0) & ~((self.ends[0] == self.ends[1]) & np.isin(self.ends[0], self.atoms))

    @cached_property
    def cells(self) -> Floats:
        """`ends`, as a continuous law takes them: on a lattice, each is an edge of a cell."""
        if self.lattice is None:
            return self.ends
        cells, exact = self.lattice.edge_above(self.lattice.snapped(self.ends)), self.ends[0] == self.ends[1]
        cells[0] = np.where(exact | (cells[0] == cells[1]), cells[1] - self.lattice.step, cells[0])
        return cells

    def frames(self) -> list[Frame]:
        """The scales on which a location is worth fitting: the plain one, and the log above a lower wall."""
        if self.plain is None or (self.base.is_discrete and self.lattice is None):
            return []
        lower, upper = self.cells[:2, self.smooth].clip(*self.walls)
        middles = np.where(np.isinf(lower), upper, np.where(np.isinf(upper), lower, lower / 2 + upper / 2))
        values, places = np.unique(middles, return_inverse=True)
        inner = np.isfinite(values)
        values, shares = values[inner], np.bincount(places, self.weights[self.smooth])[inner]
        if values.size < LEAST_VALUES:
            return []
        warps = [Warp(values[0], np.ptp(values))]
        origin = self.walls.low if self.lattice else walls_of(self.data, self.plain.statement.bounds[0]).low
        if -np.inf < origin < upper.min():
            warps.append(LogWarp(origin, values[-1] - origin))
        return [self._frame(warp, values, shares) for warp in warps]

    def _frame(self, warp: Warp, values: Floats, shares: Floats) -> Frame:
        """Without cells, no scale may be finer than the rounding, or tied values would make spikes."""
        g = warp.forward(values)
        g, shares = g[np.isfinite(g)], shares[np.isfinite(g)]
        low, centre, high = np.interp([0.05, 0.5, 0.95], (shares.cumsum() - shares / 2) / shares.sum(), g)
        rounding = 0.0 if self.lattice else np.diff(g).min() / 2
        return Frame(warp, centre, (high - low) / 3, max(rounding, FINEST * (high - low)))
