"""Clusters at any scale: groups of points that valleys part, in some projection.

Every projection of a log-concave density has one mode. So a group is cut in two wherever a projection has a
significant valley, and each half is then searched afresh in its own scale. A plane may cut through a third
cluster on its way, so halves whose union has no valley are joined again.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rdens.choice.problems import solve_problem
from rdens.data.sample import Sample
from rdens.mixture.groups import Cloud, is_solid, least_size, whitening
from rdens.numerics.arrays import Flags, Floats, Indices, kernel, leaf_kernel
from rdens.numerics.mesh.frame import standardise
from rdens.problem.arguments import state_model
from rdens.solvers.options import Options

SEARCHED = 2000  # points that choose a direction, which all then judge
DIRECTIONS = 12  # random ones for each dimension: in the plane, they are about 7 degrees apart
POLISHED, TURNS = 3, 3  # the best directions, and how often each is turned to the discriminant of its halves
# A valley beside a low peak shows only in larger samples than FEW. In smaller ones, a valley with a BROAD
# share of the points on each side is also judged by the likelihood, to which the high peak adds.
FEW, BROAD = 1000, 0.1
MOST_CLUSTERS = 30  # bounds the time that joining takes; data with more are heaped, not clustered
GROWTH = 1.5  # from one size of window or stretch to the next; finer steps add under 5% to the evidence
CHANCES = 1.8  # times the log of the number of places; by simulation, short stretches then win no more often


class Cut(NamedTuple):
    """How far the evidence for a valley exceeds what chance gives, and the points beyond the valley."""

    excess: float
    beyond: Flags


def find_clusters(cloud: Cloud, rng: np.random.Generator) -> list[list[Indices]]:
    """Partitions of the cloud, from the one that its valleys give down to a single group.

    They leave out any part that lies beyond a valley but cannot carry a component, such as a heap of ties.
    """
    whole = np.arange(len(cloud.counts))
    groups, pending = list[Indices](), [whole]
    while pending:
        group = pending.pop(0)
        cut = best_cut(cloud, group, rng)
        if cut.excess > 0 and len(groups) + len(pending) + 2 <= MOST_CLUSTERS:
            pending += [group[cut.beyond], group[~cut.beyond]]
        elif is_solid(cloud.points[group], cloud.counts[group]):
            groups.append(group)
    return _join(cloud, dict(enumerate(groups or [whole])), rng)


def _join(cloud: Cloud, groups: dict[int, Indices], rng: np.random.Generator) -> list[list[Indices]]:
    """Join the two groups that are least apart, again and again; keep the partitions that are all apart."""
    excesses: dict[tuple[int, int], float] = {}
    partitions: list[list[Indices]] = []
    while len(groups) > 1:
        pairs = list(combinations(groups, 2))
        for a, b in pairs:
            if (a, b) not in excesses:
                excesses[a, b] = _apartness(cloud, groups[a], groups[b], rng)
        a, b = min(pairs, key=excesses.__getitem__)
        # Each further cluster was one more chance of a false valley.
        if partitions or excesses[a, b] > math.log(len(groups) - 1):
            partitions.append(list(groups.values()))
        groups[max(groups) + 1] = np.sort(np.r_[groups[a], groups[b]])
        del groups[a], groups[b]
    return [*partitions, list(groups.values())]


def _apartness(cloud: Cloud, first: Indices, second: Indices, rng: np.random.Generator) -> float:
    union = np.sort(np.r_[first, second])  # np.union1d hashes, which is far slower
    return best_cut(cloud, union, rng, np.isin(union, first)).excess


def best_cut(cloud: Cloud, group: Indices, rng: np.random.Generator, halves: Flags | None = None) -> Cut:
    """The deepest valley in any projection; given `halves`, in those near their discriminant."""
    counts, ndim = cloud.counts[group], cloud.points.shape[1]
    least = least_size(ndim)
    if group.size < 2 * least:
        return Cut(-math.inf, np.zeros(group.size, bool))
    frame = whitening(cloud.spread[group], counts)
    z = standardise(cloud.spread[group], frame)
    if ndim == 1:
        x = z[:, 0]
    else:
        ways = _directions(z, counts, frame, rng) if halves is None else [_discriminant(z, counts, halves)]
        x = z @ _best_direction(z, counts, ways, rng)
    valley = deepest_valley(x, counts, least)
    excess = valley.evidence - chance_evidence(counts.sum(), ndim)
    if excess <= 0 and counts.sum() <= FEW:
        broad = deepest_valley(x, counts, max(least, int(BROAD * x.size)))
        gain = _gain_by_cutting(x, counts, x > broad.cut) if broad.evidence > 0 else 0.0
        if gain > (chance := chance_gain(counts.sum(), ndim)):
            return Cut(gain - chance, x > broad.cut)
    return Cut(excess, x > valley.cut)


def _gain_by_cutting(x: Floats, counts: Floats, beyond: Flags) -> float:
    """The log-likelihood of two log-concave densities, less that of one that may have heavy tails."""

    def log_likelihood(side: Flags, alpha: float) -> float:
        problem = state_model(Sample(x[side], counts[side]), alpha).problem()
        log_f = solve_problem(problem, Options()).law().logpdf(x[side])
        return float(counts[side] @ (log_f + math.log(counts[side].sum() / counts.sum())))

    single = max(log_likelihood(beyond | True, alpha) for alpha in (1.0, 0.5))
    return log_likelihood(beyond, 1.0) + log_likelihood(~beyond, 1.0) - single


def chance_gain(size: float, ndim: int) -> float:
    """By simulation, exceeded by under 1% of samples with one mode."""
    return math.log(size) + (6.5 if ndim == 1 else 9.5)


def chance_evidence(size: float, ndim: int) -> float:
    """By simulation, exceeded by 1% of normal or skewed samples or fewer, and by about 4% of flat ones.

    The search over directions adds 3.
    """
    return 0.7 * math.log(size) + (0.5 if ndim == 1 else 3.5)


def _directions(z: Floats, counts: Floats, frame: Floats, rng: np.random.Generator) -> list[Floats]:
    """The data's own axes, their principal axes, those of the third and fourth moments, and random ones."""
    axes = np.linalg.inv(frame[1:] / np.abs(frame[1:]).max(axis=1, keepdims=True)).T
    principal = np.linalg.svd(axes / np.linalg.norm(axes, axis=1, keepdims=True))[2]
    weighted = z.T * counts * np.einsum("pi,pi->p", z, z)
    random = rng.standard_normal((DIRECTIONS * len(axes), len(axes)))
    return [*axes, *principal, weighted.sum(axis=1), *np.linalg.eigh(weighted @ z)[1].T, *random]


