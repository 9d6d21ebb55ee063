"""The weighted sample P_n."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rdens.data.containers import is_dask
from rdens.data.inputs import as_floats, check_aligned, column_names
from rdens.data.lattice import Lattice
from rdens.data.observations import Ends, Observations
from rdens.numerics.arrays import Floats, Indices, kernel
from rdens.numerics.checks import check_choice

# The spans for which a density, and its products with a few sample sizes, stay within floating point.
NARROWEST, WIDEST = 1e-280, 1e300


@dataclass(eq=False)
class Sample(Observations):
    """Exact observations in input order: shape (n,) in one dimension, (n, d) above.

    `row_weights` are as the user gave them, zeros included; `counted` says that they are frequencies.
    Where the rows are only the nodes that the data were binned to, `reduced` holds the data's `nobs` and
    effective size.
    """

    rows: Floats
    row_weights: Floats | None = None
    counted: bool = False
    names: tuple[str, ...] | None = None
    reduced: tuple[int, float] | None = None

    exact = True

    @classmethod
    def on_nodes(cls, nodes: Floats, weights: Floats, data: Observations) -> "Sample":
        """Weights that stand for `data`, at strictly increasing nodes, which need no sorting."""
        sample, kept = cls(nodes, weights, True, data.names, data.sizes), weights > 0
        sample.distinct = nodes[kept], weights[kept] / weights.sum()
        return sample

    @property
    def ndim(self) -> int:
        return 1 if self.rows.ndim == 1 else self.rows.shape[1]

    @cached_property
    def distinct(self) -> tuple[Floats, Floats]:
        """The sorted distinct points, and their total weights."""
        points, weights = self.weighted
        if points.ndim > 1:
            return _merge_rows(points, weights)
        if weights is None:
            points = points.copy()
            points.sort()
            weights = np.empty(points.size)
            weights.fill(1.0 / points.size)
        else:
            order = points.argsort()
            points, weights = points[order], weights[order]
        count = _merge_ties(points, weights)
        return points[:count], weights[:count]

    @cached_property
    def sorted_rows(self) -> tuple[Floats, Floats]:
        """The rows of positive weight and their weights, in an order that does not depend on the input's."""
        points, weights = self.weighted
        weights = np.full(len(points), 1 / len(points)) if weights is None else weights
        order = _canonical_order(points, weights)
        return points[order], weights[order]

    @cached_property
    def extent(self) -> tuple[tuple[float, float], ...]:
        """The least and greatest value of positive weight, for each axis."""
        points = self.weighted[0]
        return (_extremes(points),) if points.ndim == 1 else tuple(map(_extremes, points.T))

    def check(self) -> None:
        check_spread(*self.extent[0])

    def within(self, bounds: tuple[Ends, ...]) -> "Sample":
        for (low, high), (least, greatest) in zip(bounds, self.extent, strict=True):
            if (low is not None and least < low) or (high is not None and greatest > high):
                raise ValueError(
                    f"The data run from {least!r} to {greatest!r}, outside the bounds ({low}, {high}). "
                    "Widen the bounds or the grid, or remove those observations."
                )
        return self

    def points(self, law: Any = None) -> "Sample":
        return self

    def exact_part(self) -> "Sample":
        return self

    def split_at(self, atoms: Floats) -> tuple[Floats, Self]:
        masses = self.distinct[1][self.distinct[0].searchsorted(atoms)]
        return masses, self._keeping((~np.isin(self.rows, atoms)).astype(float), 1 - masses.sum())

    def on(self, lattice: Lattice) -> "Sample":
        return self if np.isin(self.distinct[0], lattice.marks).all() else self.mapped(lattice.snapped)

    def log_likelihoods(self, law: Any) -> Floats:
        return law.log_scores(self.rows)

    def fitted_values(self, law: Any) -> Floats:
        return law.pdf(self.rows)

    def reweighted(self, row_weights: Floats) -> "Sample":
        return Sample(self.rows, row_weights, names=self.names)

    def resample(self, rng: np.random.Generator) -> "Sample":
        if self.counted:
            points, weights = self.distinct
            counts = rng.multinomial(round(self.effective_size), weights)
            return Sample(points, counts.astype(float), True, self.names)
        points, weights = self.sorted_rows  # each row keeps its relative weight
        rows = rng.integers(len(points), size=len(points))
        return Sample(points[rows], None if self.weighted[1] is None else weights[rows], names=self.names)

    def kinds(self) -> dict[str, float]:
        return {"Exact": self.nobs}

    @property
    def empirical_name(self) -> str:
        return "empirical"

    def empirical(self) -> tuple[Floats, Floats]:
        points, weights = self.distinct
        return points.repeat(2), np.r_[0.0, np.cumsum(weights)].repeat(2)[1:-1]

    def mapped(self, forward: Callable[[Floats], Floats]) -> "Sample":
        mapped = replace(self, rows=forward(self.rows))
        if "distinct" in vars(self):  # spare another sort
            points, weights = np.array(forward(self.distinct[0])), self.distinct[1].copy()
            count = _merge_ties(points, weights)
            mapped.distinct = points[:count], weights[:count]
        return mapped

    def column(self, axis: int) -> "Sample":
        """One axis of a multivariate sample."""
        rows, weights = self.distinct
        return Sample(rows[:, axis].copy(), weights)

    @cached_property
    def _squares(self) -> Floats:
        """The sum of the rows' squared weights, up to each distinct point."""
        rows, weights = self.weighted
        if weights is None or self.counted or self.reduced is not None:
            return self.distinct[1].cumsum() / self.effective_size
        return np.bincount(self.distinct[0].searchsorted(rows), weights**2).cumsum()

    def thinned_to(self, shares: Floats) -> "Sample":
        """The same distribution, known only as well as if these shares of each distinct point were seen."""
        other = replace(self)
        other._squares = (np.diff(self._squares, prepend=0.0) / shares).cumsum()
        return other

    def size_below(self, places: Indices) -> Floats:
        """The effective size for the share up to each of these distinct points; at most the sample's own."""
        below, squares = self.distinct[1].cumsum()[places].clip(max=1 - 1e-9), self._squares[places]
        variances = squares * (1 - below) ** 2 + (self._squares[-1] - squares) * below**2
        return np.minimum(below * (1 - below) / variances, self.effective_size)

    def size_near(self, levels: Floats, reach: float) -> Floats:
        """The size of a sample whose rows all weigh as much as those within `reach` of these levels."""
        ends = np.clip([levels - reach, levels + reach], 0, 1)
        low, high = np.interp(ends, np.append(0.0, self.distinct[1].cumsum()), np.append(0.0, self._squares))
        return (ends[1] - ends[0]) / (high - low)

    def quantiles(self, levels: Any) -> Floats:
        """Quantiles of a one-dimensional sample."""
        points, weights = self.distinct
        return np.interp(levels, np.cumsum(weights) - weights / 2, points)


