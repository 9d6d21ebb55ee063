"""Choosing lam for intervals by their own likelihood.

Points that stand for the intervals give the grid and a first lam. They cannot give the last word: they hold
only as much detail as the fit that spread them.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rdens.censoring.completion import Completion, completion_on
from rdens.censoring.em import run_em
from rdens.choice.evidence import evidence_of
from rdens.choice.grid_choice import penalty_grid
from rdens.choice.path import FLOOR, Path, Step
from rdens.choice.tuning import choose_lam, freedom_of
from rdens.data.interval_sample import IntervalSample
from rdens.data.sample import Sample
from rdens.data.spans import NO_SPANS
from rdens.errors import ConvergenceError, NoSolutionError
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid
from rdens.solvers.options import Options
from rdens.solvers.table import is_gridless

RATIO = 1.45  # per order, between lams: twice the stride for points, since each costs a run of EM
STEPS = 8  # of EM at each lam; starting from the last fit, that settles the score to about 0.1
STIFFER = 3  # lams are tried from this many strides above the one that suits the imputed points
NO_GAIN = 0.1  # in log-likelihood: a smaller lam must gain more than the score's own error
TURNED = 8.0  # the path ends once the score is this far above its best
PATIENCE = 2  # or once this many strides gain next to nothing, as where the data leave the shape free
LONGEST_PATH = 25  # strides; the features that fit are by then 10,000 times narrower
AT_WALL = 1e-4  # of lam: h is this near the wall of its tube only where the fit really bends


class Likelihood:
    """The log-likelihood of each distinct observation, with exact ties spread and lone peaks left out."""

    def __init__(self, data: IntervalSample) -> None:
        (lower, upper, weights), self.size = data.spans, data.effective_size
        exact, (low, high) = lower == upper, data.extent[0]
        places, shares = lower[exact], weights[exact]
        if places.size > 2:
            total = shares.sum()
            counts = max(round(total * data.nobs), 2), max(total * self.size, 2.0)
            evidence = evidence_of(Sample(places, shares, True, reduced=counts))
            places, shares = evidence.places, evidence.shares * (total * evidence.rest)
        ends = np.concatenate((places, lower[~exact])), np.concatenate((places, upper[~exact]))
        self._rows, self.shares = (
            IntervalSample(np.column_stack(ends)),
            np.concatenate((shares, weights[~exact])),
        )
        self._windows = data.windows or NO_SPANS
        widths = np.where(ends[0] == ends[1], 1.0, np.minimum(ends[1] - ends[0], high - low))
        self._floors = np.log(widths) - math.log(high - low) + math.log(FLOOR / self.size)

    def total(self, law: Any) -> float:
        log_seen = self._windows.weights @ np.log(law.between(*self._windows[:2]) + FLOOR / self.size)
        return self.size * float(
            self.shares @ np.maximum(self._rows.log_likelihoods(law), self._floors) - log_seen
        )


def tune(data: IntervalSample, model: Problem, law: Any) -> tuple[Completion, Path]:
    """The E-step for the model's grid, and the path of lam. `law` is a first guess at the density."""
    imputed, (term,) = replace(model, sample=data.imputed(law)), model.regularizer.terms()
    space = (
        Grid(*model.given_nodes()) if model.grid else None if is_gridless(model) else penalty_grid(imputed)
    )
    completion, likelihood = completion_on(data, model, space), Likelihood(data)
    ratio, guess = RATIO ** (term.order * (term.p or 1)), choose_lam(imputed, space)
    stiffest, steps, gains = max(guess.path[0, 0], guess.lam) * ratio, list[Step](), list[float]()
    lams = guess.lam * ratio ** np.arange(STIFFER, -LONGEST_PATH, -1.0)
    for lam in (stiffest, *lams[lams < 0.9 * stiffest].tolist()):
        try:
            problem, fit = run_em(completion, Options(tol=1e-6, maxiter=STEPS), float(lam), law)
        except (ConvergenceError, NoSolutionError):  # this lam is too small
            if not steps:
                raise
            break
        (freedom, cost), law = freedom_of(problem, fit), fit.law()
        if term.p == 1:
            freedom += _bends(fit, data) if space else -_stairs(fit, completion.cells.nodes)
        gains.append(likelihood.total(law))
        steps.append(Step(float(lam), freedom, cost * freedom - gains[-1], law))
        least = min(step.score for step in steps)
        best = next(step for step in steps if step.score <= least + NO_GAIN)
        is_level = len(gains) > PATIENCE and gains[-1] < gains[-1 - PATIENCE] + cost / 2
        if lam < guess.lam / ratio**1.5 and (is_level or steps[-1].score > least + TURNED):
            break
    return completion, Path(best, np.array([step[:3] for step in steps]))


def _bends(fit: Fit, data: IntervalSample) -> int:
    """Inside wide intervals a knot spreads out into a bend. That counts again for each end that it passes."""
    assert fit.multipliers is not None and fit.lam is not None
    at_wall = np.abs(fit.multipliers) > fit.lam * (1 - AT_WALL)
    firsts, lasts = np.flatnonzero(np.diff(at_wall, prepend=False, append=False)).reshape(-1, 2).T
    ends, nodes = np.unique(data.spans[:2]), fit.space.nodes
    passed = ends.searchsorted(nodes[lasts]) - ends.searchsorted(nodes[firsts + 1])
    return int(np.minimum(passed, (lasts - firsts - 1) // 2).sum())


def _stairs(fit: Fit, nodes: Floats) -> int:
    """Steps one cell wide on the way up or down. EM smears a jump whose place is not known into many."""
    rises, cells = np.diff(fit.u), np.diff(nodes.searchsorted(fit.space.nodes))[1:-1]
    return int(np.count_nonzero((rises[1:] * rises[:-1] > 0) & (cells == 1)))
