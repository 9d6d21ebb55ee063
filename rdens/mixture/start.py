"""Where EM starts, which decides where it ends: a component never reaches beyond the points it starts on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.arrays import Flags, Floats, Indices
from rdens.data.sample import Sample
from rdens.fitting.mixture_estimate import MixtureEstimate
from rdens.mixture.clusters import Cloud, cloud_of, find_clusters, first_copies, is_solid, least_size
from rdens.mixture.gaussians import Division, divide, gaussian_log_density
from rdens.numerics.frame import robust_frame, standardise

TRIES = 6  # Gaussian mixtures for each choice; the best of them is rarely a poor local maximum
FAINT = 1e-4  # a smaller Gaussian posterior would only stretch a component's support
# A log-concave tail is at most exponential, so no point lies beyond about log(n) + d median radii.
# Strays lie STRAY times as far, and matter when they add DRAG to the mean radius, which a fit must keep.
STRAY, DRAG = 3.0, 0.25
CORE = 0.8  # a new component's share of the points that it starts on; the rest lets the old one span them
CENTRES = 12  # tried for it, at even quantiles


class Start(NamedTuple):
    """A row of posteriors at the distinct points for each component.

    The components numbered in `propped` start on too few points, or on a heap, and need a share of the rest.
    """

    posteriors: Floats
    propped: tuple[int, ...] = ()


def starts(sample: Sample, count: int | None, rng: np.random.Generator) -> Iterator[Start]:
    """Starts with `count` components, or with as many as there are clusters; the most promising first."""
    if count == 1 or (count is None and sample.effective_size < 2 * least_size(sample.ndim)):
        yield Start(np.ones((1, len(sample.distinct[0]))))
        return
    cloud = cloud_of(sample, rng)
    for posteriors, propped in _on_copies(cloud, count, rng):
        totals = np.add.reduceat(posteriors, first_copies(cloud.points), axis=1)
        yield Start(totals / totals.sum(axis=0), propped)


def with_a_core(mixture: MixtureEstimate, sample: Sample) -> Start:
    """The mixture's posteriors, with one more component on the densest half of the one that fits worst."""
    points, weights = sample.distinct
    joint = np.log(mixture.weights)[:, None] + [part.law.logpdf(points) for part in mixture.parts]
    posteriors, counts = posteriors_of(joint), weights * sample.effective_size
    worst = int(np.argmax(mixture.weights * [part.misfit.distance for part in mixture.parts]))
    rows = points.reshape(len(points), -1)
    core = CORE * posteriors[worst] * _densest_half(rows, posteriors[worst] * counts)
    posteriors[worst] -= core
    posteriors = _without_faint(np.vstack((posteriors, core)))
    solid = [is_solid(rows[row > 0], (row * counts)[row > 0]) for row in posteriors]
    return Start(posteriors, tuple(k for k in range(len(solid)) if not solid[k]))


def posteriors_of(joint: Floats) -> Floats:
    """From log weights times densities, a row for each component; equal where every density is 0."""
    return special.softmax(np.where((joint == -np.inf).all(axis=0), 0.0, joint), axis=0)


def _densest_half(points: Floats, counts: Floats) -> Flags:
    """A heap of a tenth or more; else the smallest ball that holds half, among some about the points."""
    if counts.max() > counts.sum() / 10:
        return counts == counts.max()
    z = _rounded(points, counts)
    centres = counts.cumsum().searchsorted(counts.sum() * (np.arange(CENTRES) + 0.5) / CENTRES)
    radii = (_distances(z, z[centre]) for centre in centres)
    balls = ((np.quantile(r, 0.5, weights=counts, method="inverted_cdf"), r) for r in radii)
    least, distances = min(balls, key=lambda ball: ball[0])
    return distances <= least


def props(sample: Sample, start: Start) -> Floats:
    """The least posterior of each component at each distinct point.

    A propped one gets a few observations' worth of the points nearest to its heaviest, enough to fill the
    space, so that it cannot collapse.
    """
    points, weights = sample.distinct
    rows, counts = points.reshape(len(points), -1), weights * sample.effective_size
    floors, least = np.zeros(start.posteriors.shape), least_size(sample.ndim)
    for k in start.propped:
        z = _rounded(rows, counts)
        nearest = _distances(z, z[np.argmax(start.posteriors[k] * counts)]).argsort(kind="stable")[1:]
        size = counts[nearest].cumsum().searchsorted(2 * least) + 1
        while size < nearest.size and not is_solid(rows[nearest[:size]], counts[nearest[:size]]):
            size *= 2
        floors[k, nearest[:size]] = min(least / counts[nearest[:size]].sum(), 0.5)
    return floors


