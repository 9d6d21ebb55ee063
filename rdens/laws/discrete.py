"""Laws of recorded values, which fall on a lattice or a table of levels, with a smooth curve behind them."""

import math
from typing import NamedTuple

import numpy as np

from rdens.data.lattice import Lattice
from rdens.laws.atomic import with_atoms
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.numerics.arrays import Floats

SUMMED = 2000  # points on each side of the median that a sum takes singly; farther off, rounding is slight
ROUNDING = 1e-12  # of a probability, so that ppf(cdf(x)) is x


class Behind(UnivariateLaw):
    """A law whose density, modes and entropy are those of the `curve` behind it."""

    curve_law: UnivariateLaw
    is_discrete = True

    def logpdf(self, x: Floats) -> Floats:
        return self.curve_law.logpdf(x)

    def dlogpdf(self, x: Floats) -> Floats:
        return self.curve_law.dlogpdf(x)

    def continuous(self) -> UnivariateLaw:
        return self.curve_law

    def breaks(self) -> Floats:
        return self.curve_law.breaks()

    def modes(self) -> Floats:
        return self.curve_law.modes().clip(*self.ends())

    def curve(self) -> tuple[Floats, Floats]:
        x = np.unique(self.curve_law.curve()[0].clip(*self.ends()))
        return x, self.pdf(x)

    def volume(self) -> float:
        return self.curve_law.volume()

    def log_quadrature(self) -> tuple[Floats, Floats]:
        return self.curve_law.log_quadrature()

    def tail_indices(self) -> Floats:
        return self.curve_law.tail_indices()


class Rounded(Behind):
    """The law `cells`, rounded to the nearest point of the lattice."""

    def __init__(self, curve: UnivariateLaw, cells: UnivariateLaw, lattice: Lattice) -> None:
        self.curve_law, self.cells, self.lattice = curve, cells, lattice

    def cdf(self, x: Floats) -> Floats:
        return self.cells.cdf(self.lattice.edge_above(x))

    def sf(self, x: Floats) -> Floats:
        return self.cells.sf(self.lattice.edge_above(x))

    def pmf(self, x: Floats) -> Floats:
        on, masses = self.lattice.holds(x), np.where(np.isnan(x), np.nan, 0.0)
        at = self.lattice.nearest(x[on])
        masses[on] = self.cells.between(
            self.lattice.edge_above(at - self.lattice.step / 2), self.lattice.edge_above(at)
        )
        return masses

    def log_scores(self, x: Floats) -> Floats:
        return np.log(masses := self.pmf(x), out=self.logpdf(x), where=masses > 0)

    def ppf(self, q: Floats) -> Floats:
        return self._point(self.cells.ppf(np.where(q < 1, q * (1 - ROUNDING), q)))

    def isf(self, q: Floats) -> Floats:
        return self._point(self.cells.isf(np.where(q < 1, np.minimum(q * (1 + ROUNDING), 1), q)))

    def rule(self, breaks: Floats) -> tuple[Floats, Floats]:
        near = self.ppf(np.array([0.5])) + self.lattice.step * np.arange(-SUMMED, SUMMED)
        edges = self.lattice.edge_above(self.lattice.nearest(near)).clip(*self.cells.ends())
        points, masses = self.cells.rule(edges)
        values, owners = np.unique(self._point(points), return_inverse=True)
        return values, np.bincount(owners, masses).astype(float)

    def jumps(self) -> Floats:
        return self.quadrature()[0]

    def _point(self, x: Floats) -> Floats:
        """An end of the cells is an edge, which belongs to the point inside it."""
        inset = np.array([1e-3, -1e-3]) * self.lattice.step
        return self.lattice.nearest(x.clip(*(self.cells.ends() + inset))) + 0.0


class DiscreteLaw(Behind):
    """A table, with `masses` at its `levels`, and what they leave of 1 spread by the smooth fit.

    On a lattice, the smooth fit is `cells` rounded to it. Without one it is the curve itself.
    """

    def __init__(self, curve: UnivariateLaw, cells: UnivariateLaw, recording: "Recording") -> None:
        self.curve_law, self.cells, self.recording, self.mass = curve, cells, recording, cells.mass
        smooth = cells if recording.lattice is None else Rounded(curve, cells, recording.lattice)
        self._law = with_atoms(smooth, recording.levels, recording.level_masses)

    def cdf(self, x: Floats) -> Floats:
        return self._law.cdf(x)

    def sf(self, x: Floats) -> Floats:
        return self._law.sf(x)

    def pmf(self, x: Floats) -> Floats:
        return self._law.pmf(x if self.recording.lattice is None else self.recording.lattice.snapped(x))

    def ppf(self, q: Floats) -> Floats:
        return self._law.ppf(q)

    def isf(self, q: Floats) -> Floats:
        return self._law.isf(q)

    def rule(self, breaks: Floats) -> tuple[Floats, Floats]:
        return self._law.rule(breaks)

    def jumps(self) -> Floats:
        return self._law.jumps()

    def log_scores(self, x: Floats) -> Floats:
        return self._law.log_scores(
            x if self.recording.lattice is None else self.recording.lattice.snapped(x)
        )


class Recording(NamedTuple):
    """How values are recorded. `atoms` have `masses`, and the rest follows a curve.

    If `discrete`, the rest is rounded to any `lattice`, and gives `level_masses` of itself to the `levels`.
    """

    atoms: Floats
    masses: Floats
    discrete: bool = False
    lattice: Lattice | None = None
    levels: Floats = np.empty(0)
    level_masses: Floats = np.empty(0)

    def applied_to(self, curve: Law, cells: UnivariateLaw | None = None) -> Law:
        if not isinstance(curve, UnivariateLaw):
            return curve
        rest = DiscreteLaw(curve, cells or curve, self) if self.discrete else curve
        return with_atoms(rest, self.atoms, self.masses)


def from_heights(x: Floats, log_f: Floats, ends: Floats) -> PiecewiseLaw:
    """The curve through heights at some points of a lattice, and level from there to the `ends`."""
    knots, first = np.unique(np.r_[ends[0], x, ends[1]], return_index=True)
    log_f = np.r_[log_f[0], log_f, log_f[-1]][first]
    return PiecewiseLaw(knots, log_f[:-1], log_f[1:], 1.0)


def cells_of(curve: UnivariateLaw, x: Floats, lattice: Lattice, holes: Floats) -> PiecewiseLaw:
    """Each cell has the height at its point of a curve with knots x, and the `holes` have nothing."""
    edges = np.column_stack((lattice.edge_above(x - lattice.step / 2), lattice.edge_above(x))).ravel()
    own = np.where(np.isin(x, holes), -math.inf, curve.logpdf(x)).repeat(2)[:-1]
    is_cell, wide = np.arange(own.size) % 2 == 0, np.diff(edges) > 0
    left, right = (
        np.where(is_cell, own, curve.logpdf(ends.copy()))[wide] for ends in (edges[:-1], edges[1:])
    )
    return PiecewiseLaw(np.unique(edges), left, right, 1.0)
