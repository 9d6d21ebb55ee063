"""What every kind of data supplies, whether it holds exact points or intervals."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from rdens.data.lattice import Lattice
from rdens.numerics.arrays import Floats

Ends = tuple[float | None, float | None]


class Observations(ABC):
    """Weighted rows. A `law` is any of the package's densities, in the units of the rows.

    `row_weights` are as the user gave them, zeros included; `counted` says that they are frequencies.
    Where the rows only stand for the data, `reduced` holds the data's `nobs` and effective size.
    """

    rows: Floats
    row_weights: Floats | None
    counted: bool
    names: tuple[str, ...] | None
    reduced: tuple[int, float] | None
    exact: ClassVar[bool]  # whether `points` is the same for every law

    @property
    @abstractmethod
    def ndim(self) -> int: ...

    @property
    @abstractmethod
    def extent(self) -> tuple[tuple[float, float], ...]:
        """The least and greatest finite value of positive weight, for each axis."""

    @property
    def seen(self) -> tuple[float, float]:
        """The range outside which no row could have been seen. A fit is conditional on it."""
        return -math.inf, math.inf

    @property
    def followed(self) -> tuple[float, float]:
        """The last finite end on each side that censoring leaves open; beyond it a fit only extrapolates."""
        return -math.inf, math.inf

    @abstractmethod
    def check(self) -> None:
        """Refuse one-dimensional data that do not determine a density."""

    @abstractmethod
    def within(self, bounds: tuple[Ends, ...]) -> "Observations":
        """The data with each interval cut to the bounds; a ValueError if an observation lies outside them."""

    @abstractmethod
    def points(self, law: Any = None) -> Any:
        """The data as a `Sample`, with each interval spread as `law` spreads it, or at its middle if None."""

    @abstractmethod
    def exact_part(self) -> Any:
        """The rows that are exact, as a `Sample`; None if there are none."""

    @abstractmethod
    def split_at(self, atoms: Floats) -> tuple[Floats, Self]:
        """The probability of each of these sorted values, and the data given that they avoid them all."""

    @abstractmethod
    def on(self, lattice: Lattice) -> "Observations":
        """The data as a fit on this lattice takes them."""

    @abstractmethod
    def log_likelihoods(self, law: Any) -> Floats:
        """For each row, the log-density at its point or the log-probability of its interval."""

    @abstractmethod
    def reweighted(self, row_weights: Floats) -> Self:
        """The same rows with these relative weights."""

    @abstractmethod
    def resample(self, rng: np.random.Generator) -> "Observations":
        """As many observations again, drawn from these with replacement."""

    @abstractmethod
    def kinds(self) -> dict[str, float]:
        """The number of observations of each kind that occurs."""

    @property
    @abstractmethod
    def empirical_name(self) -> str:
        """What `empirical` is: "empirical", "Kaplan-Meier", "Turnbull" or "histogram"."""

    @abstractmethod
    def empirical(self) -> tuple[Floats, Floats]:
        """The corners (x, F) of the distribution function that the data give without a model."""

    @abstractmethod
    def mapped(self, forward: Callable[[Floats], Floats]) -> "Observations":
        """The same data under an increasing function."""

    def _keeping(self, shares: Floats, total: float) -> Self:
        """With these `shares` of each row, which make a `total` share of the data."""
        data: Any = self
        weights = (
            self.row_weights
            if np.isin(shares, (0, 1)).all()
            else shares * (1 if self.row_weights is None else self.row_weights)
        )
        reduced = max(round(total * self.nobs), 2), max(total * self.effective_size, 2.0)
        return replace(
            data,
            rows=self.rows[shares > 0],
            row_weights=None if weights is None else weights[shares > 0],
            reduced=reduced if self.reduced or weights is not self.row_weights else None,
        )

    @property
    def weights_or_ones(self) -> Floats:
        """The `row_weights`, or 1 for each row if none were given."""
        return np.ones(len(self.rows)) if self.row_weights is None else self.row_weights

    @property
    def has_relative_weights(self) -> bool:
        """Whether the weights differ, and are neither counts nor those of a reduction."""
        return self.weighted[1] is not None and not self.counted and self.reduced is None

    @cached_property
    def weighted(self) -> tuple[Floats, Floats | None]:
        """The rows of positive weight, and weights that sum to 1 (None where all are equal)."""
        if self.row_weights is None:
            return self.rows, None
        weights = self.row_weights / self.row_weights.max()
        # Re-meshing amplifies rounding, so there the sum must not depend on the order of the rows.
        weights /= weights.sum() if self.ndim == 1 else np.sort(weights).sum()
        kept = weights > 0
        rows, weights = (self.rows, weights) if kept.all() else (self.rows[kept], weights[kept])
        return rows, None if weights.min() == weights.max() else weights

    @property
    def axis_names(self) -> tuple[str, ...]:
        return self.names or (("x",) if self.ndim == 1 else tuple(f"x{i + 1}" for i in range(self.ndim)))

    @property
    def nobs(self) -> float:
        """The sum of the frequencies, or else the number of rows of positive weight."""
        if self.reduced is not None:
            return self.reduced[0]
        if self.counted and self.row_weights is not None:
            return int(self.row_weights.sum())
        return len(self.weighted[0])

    @property
    def effective_size(self) -> float:
        """The sample size for tuning and intervals: Kish's, where weights are relative."""
        if self.reduced is not None:
            return self.reduced[1]
        weights = self.weighted[1]
        return self.nobs if weights is None or self.counted else min(1 / float(weights @ weights), self.nobs)

    @cached_property
    def sizes(self) -> tuple[int, float]:
        """What `reduced` holds, for rows that stand for these."""
        return int(self.nobs), self.effective_size

    def log_likelihood(self, law: Any) -> float:
        """`nobs` times the weighted mean of `log_likelihoods`."""
        values, weights = self.log_likelihoods(law), self.row_weights
        if weights is not None:
            weights = weights / weights.max()
            values, weights = values[weights > 0], weights[weights > 0]
        return self.nobs * float(np.average(values, weights=weights))

    def fitted_values(self, law: Any) -> Floats:
        """For each row, the density at its point or the probability of its interval."""
        return np.exp(self.log_likelihoods(law))
