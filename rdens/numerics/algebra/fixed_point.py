"""Anderson's acceleration of a map from weights to weights, such as one step of EM."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats

# These took the fewest steps on simulated censored samples; none is critical.
MEMORY = 6  # past steps that a leap is made from
FIRST_REACH = 10.0  # the limit on a leap, in plain steps
LONGER, SHORTER = 3.0, 4.0  # factors on that limit, after a success and after a failure
MOST_GROWTH = 3.0  # of the residual over its recent values, since a long leap always stirs up the fast modes
LEAST_SHARE = 0.03  # of a weight that a leap must leave, since one that reached 0 could never return
NEGLIGIBLE = 1e-9  # weights below this count no more for being smaller
# Leaps can circle for ever about a kink of the map, where plain steps settle. So long runs alternate the two.
LEAPING, RESTING = 800, 1200
RIDGE = 1e-10  # past steps are nearly collinear


class Iterate:
    """The map takes `weights` to `image`. No plain step lowers the `merit`, which is NaN if there is none.

    `distance` is Kolmogorov's between the two, and `size` their distance in the chi-square `metric`, in
    which a step of EM is one of steepest ascent.
    """

    def __init__(self, weights: Floats, image: Floats, merit: float, state: Any) -> None:
        self.weights, self.image, self.merit, self.state = weights, image, merit, state
        self.residual, self.metric = image - weights, 1 / (np.maximum(weights, image) + NEGLIGIBLE)
        self.distance = float(np.abs(self.residual.cumsum()).max())
        self.size = math.sqrt(self.residual @ (self.metric * self.residual))


def find_fixed_point(
    apply: Callable[[Floats, Any], Iterate], start: Floats, is_done: Callable[[Iterate, int], bool]
) -> tuple[Iterate, int]:
    """Iterate `apply(weights, an earlier state)` until `is_done(step, count)`; return both."""
    step, count, reach = apply(start, None), 1, FIRST_REACH
    history, sizes = [step], [step.size]
    while not is_done(step, count):
        leap, length = _leap(history if count % (LEAPING + RESTING) < LEAPING else [step], reach)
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
        sizes.append(step.size)
    return step, count


def _is_sound(trial: Iterate, last: Iterate, usual_size: float) -> bool:
    if math.isnan(last.merit):
        return trial.size <= MOST_GROWTH * usual_size
    return trial.merit >= last.merit - 1e-13 * max(1.0, abs(last.merit))


def _leap(history: list[Iterate], reach: float) -> tuple[Floats, float]:
    """The next weights to try, and how far they lie beyond the plain step, in plain steps."""
    last = history[-1]
    if len(history) == 1:
        return last.image, 0.0
    changes = np.array([step.residual for step in history])
    changes = changes[1:] - changes[:-1]
    scaled = changes * last.metric
    gram = scaled @ changes.T
    diagonal = gram.ravel()[:: len(gram) + 1]
    diagonal += RIDGE * diagonal + 1e-300
    shares = np.linalg.solve(gram, scaled @ last.residual)
    images = np.array([step.image for step in history])
    move = shares @ (images[:-1] - images[1:])
    scaled_move = last.metric * move
    length = math.sqrt(move @ scaled_move) / last.size
    if not length < math.inf:
        return last.image, 0.0
    # A move against the plain step leads back to a fixed point that plain steps leave, so reverse it.
    sign = -1.0 if scaled_move @ last.residual < -(last.size**2) else 1.0
    leap = np.maximum(last.image + move * (sign * reach / max(length, reach)), LEAST_SHARE * last.image)
    return leap / leap.sum(), min(length, reach)
