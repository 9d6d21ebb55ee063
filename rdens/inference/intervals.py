"""Pointwise confidence intervals for any one-dimensional fit: which method serves which case."""

import math
from functools import partial
from operator import attrgetter
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.ties import as_rounded, read_ties
from rdens.data.interval_sample import IntervalSample
from rdens.data.lattice import Lattice
from rdens.inference.bootstrap import BootstrapResults, refitted, resampled_fit
from rdens.inference.order_statistics import OrderStatistics, binomial_ends
from rdens.inference.pivot import pivot_margins
from rdens.inference.resampling import Plan, repeat
from rdens.inference.residuals import residual_margins
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.predictive import stand_in
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_level, check_choice
from rdens.problem.statement import AS_GIVEN, walls_of

RANGES = {"pdf": (0.0, math.inf), "hazard": (0.0, math.inf), "cdf": (0.0, 1.0), "sf": (0.0, 1.0)}
# Resamples that fall outside an interval. With ten, its ends err by about a tenth of its half-width.
OUTSIDE, LEAST_RESAMPLES, HIGHEST_LEVEL = 10, 200, 0.999
MOST_BEND = 2.0  # of log f over a cell; it stands in where a neighbouring cell is empty
# A fit's last refits live as long as it does, so that further intervals and bands cost nothing.
_KEPT_LAWS: WeakKeyDictionary[Estimate, tuple[int, list[Law]]] = WeakKeyDictionary()


