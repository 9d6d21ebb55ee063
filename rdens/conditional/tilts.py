"""Tilts of a base law: densities on (0, 1) for the place u = F0(r) of a response in that law.

A tilt is linear between the nodes of a `Ladder`. Its height at node k is exp(T_k' eta - A(eta)), where A
makes its integral 1.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.conditional.newton import Part
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats, Indices

REACH, RUNG = 3.5, 0.125  # in normal scores: a tilt is level beyond the first, and has a node at every second
WAVES = 12
OWN_ATOMS = 2  # the heaviest atoms, whose chances have terms of their own
NARROW = 1e-9  # a cell of less probability is taken at its middle
SIMPLE = ("constant", "line", "log", "curve")
EVERY_KIND = (*SIMPLE, "detail", "product", "surface")


@dataclass(frozen=True, eq=False)
class Ladder:
    """Pieces between `edges`, each from its `left` node to its `right` one; for a jump of the base law these
    are the same. `statistics` is T, with a row for each output, and `parts` groups the outputs."""

    edges: Floats
    left: Indices
    right: Indices
    statistics: Floats
    parts: tuple[Part, ...]

    @classmethod
    def over(cls, base: UnivariateLaw, atoms: Floats, size: float = np.inf) -> "Ladder":
        """T holds the normal score, its square, indicators of `atoms`, and waves, made orthogonal in turn.

        A base that was fitted to a sample of this `size` only guesses its tails, so the tilt is level there.
        """
        reach = min(REACH, RUNG * round(-special.ndtri(max(1 / (size + 4), 1e-9)) / RUNG))
        rungs = special.ndtr(np.arange(-reach, reach + RUNG / 2, RUNG))
        values = np.union1d(base.ppf(rungs), atoms)
        upper, masses = base.cdf(values), base.pmf(values)
        lower = (upper - masses).clip(0)
        wide = _score(upper) - _score(lower) > RUNG
        lower, upper = lower[wide], upper[wide]
        free = rungs[~((rungs >= lower[:, None]) & (rungs <= upper[:, None])).any(axis=0)]
        edges = np.sort(np.r_[0.0, free, lower, upper, 1.0])
        edges = np.r_[edges[:-1][np.diff(edges) > NARROW], 1.0]
        edges[0], middles = 0.0, (edges[:-1] + edges[1:]) / 2
        level = ((middles > lower[:, None]) & (middles < upper[:, None])).any(axis=0)
        ends = np.where(level, middles, [edges[:-1], edges[1:]])
        u, (left, right) = np.unique(ends), np.unique(ends).searchsorted(ends)
        z, heavy = _score(u).clip(-reach, reach), atoms[np.argsort(-base.pmf(atoms))[:OWN_ATOMS]]
        orders, tops = np.arange(1, WAVES + 1)[:, None], base.cdf(heavy)[:, None]
        waves = np.cos(np.pi * orders * special.ndtr(z / 1.5))
        # Small counts are tilted by their own value, as in Poisson's regression.
        is_coarse = (upper - lower) @ ~np.isin(values[wide], atoms) > 0.5
        size_of = (base.ppf(special.ndtr(z)) - values[0]) / (np.ptp(values) or 1.0) if is_coarse else z
        named = [
            ("location", EVERY_KIND, size_of[None], 1.0),
            ("scale", EVERY_KIND, size_of[None] ** 2, 1.0),
            ("atoms", EVERY_KIND, (u < tops) & (u > tops - base.pmf(heavy)[:, None]), 1.0),
            ("skew", SIMPLE, waves[2:4], 1.0),
            ("shape", SIMPLE, waves[4:], 5 / orders[4:]),
        ]
        return cls(edges, left, right, *_orthogonal(named, _areas(edges, left, right)))

    @classmethod
    def of_categories(cls, shares: Floats) -> "Ladder":
        """T holds the indicator of each category, so this is multinomial regression."""
        nodes = np.arange(shares.size)
        statistics = (np.eye(shares.size) - shares[:, None])[int(shares.size == 2) :]
        part = Part("odds", tuple(range(len(statistics))), EVERY_KIND)
        return cls(np.r_[0.0, shares.cumsum()[:-1], 1.0], nodes, nodes, statistics, (part,))

    @cached_property
    def areas(self) -> Floats:
        """The integral of each node's hat."""
        return _areas(self.edges, self.left, self.right)

    @cached_property
    def products(self) -> Floats:
        return (self.statistics[:, None] * self.statistics).reshape(-1, self.areas.size)

    def shares(self, lower: Floats, upper: Floats) -> Floats:
        """The mean of each node's hat over each cell, with a row for each node."""
        out, wide = np.zeros((self.areas.size, lower.size)), upper - lower > NARROW
        piece, along = locate(self.edges, (lower + upper) / 2)
        out[self.left[piece], np.arange(lower.size)] = 1 - along
        out[self.right[piece], np.arange(lower.size)] += along
        if wide.any():
            out[:, wide] = (self._below(upper[wide]) - self._below(lower[wide])).clip(0) / (upper - lower)[
                wide
            ]
        return out

    @cached_property
    def _whole_pieces(self) -> Floats:
        hats = np.eye(self.areas.size)
        return np.pad(
            ((hats[:, self.left] + hats[:, self.right]) * np.diff(self.edges) / 2).cumsum(1), [(0, 0), (1, 0)]
        )

    def _below(self, u: Floats) -> Floats:
        piece, along = locate(self.edges, u)
        out, length = self._whole_pieces[:, piece], u - self.edges[piece]
        out[self.left[piece], np.arange(u.size)] += length * (1 - along / 2)
        out[self.right[piece], np.arange(u.size)] += length * along / 2
        return out


