"""What to tell the user to try, when a fit fails or the data reject it."""

from rdens.choice.estimate import Estimate
from rdens.problem.statement import Statement
from rdens.solvers.options import Options
from rdens.solvers.table import pick


def failure_advice(found: Estimate, options: Options) -> str:
    """For a fit that failed its certificate."""
    problem = found.problem
    if pick(problem, options).in_cvxpy:
        return "method='native' where it applies, another solver or fewer nodes"
    remedies = ["an alpha nearer 1"] if problem.family.alpha != 1 else []
    if found.certificate.scope == "grid":
        remedies += ["a lower order"] * (problem.sample.ndim == 1 and found.fit.lam is not None)
        remedies += ["another grid"]
    return ", ".join([*remedies, "removing extreme outliers and vanishing weights"])


def misfit_advice(found: Estimate, remedy: str | None = None) -> str:
    """The whole message, for a fit that its data reject. A caller with settings of its own gives a remedy."""
    distance, limit = found.misfit
    return (
        f"The data reject this fit ({found.description}): it is off by {distance:.2g} in the probability of "
        f"some interval, where sampling explains {limit:.2g}. The data may have several modes, outliers or "
        f"heavier tails. {remedy or _remedy(found.statement)}."
    )


def _remedy(statement: Statement) -> str:
    if statement.data.ndim > 2:
        return "Try rdens.ConvexMixture(x), which allows several clusters"
    if statement.grid is not None:
        return "Try more nodes or no grid, or let KDEConvex(x).fit() choose the model"
    return "Let KDEConvex(x).fit() or rdens.select(x) choose the model"