def _best_direction(z: Floats, counts: Floats, starts: list[Floats], rng: np.random.Generator) -> Floats:
    least = least_size(z.shape[1])
    if len(z) > SEARCHED:
        few = rng.choice(len(z), SEARCHED, replace=False)
        z, counts = z[few], counts[few]
    tried = [(deepest_valley(z @ way, counts, least), way) for way in starts]
    for valley, way in sorted(tried, key=lambda pair: -pair[0].evidence)[:POLISHED]:
        for _ in range(TURNS):
            if valley.evidence > 0:
                way = _discriminant(z, counts, z @ way > valley.cut)
                valley = deepest_valley(z @ way, counts, least)
                tried.append((valley, way))
    return max(tried, key=lambda pair: pair[0].evidence)[1]


def _discriminant(z: Floats, counts: Floats, halves: Flags) -> Floats:
    """Fisher's direction, which for whitened points is that between the halves' means."""
    return np.average(z[halves], 0, counts[halves]) - np.average(z[~halves], 0, counts[~halves])


class Valley(NamedTuple):
    """`evidence` is a log-likelihood ratio; `cut` is the middle of the valley's widest gap."""

    evidence: float
    cut: float


def deepest_valley(x: Floats, counts: Floats, least: int) -> Valley:
    """Each side of the valley keeps at least `least` of the points, which stand for `counts` observations.

    A log-concave density has one mode, so no window can be sparser than both the stretch to its left and the
    stretch to its right. The evidence against that is the lesser of two binomial log-likelihood ratios, at
    the best of many windows and stretches. Each ratio is reduced with the log of the number of disjoint
    places of its size, since short ones have more chances. Sizes are counted in observations, so no scale is
    preferred.
    """
    order = x.argsort()
    x, counts = x[order], counts[order]
    evidence, first, last = _scan(x, counts.cumsum() - counts / 2, least)
    if evidence == 0:
        return Valley(0.0, math.nan)
    widest = first + np.diff(x[first : last + 1]).argmax()
    return Valley(evidence, x[widest] + (x[widest + 1] - x[widest]) / 2)


@kernel
def _scan(x: Floats, ranks: Floats, least: int) -> tuple[float, int, int]:
    """The best evidence, and its window's ends. Wide windows go first, and let most others be skipped."""
    best, ends, size = 0.0, (0, 0), x.size // 3
    while size >= 1:
        for first in range(least - 1, x.size - least - size + 1, size // 4 + 1):
            last = first + size
            left = _best_stretch(x, ranks, first, last, -1, least, best)
            if left > best:
                both = min(left, _best_stretch(x, ranks, last, first, 1, least, best))
                if both > best:
                    best, ends = both, (first, last)
        size = int(size / GROWTH)
    return best, ends[0], ends[1]


@leaf_kernel
def _best_stretch(
    x: Floats, ranks: Floats, edge: int, other: int, way: int, least: int, floor: float
) -> float:
    """The most evidence, if it is over `floor`, that a stretch from one edge is denser than the window."""
    inside, width = abs(ranks[edge] - ranks[other]), abs(x[edge] - x[other])
    room, size, best = edge if way < 0 else x.size - 1 - edge, least - 1, floor
    while True:
        end = edge + way * min(size, room)
        beside, length = abs(ranks[end] - ranks[edge]), abs(x[end] - x[edge])
        excess = beside * width / length - inside
        # Were the stretch's density known exactly, the evidence would still be below excess^2 / (2 inside).
        if 0.0 < excess < math.inf and excess * excess > 2.0 * inside * best:
            mean = (inside + beside) / (width + length)
            ratio = inside * math.log(inside / width / mean) + beside * math.log(beside / length / mean)
            best = max(best, ratio - CHANCES * math.log(ranks[-1] / (inside + beside)))
        if size >= room:
            return best
        size = int(size * GROWTH) + 1
