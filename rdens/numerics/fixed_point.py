"""Anderson's acceleration of a map from weights to weights, such as one step of EM."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rdens.arrays import Floats

# These took the fewest steps on simulated censored samples; none is critical.
MEMORY = 6  # past steps that a leap is made from
FIRST_REACH = 10.0  # the limit on a leap, in plain steps
LONGER, SHORTER = 3.0, 4.0  # factors on that limit, after a success and after a failure
MOST_GROWTH = 3.0  # of the residual over its recent values, since a long leap always stirs up the fast modes
LEAST_SHARE = 0.03  # of a weight that a leap must leave, since one that reached 0 could never return
NEGLIGIBLE = 1e-9  # weights below this count no more for being smaller
RIDGE = 1e-10  # past steps are nearly collinear


class Step(NamedTuple):
    """The map takes `weights` to `image`. No plain step lowers the `merit`, which is NaN if there is none."""

    weights: Floats
    image: Floats
    merit: float
    state: Any

    @property
    def distance(self) -> float:
        """Kolmogorov's distance between the weights and their image."""
        return float(np.abs(np.cumsum(self.image - self.weights)).max())


def find_fixed_point(
    apply: Callable[[Floats, Any], Step], start: Floats, is_done: Callable[[Step, int], bool]
) -> tuple[Step, int]:
    """Iterate `apply(weights, an earlier state)` until `is_done(step, count)`; return both."""
    step, count, reach = apply(start, None), 1, FIRST_REACH
    history, sizes = [step], [_size(step)]
    while not is_done(step, count):
        leap, length = _leap(history, reach)
        trial = apply(leap, step.state)
        count += 1
        if length > 0 and not _is_sound(trial, step, max(sizes[-MEMORY:])):
            reach, history = max(length / SHORTER, 0.5), [step]
            if is_done(step, count):
                break
            trial = apply(step.image, step.state)
            count += 1
        elif length == reach:
            reach *= LONGER
        step, history = trial, [*history[1 - MEMORY :], trial]
        sizes.append(_size(step))
    return step, count


def _metric(step: Step) -> Floats:
    """The chi-square metric, in which a step of EM is one of steepest ascent."""
    return 1 / (np.maximum(step.weights, step.image) + NEGLIGIBLE)


def _size(step: Step) -> float:
    return math.sqrt(np.square(step.image - step.weights) @ _metric(step))


def _is_sound(trial: Step, last: Step, usual_size: float) -> bool:
    if math.isnan(last.merit):
        return _size(trial) <= MOST_GROWTH * usual_size
    return trial.merit >= last.merit - 1e-13 * max(1.0, abs(last.merit))


def _leap(history: list[Step], reach: float) -> tuple[Floats, float]:
    """The next weights to try, and how far they lie beyond the plain step, in plain steps."""
    last = history[-1]
    if len(history) == 1:
        return last.image, 0.0
    images = np.array([step.image for step in history])
    residuals = images - np.array([step.weights for step in history])
    changes, metric, residual = residuals[1:] - residuals[:-1], _metric(last), residuals[-1]
    scaled = changes * metric
    gram = scaled @ changes.T
    gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + RIDGE) + 1e-300
    move = np.linalg.solve(gram, scaled @ residual) @ (images[:-1] - images[1:])
    if (move + residual) @ (metric * residual) < 0:  # it leads back to a fixed point that plain steps leave
        move = -move
    length = math.sqrt((move @ (metric * move)) / (residual @ (metric * residual)))
    if not length < math.inf:
        return last.image, 0.0
    leap = np.maximum(last.image + move * (reach / max(length, reach)), LEAST_SHARE * last.image)
    return leap / leap.sum(), min(length, reach)
