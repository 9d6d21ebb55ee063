"""What every solver is told, and the record that every solver returns."""

import math
from dataclasses import dataclass

from rdens.arrays import Floats, Indices
from rdens.numerics.family import log_drops
from rdens.numerics.frame import standardise
from rdens.numerics.mesh import Mesh


@dataclass(eq=False)
class Solution:
    """A transform u of the density, f = (1 - rho u)^(1/rho) / unit, on `nodes` in the data's units.

    `form` says how to read it:

    - "polyhedral": u is linear between the nodes, which are data points.
    - "steps": f is constant between the nodes, and u has one value for each interval.
    - "grid": u holds at the nodes, and f is linear between them.
    - "mesh": u is linear on `simplices` of nodes, whose geometry is read in the standard coordinates of
      `frame`, to within `slack`. Re-meshing records the `gain` of its last rounds, and the limit on it.
    - "triogram" and "hessians": u holds at the nodes of a grid in the plane, and f is linear on `simplices`.

    The `multipliers` of these last three belong to the rows of their standardised operators. Otherwise
    `multipliers` are the dual variables h, in the data's units, where the data and u do not determine them;
    `lam` is the penalty's weight in the data's units, also where a budget fixed it; `tol` is the
    certificate's default tolerance for this solver. `path` has a row of lam, degrees of freedom and score
    for each fit tried in choosing lam.
    """

    form: str
    nodes: Floats
    u: Floats
    rho: float
    unit: float
    solver: str
    iterations: int
    multipliers: Floats | None = None
    lam: float | None = None
    simplices: Indices | None = None
    tol: float = 1e-8
    path: Floats | None = None
    frame: Floats | None = None
    slack: float = 0.0
    gain: float | None = None
    gain_tol: float | None = None

    def log_density(self) -> Floats:
        """log f where u is given, in the data's units."""
        return -log_drops(self.u, self.rho) - math.log(self.unit)

    def mesh(self) -> Mesh:
        """The triangulation of a multivariate solution, in standard coordinates."""
        assert self.frame is not None and self.simplices is not None
        return Mesh(standardise(self.nodes, self.frame), self.simplices, self.slack)


@dataclass(eq=False)
class Options:
    """How to solve. None leaves a choice to the solver."""

    method: str = "auto"
    solver: str | None = None
    tol: float | None = None
    maxiter: int | None = None
    start: Solution | None = None
    progress: bool | None = None
