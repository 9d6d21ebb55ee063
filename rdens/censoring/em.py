"""EM for intervals: spread each over itself as the current fit does, refit, and repeat.

At alpha = 1 every step climbs the likelihood, less any penalty. Other alphas define a self-consistent fit.
"""

import math
from dataclasses import replace
from typing import Any

from rdens.censoring.certificate import consistency_limit
from rdens.censoring.completion import Completion
from rdens.numerics.algebra.fixed_point import Iterate, find_fixed_point
from rdens.numerics.arrays import Floats
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit
from rdens.solvers.options import Options
from rdens.solvers.table import pick, solve_with

MOST_STEPS = 6000  # several times what the slowest of thousands of random fits took
# After this many steps the tails on a grid keep their shape, which only the penalty would move, and slowly.
SHAPING_STEPS = 40
# Most fits soon come far inside the limit, which makes them repeatable to several more digits. Where steps
# gain little the likelihood is flat, and the goal is eased to the limit itself after about these many.
FIRST_GOAL, PATIENCE = 1e-3, 60


def run_em(
    completion: Completion, options: Options, lam: float | None = None, law: Any = None
) -> tuple[Problem, Fit]:
    """The last convex problem and its fit. `law` spreads the intervals at first; `maxiter` caps the steps."""
    model, cells, space = completion.model, completion.cells, completion.space
    solver = pick(model, options, on_grid=space is not None)
    climbs = (
        space is None and model.family.rho == 0 and all(term.p is None for term in model.regularizer.terms())
    )
    exact, exact_weights = cells.nodes[cells.fixed > 0], cells.fixed[cells.fixed > 0]
    guides: list[Any] = []

    def apply(weights: Floats, earlier: Fit | None) -> Iterate:
        inner = Options(options.method, options.solver, options.tol, None, earlier, False)
        fit = solve_with(solver, completion.problem(weights), inner, space, lam)
        fitted: Any = fit.law()
        guides.extend([fitted] * (len(guides) < SHAPING_STEPS))
        image, merit = completion.given(fitted, guides[-1])
        merit += float(exact_weights @ fitted.logpdf(exact)) if climbs else math.nan
        return Iterate(weights, image, merit, fit)

    def is_done(step: Iterate, count: int) -> bool:
        share = min(FIRST_GOAL * (1 + (count / PATIENCE) ** 4), 0.9)
        goal = share * consistency_limit(options.tol or step.state.report.tol)
        return not step.distance > goal or count >= (options.maxiter or MOST_STEPS)

    last, count = find_fixed_point(apply, completion.first(law), is_done)
    report = last.state.report._replace(solver=f"EM, {last.state.report.solver}", iterations=count)
    return completion.problem(last.weights), replace(last.state, report=report)
