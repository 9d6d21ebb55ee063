"""Choosing lam by an information criterion, along a warm-started path from stiff fits to rough ones.

score(lam) = -n mean log f(X) + cost * (degrees of freedom)
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rdens.inference.kuiper import LIMIT
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem

# The log-likelihood that a degree of freedom must gain: about twice Akaike's 1, since a knot's place is free
# as well as its size. From 1.8 to 3 the error on the test densities is level, at every sample size.
RATE = 2.2
LONGEST_PATH = 300  # steps: enough to come down from the scale of an outlier at 1e20
PATIENCE, MORE_FREEDOM = 10.0, 4  # the path ends once it has risen this far above its best score and freedom
FLOOR = 0.01  # observations' worth of even density that is added to f, to keep the score finite where f is 0


class Step(NamedTuple):
    """One fit on the path, in whatever form its maker can start from."""

    lam: float
    freedom: float
    score: float
    fit: Any


class Path(NamedTuple):
    """The `best` step, and a `table` with the lam, degrees of freedom and score of each one tried."""

    best: Step
    table: Floats


def density_floor(problem: Problem, size: float) -> float:
    return FLOOR / (size * math.prod(high - low for low, high in problem.domain))


def lag_of(masses: Floats, binned: tuple[Floats, ...], size: float) -> bool:
    """Whether a fit's `masses` at the nodes miss each binning of the data by more than chance."""
    return min(np.ptp((weights - masses).cumsum()) for weights in binned) > LIMIT / math.sqrt(size)


def follow_path(
    evaluate: Callable[[float, Any], Step | None],
    first: Step,
    least: float,
    ratio: float,
    observations: float,
    lags: Callable[[Any], bool] | None = None,
) -> Path:
    """Divide lam by `ratio`, or by its square while little changes, until the score has clearly turned.

    `evaluate(lam, fit)` starts from the last fit, and returns None if it fails. No fit may spend much over
    half a degree of freedom for each of the distinct `observations`. With far clusters the score can rise for
    a while and then fall much further, so the path also goes on while a fit `lags` behind the data.
    """
    path, best, lam, stride = [first], first, first.lam, 1
    most = max(0.5 * observations + 3, first.freedom + 0.5)
    while len(path) < LONGEST_PATH and lam > least:
        last, lam = path[-1], max(lam / ratio**stride, least)
        new = evaluate(lam, last.fit)
        if new is None or new.freedom > most or not math.isfinite(new.score):
            break
        path.append(new)
        best = new if not new.score >= best.score - 1e-3 else best
        stride = 2 if abs(new.score - last.score) < 0.05 else 1
        turned = new.score > best.score + PATIENCE and new.freedom > best.freedom + MORE_FREEDOM
        if turned and not (lags and lags(new.fit)):
            break
    return Path(best, np.array([step[:3] for step in path]))
