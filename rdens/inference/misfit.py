"""The misfit of a law to its sample, in any dimension.

Above one, it is the largest of Kuiper's distances between the data and seeded draws from the law, projected
on the columns, on fixed directions in which the data are round, and on those in which they are least normal.
"""

import math
from itertools import combinations

import numpy as np

from rdens.data.sample import Sample
from rdens.data.unrounded import even_picks, rounding_steps
from rdens.inference.kuiper import FORGIVEN, PROBES, SMALL_SAMPLES, Misfit, misfit_on_line
from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.frame import robust_frame, rounded_frame, standardise

# Sampling alone takes sqrt(n) times the distance past this for under 1% of samples, in the plane; uniform
# ones come nearest. Each further dimension brings more projections.
LIMIT, LIMIT_PER_DIMENSION = 2.3, 0.15
# A concave fit is tighter than its data, by a third with 100 points in six dimensions. For each factor of e
# by which it is, the limit rises by this much, as a uniform sample needs.
TIGHTNESS = 0.65
MOST_POINTS = 20_000  # more would reject misfits too slight to matter, and slowly
PICKS_PER_POINT = 4  # equal points for each weighted one, which adds a quarter to the variance at most
DRAWS_PER_POINT, DRAWS = 4, (1000, 40_000)  # the draws add a quarter to the variance, or half at the limit
FRAME_POINTS = 1000  # enough to find a frame and the directions
PURSUIT_STEPS = 6  # FastICA converges cubically to a direction that parts clusters
TRIMMED = 0.95  # the share of the points that keep their distance from the centre, in seeking directions
MEAN_ERRORS, SD_RATIOS = 2.0, (0.72, 1.9)  # standard errors, and ratios: beyond them a user would notice
TIED = 1e-9  # projections this near, in the data's spread, are equal but for rounding


def misfit_of(sample: Sample, law: Law, forgiven: float = FORGIVEN) -> Misfit:
    if sample.ndim > 1:
        return _across_projections(sample, law)
    return misfit_on_line(*sample.distinct, sample.effective_size, law, forgiven)


def moment_flaws(sample: Sample, law: Law) -> tuple[bool, bool]:
    """On any axis, whether the law invents a mean or a spread, and whether it is narrow."""
    (x, weights), (y, masses), (low, high) = sample.distinct, law.quadrature(), np.transpose(sample.extent)
    x, y = (x - low) / (high - low), (y - low) / (high - low)
    mean, fitted_mean = weights @ x, masses @ y
    sd, fitted_sd = np.sqrt(weights @ (x - mean) ** 2), np.sqrt(masses @ (y - fitted_mean) ** 2)
    errors = np.abs(fitted_mean - mean) * math.sqrt(sample.effective_size)
    is_modest = np.all(errors <= MEAN_ERRORS * sd) and np.all(fitted_sd <= SD_RATIOS[1] * sd)
    return not is_modest, bool(np.any(fitted_sd < SD_RATIOS[0] * sd))


def _across_projections(sample: Sample, law: Law) -> Misfit:
    rows, size = _equal_points(sample)
    draws = law.sample(round(np.clip(DRAWS_PER_POINT * size, *DRAWS)), np.random.default_rng(0))
    few = rows if len(rows) <= FRAME_POINTS else rows[:: len(rows) // FRAME_POINTS]
    frame, directions = _directions(few if _has_volume(few) else sample.distinct[0])
    steps = np.abs(directions @ (frame[1:].T * rounding_steps(sample))).max(axis=1)
    clouds = standardise(rows, frame), standardise(draws, frame)
    data, drawn = (np.sort(directions @ z.T) for z in clouds)
    ranks = np.linspace(0, len(rows) - 1, math.ceil(PROBES * math.sqrt(size))).astype(int)
    distance = max(_kuiper(*projection, ranks) for projection in zip(data, drawn, steps, strict=True))
    noise = (LIMIT + LIMIT_PER_DIMENSION * (sample.ndim - 2)) / (math.sqrt(size) + SMALL_SAMPLES)
    return Misfit(distance, noise + TIGHTNESS * _log_tightness(*clouds))


def _log_tightness(data: Floats, drawn: Floats) -> float:
    """The logarithm of the data's median distance from the origin over that of the draws, if positive."""
    ours, theirs = (float(np.median(np.einsum("ij,ij->i", z, z))) for z in (data, drawn))
    return 0.5 * math.log(ours / theirs) if ours > theirs > 0 else 0.0


def _equal_points(sample: Sample) -> tuple[Floats, float]:
    """Points of equal weight to stand for the sample, and the number of observations that they are worth."""
    (rows, weights), size = sample.distinct, sample.effective_size
    if len(rows) == size <= MOST_POINTS and weights.min() == weights.max():
        return rows, size
    count = min(math.ceil(PICKS_PER_POINT * size), MOST_POINTS)
    return rows[even_picks(weights, count)], 1 / (1 / size + (count == MOST_POINTS) / count)


def _has_volume(points: Floats) -> bool:
    """False if so few rows hold the weight that the picks lie in a plane."""
    spans = np.ptp(points, axis=0)
    return bool(spans.all() and np.linalg.matrix_rank((points - points[0]) / spans) == spans.size)


def _directions(points: Floats) -> tuple[Floats, Floats]:
    """A frame in which the bulk of the points is round, and unit vectors in it to project on."""
    frame = robust_frame(points)
    z = standardise(points, frame)
    radii = np.linalg.norm(z, axis=1)
    z /= np.maximum(radii / np.sort(radii)[int(TRIMMED * radii.size)], 1.0)[:, None]
    axes = np.eye(z.shape[1])
    whitening = rounded_frame(np.vstack((0 * axes[0], axes)), z, np.ones(len(z)))[0]
    fixed = np.array([*axes, *(a + sign * b for a, b in combinations(axes, 2) for sign in (1, -1))])
    sought = _least_normal(standardise(z, whitening), fixed[: 2 * len(axes)]) @ whitening[1:].T
    columns = np.linalg.inv(frame[1:] / np.abs(frame[1:]).max(axis=1)[:, None]).T
    return frame, _unit(np.vstack((columns, fixed[1:], sought)))


def _least_normal(z: Floats, directions: Floats) -> Floats:
    """Steps of Hyvarinen's FastICA on white points, from each of the directions separately."""
    for _ in range(PURSUIT_STEPS):
        directions = _unit(directions)
        bent = np.tanh(directions @ z.T)
        directions = bent @ z - (1 - bent * bent).sum(axis=1)[:, None] * directions
    return directions


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1), 1e-300)[:, None]


def _kuiper(data: Floats, drawn: Floats, step: float, ranks: Indices) -> float:
    """Between sorted values, at these ranks of the data.

    As on a line, nothing is counted across a tie. A projection parts the ties of rounded data, so nothing is
    counted across one rounding `step` either.
    """
    probes = data[ranks]
    below, at, above = drawn.searchsorted(probes + np.array([[-step], [0.0], [step]])) / drawn.size
    before, after = data.searchsorted(probes + np.array([[-TIED], [TIED]])) / data.size
    too_high = np.minimum(below - (ranks + 1) / data.size, at - after).max()
    too_low = np.minimum(ranks / data.size - above, before - at).max()
    return float(max(too_high, 0.0) + max(too_low, 0.0))
