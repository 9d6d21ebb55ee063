"""Dealing the evidence into folds, once for all the candidates."""

from dataclasses import dataclass

import numpy as np

from rdens.choice.evidence import Evidence, Training
from rdens.numerics.arrays import Floats, Indices


@dataclass(eq=False)
class Folds:
    """Each fold has its `training` weights, and `tests`: the places, and after them the intervals, that it
    holds out. `shares` has the weight of every test, fold after fold."""

    training: list[Training]
    tests: list[Indices]
    shares: Floats


def deal(evidence: Evidence, count: int, rng: np.random.Generator | None = None) -> Folds:
    """Rows are dealt in turn, in sorted order; or with an `rng`, at random.

    In sorted order the folds barely change when a row is added, and a choice is steadier than by random ones.
    A fold is left out if it would leave too few distinct points to fit.
    """
    places, intervals = evidence.shares.size, evidence.whole.intervals
    counts = np.r_[evidence.counts, np.maximum(intervals * evidence.size, 1).round()]
    last = counts.cumsum() - np.arange(count)[:, None] - 1
    dealt, is_lone = last // count - (last - counts) // count, counts == 1
    if rng is not None:
        dealt[:, is_lone] = rng.permutation(is_lone.sum()) % count == np.arange(count)[:, None]
        dealt[:, ~is_lone] = rng.multinomial(counts[~is_lone].astype(int), np.full(count, 1 / count)).T
    held = dealt * (np.r_[evidence.shares, intervals] / counts)
    held = held[held.any(axis=1)]
    kept = (1 - np.eye(len(held))) @ held
    kept /= kept.sum(axis=1, keepdims=True)
    training = [
        Training(np.bincount(evidence.owners, row[:places], len(evidence.points)).astype(float), row[places:])
        for row in kept
    ]
    usable = [k for k, fold in enumerate(training) if sum(map(np.count_nonzero, fold)) > evidence.sample.ndim]
    held = held[usable]
    return Folds([training[k] for k in usable], list(map(np.flatnonzero, held)), held[held > 0])
