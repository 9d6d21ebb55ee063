"""The certificate of a step density: F stays in its tube, and bends only where it touches the right wall."""

import numpy as np

from rdens.arrays import Floats, kernel
from rdens.certificate.measures import FAILED, Measures, dual_entropy
from rdens.problem import Problem
from rdens.regularizers import Increasing, Penalty
from rdens.solvers.solution import Solution
from rdens.spaces.tube import tube_of

SCOPE = "exact"


def measure(problem: Problem, solution: Solution) -> Measures:
    family, regularizer, knots = problem.family, problem.regularizer, solution.nodes
    tube, log_f, lengths = tube_of(problem, solution.lam), solution.log_density(), np.diff(knots)
    if knots[0] != tube.start or knots[-1] != tube.end or not (lengths > 0).all():
        return FAILED
    masses = np.exp(log_f + np.log(lengths))
    data, lowest, highest = _compare(*problem.sample.distinct, knots, log_f, masses)
    outside = max(-lowest - tube.below, highest - tube.above, abs(masses.sum() - 1), 0.0)

    # The conditions do not depend on alpha, so they are held to the tolerance in terms of log f.
    h, rises = np.cumsum(masses - data)[:-1], np.diff(log_f)
    slack = np.abs(np.where(rises > 0, tube.above - h, h + tube.below))
    wrong_way = np.isinf(slack)
    slack[wrong_way] = 0.0
    infeasibility = float(np.minimum(np.abs(rises), 1) @ (wrong_way * np.minimum(masses[1:], masses[:-1])))
    with np.errstate(all="ignore"):
        g = family.inverse_link(np.exp(log_f))
        jumps, relative_gap = np.abs(np.diff(g)), float(slack @ np.abs(rises))
        dual_value, gap = dual_entropy(family, log_f, lengths), float(slack @ jumps)
    if isinstance(regularizer, Penalty) and regularizer.budget is not None:
        unspent = 1 - jumps.sum() / regularizer.budget
        dual_value, gap = (
            dual_value - tube.above * regularizer.budget,
            gap + tube.above * regularizer.budget * unspent,
        )
        infeasibility = max(-unspent, 0.0)
        relative_gap += tube.above * abs(unspent) * np.abs(rises).sum() if rises.size else tube.above
    return Measures(dual_value, gap, relative_gap, infeasibility, float(outside))


def curve(problem: Problem, solution: Solution) -> tuple[Floats, Floats]:
    """h = F - F_n (F_n - F for an increasing fit) at each data point, on the side nearer a wall."""
    x, w = problem.sample.distinct
    masses = np.exp(solution.log_density()) * np.diff(solution.nodes)
    after = np.interp(x, solution.nodes, np.r_[0.0, masses.cumsum()]) - w.cumsum()
    if isinstance(problem.regularizer, Penalty):
        return x.copy(), np.where(after + w / 2 > 0, after + w, after)
    return x.copy(), -(after + w) if isinstance(problem.regularizer, Increasing) else after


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
