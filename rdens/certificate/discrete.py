"""The certificate on any space where the problem is finite: a grid, a lattice or a mesh."""

import math
from typing import cast

import numpy as np

from rdens.certificate.measures import FAILED, Integrals, Measures, objectives
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.discrete import DiscreteSpace, TermAtFit

# The part of D u that rounding explains is forgiven. Nodes that all but coincide would let that hide any
# shape, so a fit fails if it could hide this much of log f. Order 3 on 20,000 nodes comes to a third of it.
MOST_HIDDEN = 1e-2


@np.errstate(all="ignore")  # a failed solve may hold anything
def measure(problem: Problem, fit: Fit) -> Measures:
    space, family = cast(DiscreteSpace, fit.space), problem.family
    discrete = space.discretise(problem)
    u = fit.u[discrete.free]
    if not np.isfinite(u).all() or (u.size < fit.u.size and (fit.u == math.inf).sum() != fit.u.size - u.size):
        return FAILED
    if (parts := space.terms_at(problem, fit)) is None:
        return FAILED
    masses, bases = discrete.masses(fit), 1 - family.rho * u
    logs = discrete.log_integral(fit) if family.alpha == 0 else ()
    integrals = Integrals(float(masses.sum()), float(masses @ u), float(masses @ bases), *logs)

    data_side = float(discrete.weights @ u) + sum(part.term.value(part.jumps) for part in parts)
    conjugate = sum(part.term.conjugate(part.h) for part in parts)
    # In terms of u, both objectives hold the same integral of Psi, which is left out here.
    gap = _beyond_rounding(data_side - (integrals.mean_u - conjugate), parts)
    # Where alpha < 1 the tails can dominate the objective, so the gap must be small in log f too.
    slacks = ((part.operator, part.term.slacks(part.jumps, part.h)) for part in parts)
    in_log_units = sum(operator.in_log_units(by_row, bases) for operator, by_row in slacks)

    residuals, rounding = discrete.weights - masses, np.zeros(u.size)
    for part in parts:
        moved, error = part.operator.transposed(part.h)
        residuals, rounding = residuals - moved, rounding + error
    relative_gap = max(gap / integrals.power, in_log_units) if integrals.power > 0 else math.nan
    primal, dual = objectives(family, fit.unit, integrals, data_side, conjugate)
    violation = float(sum(_violation(part, u, bases) for part in parts))
    imbalance = discrete.imbalance(residuals, rounding, u, integrals.power)
    return Measures(primal, dual, relative_gap, violation, imbalance, discrete.sure_gain(fit))


def _beyond_rounding(gap: float, parts: list[TermAtFit]) -> float:
    """Rounding enters the gap through D u, and again through D'h."""
    return max(abs(gap) - 2 * sum(float(np.abs(part.h) @ part.rounding) for part in parts), 0.0 * gap)


def _violation(part: TermAtFit, u: Floats, bases: Floats) -> float:
    hidden, term = part.operator.hidden_by(part.rounding, bases), part.term.as_fixed_price()
    if hidden > MOST_HIDDEN and term.p is not None:  # under a price, a bend can hide only its own cost
        hidden = term.value(np.abs(part.jumps) + part.rounding) - term.value(part.jumps)
    violation = part.term.violation(part.operator, u, part.jumps, bases)
    return violation + hidden if hidden > MOST_HIDDEN else violation


def curve(problem: Problem, fit: Fit) -> tuple[Floats, Floats]:
    """The places and the multipliers of each term's rows, one term after another."""
    discrete, curves, first = cast(DiscreteSpace, fit.space).discretise(problem), [], 0
    assert fit.multipliers is not None
    for stated in problem.regularizer.terms(fit.lam):
        operator = discrete.stated(stated, problem.family, fit.unit)[1]
        curves.append(discrete.dual_curve(operator, fit.multipliers[first:][: operator.size]))
        first += operator.size
    places, values = zip(*curves, strict=True)
    return np.concatenate(places), np.concatenate(values)
