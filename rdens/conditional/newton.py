"""Newton's method for a likelihood of several linear predictors, with a quadratic penalty on each block.

    maximise  sum_i w_i l_i(eta_i) - sum_b |coef_b|^2 / (2 variance_b),
    where     eta_ij = sum of coef_c x_ic over the columns c of output j.

Arrays have the rows along their last axis.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg

from rdens.conditional.features import Features, Term
from rdens.numerics.arrays import Floats, Indices

BATCH = 2500  # rows, so that a batch's arrays stay in the processor's cache
KEPT = 20_000  # rows whose features are worth their memory
HALVINGS = 30
ROUNDING = 1e-13  # of the objective


class Likelihood(Protocol):
    def values(self, eta: Floats) -> Floats:
        """Each row's log-likelihood, up to a constant."""

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats, Floats]:
        """`values`, their gradients (J, n), and the information (J, J, n)."""


class Part(NamedTuple):
    """Some `outputs` of a predictor that share their terms, and the kinds of term that they may have."""

    name: str
    outputs: tuple[int, ...]
    kinds: tuple[str, ...]


class Block(NamedTuple):
    """One term in every output of one part."""

    term: Term
    part: Part

    @property
    def size(self) -> int:
        return self.term.left.size * len(self.part.outputs)


@dataclass(frozen=True, eq=False)
class Predictor:
    """A function of the features with `width` outputs. `gains` is the log evidence for each block."""

    width: int
    blocks: Sequence[Block]
    variances: Floats
    coef: Floats
    gains: Floats

    @classmethod
    def zero(cls, width: int, blocks: Sequence[Block] = ()) -> "Predictor":
        size = sum(block.size for block in blocks)
        return cls(width, blocks, np.ones(len(blocks)), np.zeros(size), np.zeros(len(blocks)))

    @cached_property
    def columns(self) -> Indices:
        """The two features and the output of each coefficient."""
        columns = [
            (left, right, output)
            for term, part in self.blocks
            for output in part.outputs
            for left, right in zip(term.left.tolist(), term.right.tolist(), strict=True)
        ]
        return np.array(columns, int).reshape(-1, 3).T

    @cached_property
    def sizes(self) -> Indices:
        return np.array([block.size for block in self.blocks], int)

    @cached_property
    def groups(self) -> dict[int, Indices]:
        """The coefficients of each output that has some."""
        return {j: np.flatnonzero(self.columns[2] == j) for j in np.unique(self.columns[2]).tolist()}

    @property
    def precisions(self) -> Floats:
        return (1 / self.variances).repeat(self.sizes)

    @property
    def covariates(self) -> set[int]:
        return {k for block in self.blocks for k in block.term.covariates}

    def at(self, coef: Floats) -> "Predictor":
        moved = replace(self, coef=coef)
        moved.__dict__.update(columns=self.columns, sizes=self.sizes, groups=self.groups)
        return moved

    def design(self, features: Floats) -> dict[int, Floats]:
        left, right, _ = self.columns
        return {j: features[left[own]] * features[right[own]] for j, own in self.groups.items()}

    def __call__(self, features: Floats, design: dict[int, Floats] | None = None) -> Floats:
        eta = np.zeros((self.width, features.shape[1]))
        for j, rows in (design or self.design(features)).items():
            eta[j] = self.coef[self.groups[j]] @ rows
        return eta


class Batch(NamedTuple):
    rows: Indices
    features: Floats
    weights: Floats
    likelihood: Likelihood


