"""Pictures of a fit with covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from rdens.conditional.calibration import places_of
from rdens.conditional.estimate import Conditional
from rdens.conditional.predictions import Predictions
from rdens.conditional.table import coded
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_level, check_choice
from rdens.plots.picture.canvas import BAR_COLOUR, DATA_COLOUR, Canvas

POINTS, MOST_DOTS, MOST_CURVES, BARS = 200, 5000, 10, 20
ROOM = 60  # characters that fit along an axis
HALF_WIDTH = 0.35  # of the marks for one level of a category
SECTIONS = {
    "density": "density",
    "cdf": "distribution function",
    "sf": "survival function",
    "hazard": "hazard",
}


@dataclass
class Picture:
    """Covariate `k` varies, and the others are `held`."""

    fit: Conditional
    canvas: Canvas
    k: int
    held: Floats
    levels: Sequence[float]

    def __post_init__(self) -> None:
        self.ax, self.column, self.name = (
            self.canvas.ax,
            self.fit.table.values[self.k],
            self.fit.table.names[self.k],
        )
        self.labels, self.response = self.fit.table.levels[self.k], self.fit.response.data.axis_names[0]

    def at(self, x: Floats) -> Predictions:
        values = self.held[:, None].repeat(x.size, axis=1)
        values[self.k] = x
        return Predictions(self.fit, values)

    def line(self, x: Floats, y: Floats, **style: Any) -> None:
        self.ax.plot(x, y, **style | self.canvas.style)

    def centiles(self) -> None:
        if self.labels:
            codes = np.arange(len(self.labels), dtype=float)
            laws, x = self.at(codes.repeat(3)), np.add.outer(codes, [-HALF_WIDTH, HALF_WIDTH, np.nan]).ravel()
        else:
            laws = self.at(x := np.linspace(self.column.min(), self.column.max(), POINTS))
        if classes := self.fit.response.levels:
            for label in classes:
                self.line(x, laws.pmf(label), label=str(label))
            return self.finish(f"probability of {self.response}")
        lower, upper = self.fit.response.ends[:2]
        self.dots(np.where(lower == upper, lower, np.nan), DATA_COLOUR)
        if (lower < upper).any():
            ends = np.where(np.isinf(lower), upper, np.where(np.isinf(upper), lower, lower / 2 + upper / 2))
            self.dots(np.where(lower < upper, ends, np.nan), "C1", label="censored")
        for level in sorted(map(as_level, self.levels), reverse=True):
            nearness = 1 - abs(2 * level - 1)
            self.line(x, laws.ppf(level), color="C0", lw=0.8 + 1.4 * nearness, label=f"{100 * level:g}%")
        return self.finish(self.response)

    def residuals(self) -> None:
        self.dots(special.ndtri(places_of(self.fit).clip(1e-9, 1 - 1e-9)), DATA_COLOUR)
        ends = np.array(self.ax.get_xlim())
        for score, label in (-1.96, "2.5% and 97.5%"), (0.0, "median"), (1.96, None):
            self.line(ends, np.full(2, score), color="C0", ls="--" if score else "-", label=label)
        self.finish("normal score of the PIT")

    def pit(self) -> None:
        self.ax.hist(
            places_of(self.fit),
            BARS,
            range=(0, 1),
            density=True,
            weights=self.fit.response.weights,
            color=BAR_COLOUR,
        )
        self.line(np.array([0.0, 1.0]), np.ones(2), label="calibrated")
        self.ax.set(xlabel="PIT", ylabel="density")
        self.canvas.explain()

    def sections(self, kind: str) -> None:
        values, counts = np.unique(self.column, return_counts=True)
        if self.labels or values.size <= 3:
            values = np.sort(values[np.argsort(-counts)[:MOST_CURVES]])
        else:
            values = np.unique(np.quantile(self.column, [0.1, 0.5, 0.9], method="nearest"))
        laws, (low, high) = self.at(values), self.fit.response.data.extent[0]
        y = np.linspace(max(laws.ppf(0.002).min(), low), min(laws.isf(0.002).max(), high), 2 * POINTS)
        if (lattice := self.fit.response.lattice) and kind in ("density", "hazard"):
            y = np.unique(lattice.nearest(y))
        curves = getattr(laws, "pdf" if kind == "density" else kind)(y[:, None])
        for value, curve in zip(values, curves.T, strict=True):
            self.line(
                y, curve, label=f"{self.name} = {self.labels[int(value)] if self.labels else f'{value:.4g}'}"
            )
        self.ax.set_xlabel(self.response, parse_math=False)
        self.ax.set_ylabel(SECTIONS[kind])
        self.canvas.explain()

    def dots(self, y: Floats, colour: str, **style: Any) -> None:
        rng = np.random.default_rng(0)
        shown = rng.permutation(y.size)[:MOST_DOTS]
        x = self.column[shown] + bool(self.labels) * rng.uniform(-HALF_WIDTH, HALF_WIDTH, shown.size)
        self.ax.plot(x, y[shown], ".", color=colour, ms=3, alpha=min(0.8, 15 / shown.size**0.5), **style)

    def finish(self, label: str) -> None:
        if self.labels:
            names = list(map(str, self.labels))
            turn = 90 * (len(names) * max(map(len, names)) > ROOM)
            self.ax.set_xticks(range(len(names)), names, parse_math=False, rotation=turn)
        self.ax.set_xlabel(self.name, parse_math=False)
        self.ax.set_ylabel(label, parse_math=False)
        self.canvas.explain()


KINDS = {"centiles": Picture.centiles, "residuals": Picture.residuals, "pit": Picture.pit}
KINDS |= {kind: partial(Picture.sections, kind=kind) for kind in SECTIONS}


def draw(
    fit: Conditional,
    x: str | None,
    ax: Any,
    kind: str,
    given: Mapping[str, Any],
    levels: Sequence[float],
    style: dict,
) -> Any:
    table = fit.table
    check_choice(kind, "kind", tuple(KINDS))
    x = next(table.names[own[0]] for own in fit.contributions() if len(own) == 1) if x is None else x
    for name in (x, *given):
        check_choice(name, "The covariate", table.names)
    held = [
        coded([given[name]], name, own)[0] if name in given else _typical(column, bool(own))
        for name, own, column in zip(table.names, table.levels, table.values, strict=True)
    ]
    if np.isnan(held).any():
        raise ValueError("given holds a missing value; leave that covariate out to have a typical one.")
    picture = Picture(
        fit, Canvas.on(ax, None, style), table.names.index(x), np.array(held), np.ravel(levels).tolist()
    )
    KINDS[kind](picture)
    return picture.ax


def _typical(column: Floats, is_category: bool) -> float:
    return float(
        np.bincount(column.astype(int)).argmax()
        if is_category
        else np.quantile(column, 0.5, method="nearest")
    )
