"""The native solver on a one-dimensional grid, in time linear in the nodes."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily, box_coxes
from rdens.numerics.line.differences import GridOperator
from rdens.problem.convex import Problem
from rdens.problem.regularizers.terms import Term, price_factor
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.grid import Grid
from rdens.solvers.grid.node_rows import MassSystem, PoleSystem
from rdens.solvers.grid.normal import NormalSystem, suits_normal_equations
from rdens.solvers.grid.pilot import earlier_drops, flattened, pilot_drops, within_reach
from rdens.solvers.grid.stated import GridProblem
from rdens.solvers.grid.system import POLE_FROM, SHARE, GridSystem
from rdens.solvers.interior_point import NEAR_GOAL, System, interior_point
from rdens.solvers.options import Options

QUICK_TRY, WARM_TRY, FIRST_TRY, LATER_TRIES = 30, 60, 120, 800  # steps; one that will work takes about 15
WARM_GAP, COLD_GAP = 0.01, 0.1  # the first duality gap, about what such a start is off by
FIRST_H = 0.3  # of a shape's typical multiplier, since most rows end up below it
RUNG, MOST_RUNGS = 0.4, 12  # between the alphas of the ladder: a fit still resembles the next


class Attempt(NamedTuple):
    fit: Fit
    error: float


class Effort(NamedTuple):
    """For one run: the error to reach, the steps allowed, the first gap, and how to take a step."""

    goal: float
    maxiter: int
    gap: float = COLD_GAP
    node_rows: bool = False
    system: type[GridSystem] = GridSystem


def solve_on_grid(problem: Problem, space: Grid, options: Options, lam: float | None = None) -> Fit:
    """Solve for shapes, and for penalties with p = 1 or 2."""
    stated = GridProblem.of(problem, space, lam)
    if not stated.terms:
        with np.errstate(divide="ignore"):
            u = box_coxes(-np.log(stated.grid.weights / stated.widths), problem.family.rho)
        return stated.fit(u, 0.0, np.empty(0), Report("closed form", 0))
    stated.terms = [term.as_fixed_price() for term in stated.terms]
    steps, attempts = 0, []
    with np.errstate(all="ignore"):  # a failing solve may hold anything; the certificate judges it
        for attempt in _attempts(stated, options):
            steps += attempt.fit.report.iterations
            attempts.append(attempt)
            if attempt.error <= NEAR_GOAL * options.goal or options.maxiter:
                break
    best = min(attempts, key=lambda attempt: attempt.error).fit
    return best if len(attempts) == 1 else replace(best, report=best.report._replace(iterations=steps))


def grid_lams(problem: Problem, space: Grid) -> tuple[float, float]:
    """A usual lam, and one so small that it is as good as none."""
    (term,), unit = problem.regularizer.terms(), space.discretise(problem).peak.width
    usual = 1e-3 / price_factor(term.order, term.p or 1, problem.family, unit, unit)
    return usual, 1e-16 * usual


def _attempts(stated: GridProblem, options: Options) -> Iterator[Attempt]:
    """Ever slower and surer ways to solve. The first is enough unless f spans very many orders."""
    family, goal = stated.family, options.goal
    earlier = earlier_drops(stated, options.start)
    if earlier is not None:
        yield _attempt(stated, earlier, Effort(goal, options.maxiter or WARM_TRY, WARM_GAP, family.rho > 0))
    pilot = pilot_drops(stated)
    drops = within_reach(stated, flattened(stated, pilot))
    (term, *others), size = stated.terms, drops.size
    if family.rho <= 0 and not (others or options.maxiter) and suits_normal_equations(size, term):
        yield _attempt(stated, drops, Effort(goal, QUICK_TRY, system=NormalSystem))
    first_try = LATER_TRIES if family.rho > 0 else FIRST_TRY  # there, the next try would be the same one
    yield _attempt(stated, drops, Effort(goal, options.maxiter or first_try, node_rows=family.rho > 0))
    if -POLE_FROM < family.rho <= 0:
        yield _attempt(stated, drops, Effort(goal, LATER_TRIES, node_rows=True))
    # Every alpha has the same dual constraints, so a fit at one is a good start for the next.
    ladder = np.linspace(0.5, family.alpha, 1 + min(math.ceil(abs(family.alpha - 0.5) / RUNG), MOST_RUNGS))
    for rung, alpha in enumerate(ladder):
        stage = replace(stated, family=RenyiFamily(alpha))
        drops = within_reach(stage, flattened(stage, pilot)) if rung == 0 else drops
        attempt = _attempt(stage, drops, Effort(goal, LATER_TRIES, node_rows=alpha > 1 - POLE_FROM))
        if alpha < 0 and attempt.error > NEAR_GOAL * goal:
            yield attempt._replace(error=math.inf)
            attempt = _attempt(stage, drops, Effort(goal, LATER_TRIES, node_rows=True))
        yield attempt if rung == ladder.size - 1 else attempt._replace(error=math.inf)
        if attempt.error < 1e-3:  # good enough to start from; but keep f from underflowing
            reached = -attempt.fit.log_density()[stated.grid.free] - math.log(stated.unit)
            drops = np.minimum(reached, drops + 30)


def _attempt(stated: GridProblem, drops: Floats, effort: Effort) -> Attempt:
    """One run of the interior-point method, from -log f = `drops`."""
    blocks = list(map(_first_rows, stated.terms, stated.operators))
    h, low, high, softness, typical = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    count, is_soft = h.size, any(term.p == 2 for term in stated.terms)
    typical = typical[-stated.operators[-1].size :]
    inner = effort.system(stated, typical, softness if is_soft else None)
    system: System = inner
    if effort.node_rows:
        if stated.family.rho < -POLE_FROM:
            system, masses = PoleSystem(inner), 0.01 * inner.table[SHARE]
        else:
            system, masses = MassSystem(inner), stated.widths * np.exp(-drops)
        h = np.concatenate((h, masses))
        low, high = np.concatenate((low, 0 * masses)), np.concatenate((high, masses + np.inf))
    u = inner.transform(drops)
    found = interior_point(system, u, h, low, high, effort.gap, effort.goal, effort.maxiter)
    fit = stated.fit(found.u, inner.origin, found.h[:count], Report("interior point", found.steps))
    return Attempt(fit, found.error)


def _first_rows(term: Term, operator: GridOperator) -> Floats:
    """For each row: h to start from, its two limits, its softness and its natural size."""
    rows = np.zeros((5, operator.size))
    rows[1], rows[2] = term.limits()
    np.minimum(operator.typical_h, rows[2], out=rows[4])
    if term.p is None:
        np.multiply(rows[4], FIRST_H, out=rows[0])
    if term.p == 2:  # the jumps that h asks for are linear in it
        rows[3] = term.wanted_jumps(-np.ones(operator.size))
    return rows
