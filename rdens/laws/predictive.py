"""The law of a new point: a fit, with tails that give room to what the sample has not shown."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.data.observations import Ends, Observations
from rdens.data.sample import Sample
from rdens.laws.discrete import DiscreteLaw
from rdens.laws.fitted_tails import FLOOR, far_index, with_fitted_tails
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.mixed import mixture_of
from rdens.laws.space.student import Student, student_law
from rdens.laws.tail_model import fit_tail
from rdens.laws.tails import INDEX, Restricted, Tail
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_number
from rdens.numerics.mesh.frame import robust_scatter

# A tail starts at the fit's height, but no lower than one observation's mass over STRETCH times the length
# that holds the fit's last LAST observations: a fit that ends near 0 would give a tail of absurd width.
STRETCH, LAST = 2.0, 5
# The t's share, in observations for each corner of the hull: about a third of it falls inside the hull.
PER_CORNER = 1.5
QUANTILES = 2000  # of a fit to intervals, which stand for its data
SIDES = np.array([-1.0, 1.0])
MOST_OUTSIDE = 0.9  # the t's greatest share, reached where nearly every point is a corner of the hull


def predictive_law(law: Law, sample: Sample, bounds: Sequence[Ends], index: float | None = INDEX) -> Law:
    """`law`, fitted to `sample`, made positive everywhere within `bounds`; in a mixture, part by part.

    Tails fall as the power `index`. With None, those on the line are fitted to the sample.
    """
    walls = [Walls.at(*ends) for ends in bounds]

    def widened(part: Law, share: Sample) -> Law:
        if isinstance(part, DiscreteLaw):
            return _recorded(part, share, walls[0], index)
        if not isinstance(part, UnivariateLaw):
            return _with_student(part, share, walls, index or INDEX)
        return (
            _with_tails(part, share, walls[0], (index, index))
            if index
            else with_fitted_tails(part, share, walls[0])
        )

    return law.rebuilt(widened, sample)


def read_tail_index(index: Any) -> float | None:
    return None if index is None else as_number(index, "tail_index", above=0.0)


def stand_in(law: Law, data: Observations, index: float | None = INDEX) -> Sample:
    """The sample to use for intervals: quantiles of their fit, of which a tail of given `index` needs two."""
    edges = (
        np.sin(np.linspace(0, np.pi / 2, 3 if index else min(round(data.effective_size) + 2, QUANTILES))) ** 2
    )
    edges = edges.round(15)
    points = cast(UnivariateLaw, law).ppf(edges[:-1] + np.diff(edges) / 2)
    return Sample(points, np.diff(edges), names=data.names, reduced=(round(data.nobs), data.effective_size))


def _recorded(law: DiscreteLaw, sample: Sample, walls: Walls, index: float | None) -> Law:
    """Counts stay on their side of 0. The tails make up for the share that a table takes from the fit."""
    lattice, share = law.recording.lattice, 1 - law.recording.level_masses.sum()
    indices = [index or far_index(fit_tail(sample, side)) for side in (-1, 1)]
    curve = cells = _with_tails(law.curve_law, sample, Walls() if lattice else walls, indices)
    if lattice is not None:
        low = max(walls.low, 0.0) if law.ends()[0] >= 0 else walls.low
        ends = lattice.inside(low, walls.high) + lattice.step * SIDES / 2
        cells = _with_tails(law.cells, sample, Walls(*ends), indices, lattice.step, share)
    return DiscreteLaw(curve, cells, law.recording)


def _with_tails(
    law: UnivariateLaw,
    sample: Sample,
    walls: Walls,
    indices: Sequence[float],
    step: float = 0.0,
    share: float = 1.0,
) -> Any:
    """A new point falls beyond each end of a sample with the chance 1 / (n + 1), whatever the density.

    On a lattice of this `step` it may tie with the last value instead, so the ties share the chance.
    """
    mass = 1 / (max(sample.effective_size, 2) + 1)
    points, weights = sample.distinct
    # Rows of tiny weight do not count as the sample's ends.
    inner = points[np.minimum(weights.cumsum(), weights[::-1].cumsum()[::-1]) >= mass / 2]
    shares = np.array([mass, min(LAST * mass, 0.5)])
    lower, upper = law.ppf(shares), law.isf(shares)
    low, high = min(inner[0] - step / 2, lower[0]), max(inner[-1] + step / 2, upper[0])
    ties = np.array([weights @ (np.abs(points - end) < step) for end in (low, high)]) / mass
    masses = np.minimum(np.append(mass / np.maximum(ties, 1), FLOOR * mass) / share, 1 / 3)
    body, floor = 1 - masses.sum(), masses[2] / (high - low)
    heights = (
        body * law.pdf(np.array([low, high]) - SIDES * step / 2) / Restricted(law, low, high).mass + floor
    )
    parts: list[tuple[Law, float]] = []
    ends = [low, high]
    for side, (wall, height, inward) in enumerate(zip(walls, heights, (lower[1], upper[1]), strict=True)):
        start, length = ends[side], STRETCH * abs(ends[side] - inward) or np.inf
        spread = max(indices[side] * min(masses[side] / height, length), step)
        if tail := _tail(law, Tail(start, wall, spread, indices[side]), masses[side]):
            parts.append((tail, masses[side] * tail.mass))
        else:
            ends[side] = wall
    even = PiecewiseLaw(np.array(ends), np.zeros(1), np.zeros(1), 0.0)
    laws, chances = zip((Restricted(law, *ends), body), (even, masses[2]), *parts, strict=True)
    return mixture_of(laws, np.array(chances))


def _tail(law: UnivariateLaw, tail: Tail, mass: float) -> Tail | None:
    """None where the fit itself reaches the wall, at least as high as the tail would."""
    if tail.start == (wall := tail.stop):
        return None
    at_wall = np.array([wall])
    reached = np.isfinite(wall) and law.logpdf(at_wall) >= tail.logpdf(at_wall) + np.log(mass * tail.mass)
    return None if reached else tail


def _with_student(law: Law, sample: Sample, walls: list[Walls], index: float) -> Law:
    """A new point falls outside the hull about as often as the sample's own points are its corners.

    A t takes that share. It has the fit's robust centre and shape, and the size that suits the corners.
    """
    size, (points, weights) = sample.effective_size, sample.distinct
    centre, root = robust_scatter(*law.quadrature())
    sizes = np.abs(root).max(axis=1)
    kept = points[weights >= min(0.5 / size, weights.max())]
    corners = _corners(np.linalg.solve(root / sizes[:, None], ((kept - centre) / sizes).T).T)
    stretch = max(float(np.median(np.hypot.reduce(corners, axis=1))) / np.sqrt(law.ndim), 1.0)
    low, high = np.array(walls).T
    share = min(PER_CORNER * len(corners) / (size + 1), MOST_OUTSIDE)
    t = student_law(Student(centre, stretch * root, index, low, high), law.ndim)
    return mixture_of([law, t], np.array([1 - share, share]))


def _corners(points: Floats) -> Floats:
    try:
        return points[ConvexHull(points, qhull_options="Qt Q12").vertices]
    except QhullError:  # too few points to fill the space, so all are on its boundary
        return points
