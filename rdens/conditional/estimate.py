"""A response's law given covariates: fit each member, weigh them by their scores, and certify them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from scipy import special

from rdens.conditional.blend import Blend, known
from rdens.conditional.certificate import ConditionalCertificate
from rdens.conditional.features import Features
from rdens.conditional.laws import RowLaws, Tilted
from rdens.conditional.members import TELLING, LocatedMember, Member, Rows
from rdens.conditional.newton import BATCH, KEPT, Predictor
from rdens.conditional.response import Response
from rdens.conditional.table import Table
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.progress import progress_bar
from rdens.solvers.options import Options

TOL, MAXITER = 1e-8, 100
LEAST_WEIGHT = 0.03  # a lighter member gains nothing for its time
STRAY = 1e-6  # the plain member's least weight, which bounds the loss on a row that breaks a tight relation
EM_STEPS = 100
WORST = -1e4  # stands for the score of a row that rounding rules out


@dataclass(eq=False)
class Conditional:
    """The `members` with their `weights`. The first is the plain one, which also gives every atom its mass.

    Methods take `values` as a `Table` holds them. `score` is the mean log score of rows left out in turn.
    """

    table: Table
    members: list[Member]
    weights: Floats
    score: float
    tol: float = TOL

    @property
    def response(self) -> Response:
        return self.members[0].rows.response

    @cached_property
    def certificate(self) -> ConditionalCertificate:
        return ConditionalCertificate(self.members, self.tol)

    @cached_property
    def _features(self) -> Features:
        predictors = (predictor for member in self.members for predictor in member.predictors)
        return self.members[0].rows.features.only(block.term for own in predictors for block in own.blocks)

    def laws(self, values: Floats) -> Blend:
        features = self._features(values)
        plain, *others = (member.laws(features) for member in self.members)
        return Blend(cast(Tilted, plain), others, self.weights, self.response.atoms, self.response.lattice)

    def batches(self, values: Floats) -> Iterator[tuple[slice, Blend]]:
        for first in range(0, values.shape[1], BATCH):
            yield slice(first, first + BATCH), self.laws(values[:, first : first + BATCH])

    def evaluate(
        self, method: Callable[[Blend, Floats, Indices], Floats], x: Floats, values: Floats
    ) -> Floats:
        """A method of `Blend` at x, which has a column for each row."""
        out = np.empty(x.shape)
        for rows, laws in self.batches(values):
            own = x[:, rows]
            found = known(method.__get__(laws), own.flatten(), np.tile(np.arange(laws.size), len(x)))
            out[:, rows] = found.reshape(own.shape)
        return out

    def log_likelihoods(self, ends: Floats, values: Floats) -> Floats:
        """The score of each row's response, given as `four_ends` gives it."""
        return np.concatenate(
            [[], *(laws.log_likelihoods(ends[:, rows]) for rows, laws in self.batches(values))]
        )

    def sample(self, values: Floats, rng: np.random.Generator) -> Floats:
        """One draw for each row; of a category, its code."""
        return self.evaluate(Blend.ppf, rng.random((1, values.shape[1])), values)[0]

    def contributions(self) -> dict[tuple[int, ...], tuple[float, list[str]]]:
        """For each covariate, and each pair that has terms: their log evidence, averaged over the members,
        and the parts of the law that they change. The strongest comes first."""
        found: dict = {(k,): (0.0, []) for k in range(len(self.table.names))}
        for member, weight in zip(self.members, self.weights, strict=True):
            for predictor in member.predictors:
                for (term, part), gain in zip(predictor.blocks, predictor.gains, strict=True):
                    total, parts = found.get(term.covariates, (0.0, []))
                    found[term.covariates] = total + weight * gain, list(dict.fromkeys([*parts, part.name]))
        return dict(sorted((item for item in found.items() if item[0]), key=lambda item: -item[1][0]))


def rows_of(response: Response, table: Table, whole: bool = False) -> Rows:
    """A large sample chooses its terms on a fixed random part. If `whole`, a row's counts are copies."""
    weights = response.weights
    chosen = np.flatnonzero(weights > 0)
    if chosen.size > KEPT:
        chosen = np.sort(np.random.default_rng(0).choice(chosen, KEPT, replace=False))
    left_out = np.minimum(weights, 1.0) if response.data.counted and not whole else weights
    return Rows(response, Features(table, weights), table.values, chosen, left_out)


def fit_conditional(response: Response, table: Table, options: Options, whole: bool = False) -> Conditional:
    """The caller must look at whether its certificate has passed."""
    rows, frames, tol = rows_of(response, table, whole), response.frames(), options.tol or TOL
    with progress_bar(options.progress, "Fitting", "step", len(frames) + 2) as advance:
        members = [Member(rows)]
        plain = cast(Tilted, members[0].choose())
        scores = [_scores(members[0], plain, [])]
        for frame in frames:
            advance()
            own = _scores(member := LocatedMember(rows, frame), plain, [member.choose()])
            lead = response.weights[rows.chosen] @ (own - scores[0])
            if members[0].tilt.blocks or (member.location.covariates and lead > TELLING):
                members.append(member)
                scores.append(own)
        advance()
        weights, score = _weigh(np.array(scores), response.weights[rows.chosen])
        if not (weights[0] or response.atoms.size):
            members[0].tilt = Predictor.zero(members[0].tilt.width)
        weights = (1 - STRAY) * weights + STRAY * (np.arange(weights.size) == 0)
        kept = [0, *1 + np.flatnonzero(weights[1:])]
        for k in kept:
            members[k].finish(options.maxiter or MAXITER, tol)
        advance()
    return Conditional(table, [members[k] for k in kept], weights[kept], score, tol)


def _scores(member: Member, plain: Tilted, others: list[RowLaws]) -> Floats:
    """Of each chosen row when left out."""
    response, chosen = member.rows.response, member.rows.chosen
    alone = Blend(plain, others, np.eye(1 + len(others))[-1], response.atoms, response.lattice)
    return np.nan_to_num(alone.log_likelihoods(response.ends[:, chosen]), nan=WORST, neginf=WORST)


def _weigh(scores: Floats, counts: Floats) -> tuple[Floats, float]:
    """The weights of the average with the best score, by EM, and that score."""
    ratios, weights = special.softmax(scores, axis=0), np.full(len(scores), 1 / len(scores))
    for _ in range(EM_STEPS):
        weights *= ratios @ (counts / (weights @ ratios)) / counts.sum()
    weights *= weights >= LEAST_WEIGHT
    weights /= weights.sum()
    return weights, float(np.average(special.logsumexp(scores, 0, weights[:, None]), weights=counts))
