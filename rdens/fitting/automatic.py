"""The bare call: the Hellinger fit where the data allow it, and otherwise the best of the choice."""

from dataclasses import replace

from rdens.fitting.estimation import certified, estimate
from rdens.fitting.search import choose
from rdens.solvers.options import Options
from rdens.statement import Estimate, Statement


def estimate_by_default(statement: Statement, options: Options) -> Estimate:
    """Above two dimensions there is nothing to choose, and the model warns instead."""
    found = estimate(statement, options)
    stopped = options.maxiter is not None and not found.certificate.passed
    if statement.data.ndim > 2 or stopped or not statement.data.exact:
        return found
    if not found.certificate.passed:
        fault = "The default fit, with one mode, failed its certificate."
    elif found.misfit.rejected:
        distance, limit = found.misfit
        fault = (
            f"The data reject the default fit, with one mode: its misfit is {distance:.2g}, "
            f"where sampling explains {limit:.2g}."
        )
    else:
        return found
    chosen = choose(statement.data.points(), statement.bounds, progress=options.progress).estimate
    if options.tol is not None:
        chosen = certified(chosen.statement, chosen.problem, chosen.fit, options.tol, chosen.reason)
    return replace(chosen, reason=f"{fault} {chosen.reason}")