def _rounded(points: Floats, counts: Floats) -> Floats:
    """The points in the frame where their bulk is round. Those of tiny weight say nothing of its shape."""
    bulk = points[counts >= counts.mean() / 100]
    return standardise(points, robust_frame(bulk if is_solid(bulk, np.ones(len(bulk))) else points))


def _distances(z: Floats, centre: Floats | float) -> Floats:
    return np.hypot.reduce(z - centre, axis=1, initial=0.0)


def _on_copies(cloud: Cloud, count: int | None, rng: np.random.Generator) -> Iterator[Start]:
    partitions = find_clusters(cloud, rng)
    for cores in partitions:
        if count not in (None, len(cores), len(cores) + 1):
            continue
        groups, strays = _completed(cloud, cores), _strays(cloud, cores)
        if strays.any() and count != len(groups):
            yield Start(np.vstack((_overlapping(cloud, groups, strays) * ~strays, strays)), (len(groups),))
        if count != len(groups) + 1:
            yield Start(_overlapping(cloud, groups, strays))
    if count is not None:
        groups = _completed(cloud, partitions[0 if count > len(partitions[0]) else -1])
        for tries in (TRIES, *[1] * TRIES):
            yield Start(_subdivided(cloud, groups, count, tries, rng))


def _strays(cloud: Cloud, groups: list[Indices]) -> Flags:
    """Points in no group, and those so far from theirs that they would drag its density off the rest."""
    strays = np.ones(len(cloud.counts), bool)
    for group in groups:
        points, counts = cloud.spread[group], cloud.counts[group]
        radii = _distances(_rounded(points, counts), 0.0)
        median = np.quantile(radii, 0.5, weights=counts, method="inverted_cdf")
        far = radii > STRAY * (math.log(counts.sum()) + points.shape[1]) * median
        drags = counts[far] @ radii[far] > DRAG * counts[~far] @ radii[~far]
        strays[group] = far & (drags and is_solid(cloud.points[group[~far]], counts[~far]))
    return strays


def _overlapping(cloud: Cloud, groups: list[Indices], strays: Flags) -> Floats:
    """Half a point's own group, and half the posteriors of Gaussians with the groups' moments."""
    own = np.array([np.bincount(group, minlength=len(strays)) for group in groups], float)
    joint = _gaussian_joint(cloud, [group[~strays[group]] for group in groups])
    return _without_faint(own + special.softmax(joint, axis=0) * ~strays)


def _completed(cloud: Cloud, groups: list[Indices]) -> list[Indices]:
    """The groups, with each point that is in none added to the likeliest."""
    labels = _gaussian_joint(cloud, groups).argmax(axis=0)
    for k, group in enumerate(groups):
        labels[group] = k
    return [np.flatnonzero(labels == k) for k in range(len(groups))]


def _gaussian_joint(cloud: Cloud, groups: list[Indices]) -> Floats:
    _, points, counts = cloud
    return np.array(
        [math.log(counts[g].sum()) + gaussian_log_density(points, points[g], counts[g]) for g in groups]
    )


def _subdivided(
    cloud: Cloud, groups: list[Indices], count: int, tries: int, rng: np.random.Generator
) -> Floats:
    """Give one more component at a time to the group whose Gaussian mixture gains most by it."""

    def best(group: Indices, parts: int) -> Division:
        divisions = (divide(cloud.spread[group], cloud.counts[group], parts, rng) for _ in range(tries))
        return max(divisions, key=lambda division: division.log_likelihood)

    chosen = [divide(cloud.spread[group], cloud.counts[group], 1, rng) for group in groups]
    offers: dict[int, Division] = {}
    for _ in range(count - len(groups)):
        offers = {
            k: offers.get(k) or best(group, len(chosen[k].posteriors) + 1) for k, group in enumerate(groups)
        }
        k = max(offers, key=lambda k: offers[k].log_likelihood - chosen[k].log_likelihood)
        chosen[k] = offers.pop(k)
    rows = []
    for group, (_, shares) in zip(groups, chosen, strict=True):
        rows.append(np.zeros((len(shares), len(cloud.counts))))
        rows[-1][:, group] = shares
    return _without_faint(np.vstack(rows))


def _without_faint(posteriors: Floats) -> Floats:
    kept = np.where(posteriors >= FAINT, posteriors, 0.0)
    return kept / kept.sum(axis=0)
