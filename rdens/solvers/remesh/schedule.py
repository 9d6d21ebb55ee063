"""How fast and for how long descent runs, stage after stage, to close a gap to a goal."""

import math

import numpy as np

from rdens.solvers.remesh.descent import Average, Descent
from rdens.solvers.remesh.tally import Tally

# A rate is also held below a multiple of the squared distance between points, n^(-2/d), since a jitter
# that exceeds u's curvature over that distance hides most points from the hull, and then feeds on itself.
HOTTEST, HOT_CURVATURE, STEADY_CURVATURE = 0.02, 1.0, 0.2
RATE_PER_GOAL = (1.0, 4.0)  # in the plane and above it; the jitter then costs about a third of the goal
COOLING_STEPS = 130  # from the hottest rate: time for a change to cross the sample
REHEAT = 100.0  # a stage that follows one which was still descending starts at this many times its rate
MOST_SIMPLICES = 1e8  # visited in a stage, which then takes about a minute
MOST_STEPS = 10_000  # in a stage, which by then resolves gaps of 1e-8 on a small sample
PATIENCE = 3  # the stages allowed in a row without a gain of a third


class Schedule:
    """Each stage settles and then holds. If `cold`, the first cools from a high rate, in order to go far."""

    def __init__(self, descent: Descent, goal: float, *, cold: bool) -> None:
        size, ndim = descent.hull.points.shape
        self._descent, self._hottest = descent, min(HOTTEST, HOT_CURVATURE * size ** (-2 / ndim))
        self.rate = min(RATE_PER_GOAL[ndim > 2] * goal, STEADY_CURVATURE * size ** (-2 / ndim), self._hottest)
        self.steps = round(np.clip(50 * (1e-4 / goal) ** 0.2, 25, 100))
        self._first_rate = self._hottest if cold else self.rate
        self._least_gap, self._stalled, self._fall = math.inf, 0, 0.0

    def run(self, tally: Tally | None = None) -> Average:
        descent, before = self._descent, self._descent.best_value
        cooling = max(self.steps, COOLING_STEPS) if self._first_rate > self.rate else self.steps // 3
        descent.settle(min(self._first_rate, descent.safe_rate), self.rate, cooling)
        average = descent.hold(self.rate, self.steps, tally)
        self._fall = (before - descent.best_value) / average.scale
        return average

    def adapt(self, average: Average, gap: float, goal: float) -> bool:
        """Plan the next stage, after one that left this `gap`. False if another is not worth running."""
        self._stalled = 0 if gap < 2 / 3 * self._least_gap else self._stalled + 1
        self._least_gap, heat = min(gap, self._least_gap), 1.0
        self.rate = min(self.rate, self._descent.safe_rate)
        if gap > 2 * average.imbalance or self._stalled:
            self.rate *= np.clip(0.3 * goal / gap, 0.2, 0.6)
            self.steps = round(1.3 * self.steps)
        else:
            self.steps = round(self.steps * np.clip(1.4 * math.sqrt(average.imbalance / goal), 1.5, 3))
            heat = REHEAT if self._fall > goal else 1.0
        self._first_rate = min(heat * self.rate, max(self._hottest, self.rate))
        affordable = self.steps <= min(MOST_STEPS, MOST_SIMPLICES / len(average.centre.simplices))
        return affordable and self._stalled < PATIENCE
