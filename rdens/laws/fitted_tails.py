"""A fit on the line, continued without a step by the tails that its sample shows."""

import math

import numpy as np

from rdens.data.sample import Sample
from rdens.laws.law import Law, UnivariateLaw
from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.laws.mixed import mixture_of
from rdens.laws.tail_model import TailModel, fit_tail
from rdens.laws.tails import INDEX, Restricted, Tail
from rdens.laws.walls import Walls
from rdens.numerics.arrays import Floats

# The observations' worth of mass that is spread evenly between the tails, for gaps where the fit vanishes.
# A tenth costs the other points little, and scores a point in a gap only 2.3 below a whole one.
FLOOR = 0.1
TAKEN = 1 / 16  # of the share that a tail's model describes: there it takes over from the fit
CLIFF = -0.5  # below this shape the last observation places the end better than any model can (Smith, 1985)
FOLLOWED = 3.0  # the depth past the last observation at which a power takes over
STRIDE = 0.1  # of depth, between knots
STEEPEST = 3.0  # the slope of log a, on the way from the fit's height to the model's


def with_fitted_tails(law: UnivariateLaw, sample: Sample, walls: Walls) -> Law:
    """A new point is the extreme with the chance 1 / (n + 1). Each tail gains what the fit lacks of that."""
    models, extra = [fit_tail(sample, side) for side in (-1, 1)], 1 / (max(sample.effective_size, 2) + 1)
    shares = [max(TAKEN * model.share * (model.shape(model.last) > CLIFF), extra) for model in models]
    ends = np.append(law.ppf(np.array(shares[:1])), law.isf(np.array(shares[1:])))
    floor, parts = FLOOR * extra / (ends[1] - ends[0]), list[tuple[Law, float]]()
    least, greatest = np.array(sample.extent[0])[:, None]
    lacking = np.maximum(extra - np.append(law.cdf(least), law.sf(greatest)), 0.0)
    for side, (model, wall, height) in enumerate(zip(models, walls, law.pdf(ends), strict=True)):
        mass = shares[side] + lacking[side]
        if abs(wall - ends[side]) * height > shares[side] + extra:
            parts += _tail(model, ends[side], wall, height + floor, mass)
        elif law.pdf(np.array([wall]))[0] >= height / 2:  # the fit runs up to a near wall
            ends[side] = wall
        else:
            parts += _piece(np.array([ends[side], wall]), np.log([height + floor] * 2))
    body, even = Restricted(law, *ends), PiecewiseLaw(ends, np.zeros(1), np.zeros(1), 0.0)
    laws, masses = zip((body, body.mass), (even, floor * (ends[1] - ends[0])), *parts, strict=True)
    return mixture_of(laws, np.array(masses))


def far_index(model: TailModel) -> float:
    """The power by which the far tail falls. No sample can show that outliers are rarer than by INDEX."""
    return 1 / max(model.shape(model.last + FOLLOWED), 1 / INDEX)


def _tail(model: TailModel, start: float, wall: float, height: float, mass: float) -> list[tuple[Law, float]]:
    """The laws that fall from this `height`, with their masses. At the depth t the density is exp(-t) / a."""
    t = np.arange(-math.log(mass), model.last + FOLLOWED, STRIDE)
    log_a, deeper, first = model.log_rate(t), t - t[0], math.log(mass) - math.log(height)
    log_a[t > model.last] = np.maximum.accumulate(log_a[t > model.last])  # so that there is no end
    log_f = np.minimum.accumulate(-t - log_a.clip(first - deeper, first + STEEPEST * deeper))
    rates = np.exp(-t - log_f)
    distances, room = (
        np.append(0.0, STRIDE * np.sqrt(rates[1:]) * np.sqrt(rates[:-1])).cumsum(),
        abs(wall - start),
    )
    x = start + np.sign(wall - start) * distances
    if distances[-1] >= room:
        inside = distances < room
        return _piece(np.append(x[inside], wall), np.append(log_f[inside], np.interp(room, distances, log_f)))
    index = far_index(model)
    power = Tail(x[-1], wall, index * rates[-1], index)
    return [*_piece(x, log_f), (power, math.exp(-t[-1]) * power.mass)]


def _piece(x: Floats, log_f: Floats) -> list[tuple[Law, float]]:
    """Through these heights, but without its first point, which the law before it has."""
    knots, kept = np.unique(np.append(np.nextafter(x[0], x[-1]), x[1:]), return_index=True)
    if knots.size < 2:
        return []
    piece = PiecewiseLaw(knots, log_f[kept][:-1], log_f[kept][1:], 0.0)
    return [(piece, piece.mass)]
