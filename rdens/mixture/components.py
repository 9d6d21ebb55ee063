"""Which start a mixture is fitted from, and how many components it ends with.

Components are added for what a cluster's own density fits badly: a sharp peak, a heap of ties, or outliers.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from rdens.data.sample import Sample
from rdens.errors import ConvergenceError, NoSolutionError
from rdens.laws.mixed import posteriors_of
from rdens.mixture.clusters import chance_gain
from rdens.mixture.em import EM, Collapse
from rdens.mixture.estimate import MixtureEstimate
from rdens.mixture.groups import distances_from, is_solid, rounded
from rdens.mixture.start import Start, starts, without_faint
from rdens.numerics.arrays import Flags, Floats

# A cluster keeps its one component unless the mixture misplaces this much probability. That is about how
# far a lognormal, or a t with 2 degrees of freedom, is from the log-concave class.
POOR_FIT = 0.1
MOST_ADDED = 8  # each halves the part that fits badly, so these reach a peak that holds under 1%
BETTER = 0.95  # an added component must cut the misfit to this share, which is more than chance does
CORE = 0.8  # a new component's share of the points that it starts on; the rest lets the old one span them
CENTRES = 12  # tried for it, at even quantiles

Advance = Callable[[str], None]  # moves the progress bar on, with a note


def fit_mixture(em: EM, count: int | None, rng: np.random.Generator, advance: Advance) -> MixtureEstimate:
    """From the first start at which no component collapses. A `count` of None is left to the data."""
    failure: Exception = NoSolutionError(
        "From every start, a component collapsed onto a few points or a plane. "
        "Use fewer components, or remove heaps of tied values."
    )
    for start in starts(em.sample, count, rng):
        try:
            found = em.run(start, count is None, advance)
        except ConvergenceError as error:
            failure = error
        except Collapse:
            continue
        else:
            return found if count else _repaired(em, found, rng, advance)
    raise failure


def _repaired(em: EM, found: MixtureEstimate, rng: np.random.Generator, advance: Advance) -> MixtureEstimate:
    """Add components for as long as the mixture fits badly, and each makes it fit better."""
    for _ in range(MOST_ADDED):
        if not (found.misfit.rejected and found.misfit.distance > POOR_FIT):
            break
        larger = []
        for start in (with_a_core(found, em.sample), next(starts(em.sample, len(found.parts) + 1, rng))):
            with suppress(Collapse, ConvergenceError):
                larger.append(em.run(start, True, advance))
        if not (better := [mixture for mixture in larger if _is_better(mixture, found)]):
            break
        found = max(better, key=lambda mixture: mixture.history[-1])
    return found


def _is_better(larger: MixtureEstimate, found: MixtureEstimate) -> bool:
    """The misfit is that of the worst place, so with several bad places only the likelihood shows a gain."""
    data = found.statement.data
    gain = (larger.history[-1] - found.history[-1]) * data.effective_size / data.nobs
    # Above one dimension, a component gains much by chance, as its hull closes in on its points.
    is_likelier = data.ndim == 1 and gain > 2 * chance_gain(data.effective_size, 1)
    return larger.misfit.distance < BETTER * found.misfit.distance or is_likelier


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
