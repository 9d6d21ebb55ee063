"""Functions of the covariates, and the terms that are made of them and of their products."""

import copy
import itertools
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rdens.conditional.table import Table
from rdens.numerics.arrays import Floats, Indices

# Smooth terms are waves in a blend of a covariate's rank and its value. Ranks put detail where the rows are,
# and values keep a long tail from being flat.
RANKED = 0.7
RANK_KNOTS = np.sin(np.linspace(0, np.pi / 2, 13)) ** 2  # closer at the ends, where strays lie
CURVE_WAVES, DETAIL_WAVES, PAIRED_WAVES = 10, 24, 3
MOST_PAIRED = 60  # columns in the product of two covariates
WAVES = {"line": 0, "log": 0, "coarse": PAIRED_WAVES, "curve": CURVE_WAVES, "detail": DETAIL_WAVES}
WIDE = 3.0  # a ratio of greatest to least below which a logarithm is nearly a line


class Term(NamedTuple):
    """Columns that enter together: the features `left` times the features `right`."""

    covariates: tuple[int, ...]
    kind: str
    left: Indices
    right: Indices


class Line:
    """A standardised column that levels off within one standard deviation past its range."""

    def __init__(self, values: Floats, shares: Floats) -> None:
        self.low, self.high, self.mean = values[0], values[-1], shares @ values
        self.spread = np.hypot.reduce((values - self.mean) * np.sqrt(shares))

    def __call__(self, x: Floats) -> Floats:
        inside = x.clip(self.low, self.high)
        return ((inside - self.mean) / self.spread + np.tanh((x - inside) / self.spread))[None]


class Number:
    """The features of a numeric covariate, from its sorted distinct values and their shares."""

    def __init__(self, values: Floats, shares: Floats) -> None:
        from scipy.interpolate import PchipInterpolator  # slow to import

        self.line, self.waves = Line(values, shares), min(values.size - 1, DETAIL_WAVES)
        is_wide = values.size > 2 and 0 < WIDE * values[0] < values[-1]
        self.log = Line(np.log(values), shares) if is_wide else None
        self.middle = np.median(values)
        self.unit, ranks = np.median(np.abs(values - self.middle)), shares.cumsum() - shares / 2
        knots = np.interp(ranks[0] + RANK_KNOTS * (ranks[-1] - ranks[0]), ranks, values)
        places, first = np.unique(self._place(knots), return_index=True)
        along = (knots[first] - values[0]) / (values[-1] - values[0])
        self.blend = PchipInterpolator(places, RANKED * RANK_KNOTS[first] + (1 - RANKED) * along)

    def _place(self, x: Floats) -> Floats:
        """A scale on which a stray value, however far, leaves the others apart."""
        return np.arcsinh((x.clip(self.line.low, self.line.high) - self.middle) / self.unit)

    def __call__(self, x: Floats, kinds: Collection[str]) -> dict[str, Floats]:
        found, count = {"line": self.line(x)}, min(self.waves, max(WAVES[kind] for kind in kinds))
        if self.log is not None and "log" in kinds:
            found["log"] = self.log(np.log(np.maximum(x, 1e-300)))
        if count > 1:
            t, orders = 2 * self.blend(self._place(x)) - 1, np.arange(1.0, count + 1)[:, None]
            waves = np.polynomial.chebyshev.chebvander(np.sin(np.pi / 2 * t), count).T[1:] / orders
            found["coarse"] = waves[:PAIRED_WAVES]
            found["curve"] = np.vstack((t, t * t - 1 / 3, 2 * waves[2:CURVE_WAVES] / orders[2:CURVE_WAVES]))
            found["detail"] = waves[PAIRED_WAVES - 1 :] * PAIRED_WAVES
        return {kind: rows for kind, rows in found.items() if len(rows) and kind in kinds}


class Category:
    """The centred indicator of each level."""

    def __init__(self, codes: Floats, shares: Floats) -> None:
        self.codes, self.shares = codes[:, None], shares[:, None]

    def __call__(self, x: Floats, kinds: Collection[str]) -> dict[str, Floats]:
        return {"line": (x == self.codes) - self.shares}


class Features:
    """Every feature of a table's covariates, a row each.

    The first is 1, and the first `paired` have products. A constant covariate has none.
    """

    def __init__(self, table: Table, weights: Floats) -> None:
        self.makers: dict[int, Number | Category] = {}
        for k, (column, levels) in enumerate(zip(table.values, table.levels, strict=True)):
            values, places = np.unique(column[weights > 0], return_inverse=True)
            if values.size > 1:
                shares = np.bincount(places, weights[weights > 0]) / weights.sum()
                self.makers[k] = Number(values, shares) if levels is None else Category(values, shares)
        self.wanted: dict[int, Collection[str]] = dict.fromkeys(self.makers, WAVES)
        sizes = {key: len(rows) for key, rows in self._parts(table.values[:, :1]).items()}
        pairs = [key for key in sizes if key[1] in ("line", "coarse") and sizes[key] <= MOST_PAIRED]
        keys = pairs + [key for key in sizes if key not in pairs]
        ends = 1 + np.cumsum([sizes[key] for key in keys], dtype=int)
        self.places = {key: np.arange(end - sizes[key], end) for key, end in zip(keys, ends, strict=True)}
        self.count, self.paired = 1 + sum(sizes.values()), 1 + sum(sizes[key] for key in pairs)
        self.terms = list(self._terms())

    def __call__(self, values: Floats) -> Floats:
        features = np.empty((self.count, values.shape[1]))
        features[0] = 1.0
        for key, rows in self._parts(values).items():
            features[self.places[key]] = rows
        return features

    def only(self, terms: Iterable[Term]) -> "Features":
        """The same, with only the rows that these terms use filled in."""
        used, some = {int(side[0]) for term in terms for side in (term.left, term.right)}, copy.copy(self)
        keys = [key for key, places in self.places.items() if places[0] in used]
        some.wanted = {k: [kind for own, kind in keys if own == k] for k, _ in keys}
        return some

    def _parts(self, values: Floats) -> dict[tuple[int, str], Floats]:
        return {
            (k, kind): rows
            for k, kinds in self.wanted.items()
            for kind, rows in self.makers[k](values[k], kinds).items()
        }

    def _terms(self) -> Iterator[Term]:
        yield Term((), "constant", np.zeros(1, int), np.zeros(1, int))
        for (k, kind), places in self.places.items():
            if kind != "coarse":
                yield Term((k,), kind, places, 0 * places)
        for pair in itertools.combinations(self.makers, 2):
            lines = [self.places[k, "line"] for k in pair]
            coarse = [self.places.get((k, "coarse"), line) for k, line in zip(pair, lines, strict=True)]
            is_curved = any((k, "coarse") in self.places for k in pair)
            for kind, (left, right) in [("product", lines), ("surface", coarse)][: 1 + is_curved]:
                if left.size * right.size <= MOST_PAIRED:
                    yield Term(pair, kind, left.repeat(right.size), np.tile(right, left.size))