class Places(NamedTuple):
    """Rows in a base law. Each lies in its cell, from `lower` to `upper`, and could be seen only from `low`
    to `high`. A row that is not `censored` is a point, or the whole jump at one value."""

    lower: Floats
    upper: Floats
    low: Floats
    high: Floats
    censored: np.ndarray


class TiltLikelihood:
    """The log of a tilt's mean over each cell, less the log of its mean over the window.

    A censored row's information can be negative. If `rough`, it is an exact row's times the chance of missing
    the cell, which is never negative and serves to choose terms.
    """

    def __init__(self, ladder: Ladder, places: Places, rough: bool = False) -> None:
        widths = (places.upper - places.lower) / np.maximum(places.high - places.low, NARROW)
        self.rough, self.widths = rough, widths[places.censored]
        self.ladder, self.censored = ladder, np.flatnonzero(places.censored)
        cells = ladder.shares(places.lower, places.upper)
        self.observed, self.cells = ladder.statistics @ cells, cells[:, self.censored]
        is_cut = (places.high - places.low < 1).any()
        self.windows = ladder.shares(places.low, places.high) if is_cut else ladder.areas[:, None]

    def values(self, eta: Floats) -> Floats:
        return self._spread(eta)[0]

    def completed(self, eta: Floats) -> Floats:
        """Each row's T, which for a censored row is its mean over the cell."""
        return self._completed(self._spread(eta)[2])

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats, Floats]:
        values, in_window, in_cell = self._spread(eta)
        mean, information = self._moments(in_window)
        if self.rough:
            information[..., self.censored] *= -np.expm1(
                np.minimum(values[self.censored] + np.log(self.widths.clip(NARROW)), 0)
            )
        else:
            information[..., self.censored] -= self._moments(in_cell)[1]
        return values, self._completed(in_cell) - mean, information

    def _completed(self, in_cell: Floats) -> Floats:
        statistics = self.observed.copy()
        statistics[:, self.censored] = self.ladder.statistics @ in_cell
        return statistics

    def _spread(self, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """The values, and the chance of each node given the window and given a censored row's cell."""
        exponents, values = self.ladder.statistics.T @ eta, np.einsum("jn,jn->n", self.observed, eta)
        values[self.censored], in_cell = normalised(exponents[:, self.censored], self.cells)
        total, in_window = normalised(exponents, self.windows)
        return values - total, in_window, in_cell

    def _moments(self, chances: Floats) -> tuple[Floats, Floats]:
        mean = self.ladder.statistics @ chances
        covariance = (self.ladder.products @ chances).reshape(len(mean), *mean.shape)
        covariance -= mean[:, None] * mean
        return mean, covariance


def normalised(exponents: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """log(sum of shares * exp(exponents)) for each column, and each term's part of that sum."""
    terms = np.where(shares > 0, exponents, -np.inf)
    top = terms.max(axis=0)
    terms -= top
    np.exp(terms, out=terms)
    terms *= shares
    total = terms.sum(axis=0)
    terms /= total
    return top + np.log(total), terms


def locate(edges: Floats, u: Floats) -> tuple[Indices, Floats]:
    """The piece that holds each u, and the share of the way along it."""
    piece = (edges.searchsorted(u, "right") - 1).clip(0, edges.size - 2)
    return piece, (u - edges[piece]) / np.diff(edges)[piece]


def _score(u: Floats) -> Floats:
    return special.ndtri(u.clip(0, 1)).clip(-REACH, REACH)


def _areas(edges: Floats, left: Indices, right: Indices) -> Floats:
    return np.bincount(np.r_[left, right], np.tile(np.diff(edges), 2)) / 2


def _orthogonal(named: list, areas: Floats) -> tuple[Floats, tuple[Part, ...]]:
    """A function that the earlier ones span, as most do for a few values, is left out."""
    basis, sizes, parts = [np.ones(areas.size)], list[float](), list[Part]()
    for name, kinds, functions, scales in named:
        first = len(sizes)
        for function, scale in zip(functions, np.resize(scales, len(functions)), strict=True):
            rest = function - np.array(basis) @ (areas * function) @ basis
            if (norm := np.sqrt(areas @ rest**2)) > 1e-5:
                basis.append(rest / norm)
                sizes.append(scale)
        parts += [Part(name, tuple(range(first, len(sizes))), kinds)] * (len(sizes) > first)
    return np.array(basis[1:]) * np.array(sizes)[:, None], tuple(parts)
