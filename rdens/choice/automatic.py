"""The bare call: the Hellinger fit where the data allow it, and otherwise the best of the choice."""

from dataclasses import replace
from typing import cast

from rdens.choice.estimate import Estimate
from rdens.choice.estimation import certified, estimate
from rdens.choice.evidence import evidence_of
from rdens.choice.interval_search import choose_for_intervals, separable_atoms
from rdens.choice.line_candidates import line_candidates
from rdens.choice.search import Choice, choose
from rdens.data.heaps import LEAST_ATOM
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.reading import as_rounded
from rdens.problem.statement import Statement
from rdens.solvers.options import Options


def estimate_by_default(statement: Statement, options: Options) -> Estimate:
    """Above two dimensions there is nothing to choose, and the model warns instead."""
    statement = _unrounded(statement)
    found = estimate(statement, options)
    stopped = (options.maxiter or options.tol) is not None and not found.certificate.passed
    if statement.data.ndim > 2 or stopped:
        return found
    if not found.certificate.passed:
        fault = "The default fit, with one mode, failed its certificate."
    elif found.misfit.rejected:
        distance, limit = found.misfit
        fault = (
            f"The data reject the default fit, with one mode: its misfit is {distance:.2g}, "
            f"where sampling explains {limit:.2g}."
        )
    elif _has_atom(statement.data):
        fault = "The default fit has no point mass, but the data have one."
    else:
        return found
    chosen = choose_model(statement, progress=options.progress).estimate
    if options.tol is not None:
        chosen = certified(chosen.statement, chosen.problem, chosen.fit, options.tol, chosen.reason)
    return replace(chosen, reason=f"{fault} {chosen.reason}")


def choose_model(statement: Statement, n_jobs: int | None = None, progress: bool | None = None) -> Choice:
    """The best of the usual candidates for the statement's data and bounds."""
    statement = _unrounded(statement)
    data, bounds = statement.data, statement.bounds
    if data.exact:
        return choose(data.points(), bounds, n_jobs, progress)
    statement = replace(statement, atoms=separable_atoms(cast(IntervalSample, data)))
    return choose_for_intervals(
        statement, line_candidates(statement.scaled.points(), bounds[0]), n_jobs, progress
    )


def _has_atom(data: Observations) -> bool:
    """The misfit forgives a jump, as it must for rounding, so it can pass an atom that a gap follows."""
    if not data.exact or data.ndim > 1:
        return False
    sample = data.points()
    may_be_tied = sample.counted or len(sample.distinct[0]) + LEAST_ATOM - 1 <= len(sample.rows)
    return may_be_tied and evidence_of(sample).atoms.size > 0


def _unrounded(statement: Statement) -> Statement:
    """Counts and ratings are read as the intervals that they were rounded from."""
    rounded = as_rounded(statement.data.points()) if statement.data.exact else None
    return statement if rounded is None else replace(statement, data=rounded)
