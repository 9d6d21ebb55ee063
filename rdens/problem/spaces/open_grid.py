"""A grid for penalized fits that run on past the data.

At an open end it reaches so far that its last nodes only stand in for infinity. A heavy tail may leave a
speck of mass there, as on the whole line it would send one to infinity. The density leaves those nodes out.
"""

import math
from dataclasses import dataclass

import numpy as np

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats
from rdens.numerics.line.auto_grid import with_open_ends
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.grid import Grid

NEGLIGIBLE = 1e-10  # the mass of a cell at which a tail is cut: a hundredth of the certificate's tolerance


@dataclass(eq=False)
class OpenGrid(Grid):
    """The nodes beyond the two ends of `inner` belong to open ends."""

    inner: Floats

    def __post_init__(self) -> None:
        if self.inner.size != 2:
            raise ValueError("inner must hold the two ends of the domain")

    def shown(self, fit: Fit) -> slice:
        """Beyond `inner`: as far as f has mass that counts, and no farther than where it is lowest."""
        nodes, log_f, (low, high) = self.nodes, fit.log_density(), self.inner
        return slice(nodes.size - _reach(-nodes[::-1], log_f[::-1], -low), _reach(nodes, log_f, high))

    def curve(self, law: Law) -> tuple[Floats, Floats]:
        return law.curve()


def grid_for(problem: Problem, nodes: Floats) -> Grid:
    """The grid with these `nodes` on the problem's domain, continued at its open ends."""
    if not any(problem.open_ends[0]):
        return Grid(nodes)
    return OpenGrid(with_open_ends(nodes, *problem.open_ends[0]), nodes[[0, -1]])


def _reach(nodes: Floats, log_f: Floats, high: float) -> int:
    last = max(int(nodes.searchsorted(high)), 1)
    if last >= nodes.size - 1:
        return nodes.size
    stops = log_f[last:-1] + np.log(nodes[last + 1 :] - nodes[last:-1]) < math.log(NEGLIGIBLE)
    lowest = int(log_f[last:].argmin())
    return last + 1 + (min(int(stops.argmax()), lowest) if stops.any() else lowest)
