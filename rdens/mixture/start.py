"""Where EM starts, which decides where it ends: a component never reaches beyond the points it starts on."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from rdens.data.sample import Sample
from rdens.mixture.clusters import find_clusters
from rdens.mixture.gaussians import Division, divide, gaussian_log_density
from rdens.mixture.groups import Cloud, cloud_of, distances_from, first_copies, is_solid, least_size, rounded
from rdens.numerics.arrays import Flags, Floats, Indices

TRIES = 6  # Gaussian mixtures for each choice; the best of them is rarely a poor local maximum
FAINT = 1e-4  # a smaller Gaussian posterior would only stretch a component's support
# A log-concave tail is at most exponential, so no point lies beyond about log(n) + d median radii.
# Strays lie STRAY times as far, and matter when they add DRAG to the mean radius, which a fit must keep.
STRAY, DRAG = 3.0, 0.25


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


def props(sample: Sample, start: Start) -> Floats:
    """The least posterior of each component at each distinct point.

    A propped one gets a few observations' worth of the points nearest to its heaviest, enough to fill the
    space, so that it cannot collapse.
    """
    points, weights = sample.distinct
    rows, counts = points.reshape(len(points), -1), weights * sample.effective_size
    floors, least = np.zeros(start.posteriors.shape), least_size(sample.ndim)
    for k in start.propped:
        z = rounded(rows, counts)
        nearest = distances_from(z, z[np.argmax(start.posteriors[k] * counts)]).argsort(kind="stable")[1:]
        size = counts[nearest].cumsum().searchsorted(2 * least) + 1
        while size < nearest.size and not is_solid(rows[nearest[:size]], counts[nearest[:size]]):
            size *= 2
        floors[k, nearest[:size]] = min(least / counts[nearest[:size]].sum(), 0.5)
    return floors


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
        radii = distances_from(rounded(points, counts), 0.0)
        median = np.quantile(radii, 0.5, weights=counts, method="inverted_cdf")
        far = radii > STRAY * (math.log(counts.sum()) + points.shape[1]) * median
        drags = counts[far] @ radii[far] > DRAG * counts[~far] @ radii[~far]
        strays[group] = far & (drags and is_solid(cloud.points[group[~far]], counts[~far]))
    return strays


def _overlapping(cloud: Cloud, groups: list[Indices], strays: Flags) -> Floats:
    """Half a point's own group, and half the posteriors of Gaussians with the groups' moments."""
    own = np.array([np.bincount(group, minlength=len(strays)) for group in groups], float)
    joint = _gaussian_joint(cloud, [group[~strays[group]] for group in groups])
    return without_faint(own + special.softmax(joint, axis=0) * ~strays)


def _completed(cloud: Cloud, groups: list[Indices]) -> list[Indices]:
    """The groups, with each point that is in none added to the likeliest."""
    labels = _gaussian_joint(cloud, groups).argmax(axis=0)
    for k, group in enumerate(groups):
        labels[group] = k
    return [np.flatnonzero(labels == k) for k in range(len(groups))]


def _gaussian_joint(cloud: Cloud, groups: list[Indices]) -> Floats:
    _, points, counts = cloud
    logs = [math.log(counts[g].sum()) + gaussian_log_density(points, points[g], counts[g]) for g in groups]
    return np.array(logs)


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
        for k, group in enumerate(groups):
            offers[k] = offers.get(k) or best(group, len(chosen[k].posteriors) + 1)
        k = max(sorted(offers), key=lambda k: offers[k].log_likelihood - chosen[k].log_likelihood)
        chosen[k] = offers.pop(k)
    rows = []
    for group, (_, shares) in zip(groups, chosen, strict=True):
        rows.append(np.zeros((len(shares), len(cloud.counts))))
        rows[-1][:, group] = shares
    return without_faint(np.vstack(rows))


def without_faint(posteriors: Floats) -> Floats:
    kept = np.where(posteriors >= FAINT, posteriors, 0.0)
    return kept / kept.sum(axis=0)
