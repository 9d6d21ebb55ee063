"""The models that the choice is made among, and how each is tried on the evidence."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rdens.choice.evidence import Evidence, Training
from rdens.choice.folds import Folds
from rdens.choice.problems import solve_problem
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.data.scales import Scale
from rdens.laws.predictive import predictive_law
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.problem.convex import Problem
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.statement import PLAIN, Statement
from rdens.solvers.options import Options

FOLD_TOL = 1e-4  # above one dimension; a fold's score needs no more


class Trial(NamedTuple):
    """How a candidate did. `losses` has minus the log-likelihood of each of the folds' tests.

    `freedom` counts the numbers that its fit took from the data. `path` has the rows that led to its `lam`.
    """

    losses: Floats
    freedom: float
    lam: float | None = None
    path: Floats | None = None


@dataclass(frozen=True)
class Candidate:
    """A model, whose lam may be left open. One that has no trial serves only when no other can."""

    family: RenyiFamily
    regularizer: Regularizer
    span: tuple[Ends, ...]
    scale: Scale = PLAIN
    remark: str = ""

    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        """None, a ValueError or a ConvergenceError puts the candidate last."""
        return None

    @property
    def description(self) -> str:
        return self.regularizer.describe(self.family) + self.remark

    def stated(self, asked: Statement, lam: float | None = None) -> Statement:
        """This model for the data that were `asked` about."""
        model = {"family": self.family, "regularizer": self.regularizer.settled(lam), "scale": self.scale}
        return asked.with_model(span=self.span, **model)

    def problem(self, evidence: Evidence, fold: Training | None = None) -> Problem:
        """For points on the plain scale: all of them, or those of a fold."""
        sample = evidence.sample
        if fold is not None:
            size = evidence.size * np.count_nonzero(fold.points) / fold.points.size
            sample = replace(Sample(evidence.points, fold.points), reduced=(math.ceil(size), size))
        return Problem(sample, self.family, self.regularizer, self.span)


class Refitted(Candidate):
    """A model with no lam, in any dimension, which the ordinary solvers fit to each fold."""

    def trial(self, evidence: Evidence, folds: Folds) -> Trial:
        options, losses = Options(tol=None if evidence.sample.ndim == 1 else FOLD_TOL, progress=False), []
        for fold, tests in zip(folds.training, folds.tests, strict=True):
            problem = self.problem(evidence, fold)
            law = predictive_law(solve_problem(problem, options).law(), problem.sample, self.span)
            losses.append(-law.logpdf(evidence.places[tests[tests < len(evidence.places)]]))
        return Trial(np.concatenate(losses), 0.0)
