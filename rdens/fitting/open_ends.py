"""Penalized fits that run on past the data.

At an open end the grid reaches so far that its last nodes only stand in for infinity: a heavy tail may leave a
speck of mass there, as it would send one off to infinity on the whole line. The density leaves those nodes out.
"""

import math
from dataclasses import replace

import numpy as np

from rdens.arrays import Floats
from rdens.problem import Problem
from rdens.spaces.base import Fit
from rdens.spaces.grid import Grid

NEGLIGIBLE = 1e-10  # the mass of a cell at which a tail is cut: a hundredth of the certificate's tolerance


def trimmed(problem: Problem, fit: Fit) -> Fit:
    """The fit on the nodes that matter, to make a law from. Certify and save the whole fit."""
    if problem.sample.ndim > 1 or problem.grid is not None or not any(problem.open_ends[0]):
        return fit
    if fit.multipliers is None or fit.lam is None:  # only a penalty on a grid runs on
        return fit
    kept = kept_nodes(problem, fit.space.nodes, fit.log_density())
    return replace(fit, space=Grid(fit.space.nodes[kept]), u=fit.u[kept], multipliers=None)


def kept_nodes(problem: Problem, nodes: Floats, log_f: Floats) -> slice:
    """At each open end, as far as the fit has mass that counts, and no farther than where it is lowest."""
    (low, high), (below, above) = problem.domain[0], problem.open_ends[0]
    first = nodes.size - _reach(-nodes[::-1], log_f[::-1], -low) if below else 0
    return slice(first, _reach(nodes, log_f, high) if above else nodes.size)


def _reach(nodes: Floats, log_f: Floats, extreme: float) -> int:
    """The number of nodes to keep, for an open upper end."""
    last = int(nodes.searchsorted(extreme))
    if last >= nodes.size - 1:
        return nodes.size
    stops = log_f[last:-1] + np.log(np.diff(nodes[last:])) < math.log(NEGLIGIBLE)
    lowest = int(log_f[last:].argmin())
    return last + 1 + (min(int(stops.argmax()), lowest) if stops.any() else lowest)
