"""Clusters at any scale: groups of points that valleys part, in some projection.

Every projection of a log-concave density has one mode. So a group is cut in two wherever a projection has a
significant valley, and each half is then searched afresh in its own scale. A plane may cut through a third
cluster on its way, so halves whose union has no valley are joined again.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rdens.arguments import state_model
from rdens.arrays import Flags, Floats, Indices
from rdens.data.sample import Sample
from rdens.data.ties import rounding_cells
from rdens.fitting.problems import solve_problem
from rdens.mixture.valleys import deepest_valley
from rdens.numerics.frame import box_frame, rounded_frame, standardise
from rdens.solvers.options import Options

TWINS = 1e-13  # values this close for their size were split by arithmetic; a far cluster's own are not
MOST_COPIES = 50_000  # of tied points; more only sharpen valleys that are already plain
SEARCHED = 2000  # points that choose a direction, which all then judge
DIRECTIONS = 12  # random ones for each dimension: in the plane, they are about 7 degrees apart
POLISHED, TURNS = 3, 3  # the best directions, and how often each is turned to the discriminant of its halves
# A valley beside a low peak shows only in larger samples than FEW. In smaller ones, a valley with a BROAD
# share of the points on each side is also judged by the likelihood, to which the high peak adds.
FEW, BROAD = 1000, 0.1
MOST_CLUSTERS = 30  # bounds the time that joining takes; data with more are heaped, not clustered


class Cloud(NamedTuple):
    """The data's `points`, with a copy for each tie; the same with the ties `spread`; and their `counts`."""

    points: Floats
    spread: Floats
    counts: Floats


class Cut(NamedTuple):
    """How far the evidence for a valley exceeds what chance gives, and the points beyond the valley."""

    excess: float
    beyond: Flags


def least_size(ndim: int) -> int:
    """The fewest observations that make a component: a simplex, and as many again and one more inside."""
    return 2 * ndim + 3


def cloud_of(sample: Sample, rng: np.random.Generator) -> Cloud:
    """Rounding leaves a valley between every two values, so each tie is spread over its cell."""
    size = sample.effective_size
    if sample.counted or sample.reduced is not None or sample.weighted[1] is None:
        points, weights = sample.distinct
        size = min(size, max(MOST_COPIES, len(points)))
        if sample.reduced is None and not all(map(_is_lattice, np.atleast_2d(points.T))):
            size = min(
                size, 1 / float(np.median(weights))
            )  # repeats of a value say nothing of the gaps around it
        copies = np.maximum(np.round(weights * size), 1).astype(int)
        points, weights = points.repeat(copies, axis=0), (weights / copies).repeat(copies)
    else:
        points, weights = sample.sorted_rows
    points = points.reshape(len(points), -1)
    spread = points - points[len(points) // 2] + np.column_stack([_dither(axis, rng) for axis in points.T])
    return Cloud(points, spread, weights * size)


def _is_lattice(column: Floats) -> bool:
    """Whether a third of the gaps between values are one step, to the digits that float32 keeps."""
    gaps = np.diff(np.unique(column))
    step = np.quantile(gaps, 0.4, method="lower")
    return bool(np.mean(np.abs(gaps - step) < 1e-3 * step) >= 1 / 3)


def _dither(column: Floats, rng: np.random.Generator) -> Floats:
    """Offsets that turn a column's ties into a frequency polygon, and an atom into a narrow peak."""
    values, places, ties = np.unique(column, return_inverse=True, return_counts=True)
    firsts = np.flatnonzero(np.diff(values, prepend=-np.inf) > TWINS * np.abs(values))
    widths, atoms = rounding_cells(values[firsts], np.add.reduceat(ties, firsts).astype(float))
    widths[atoms] = np.diff(values[firsts]).min() if atoms.any() else 0.0
    return widths[firsts.searchsorted(places, side="right") - 1] * rng.triangular(-1, 0, 1, column.size)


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
        groups[max(groups) + 1] = np.union1d(groups[a], groups[b])
        del groups[a], groups[b]
    return [*partitions, list(groups.values())]


def _apartness(cloud: Cloud, first: Indices, second: Indices, rng: np.random.Generator) -> float:
    union = np.union1d(first, second)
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
        if (
            broad.evidence > 0
            and (gain := _gain_by_cutting(x, counts, x > broad.cut) - chance_gain(counts.sum(), ndim)) > 0
        ):
            return Cut(gain, x > broad.cut)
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


def is_solid(points: Floats, counts: Floats) -> bool:
    """Whether the points can carry a component: enough of them, not mostly one, and in no plane."""
    ndim, size = points.shape[1], counts.sum()
    if size < least_size(ndim) - 1e-6 or not np.ptp(points, axis=0).all():
        return False
    if np.add.reduceat(counts, first_copies(points)).max() > 2 / 3 * size:
        return False
    z = (points - points[counts.argmax()]) / np.ptp(points, axis=0)
    z = (z - counts @ z / size) * np.sqrt(counts / size)[:, None]
    return bool(np.linalg.svd(z, compute_uv=False)[-1] > 1e-9)  # as thin as a fit's own cloud may be


def first_copies(points: Floats) -> Indices:
    """Where each run of equal points begins."""
    return np.flatnonzero(np.r_[True, (points[1:] != points[:-1]).any(axis=1)])


def whitening(points: Floats, counts: Floats) -> Floats:
    """The frame in which the points have mean 0 and unit covariance."""
    box = box_frame(points.min(axis=0), points.max(axis=0))
    return rounded_frame(box, standardise(points, box), counts)[0]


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
