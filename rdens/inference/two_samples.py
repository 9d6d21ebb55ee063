"""A permutation test that two samples come from one distribution.

The statistic is the largest gap between the two fitted distribution functions, as in logcondens.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.problems import solve_problem
from rdens.data.observations import Observations
from rdens.data.sample import Sample, check_spread
from rdens.inference.bootstrap import is_string, passable, refitted
from rdens.inference.resampling import Plan, repeat, upper_pvalue
from rdens.laws.law import Law
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.statement import AS_GIVEN
from rdens.solvers.options import Options

PROBES = 128  # quantiles of the pooled fit, at which the gap is measured: it is then within about 1e-4
MOST_COUNTED = 10**9  # numpy's limit for dealing out counts


class PermutationTest(NamedTuple):
    statistic: float
    pvalue: float
    null_distribution: Floats


def permutation_test(pooled: Estimate, first_rows: int, plan: Plan) -> PermutationTest:
    """`pooled` is the fit to both samples, of which the first has the rows before `first_rows`.

    Both groups of every split are fitted by the pooled fit's model, which no permutation changes. So the
    level is exact, even where that model was chosen from the data.
    """
    data = pooled.statement.data
    if data.counted and data.nobs >= MOST_COUNTED:
        raise ValueError(f"The test takes fewer than {MOST_COUNTED:,} observations; got {data.nobs:,}.")
    splitter = _Splitter(pooled, first_rows)
    gap = splitter.gap(splitter.laws(splitter.observed))
    gaps = repeat(partial(_shuffled_laws, splitter), splitter.gap, data, plan, "Test")
    null = np.array([value for value in gaps if value is not None])
    sizes = [splitter.group(counts).effective_size for counts in splitter.both(splitter.observed)]
    root = math.sqrt(math.prod(sizes) / sum(sizes))
    return PermutationTest(root * gap, upper_pvalue(gap, null), root * null)


class _Splitter:
    """A split is the number of times that the first group holds each row, with the rows in sorted order."""

    def __init__(self, pooled: Estimate, first_rows: int) -> None:
        statement, self.pooled = pooled.statement, pooled
        # Points as they were given are fitted straight on their scale, which changes no probability.
        self.direct = statement.data.exact and statement.reading is AS_GIVEN
        data: Any = statement.scaled if self.direct else statement.data
        weights = np.ones(len(data.rows)) if data.row_weights is None else data.row_weights
        order = np.lexsort((weights, *np.atleast_2d(data.rows.T)))
        order = order[weights[order] > 0]
        self.data = replace(
            data, rows=data.rows[order], row_weights=None if data.row_weights is None else weights[order]
        )
        self.totals = (weights[order] if data.counted else np.ones(order.size)).astype(np.int64)
        self.observed = np.where(order < first_rows, self.totals, 0)
        self.labels = np.sort(self.observed)  # so that the rows' first order leaves no trace
        self.size, self.regularizer = int(self.observed.sum()), pooled.regularizer
        law: Any = pooled.scaled_law if self.direct else pooled.law
        self.probes = np.union1d(law.ppf(np.linspace(0, 1, PROBES)), law.jumps())
        self.is_string = is_string(pooled)
        self.options = Options(start=pooled.fit, progress=False)

    def shuffled(self, rng: np.random.Generator) -> np.ndarray:
        if self.data.counted:
            return rng.multivariate_hypergeometric(self.totals, self.size)
        return rng.permutation(self.labels)

    def both(self, first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return first, self.totals - first

    def group(self, counts: np.ndarray) -> Observations:
        data, kept = self.data, counts.nonzero()[0]
        weights = counts.astype(float) if data.counted else data.row_weights
        weights = None if weights is None else weights[kept]
        if self.direct:
            return Sample(data.rows[kept], weights, data.counted)
        return replace(data, rows=data.rows[kept], row_weights=weights)

    def laws(self, first: np.ndarray) -> list[Law]:
        return [self._law(self.group(counts)) for counts in self.both(first)]

    def gap(self, laws: list[Law]) -> float:
        return float(np.abs(laws[0].cdf(self.probes) - laws[1].cdf(self.probes)).max())

    def _law(self, data: Observations) -> Law:
        """The test's level does not rest on a certificate, so the direct fits go without."""
        if not self.direct:
            return refitted(self.pooled, data).law
        check_spread(data.rows[0], data.rows[-1])
        model = self.pooled.problem
        problem = Problem(data.points(), model.family, self.regularizer, model.bounds, model.grid)
        if self.is_string:
            problem = replace(problem, regularizer=passable(problem))
        return solve_problem(problem, self.options).law()


def _shuffled_laws(splitter: _Splitter, rng: np.random.Generator) -> list[Law]:
    return splitter.laws(splitter.shuffled(rng))
