"""A lower bound on the objective over all convex functions, checked from the problem and a `Proof` alone.

A convex g lies below its linear interpolant on any simplex. So if simplices, counted with their shares,
cover the hull exactly once, and carry densities whose mass under each point's hat function is at most the
point's weight, those densities are feasible for the dual. docs/multivariate.md has the derivation.
"""

import math
from typing import NamedTuple, cast

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.certificate.measures import FAILED, Measures
from rdens.numerics.arrays import Floats, Indices
from rdens.numerics.family import RenyiFamily, box_coxes
from rdens.numerics.mesh.frame import magnification, standardise
from rdens.numerics.mesh.hull import LOOSEST
from rdens.numerics.mesh.meshes import signed_volumes, vertex_codes
from rdens.numerics.mesh.simplex_integrals import hat_masses, log_power_mean
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.proof import Proof
from rdens.problem.spaces.simplicial import Simplicial

TOTAL_GOAL = 0.05  # in log-likelihood: a likelihood ratio of 1.05, which no inference can notice
# By dimension: a default proof of so many points takes a few seconds at most.
CHEAP_POINTS = {2: 2000, 3: 2000, 4: 500, 5: 200, 6: 80}
BLOCK = 1 << 16  # simplices handled at a time, which bounds the memory
MOST_INVERTED = 1e-11  # volume, in units of 1 / the peak density; rounding can invert only a flat simplex


class Totals(NamedTuple):
    """Integrals of f and of f u over the simplices, standardised; and for alpha = 0, of 1 + log f."""

    mass: float
    mean_u: float
    log_entropy: float


def default_goal(problem: Problem) -> float:
    """In the units of `relative_gap`, which at alpha = 1 are those of the mean log-likelihood."""
    return TOTAL_GOAL / problem.sample.effective_size


def is_cheap(problem: Problem) -> bool:
    """Whether a proof may be sought without being asked for."""
    return len(problem.sample.distinct[0]) <= CHEAP_POINTS[problem.sample.ndim]


def proven(problem: Problem, fit: Fit, proof: Proof, on_mesh: Measures) -> Measures:
    """A fit's measures on its mesh, with the dual value and the gap over all convex functions instead."""
    if on_mesh is FAILED or (bound := lower_bound(problem, fit, proof)) == -math.inf:
        return FAILED
    weights = cast(Simplicial, fit.space).discretise(problem).weights
    scale = problem.family.affine(fit.unit)[0] * float(weights @ (1 - fit.rho * fit.u))
    return on_mesh._replace(dual_value=bound, relative_gap=(on_mesh.primal_value - bound) / scale)


@np.errstate(all="ignore")  # a loaded proof may hold anything
def lower_bound(problem: Problem, fit: Fit, proof: Proof) -> float:
    """The dual value in the data's units, or -inf if the proof is not valid for this problem.

    The fit supplies only the coordinates, and the unit of the proof's u.
    """
    (rows, weights), frame, unit = problem.sample.distinct, cast(Simplicial, fit.space).frame, fit.unit
    if proof.fault(*rows.shape) is not None:
        return -math.inf
    points, family = standardise(rows, frame), problem.family
    nodes, weights = proof.pool(points, weights)
    simplices = proof.simplices.astype(np.int64)
    volumes, standard_unit = signed_volumes(nodes, simplices), unit * magnification(frame)
    layers = count_layers(points, nodes, simplices, proof.counts.astype(np.int64), volumes)
    shares = proof.counts * volumes / (layers * standard_unit)
    if layers == 0 or not -shares[shares < 0].sum() <= MOST_INVERTED:
        return -math.inf
    totals = _feasible_totals(family, unit, weights, proof.u, simplices, np.maximum(shares, 0.0))
    bound = _dual_value(family, unit, rows.shape[1], totals)
    return bound if math.isfinite(bound) else -math.inf


def count_layers(points: Floats, nodes: Floats, simplices: Indices, counts: Indices, volumes: Floats) -> int:
    """How many times the simplices of `nodes` cover the hull of `points`; 0 if not everywhere alike.

    The cover can change only across a facet with more simplices on one side than on the other. If each such
    facet lies on the hull's boundary, the cover is one whole number throughout, which the volume tells.
    """
    try:
        hull = ConvexHull(points, qhull_options="Qt Q12")
    except QhullError:
        return 0
    centres = nodes[_unbalanced_facets(simplices, counts, len(nodes))].mean(axis=1)
    depths = _depths(hull, centres)
    ratio = float(counts @ volumes) / hull.volume
    if not (depths <= LOOSEST * (1 + np.abs(centres).sum(axis=1))).all() or not 0.5 < ratio < math.inf:
        return 0
    rim = 10 * depths.max(initial=0.0) * hull.area / hull.volume
    return round(ratio) if abs(ratio / round(ratio) - 1) <= 1e-7 + rim else 0


