"""The search for a `Proof`: descend from a fit, sum the hulls that are visited, and balance their average."""

import math
from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from rdens.certificate import certify
from rdens.certificate.proof import proven
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.mesh.frame import magnification
from rdens.numerics.progress import progress_bar
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.proof import Proof
from rdens.problem.spaces.simplicial import Triangulation
from rdens.solvers.remesh.descent import Descent, Schedule
from rdens.solvers.remesh.nodes import RadialCloud
from rdens.solvers.remesh.pooling import pool
from rdens.solvers.remesh.tally import Tally, balance

MOST_ENTRIES = 2e7  # of a stage's Hessians, for another to follow; the last then take under 500 MB
AIM = 0.9  # of the goal, leaving the rest for the last residual and the estimate's error
RESIDUAL = 0.003  # times the goal; the check charges about (d + 1)^2 times the residual
SHORTFALL_SHARE = 0.25  # of a fit that misses the goal, the gap is proven to within this share


class Stage(NamedTuple):
    """A `tally` of hulls about the heights `u`; the `gap` that it should prove; how far the fit is off."""

    gap: float
    shortfall: float
    tally: Tally
    u: Floats


def find_proof(problem: Problem, fit: Fit, goal: float, progress: bool | None) -> Proof:
    """A proof that the fit's `relative_gap` is within `goal`; or else the best proof that was found."""
    space, on_mesh = cast(Triangulation, fit.space), certify(problem, fit)
    cloud = RadialCloud(problem, space.frame)
    hull, weights, groups = pool(cloud, goal)
    start = space.mesh.interpolate(fit.u, hull.points, extend=True)
    unit = fit.unit * magnification(cloud.frame)
    # Pooling lowers the objective, so the fit starts this much further from any bound on the nodes.
    lost = max(float(space.discretise(problem).weights @ fit.u - weights @ start), 0.0) * bool(groups.size)
    found: list[tuple[float, Proof]] = []
    with progress_bar(progress, "Proving", " hulls") as advance:
        for stage in _promising_stages(Descent(hull, weights, start, unit, fit.rho, advance), lost, goal):
            simplices, counts, volumes = stage.tally.totals()
            u = balance(stage.u, weights, simplices, volumes, fit.rho, RESIDUAL * min(goal, 1.0))
            proof = _in_sample_order(Proof(simplices, counts, u, groups, goal), cloud.order)
            gap = np.fmin(proven(problem, fit, proof, on_mesh).relative_gap, math.inf)
            found = [min([*found, (gap, proof)], key=lambda pair: pair[0])]
            if gap <= max(goal, (1 + 2 * SHORTFALL_SHARE) * stage.shortfall):
                break
    return found[0][1]


def _promising_stages(descent: Descent, lost: float, goal: float) -> Iterator[Stage]:
    """Each stage that seems to reach the goal, and at last the best of the others, if it is better."""
    schedule, (size, ndim) = Schedule(descent, goal, cold=False), descent.hull.points.shape
    value, caution, least = descent.best_value + lost, 1.0, math.inf
    untried = None
    while True:
        tally = Tally(size, ndim)
        average = schedule.run(tally)
        shortfall = (value - descent.best_value) / average.scale
        target = caution * max(AIM * goal - shortfall, SHORTFALL_SHARE * shortfall)
        excess = abs(descent.best_value - average.bound) / average.scale
        stage = Stage(shortfall + excess, shortfall, tally, average.centre.u)
        if excess <= target:
            yield stage
            untried, caution, target = None, caution / 3, target / 3
        elif not stage.gap >= least:
            untried = stage
        least = min(least, stage.gap)
        if tally.length * (ndim + 1) ** 2 > MOST_ENTRIES or not schedule.adapt(average, excess, target):
            break
    if untried is not None:
        yield untried


def _in_sample_order(proof: Proof, order: Indices) -> Proof:
    """Renumber a proof whose points are the sample's, taken in this `order`."""
    simplices, counts, u, groups, goal = proof
    if groups.size:
        groups = groups[order.argsort()]
    else:
        simplices, u = order[simplices], u[order.argsort()]
    return Proof(simplices.astype(np.int32), counts.astype(np.int32), u, groups.astype(np.int32), goal)