def confidence_intervals(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    """For the function `of` of the fit, at x: a row of two ends for each value."""
    check_choice(of, "of", (*RANGES, "ppf"))
    if found.statement.data.ndim > 1:
        raise ValueError(
            "No interval for a density in d >= 2 is known to be sound; see bootstrap() for its spread."
        )
    if (level := as_level(level)) > HIGHEST_LEVEL:
        raise ValueError(f"level must be at most {HIGHEST_LEVEL}, such as 0.95; got {level}.")
    walls = Walls.at(*found.statement.support[0])
    is_exact = found.statement.data.exact and not _rounded(found)
    if of in HEIGHTS:
        ends = _for_height(found, x, level, of, is_exact)
        ends[(getattr(found.law, of)(x) == 0) & (found.law.pdf(x) == 0) & walls.holds(x)] = RANGES[of]
        return ends  # where the fit is 0 the data say nothing, unless the bounds do
    ends = _by_ranks(found, x, level, of)
    if not is_exact:  # censoring can only add to the error
        ends = _hull(ends, _resampled(found, x, level, of))
    if of == "ppf":
        return _on_values(found, ends.clip(*walls))
    return np.where((walls.holds(x) & (x != walls.high))[:, None], ends, getattr(found.law, of)(x)[:, None])


def _for_height(found: Estimate, x: Floats, level: float, of: str, is_exact: bool) -> Floats:
    statement = found.statement
    if is_exact:
        is_coarse = not as_rounded(statement.unscaled, statement.reading).exact
        return _by_counts(found, x, level, of) if is_coarse else HEIGHTS[of](found, x, level)
    ends = _resampled(found, x, level, of)
    if found.reason and not statement.reading.discrete:  # refits cannot see the bias of a chosen model
        return _hull(ends, HEIGHTS[of](found, x, level))
    return ends


def _by_counts(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    """The binomial intervals at the points of a lattice, joined by lines and stretched to hold the fit."""
    lattice, size = cast(Lattice, found.statement.reading.lattice), found.points.effective_size
    (values, weights), step = found.points.distinct, lattice.step
    totals = size * np.append(weights[::-1].cumsum()[::-1], 0.0)

    def counts_above(ends: Floats) -> Floats:
        return totals[values.searchsorted(ends)]

    near = x.clip(values[0] - 2 * step, values[-1] + 2 * step)
    edge = lattice.edge_above(lattice.snapped(near))
    own, following = -np.diff(counts_above(edge + step * np.array([[-1], [0], [1]])), axis=0)
    if of == "hazard":
        ends = binomial_ends(own, counts_above(edge - step), level) * lattice.holds(x)
    else:
        along = ((near - edge) / step + 0.5).clip(0, 1)
        ends = (
            (1 - along) * binomial_ends(own, size, level) + along * binomial_ends(following, size, level)
        ) / step
    within = Walls.at(*found.statement.support[0]).holds(x)
    return _hull((ends * within).T, getattr(found.law, of)(x)[:, None])


def _hull(ends: Floats, others: Floats) -> Floats:
    return np.column_stack((np.minimum(ends[:, 0], others[:, 0]), np.maximum(ends[:, -1], others[:, -1])))


def _by_ranks(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    """Stretched to hold the fit. Intervals are taken for a sample from their fit, thinned by any windows."""
    data, law = found.statement.data, cast(UnivariateLaw, found.law)
    sample = found.points
    if isinstance(data, IntervalSample):
        sample = stand_in(law, data, None)
        sample = sample.thinned_to(data.exposure(law, sample.distinct[0]))
    ranks = OrderStatistics(sample, level)
    ends = ranks.ppf(x, interpolate=not law.is_discrete) if of == "ppf" else getattr(ranks, of)(x)
    return _hull(ends, getattr(law, of)(x)[:, None])


def _on_values(found: Estimate, ends: Floats) -> Floats:
    """The quantiles of counts are counts."""
    reading = found.statement.reading
    if not (reading.discrete and reading.lattice):
        return ends
    least = walls_of(found.statement.data, found.statement.support[0]).low
    return np.where(np.isin(ends, reading.atoms), ends, reading.lattice.nearest(ends.clip(least)))


def _rounded(found: Estimate) -> IntervalSample | None:
    """Coarsely rounded values, taken as exact, would seem to say far more than they do."""
    data, reading = found.statement.data, found.statement.reading
    cells = as_rounded(data, read_ties(data)) if data.exact and reading is AS_GIVEN else data
    return None if cells is data else cast(IntervalSample, cells)


def _around_height(found: Estimate, x: Floats, level: float) -> Floats:
    """A scale and atoms only multiply the density, so margins on its logarithm carry over.

    The pivot trusts a shape. One that was chosen from the data may be wrong, and is checked like a penalty.
    """
    regularizer, y = found.statement.regularizer, found.statement.scale.forward(x)
    with np.errstate(all="ignore"):
        if (regularizer.concave or regularizer.monotone) and not found.reason:
            margins = pivot_margins(found, y, level)
        else:
            margins = residual_margins(cast(UnivariateLaw, found.scaled_law), found.problem.sample, y, level)
        log_f = found.law.logpdf(x)[:, None]
        return np.where(log_f == -np.inf, 0.0, np.exp(log_f + margins))


def _around_hazard(found: Estimate, x: Floats, level: float) -> Floats:
    """The errors of log f and of log sf are nearly independent, since they rest on different rows."""
    law = cast(UnivariateLaw, found.law)
    with np.errstate(all="ignore"):
        of_height = np.log(_around_height(found, x, level)) - law.logpdf(x)[:, None]
        of_share = np.log(_by_ranks(found, x, level, "sf")[:, ::-1] / law.sf(x)[:, None])
        ends = law.hazard(x)[:, None] * np.exp([-1, 1] * np.hypot(of_height, of_share))
    return np.where(
        (law.pdf(x) == 0)[:, None], 0.0, np.where(law.sf(x)[:, None] == 0, RANGES["hazard"], ends)
    )


HEIGHTS = {"pdf": _around_height, "hazard": _around_hazard}


def _resampled(found: Estimate, x: Floats, level: float, of: str) -> Floats:
    laws = _resampled_laws(found, max(round(OUTSIDE / (1 - level)), LEAST_RESAMPLES))
    seen, (low, high) = found.statement.data.followed, Walls.at(*found.statement.support[0])
    at = np.where((low < x) & (x < high), x.clip(*seen), x)
    if of == "ppf":  # how far beyond the data a refit puts a quantile is only its model's guess
        values = np.array([cast(UnivariateLaw, law).ppf(x) for law in laws]).clip(*seen)
    else:
        values = np.array([getattr(law, of)(at) for law in laws])
    ends = np.full((x.size, 2), np.nan)
    if (valid := ~np.isnan(values[0])).any():
        ends[valid] = BootstrapResults(values[0, valid], values[1:, valid], "data").conf_int(level)
    if of in HEIGHTS and isinstance(data := _rounded(found) or found.statement.unscaled, IntervalSample):
        height = values[0, :, None]
        ends = height + [-1, 1] * np.hypot(ends - height, height * _sag(laws[0], data, x)[:, None])
    if of == "ppf":
        ends[ends[:, 0] <= seen[0], 0], ends[ends[:, 1] >= seen[1], 1] = -math.inf, math.inf
        return ends
    below, above = x < at, x > at
    if of in HEIGHTS:
        ends[below | above] = RANGES[of]
    else:  # the mass beyond an end may lie just past it, or as far away as the bounds allow
        falls, rises = (below, above) if of == "cdf" else (above, below)
        ends[falls, 0], ends[rises, 1] = RANGES[of]
    return ends.clip(*RANGES[of])


def _sag(law: Law, data: IntervalSample, x: Floats) -> Floats:
    """How far log f may stray within the cell around x, which no amount of these data would show.

    The data give each cell's mass, but not the shape within it. A chord and a curve across the cell differ
    by an eighth of the second difference of log f, here taken from the masses of three such widths.
    """
    ends = np.unique(np.r_[data.spans.lower, data.spans.upper])
    ends = ends[np.isfinite(ends)]
    widths = np.diff(ends)[ends[1:-1].searchsorted(x)]
    with np.errstate(divide="ignore", invalid="ignore"):
        left, middle, right = np.log(
            np.diff([law.cdf(x + k * widths) for k in (-1.5, -0.5, 0.5, 1.5)], axis=0)
        )
        return np.fmin(np.abs(left - 2 * middle + right), MOST_BEND) / 8


def _resampled_laws(found: Estimate, count: int) -> list[Law]:
    """The law itself, then its refits. The seed is fixed, so one fit always gives the same intervals."""
    if (kept := _KEPT_LAWS.get(found)) is not None and kept[0] == count:
        return kept[1]
    source = found if (rounded := _rounded(found)) is None else refitted(found, rounded)
    refit, plan = partial(resampled_fit, source, None), Plan(count, (0,), progress=None)
    laws = [
        source.law,
        *filter(None, repeat(refit, attrgetter("law"), source.statement.data, plan, "Intervals")),
    ]
    _KEPT_LAWS[found] = count, laws
    return laws