def _unbalanced_facets(simplices: Indices, counts: Indices, size: int) -> Indices:
    """The facets that remain in the boundary of the sum of the oriented simplices, in exact arithmetic."""
    corners = simplices.shape[1]
    swaps = sum(simplices[:, i] > simplices[:, j] for j in range(corners) for i in range(j))
    ordered = np.sort(simplices, axis=1)
    signed = (counts * (1 - 2 * (swaps % 2)))[:, None] * (-1) ** np.arange(corners)
    codes = vertex_codes(size)[ordered]
    keys = (codes.sum(axis=1, keepdims=True) - codes).ravel()
    order = keys.argsort()
    keys = keys[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    left = order[starts[np.add.reduceat(signed.ravel()[order], starts) != 0]]
    return ordered[left // corners][np.arange(corners) != (left % corners)[:, None]].reshape(-1, corners - 1)


def _depths(hull: ConvexHull, points: Floats) -> Floats:
    """How far inside the hull each point lies."""
    planes, lifted = hull.equations.T.copy(), np.column_stack((points, np.ones(len(points))))
    blocks = np.array_split(lifted, 1 + len(points) * len(hull.equations) // (8 * BLOCK))
    return np.concatenate([np.abs((block @ planes).max(axis=1)) for block in blocks])


def _feasible_totals(
    family: RenyiFamily, unit: float, weights: Floats, u: Floats, simplices: Indices, volumes: Floats
) -> Totals:
    """Shrink f on each simplex until no point has more mass than weight, and integrate what is left."""
    rho, corners = family.rho, simplices.shape[1]
    if rho < 0 and rho * u.min() >= 1:
        return Totals(math.nan, math.nan, math.nan)
    allowed = np.minimum(np.nan_to_num(weights / hat_masses(u, simplices, volumes, rho), nan=1.0), 1.0)
    mass = mean_u = log_entropy = 0.0
    for first in range(0, len(simplices), BLOCK):
        block, sizes = simplices[first : first + BLOCK], volumes[first : first + BLOCK]
        apart, heights = np.arange(block.size).reshape(-1, corners), u[block]
        masses = hat_masses(heights.ravel(), apart, sizes, rho).reshape(-1, corners)
        shrink = np.maximum(allowed[block].min(axis=1), np.finfo(float).tiny)
        own_mass, own_mean = np.einsum("ij->i", masses), np.einsum("ij,ij->i", masses, heights)
        # Multiplying f by t turns u into t^rho u + box_cox(-log t).
        drops, kept = -np.log(shrink), shrink**family.alpha
        added = (shrink - kept) / rho if abs(rho) > 0.1 else shrink * box_coxes(drops, rho)
        mass, mean_u = mass + shrink @ own_mass, mean_u + kept @ own_mean + added @ own_mass
        if family.alpha == 0:
            log_f = log_power_mean(u, block, sizes, 0.0, rho) - math.log(unit)
            log_entropy += unit * (sizes.sum() * (1 + log_f) - sizes @ drops)
    return Totals(float(mass), float(mean_u), float(log_entropy))


def _dual_value(family: RenyiFamily, unit: float, ndim: int, totals: Totals) -> float:
    """The entropy of f, plus the least that the weight left unmatched could add: that weight times min g."""
    alpha, rho, shift = family.alpha, family.rho, family.affine(unit)[1]
    if alpha == 0:
        return totals.log_entropy
    bounds, unmatched = [], max(1 - totals.mass, 0.0)
    if rho < 0:  # g is positive
        bounds.append(shift * (totals.mass - rho * totals.mean_u) / alpha)
    if alpha >= 1 - 1 / ndim and unmatched * (alpha + ndim * rho) < 1:
        # The optimum has no atom, so its min u is at least E - d (1 - rho E) / alpha, where E is its mean u.
        least_mean = (totals.mean_u - unmatched * (1 + ndim)) / (1 - unmatched * (alpha + ndim * rho))
        bounds.append(least_mean + 1 + shift if rho == 0 else shift * (1 - rho * least_mean) / alpha)
    return max(bounds, default=-math.inf)
