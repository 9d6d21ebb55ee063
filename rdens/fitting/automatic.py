"""The bare call: the Hellinger fit where the data allow it, and otherwise the best of the choice."""

from rdens.fitting.estimation import estimate
from rdens.solvers.options import Options
from rdens.statement import Estimate, Statement


def estimate_by_default(statement: Statement, options: Options) -> Estimate:
    return estimate(statement, options)
