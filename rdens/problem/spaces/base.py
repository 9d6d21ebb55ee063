"""A space of transforms, and a fit: the record that every solver returns."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.family import RenyiFamily, log_drops
from rdens.problem.convex import Problem
from rdens.problem.spaces.proof import Proof

NATIVE_TOL = 1e-8


class Report(NamedTuple):
    """What a solver says of its own work. `tol` is the certificate's default tolerance for that solver.

    Re-meshing adds the `gain` of its last rounds, and the limit on it.
    """

    solver: str
    iterations: int
    tol: float = NATIVE_TOL
    gain: float | None = None
    gain_tol: float | None = None


@dataclass(eq=False, slots=True)
class Fit:
    """A transform u in a space, with f = (1 - rho u)^(1/rho) / unit in the data's units.

    `multipliers` are the dual variables h, term after term, where the data and u do not determine them.
    `lam` is a penalty's weight in the data's units, also where a budget fixed it. `path` has a row of lam,
    degrees of freedom and score for each fit tried in choosing lam. A fit on a mesh keeps the best `proof`
    that has been found for it.
    """

    space: "Space"
    u: Floats
    rho: float
    unit: float
    report: Report
    multipliers: Floats | None = None
    lam: float | None = None
    path: Floats | None = None
    proof: Proof | None = None

    def log_density(self) -> Floats:
        """log f where u is given, in the data's units."""
        return -log_drops(self.u, self.rho) - math.log(self.unit)

    def law(self) -> Law:
        return self.space.law(self)


@dataclass(eq=False)
class Space(ABC):
    """What g may be. `nodes` are in the data's units; `scope` names the problem that a certificate covers."""

    nodes: Floats
    scope: ClassVar[str]

    @abstractmethod
    def suits(self, problem: Problem) -> bool:
        """Whether the problem may be stated on this space."""

    @abstractmethod
    def law(self, fit: Fit) -> Law:
        """The density that these values stand for."""

    def spent(self, problem: Problem, fit: Fit) -> float:
        """The share of the problem's budget that the fit's roughness takes."""
        raise NotImplementedError

    @property
    def value_count(self) -> int:
        """The length of u."""
        return len(self.nodes)

    @property
    def pieces(self) -> Indices:
        """The segments or simplices, as rows of indices into `nodes`."""
        return np.arange(len(self.nodes) - 1)[:, None] + np.arange(2)

    def shown(self, fit: Fit) -> slice:
        """The nodes that the density lives on; any others only stand in for infinity."""
        return slice(None)

    def rho_for(self, family: RenyiFamily) -> float:
        """The power of the density that u transforms."""
        return family.rho

    def transform(self, fit: Fit, family: RenyiFamily) -> Floats:
        """g at the nodes, in the data's units."""
        stretch, shift = family.affine(fit.unit)
        return stretch * fit.u + shift

    def bends(self, problem: Problem, fit: Fit) -> Floats:
        """In one dimension, the ends of the stretches on which a shape constraint is tight."""
        return self.nodes

    def curve(self, law: Law) -> tuple[Floats, Floats]:
        """Points, and the density there, to draw this space's law by."""
        return law.curve()
