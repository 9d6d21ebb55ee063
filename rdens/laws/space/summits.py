"""Local maxima that take a search. That for a mixture above one dimension needs no derivatives."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rdens.laws.law import LEAST_DIP, THRESHOLD_DRAWS, Law
from rdens.numerics.arrays import Floats

DRAWS = 20  # starts drawn from each part, beside its own modes: a maximum can lie where supports overlap
# Directions tried at each step, for each dimension: enough to follow the ridge of a tent, or a smooth hill.
TRIALS, LEAST_TRIALS = 48, 6
FIRST_STEP, LAST_STEP, MOST_STEPS = 0.1, 1e-7, 300  # steps are in spreads of the part that gave the start
PATH_POINTS = 200  # at which the straight path between two maxima is searched for a dip


class SearchedLaw(Law):
    """A law whose modes take a search, which is made once."""

    @abstractmethod
    def find_modes(self) -> Floats: ...

    def mode(self) -> Floats | float:
        return self.modes()[0]

    def modes(self) -> Floats:
        return self._modes.copy()

    @cached_property
    def _modes(self) -> Floats:
        return self.find_modes()


def climb_to_modes(law: Law, parts: Sequence[Law]) -> Floats:
    """The maxima of `law` that are reached uphill from its parts, highest first."""
    rng = np.random.default_rng(0)
    summits = np.concatenate([_climb(law, part, rng) for part in parts])
    modes: list[Floats] = []
    for summit in summits[np.argsort(-law.logpdf(summits), kind="stable")]:
        if all(_dips_between(law, summit, higher) for higher in modes):
            modes.append(summit)
    return np.array(modes)


def _climb(law: Law, part: Law, rng: np.random.Generator) -> Floats:
    """Try steps shaped like the part, take the best, and halve their size when none gains."""
    effort = law.affordable / THRESHOLD_DRAWS  # a costly density is a smooth one, which needs less
    points = np.concatenate((part.modes(), part.sample(int(DRAWS * effort), rng)))
    count = max(int(TRIALS * effort), LEAST_TRIALS) * law.ndim
    moves = part.sample(4 * count, rng) - part.sample(4 * count, rng)
    heights, steps = law.logpdf(points), np.full(len(points), FIRST_STEP)
    for _ in range(MOST_STEPS):
        if (live := np.flatnonzero(steps > LAST_STEP)).size == 0:
            break
        trials = points[live, None] + steps[live, None, None] * rng.choice(moves, count, replace=False)
        values = law.logpdf(trials.reshape(-1, law.ndim)).reshape(live.size, count)
        gained = values.max(axis=1) > heights[live]
        points[live[gained]] = trials[gained, values[gained].argmax(axis=1)]
        heights[live] = np.maximum(heights[live], values.max(axis=1))
        steps[live] = np.minimum(steps[live] * np.where(gained, 1.2, 0.5), FIRST_STEP)
    return points


def _dips_between(law: Law, lower: Floats, higher: Floats) -> bool:
    heights = law.logpdf(lower + np.linspace(0, 1, PATH_POINTS)[:, None] * (higher - lower))
    return bool(heights.min() < heights[0] - LEAST_DIP)