def read_sample(endog: Any, weights: Any = None, freq_weights: Any = None, missing: str = "raise") -> Sample:
    """Validate and copy the user's data."""
    check_choice(missing, "missing", ("raise", "drop"))
    rows = as_floats(endog, "endog")
    if rows.ndim == 2 and rows.shape[1] == 1:
        rows = rows.reshape(-1)
    if rows.ndim not in (1, 2) or rows.size == 0:
        raise ValueError(
            f"endog must be n values or n rows of d columns, with at least two distinct values; "
            f"got shape {rows.shape}."
        )
    if rows.ndim == 2 and rows.shape[0] == 1:
        raise ValueError(f"endog has one row of {rows.size} columns. Rows are observations: transpose it.")
    rows, row_weights = complete_rows(endog, rows, weights, freq_weights, missing)
    if rows.size == 0 or (row_weights is not None and not row_weights.any()):
        raise ValueError("No observation is left: two distinct values with positive weight are needed.")
    if freq_weights is None and row_weights is not None and row_weights.min() == row_weights.max():
        row_weights = None
    sample = Sample(rows, row_weights, freq_weights is not None, column_names(endog))
    if rows.ndim == 1:
        check_spread(*sample.extent[0])
    return sample


def check_spread(low: float, high: float) -> None:
    if low == high:
        raise ValueError(f"Every value is {low:g}, but two distinct values with positive weight are needed.")
    if not NARROWEST < high - low < WIDEST:
        raise ValueError(
            f"The data span {high - low:g}, outside the limits of {NARROWEST:g} to {WIDEST:g}; rescale them."
        )


