"""Permutation tests that two samples come from one distribution."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.problems import solve_problem
from rdens.data.empirical import levels_at
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.sample import Sample, check_spread
from rdens.inference.bootstrap import is_string, passable
from rdens.inference.resampling import Plan, repeat, upper_pvalue
from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, Indices
from rdens.problem.convex import Problem
from rdens.solvers.options import Options

PROBES = 128  # quantiles of the pooled fit, at which the gap is measured: it is then within about 1e-4
MOST_COUNTED = 10**9  # numpy's limit for dealing out counts
WAVES = np.pi * np.arange(1, 4)
# Of the rank and its three cosines. They fall off as Anderson and Darling's do, and the first two overlap.
EMPHASIS = np.array([4, 2, 2, 1]) / 9


class PermutationTest(NamedTuple):
    statistic: float
    pvalue: float
    null_distribution: Floats


class Splits:
    """A split is the number of times that the first group holds each row, with the rows in sorted order."""

    def __init__(self, data: Any, first_rows: int) -> None:
        if data.counted and data.nobs >= MOST_COUNTED:
            raise ValueError(f"The test takes fewer than {MOST_COUNTED:,} observations; got {data.nobs:,}.")
        weights = data.weights_or_ones
        order = np.lexsort((weights, *np.atleast_2d(data.rows.T)))
        order = order[weights[order] > 0]
        self.weights = weights[order]
        self.data = replace(data, rows=data.rows[order], row_weights=self.weights)
        self.totals = (self.weights if data.counted else np.ones(order.size)).astype(np.int64)
        self.observed = np.where(order < first_rows, self.totals, 0)
        self._labels = np.sort(self.observed)  # so that the rows' first order leaves no trace

    def test(
        self, prepare: Callable[[Indices], Any], measure: Callable[[Any], float], plan: Plan
    ) -> PermutationTest:
        """The statistic of a split is measure(prepare(split)). One that cannot be prepared is left out."""
        values = repeat(partial(self._shuffled, prepare), measure, self.data, plan, "Test")
        statistic, null = measure(prepare(self.observed)), np.array([v for v in values if v is not None])
        return PermutationTest(statistic, upper_pvalue(statistic, null), null)

    def _shuffled(self, prepare: Callable[[Indices], Any], rng: np.random.Generator) -> Any:
        if self.data.counted:
            return prepare(rng.multivariate_hypergeometric(self.totals, self.observed.sum()))
        return prepare(rng.permutation(self._labels))


def gap_test(pooled: Estimate, first_rows: int, plan: Plan) -> PermutationTest:
    """The largest gap between the two fitted distribution functions, as in logcondens.

    `pooled` is a named model's fit to both samples. The level is exact if their rows are exchangeable.
    """
    gaps = _Gaps(pooled, Splits(pooled.statement.scaled, first_rows))
    return gaps.splits.test(gaps.laws, gaps.statistic, plan)


class _Gaps:
    """The fits are made on their scale. The level does not rest on a certificate, so they have none."""

    def __init__(self, pooled: Estimate, splits: Splits) -> None:
        self.pooled, self.splits, self.is_string = pooled, splits, is_string(pooled)
        self.probes = pooled.scaled_law.ppf(np.linspace(0, 1, PROBES))  # type: ignore[attr-defined]
        first, both = splits.observed.sum(), splits.totals.sum()
        self.root = math.sqrt(first * (1 - first / both))

    def laws(self, first: Indices) -> list[Law]:
        return [self._law(first), self._law(self.splits.totals - first)]

    def statistic(self, laws: list[Law]) -> float:
        return self.root * float(np.abs(laws[0].cdf(self.probes) - laws[1].cdf(self.probes)).max())

    def _law(self, counts: Indices) -> Law:
        data, kept, model = self.splits.data, counts.nonzero()[0], self.pooled.problem
        check_spread(*data.rows[kept[[0, -1]]])
        sample = Sample(data.rows[kept], counts[kept].astype(float) if data.counted else None, data.counted)
        problem = Problem(sample, model.family, self.pooled.regularizer, model.bounds, model.grid)
        if self.is_string:
            problem = replace(problem, regularizer=passable(problem))
        return solve_problem(problem, Options(start=self.pooled.fit, progress=False)).law()


def rank_test(pooled: Observations, first_rows: int, plan: Plan) -> PermutationTest:
    """A score test for a smooth tilt of the pooled ranks, which needs no fit.

    Each split is standardised by its own variance. So the level is exact for exchangeable rows, and still
    holds where the groups differ in their weights, censoring or windows (Neuhaus, 1993).
    """
    splits = Splits(pooled, first_rows)
    scores, weights = _scores(splits.data, *pooled.empirical()), splits.weights / splits.totals
    products = (scores[:, :, None] * scores[:, None]).reshape(len(scores), -1)
    terms = weights[:, None] * np.column_stack((scores, products, weights[:, None] * products))
    totals = _parted(splits.totals @ terms)
    return splits.test(terms.T.dot, partial(_standardised, totals, np.linalg.pinv(totals[1], 1e-10)), plan)


def _scores(data: Any, x: Floats, levels: Floats) -> Floats:
    """For each row and each function of the rank, its mean over the row's cell less that over its window."""
    rows = data.rows if isinstance(data, IntervalSample) else np.column_stack((data.rows, data.rows))
    ranks = levels_at(x, levels, rows)
    ranks[:, 0] = np.where(rows[:, 0] == rows[:, 1], levels_at(x, levels, rows[:, 0], "left"), ranks[:, 0])
    low, high = ranks.T[2:] if rows.shape[1] > 2 else ([0.0], [1.0])
    return _means(*ranks.T[:2], *levels[[0, -1]]) - _means(np.array(low), np.array(high), *levels[[0, -1]])


def _means(lower: Floats, upper: Floats, first: float, last: float) -> Floats:
    """The cosines span the ranks that the data tell apart, from `first` to `last`, and are level beyond."""
    ends = np.array([lower - 1e-9, upper + 1e-9])[..., None]
    inside, length = ends.clip(first, last), max(last - first, 1e-9)
    waves = np.sin(WAVES * (inside - first) / length) * length / WAVES
    waves += (ends - inside) * np.where(ends > last, np.cos(WAVES), 1.0)
    return np.column_stack(((lower + upper) / 2, (waves[1] - waves[0]) / (ends[1] - ends[0])))


def _parted(sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The scores' total, their information, and their variance under the weights."""
    information, variance = sums[EMPHASIS.size :].reshape(2, EMPHASIS.size, -1)
    return sums[: EMPHASIS.size], information, variance


def _standardised(totals: tuple[Floats, Floats, Floats], inverse: Any, sums: Floats) -> float:
    """The first group's scores, less the share that it has of the pooled ones."""
    scores, information, variance = _parted(sums)
    shares = information @ inverse
    excess = scores - shares @ totals[0]
    variances = np.diag(variance - 2 * shares @ variance + shares @ totals[2] @ shares.T)
    return math.sqrt(EMPHASIS @ (excess**2 / np.maximum(variances, 1e-12 * totals[2].trace() + 1e-300)))
