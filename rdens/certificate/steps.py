"""The certificate of a step density: F stays in its tube, and bends only where it touches the right wall.

These conditions do not depend on alpha, so they are held to the tolerance in terms of log f.
"""

import math

import numpy as np

from rdens.certificate.measures import Measures
from rdens.numerics.arrays import Floats, kernel
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.problem.spaces.steps import Tube, tube_of


@np.errstate(all="ignore")  # at extreme scales or alphas the objectives can overflow, and the fit be right
def measure(problem: Problem, fit: Fit) -> Measures:
    family, knots, (term,) = problem.family, fit.space.nodes, problem.regularizer.terms(fit.lam)
    tube, log_f, lengths = tube_of(problem, fit.lam), fit.log_density(), knots[1:] - knots[:-1]
    masses, f = np.exp(log_f + np.log(lengths)), np.exp(log_f)
    data, lowest, highest = _compare(*problem.sample.distinct, knots, log_f, masses)
    outside = max(-lowest - tube.below, highest - tube.above, abs(masses.sum() - 1), 0.0)
    gap, variation, infeasibility = _check_jumps(tube, log_f, masses, data)

    g = family.inverse_link(f)
    jumps = g[1:] - g[:-1]
    primal = float(data @ g + lengths @ family.psi(g)) + term.value(jumps)
    dual = -float(lengths @ family.conjugate(-f)) - term.conjugate(np.zeros(0))
    if term.cap is not None:
        unspent = 1 - term.spent(jumps)
        infeasibility = max(-unspent, 0.0)
        gap += tube.above * abs(unspent) * (variation if jumps.size else 1.0)
    return Measures(primal, dual, gap, infeasibility, float(outside))


def curve(problem: Problem, fit: Fit) -> tuple[Floats, Floats]:
    """h = F - F_n (F_n - F for an increasing fit) at each data point, on the side nearer a wall."""
    (x, w), knots, tube = problem.sample.distinct, fit.space.nodes, tube_of(problem, fit.lam)
    masses = np.exp(fit.log_density()) * np.diff(knots)
    after = np.interp(x, knots, np.r_[0.0, masses.cumsum()]) - w.cumsum()
    nearer = np.where(tube.above - (after + w) < after + tube.below, after + w, after)
    return x.copy(), problem.regularizer.terms()[0].sign * nearer


@kernel
def _check_jumps(tube: Tube, log_f: Floats, masses: Floats, data: Floats) -> tuple[float, float, float]:
    """The gap in units of log f; log f's total variation; and the mass above f's monotone minorant.

    With no upper wall f may never rise, and with no lower wall it may never fall.
    """
    gap = variation = h = 0.0
    for k in range(log_f.size - 1):
        h, rise = h + masses[k] - data[k], log_f[k + 1] - log_f[k]
        to_wall = abs(tube.above - h if rise > 0.0 else h + tube.below)
        gap += abs(rise) * (0.0 if to_wall == math.inf else to_wall)
        variation += abs(rise)
    excess, least = 0.0, math.inf
    if max(tube.above, tube.below) == math.inf:
        for step in range(log_f.size):
            k = step if tube.above == math.inf else log_f.size - 1 - step
            least = min(least, log_f[k])
            excess -= masses[k] * math.expm1(least - log_f[k])
    return gap, variation, excess


@kernel
def _compare(
    x: Floats, w: Floats, knots: Floats, log_f: Floats, masses: Floats
) -> tuple[Floats, float, float]:
    """The data's weight in each step, a knot's going to the higher side; and the extremes of F - F_n."""
    data = np.empty(masses.size)
    lowest = highest = excess = 0.0
    i = 0
    for k in range(masses.size):
        left, right, slope = knots[k], knots[k + 1], np.exp(log_f[k])
        if k == masses.size - 1 or log_f[k] > log_f[k + 1]:
            right = np.nextafter(right, np.inf)
        inside = 0.0
        while i < x.size and x[np.uint64(i)] < right:
            before = excess + slope * (x[np.uint64(i)] - left) - inside
            inside += w[np.uint64(i)]
            highest, lowest = max(highest, before), min(lowest, before - w[np.uint64(i)])
            i += 1
        data[k] = inside
        excess += masses[k] - inside
    return data, lowest, highest