def weights_given(weights: Any, freq_weights: Any) -> tuple[str, Any]:
    """The name of the argument that holds the weights, and its value."""
    if weights is not None and freq_weights is not None:
        raise ValueError("Give weights (relative) or freq_weights (counts), not both.")
    return ("weights", weights) if freq_weights is None else ("freq_weights", freq_weights)


def read_weights(endog: Any, size: int, weights: Any, freq_weights: Any) -> Floats | None:
    """One validated weight for each row, with NaN where it is missing; None if there are no weights."""
    name, given = weights_given(weights, freq_weights)
    if given is None:
        return None
    if is_dask(given):
        from rdens.data.dask_columns import shuffles

        if shuffles(given):
            raise ValueError(f"Dask would shuffle {name} apart from these data; compute the frame first.")
    values = as_floats(given, name)
    if values.shape not in ((size,), (size, 1)):
        raise ValueError(f"{name} needs one value for each of the {size} rows; got shape {values.shape}.")
    check_aligned(endog, given, ("endog", name))
    if np.isinf(values).any():
        raise ValueError(f"{name} holds an infinite value; weights must be finite.")
    if (values < 0).any():
        raise ValueError(f"{name} holds {(values < 0).sum()} negative value(s); weights must be 0 or more.")
    if freq_weights is not None and (np.abs(values - np.round(values)) > 1e-6).any():
        raise ValueError("freq_weights are counts and must be whole numbers; pass fractions as weights=.")
    return values.reshape(-1) if freq_weights is None else np.round(values.reshape(-1))


def complete_rows(
    endog: Any, rows: Floats, weights: Any, freq_weights: Any, missing: str
) -> tuple[Floats, Floats | None]:
    """The rows of `endog` and their validated weights, with missing values refused or dropped."""
    given = read_weights(endog, len(rows), weights, freq_weights)
    if _all_finite(rows.reshape(-1)) and (given is None or _all_finite(given)):
        return rows, given
    table = rows.reshape(len(rows), -1)
    absent: Any = np.isnan(table).any(axis=1)
    if np.isinf(table).any():
        raise ValueError(f"endog holds {np.isinf(table).sum()} infinite value(s); remove or replace them.")
    if given is not None:
        absent |= np.isnan(given)
    if missing == "raise":
        raise missing_error(absent.sum(), len(rows), weighted=given is not None)
    return rows[~absent], None if given is None else given[~absent]


def missing_error(absent: int, size: int, *, weighted: bool) -> ValueError:
    return ValueError(
        f"{absent} of {size} rows have a missing value (NaN, NA or masked) in the data"
        f'{" or weights" * weighted}; pass missing="drop" to leave them out.'
    )


@kernel
def _all_finite(values: Floats) -> bool:
    bad = 0
    for i in range(values.size):
        bad += not abs(values[i]) < math.inf
    return bad == 0


def _canonical_order(rows: Floats, weights: Floats | None) -> Indices:
    """Ties are ordered by weight, so that even the rounding is independent of the order of the rows."""
    return np.lexsort((*(() if weights is None else (weights,)), *np.atleast_2d(rows.T)[::-1]))


def _merge_rows(rows: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    order = _canonical_order(rows, weights)
    rows = rows[order] + 0.0
    firsts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)])
    totals = np.add.reduceat(np.ones(len(rows)) if weights is None else weights[order], firsts)
    return rows[firsts], totals / totals.sum()


def _extremes(values: Floats) -> tuple[float, float]:
    return float(np.minimum.reduce(values)), float(np.maximum.reduce(values))


@kernel
def _merge_ties(points: Floats, weights: Floats) -> int:
    """Move the distinct sorted points and their total weights to the front; return their number."""
    first_tie = 1
    while first_tie < points.size and points[first_tie] != points[first_tie - 1]:
        first_tie += 1
    last, lost = first_tie - 1, 0.0
    for i in range(first_tie, points.size):
        if points[i] == points[last]:
            # Kahan's summation: a million tied weights must still add up exactly.
            term = weights[i] - lost
            total = weights[last] + term
            weights[last], lost = total, (total - weights[last]) - term
        else:
            last += 1
            points[last], weights[last], lost = points[i], weights[i], 0.0
    return last + 1
