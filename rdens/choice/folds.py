"""Dealing the evidence into folds, once for all the candidates."""

from dataclasses import dataclass

import numpy as np

from rdens.choice.evidence import Evidence
from rdens.numerics.arrays import Floats, Indices


@dataclass(eq=False)
class Folds:
    """`training` has a row of weights on the evidence's points for each fold, summing to 1.

    A test is a place that a fold holds out. Those of fold k run from `starts[k]` to before `starts[k + 1]`;
    each has the index of its place in `tested`, and its weight in `shares`.
    """

    training: Floats
    starts: Indices
    tested: Indices
    shares: Floats

    def __len__(self) -> int:
        return len(self.training)

    def tests(self, fold: int) -> slice:
        return slice(self.starts[fold], self.starts[fold + 1])


def deal(evidence: Evidence, count: int, rng: np.random.Generator) -> Folds:
    """Rows fall into `count` folds at random, in the points' own order, so the input's order does not matter.

    A fold is left out if it would leave too few distinct points to fit.
    """
    counts, single = evidence.counts.astype(np.int64), evidence.counts == 1
    held = np.zeros((count, counts.size))
    held[rng.permutation(single.sum()) % count, single] = 1
    held[:, ~single] = rng.multinomial(counts[~single], np.full(count, 1 / count)).T
    held *= evidence.shares / counts
    by_point = np.add.reduceat(held, np.flatnonzero(np.diff(evidence.owners, prepend=-1)), axis=1)
    training = (1 - np.eye(count)) @ by_point
    usable = (np.count_nonzero(training, axis=1) > evidence.sample.ndim) & held.any(axis=1)
    held, training = held[usable], training[usable]
    folds, tested = np.nonzero(held)
    starts = folds.searchsorted(np.arange(len(held) + 1))
    return Folds(training / training.sum(axis=1, keepdims=True), starts, tested, held[folds, tested])