@dataclass(frozen=True, eq=False)
class Batches:
    """Some `rows` of a problem, a batch at a time, so that memory does not grow with their number."""

    features: Features
    values: Floats
    weights: Floats
    likelihood: Callable[[Indices], Likelihood]
    rows: Indices

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._kept) if self.rows.size <= KEPT else self._made()

    @cached_property
    def total(self) -> float:
        return float(self.weights[self.rows].sum())

    @cached_property
    def _kept(self) -> list[Batch]:
        return list(self._made())

    def _made(self) -> Iterator[Batch]:
        for rows in np.array_split(self.rows, -(-self.rows.size // BATCH)):
            yield Batch(rows, self.features(self.values[:, rows]), self.weights[rows], self.likelihood(rows))


class Expansion(NamedTuple):
    """The penalised objective at a `predictor`, with its gradient and minus its Hessian."""

    predictor: Predictor
    value: float
    gradient: Floats
    hessian: Floats

    @property
    def evidence(self) -> float:
        """The log marginal likelihood, by Laplace's method."""
        return self.value - (np.linalg.slogdet(self.hessian)[1] - np.log(self.predictor.precisions).sum()) / 2

    def covariance(self) -> Floats:
        """The inverse Hessian. Censoring can curve the objective the wrong way, which is then reversed."""
        units = np.abs(self.hessian.diagonal()) ** -0.5
        scaled = self.hessian * units * units[:, None]
        try:
            inverse = linalg.cho_solve(linalg.cho_factor(scaled), np.eye(units.size))
        except linalg.LinAlgError:
            curvatures, axes = np.linalg.eigh(scaled)
            inverse = axes / np.maximum(np.abs(curvatures), 1e-10) @ axes.T
        return inverse * units * units[:, None]


def objective(predictor: Predictor, batches: Batches) -> float:
    fit = sum(batch.weights @ batch.likelihood.values(predictor(batch.features)) for batch in batches)
    return float(fit - predictor.precisions @ predictor.coef**2 / 2)


def expand(predictor: Predictor, batches: Batches) -> Expansion:
    groups, pull = predictor.groups, predictor.precisions * predictor.coef
    order = np.concatenate([np.empty(0, int), *groups.values()])
    value, gradient, upper = -pull @ predictor.coef / 2, -pull, np.zeros((order.size, order.size))
    for _, features, weights, likelihood in batches:
        design = predictor.design(features)
        values, slopes, information = likelihood.derivatives(predictor(features, design))
        value, first, weighted = value + weights @ values, 0, np.empty((order.size, weights.size))
        for j, rows in design.items():
            gradient[groups[j]] += rows @ (weights * slopes[j])
            last, stop = first + len(rows), 0
            for k in itertools.takewhile(j.__ge__, design):
                start, stop = stop, stop + len(design[k])
                np.multiply(design[k], weights * information[j, k], out=weighted[start:stop])
            upper[:last, first:last] += weighted[:last] @ rows.T
            first = last
    hessian = np.diag(predictor.precisions)
    hessian[np.ix_(order, order)] += np.triu(upper) + np.triu(upper, 1).T
    return Expansion(predictor, float(value), gradient, hessian)


def ascend(
    predictor: Predictor, batches: Batches, most: int, gain: float = 0.0, gap: float = 0.0
) -> tuple[Expansion, int]:
    """At `most` so many steps, and their number. It stops once a step would `gain` less than this, or the
    duality `gap` is smaller."""
    here = expand(predictor, batches)
    for count in range(most):
        step = here.covariance() @ here.gradient
        if step @ here.gradient <= 2 * gain or here.gradient**2 @ (1 / predictor.precisions) <= 2 * gap:
            return here, count
        trials = (predictor.at(here.predictor.coef + step / 2**k) for k in range(HALVINGS))
        floor = here.value - ROUNDING * (abs(here.value) + batches.total)
        # Where features are not kept, a pass costs nearly as much without derivatives as with them.
        hopeful = (
            trial for trial in trials if batches.rows.size > KEPT or objective(trial, batches) >= floor
        )
        expansions = (expand(trial, batches) for trial in hopeful)
        if (there := next((there for there in expansions if there.value >= floor), None)) is None:
            return here, count
        here = there
    return here, most


def without_each_row(found: Expansion, batches: Batches, left_out: Floats) -> Floats:
    """Each row's outputs after one Newton step of the fit without the weight `left_out` of that row.

    eta - (I - w L W)^-1 w L slope, where L is the covariance of the row's outputs, and W its information.
    """
    predictor, covariance, etas = found.predictor, found.covariance(), []
    groups, used = predictor.groups, list(predictor.groups)
    for rows, features, _, likelihood in batches:
        design = predictor.design(features)
        etas.append(eta := predictor(features, design))
        _, slopes, information = likelihood.derivatives(eta)
        leverage = np.empty((rows.size, len(used), len(used)))
        for a, j in enumerate(used):
            spread = covariance[:, groups[j]] @ design[j] * left_out[rows]
            for b, k in enumerate(used[: a + 1]):
                leverage[:, a, b] = leverage[:, b, a] = np.einsum("cn,cn->n", spread[groups[k]], design[k])
        kept = np.eye(len(used)) - leverage @ information[np.ix_(used, used)].T
        eta[used] -= np.linalg.solve(kept, leverage @ slopes[used].T[..., None])[..., 0].T
    return np.hstack(etas)
