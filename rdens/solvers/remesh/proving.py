"""The search for a `Proof`: descend from a fit, sum the hulls that are visited, and balance their average."""

import numpy as np
from scipy.spatial import cKDTree

from rdens.arrays import Floats, Indices
from rdens.numerics.frame import magnification
from rdens.numerics.hull import Hull
from rdens.numerics.simplex_integrals import hat_masses
from rdens.problem import Problem
from rdens.progress import progress_bar
from rdens.solvers.remesh.cloud import Cloud
from rdens.solvers.remesh.descent import Descent, entropy_term
from rdens.solvers.remesh.schedule import Schedule
from rdens.solvers.remesh.tally import Tally, balance
from rdens.spaces.base import Fit
from rdens.spaces.proof import Proof, pooled
from rdens.spaces.triangulation import Triangulation

MOST_NODES, POOLED_NODES = 50_000, 20_000  # more points are pooled, which costs about 1e-4 in the plane
MOST_ENTRIES = 4e7  # of the simplices' Hessians, which then take 320 MB
DEBUG = False
AIM = 0.9  # of the goal, leaving the rest for the last residual and the estimate's error
RESIDUAL = 0.003  # times the goal; the check charges about (d + 1)^2 times the residual
SHORTFALL_SLACK = 0.25  # of a fit that misses the goal, the gap is proven to within this share


def find_proof(problem: Problem, fit: Fit, goal: float, progress: bool | None) -> Proof:
    """A proof that the fit is within `goal` of the best, in `relative_gap`; or else the best that was found."""
    assert isinstance(fit.space, Triangulation)
    cloud = Cloud(problem, fit.space.frame)
    groups = _groups(cloud)
    nodes, weights = pooled(cloud.points, cloud.weights, groups)
    weights = cloud.floored(weights, goal)
    mesh, unit = fit.space.mesh, fit.unit * magnification(cloud.frame)
    volumes = mesh.volumes / unit
    value = mesh.bin(cloud.points, cloud.weights) @ fit.u
    value += entropy_term(
        fit.u, mesh.simplices, volumes, hat_masses(fit.u, mesh.simplices, volumes, fit.rho), fit.rho
    )
    with progress_bar(progress, "Proving", " hulls") as advance:
        hull, start = Hull(nodes) if groups.size else cloud.hull, mesh.interpolate(fit.u, nodes, extend=True)
        descent = Descent(hull, weights, start, unit, fit.rho, advance)
        simplices, counts, u = _best_average(descent, float(value), goal)
    places = cloud.order.argsort()
    if groups.size:
        groups = groups[places]
    else:
        simplices, u = cloud.order[simplices], u[places]
    return Proof(simplices.astype(np.int32), counts.astype(np.int32), u, groups.astype(np.int32), goal)


def _best_average(descent: Descent, value: float, goal: float) -> tuple[Indices, Indices, Floats]:
    """The simplices, counts and heights that bound F closest below the fit's `value`."""
    schedule, (size, ndim) = Schedule(descent, goal, cold=False), descent.hull.points.shape
    best = None
    while True:
        tally = Tally(size, ndim)
        average = schedule.run(
            lambda probe, count, tally=tally: tally.add(probe.simplices, probe.volumes, count)
        )
        shortfall = max(value - descent.best_value, 0.0) / average.scale
        target = max(AIM * goal - shortfall, SHORTFALL_SLACK * shortfall)
        gap = abs(min(value, descent.best_value) - average.bound) / average.scale
        if best is None or gap + shortfall < best[0]:
            best = gap + shortfall, tally, average.centre.u
        DEBUG and print(
            "   ",
            schedule.rate,
            schedule.steps,
            f"{average.jitter:.1e} {average.imbalance:.1e} gap {gap:.1e} short {shortfall:.1e}",
            tally.length,
        )
        if (
            gap <= target
            or tally.length * (ndim + 1) ** 2 > MOST_ENTRIES / 2
            or not schedule.adapt(average, gap, target)
        ):
            break
    simplices, counts, volumes = best[1].totals()
    return (
        simplices,
        counts,
        balance(best[2], descent.weights, simplices, volumes, descent.rho, RESIDUAL * goal),
    )


def _groups(cloud: Cloud) -> Indices:
    """Each point's node, or nothing for a small sample. The hull's corners stay alone, to keep the hull."""
    corners = cloud.hull.corners
    if len(cloud.points) <= MOST_NODES:
        return np.zeros(0, np.int64)
    centres = cloud.with_candidates(corners, POOLED_NODES)[corners.size :]
    nearest = centres[cKDTree(cloud.points[centres]).query(cloud.points)[1]]
    nearest[corners] = corners
    return np.unique(nearest, return_inverse=True)[1]
