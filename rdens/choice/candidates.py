"""The models that the choice is made among, and how each is tried on the evidence."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.evidence import Evidence
from rdens.choice.folds import Folds
from rdens.choice.problems import solve_problem
from rdens.data.observations import Ends, Observations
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
    """How a candidate did. `losses` has minus the log predictive density of each of the folds' tests.

    `charge` is added to their sum, in units of log-likelihood, for the candidate's complexity. `lam` is for
    the evidence, and `path` has the rows that led to it.
    """

    candidate: "Candidate"
    losses: Floats
    charge: float
    freedom: float = math.nan
    lam: float | None = None
    path: Floats | None = None


@dataclass(frozen=True)
class Candidate(ABC):
    """A model, whose lam may be left open. `handicap` is its charge before any fit, against simpler ones."""

    family: RenyiFamily
    regularizer: Regularizer
    bounds: tuple[Ends, ...]
    scale: Scale = PLAIN
    handicap: float = 0.0

    @abstractmethod
    def trial(self, evidence: Evidence, folds: Folds) -> Trial | None:
        """None, a ValueError or a ConvergenceError puts the candidate out of the running."""

    def stands_by(self, found: Estimate) -> bool:
        """Whether its fit to the whole sample may be chosen, when the evidence was only a part of that."""
        return True

    @property
    def description(self) -> str:
        below, above = (end is not None and math.isinf(end) for end in self.bounds[0])
        ends = ", open ends" if below and above else ", open below" * below + ", open above" * above
        return self.regularizer.describe(self.family) + ends * (not self.regularizer.concave)

    def statement(self, data: Observations) -> Statement:
        return Statement(data, self.family, self.regularizer, self.bounds, scale=self.scale)


class Refitted(Candidate):
    """A model with no lam, in any dimension, which the ordinary solvers fit to each fold."""

    def trial(self, evidence: Evidence, folds: Folds) -> Trial:
        options = Options(tol=None if evidence.sample.ndim == 1 else FOLD_TOL, progress=False)
        losses = np.empty(folds.tested.size)
        size = evidence.size * (1 - 1 / max(len(folds), 2))
        for fold, weights in enumerate(folds.training):
            sample = Sample(evidence.points, weights, reduced=(math.ceil(size), size))
            fit = solve_problem(Problem(sample, self.family, self.regularizer, self.bounds), options)
            law, tests = predictive_law(fit.law(), sample, self.bounds), folds.tests(fold)
            losses[tests] = -law.logpdf(evidence.places[folds.tested[tests]])
        return Trial(self, losses, self.handicap)
