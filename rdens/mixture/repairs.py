"""Components for what a cluster's own density fits badly: a sharp peak, a heap of ties, or outliers."""

import numpy as np

from rdens.data.sample import Sample
from rdens.laws.mixed import posteriors_of
from rdens.mixture.estimate import MixtureEstimate
from rdens.mixture.groups import distances_from, is_solid, least_size, rounded
from rdens.mixture.start import Start, without_faint
from rdens.numerics.arrays import Flags, Floats

CORE = 0.8  # a new component's share of the points that it starts on; the rest lets the old one span them
CENTRES = 12  # tried for it, at even quantiles


def with_a_core(mixture: MixtureEstimate, sample: Sample) -> Start:
    """The mixture's posteriors, with one more component on the densest half of the one that fits worst."""
    points, weights = sample.distinct
    joint = np.log(mixture.weights)[:, None] + [part.law.logpdf(points) for part in mixture.parts]
    posteriors, counts = posteriors_of(joint), weights * sample.effective_size
    worst = int(np.argmax(mixture.weights * [part.misfit.distance for part in mixture.parts]))
    rows = points.reshape(len(points), -1)
    core = CORE * posteriors[worst] * _densest_half(rows, posteriors[worst] * counts)
    posteriors[worst] -= core
    posteriors = without_faint(np.vstack((posteriors, core)))
    solid = [is_solid(rows[row > 0], (row * counts)[row > 0]) for row in posteriors]
    return Start(posteriors, tuple(k for k in range(len(solid)) if not solid[k]))


def _densest_half(points: Floats, counts: Floats) -> Flags:
    """A heap of a tenth or more; else the smallest ball that holds half, among some about the points."""
    if counts.max() > counts.sum() / 10:
        return counts == counts.max()
    z = rounded(points, counts)
    centres = counts.cumsum().searchsorted(counts.sum() * (np.arange(CENTRES) + 0.5) / CENTRES)
    radii = (distances_from(z, z[centre]) for centre in centres)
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
        z = rounded(rows, counts)
        nearest = distances_from(z, z[np.argmax(start.posteriors[k] * counts)]).argsort(kind="stable")[1:]
        size = counts[nearest].cumsum().searchsorted(2 * least) + 1
        while size < nearest.size and not is_solid(rows[nearest[:size]], counts[nearest[:size]]):
            size *= 2
        floors[k, nearest[:size]] = min(least / counts[nearest[:size]].sum(), 0.5)
    return floors
