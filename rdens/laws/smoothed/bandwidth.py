"""Choosing the Gaussian that smooths a fit (Duembgen and Rufibach, 2009; Chen and Samworth, 2013).

A kernel is held as a lower triangular root of its covariance, whose entries are in the data's units.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from rdens.data.inputs import as_floats
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.laws.distribution import Distribution
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.line.scaled import on_scale
from rdens.laws.smoothed.smoothed_line import SmoothedLine
from rdens.laws.smoothed.smoothed_space import SmoothedSpace
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.laws.walls import Walls, box_fold
from rdens.numerics.algebra.moments import lower_root, moments
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.frame import robust_scatter

# Restoring the variance would flatten the peak if it took more than CAP rule-of-thumb bandwidths, or if the
# sample's variance is over HEAVY_TAILS robust ones. No normal, gamma or Laplace sample was seen past either.
CAP, HEAVY_TAILS = 2.0, 5.0
PEAK_KEPT = 0.88  # on heavy tails; about what a kernel estimate keeps of a normal peak at n = 100
# The mass that smoothing may move in a fit of another kind, over n^(-2 / (d + 4)), the order of its error.
# It is a compromise: steps on a slope gain from more, and splines and flat densities from less.
MOVED = 0.15
PROBES = 256  # points of the fit at which the moved mass is measured
NARROWEST, WIDEST = 1e-13, 10.0  # of the data's range, where it is rounding; and of the bounds' width


class SmoothedDistribution(Distribution):
    """A fit convolved with a Gaussian. `bandwidth` is its standard deviation, or above 1-D its covariance.

    A mixture's default has one for each component, along a first axis. A rescaled fit's default acts on the
    fit's scale, and `bandwidth` is then its width at the median, in the data's units.
    """

    def __init__(self, law: Law, names: tuple[str, ...], bandwidth: float | Floats) -> None:
        super().__init__(law, names)
        self.bandwidth = bandwidth

    def __repr__(self) -> str:
        return f"<SmoothedDistribution with bandwidth {self.bandwidth}>"


def smooth_law(
    law: Law, sample: Sample, bounds: Sequence[Ends], bandwidth: Any, concave: bool
) -> SmoothedDistribution:
    """Smooth each density within `law`. `concave` says that they are concave fits, which lack variance."""
    walls, widths = [Walls.at(*ends) for ends in bounds], []
    given = None if bandwidth is None else _given(bandwidth, np.diff(sample.extent).ravel(), walls)

    def smoothed(part: Law, share: Sample) -> Law:
        if isinstance(part, UnivariateLaw):
            line, sd = _smooth_line(part.continuous(), share, walls[0], given, concave)
            widths.append(sd)
            return line
        root = _automatic(part, share, walls, concave) if given is None else given
        widths.append(root @ root.T)
        assert isinstance(part, SimplicialLaw)
        return SmoothedSpace(part, root, walls)

    result = law.rebuilt(smoothed, sample)
    shared = given is not None or len(widths) == 1
    return SmoothedDistribution(result, sample.axis_names, widths[0] if shared else np.array(widths))


def _smooth_line(
    law: UnivariateLaw, sample: Sample, walls: Walls, given: Floats | None, concave: bool
) -> tuple[Law, Any]:
    """A given bandwidth is in the data's units. The default is on the fit's scale, where one width suits."""
    if given is not None:
        return SmoothedLine(law, given.item(), walls), given.item()
    (base, scale), ends = law.unscaled(), tuple(filter(np.isfinite, walls))
    walls = Walls(*scale.forward(np.array(walls, float)))
    sd = _automatic(base, sample.mapped(scale.forward), [walls], concave).item()
    at_median = float(np.exp(-scale.log_slope(law.ppf(np.array([0.5])))[0]))
    return on_scale(SmoothedLine(base, sd, walls), scale, ends), sd * at_median


def _given(bandwidth: Any, sizes: Floats, walls: list[Walls]) -> Floats:
    root = _read_root(as_floats(bandwidth, "bandwidth"), sizes)
    if root is None:
        others = ", one for each axis, or a positive definite covariance matrix" if sizes.size > 1 else ""
        raise ValueError(f"bandwidth must be a positive standard deviation{others}; got {bandwidth!r}.")
    widths = np.hypot.reduce(root, axis=1)
    if (widths < NARROWEST * sizes).any() or (widths > WIDEST * np.diff(walls).ravel()).any():
        raise ValueError(
            f"bandwidth must lie between {NARROWEST:g} of the data's range "
            f"and {WIDEST:g} times the bounds' width."
        )
    return root


def _read_root(values: Floats, sizes: Floats) -> Floats | None:
    ndim = sizes.size
    if not np.isfinite(values).all():
        return None
    if values.shape in ((), (ndim,)) and (values > 0).all():
        return np.diag(values * np.ones(ndim))
    if values.shape == (ndim, ndim) and ndim > 1:
        covariance = values / sizes / sizes[:, None]
        if np.allclose(covariance, covariance.T, atol=0) and np.linalg.eigvalsh(covariance)[0] > 0:
            return sizes[:, None] * np.linalg.cholesky(covariance)
    return None


def _automatic(law: Law, sample: Sample, walls: list[Walls], concave: bool) -> Floats:
    shape = robust_scatter(*law.quadrature())[1]
    rule = sample.effective_size ** (-1 / (4 + law.ndim))  # the rule-of-thumb width, in units of the shape
    return _restoring(law, sample, shape, rule) if concave else _gentle(law, walls, shape, rule)


def _restoring(law: Law, sample: Sample, shape: Floats, rule: float) -> Floats:
    """The sample's covariance less the fit's; on heavy tails, at most a rule of thumb that keeps the peak."""
    centre, sizes = law.mode(), np.abs(shape).max(axis=1)
    whiten = np.linalg.inv(shape / sizes[:, None]).T
    total, fitted = (
        moments((points - centre).reshape(len(points), -1) / sizes @ whiten, masses)[1]
        for points, masses in (sample.distinct, law.quadrature())
    )
    values, vectors = np.linalg.eigh(total - fitted)
    # Where no variance is missing, a hundredth of the rule still gives the fit tails.
    axes, widths = shape @ vectors, np.sqrt(np.maximum(values, (0.01 * rule) ** 2))
    if widths.max() > CAP * rule or np.linalg.eigvalsh(total)[-1] > HEAVY_TAILS:
        caps = rule * 0.8 ** np.arange(20)
        kept = (cap for cap in caps if _peak_kept(law, axes * np.minimum(widths, cap)) > PEAK_KEPT)
        widths = np.minimum(widths, next(kept, caps[10]))
    return lower_root(axes * widths)


def _gentle(law: Law, walls: list[Walls], shape: Floats, rule: float) -> Floats:
    """The widest kernel of this shape that moves little mass, beside the fit's own error.

    It rounds off steps and corners, and leaves narrow peaks standing however far apart they are.
    """
    if isinstance(law, UnivariateLaw):
        probes = law.ppf((np.arange(PROBES) + 0.5) / PROBES)[:, None]
    else:
        probes = law.sample(PROBES, np.random.default_rng(0))
    offsets, heights = _kernel_points(law.ndim) @ shape.T, _density(law, probes)
    narrow, wide = np.log([NARROWEST, rule])
    for _ in range(12):  # to 1% of the width
        middle = (narrow + wide) / 2
        around = box_fold(walls, (probes[:, None] + np.exp(middle) * offsets).reshape(-1, law.ndim))
        moved = np.maximum(1 - _density(law, around).reshape(PROBES, -1).mean(axis=1) / heights, 0).mean()
        narrow, wide = (middle, wide) if moved <= MOVED * rule**2 else (narrow, middle)
    return np.exp(narrow) * shape


def _peak_kept(law: Law, root: Floats) -> float:
    """About the share of the density at the mode that a Gaussian with this root of its covariance leaves."""
    mode = np.atleast_2d(law.mode())
    f = _density(law, mode + _kernel_points(law.ndim) @ root.T)
    return float(f.sum() / max(np.count_nonzero(f), 1) / _density(law, mode)[0])


def _kernel_points(ndim: int) -> Floats:
    """Equally likely points of a standard Gaussian: 60 on the line, and some hundreds above."""
    count = max(60 // ndim**2, 3)
    return special.ndtri((np.indices((count,) * ndim).reshape(ndim, -1).T + 0.5) / count)


def _density(law: Law, rows: Floats) -> Floats:
    return law.pdf(rows.ravel() if law.ndim == 1 else rows)
