"""The choice of a model for intervals: by their likelihood, less a charge for complexity.

Cross-validation would need a run of EM for each fold of each candidate, at ten times the cost.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import special

from rdens.choice.candidates import Candidate, Trial
from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.choice.interval_fits import closed, pilot_law, solve_censored
from rdens.choice.interval_tuning import Likelihood, tune
from rdens.choice.line_candidates import MODE_CHARGE, extra_modes
from rdens.choice.search import Choice, first_passing, ranking, rows_of
from rdens.data.interval_sample import IntervalSample, RoundedSample
from rdens.errors import ConvergenceError
from rdens.numerics.arrays import Floats
from rdens.numerics.parallel import run_tasks
from rdens.problem.statement import Statement
from rdens.solvers.options import Options

# For a support that ends at an extreme exact value: an end fitted to the data gains 1 in likelihood on them,
# and loses more on new data. These charges were tuned on simulated survival times.
END_CHARGE = 3.0
# For each degree of freedom. Intervals hide detail, so a kink needs more evidence than a smooth change.
SMOOTH_RATE, KINKED_RATE = 1.4, 3.2
LOG_CREDIT = 1.0  # lifetimes and amounts are skewed, and the log scale keeps their mass above 0
CONCAVE_STEPS = 30  # of EM; enough to settle the score of a fit with no lam
# A tail is too heavy if the data hold under this share of the count that it expects, and by no likely chance.
HEAVY_SHARE, HEAVY_CHANCE = 0.5, 1e-3
TAIL_LEVELS = 0.04 / 2.0 ** np.arange(8)


def choose_for_intervals(
    statement: Statement,
    candidates: Sequence[Candidate],
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Choice:
    """The best candidate that passes its certificate, for the statement's data and atoms."""
    data, atoms = cast(IntervalSample, statement.data), statement.atoms
    likelihood = Likelihood(data)
    candidates = [candidate for candidate in candidates if _holds_values(candidate, data)]
    tasks = [(candidate, data, atoms, likelihood) for candidate in candidates]
    if n_jobs is None and not progress:
        trials = [_trial(*task) for task in tasks]  # quicker than importing joblib
    else:
        trials = run_tasks(_trial, tasks, n_jobs, progress, "Choosing a model")

    # A full run of EM can end far from a short one where the data are silent, so the leader is scored again.
    fits: dict[int, Estimate] = {}
    while True:
        rows = rows_of(candidates, trials, likelihood.shares, likelihood.size)
        leader = next(iter(ranking(rows)), None)
        if leader is None or leader in fits:
            break
        trial, trials[leader] = cast(Trial, trials[leader]), None
        with suppress(ValueError, ConvergenceError):
            found = estimate(
                replace(trial.candidate.statement(data), atoms=atoms), Options(progress=progress)
            )
            if found.certificate.passed:
                fits[leader], trials[leader] = (
                    found,
                    _scored(trial, found.statement, found.scaled_law, likelihood),
                )
    return first_passing(rows, lambda row: fits[cast(int, leader)], "by penalized likelihood")


def separable_atoms(data: IntervalSample) -> Floats:
    """The atoms among the exact values that no interval holds. The likelihood splits at such a value."""
    atoms, (lower, upper, _) = Likelihood(data).atoms, data.spans
    return atoms[~((lower < atoms[:, None]) & (atoms[:, None] <= upper)).any(axis=1)]


@np.errstate(all="ignore")
def _holds_values(candidate: Candidate, data: IntervalSample) -> bool:
    """A rounded value needs a density of its own, which a count of 0 cannot have on the log scale."""
    if not isinstance(data, RoundedSample):
        return True
    return bool(np.isfinite(candidate.scale.forward(data.weighted[0])).all())


def _trial(candidate: Candidate, data: IntervalSample, atoms: Floats, likelihood: Likelihood) -> Trial | None:
    statement = replace(candidate.statement(data), atoms=atoms)
    try:
        scaled_law, freedom, lam, path = _rough_fit(statement)
    except (ValueError, ConvergenceError):
        return None
    return _scored(Trial(candidate, np.empty(0), 0.0, freedom, lam, path), statement, scaled_law, likelihood)


@np.errstate(all="ignore")  # densities vanish and overflow far out; a loss that is not finite is refused
def _scored(trial: Trial, statement: Statement, scaled_law: Any, likelihood: Likelihood) -> Trial | None:
    """The trial with the losses and the charge of this law."""
    law: Any = statement.restoration.applied_to(scaled_law)
    data, losses = cast(IntervalSample, statement.data), -likelihood.terms(law)
    exact = data.spans.lower[data.spans.lower == data.spans.upper]
    order = statement.regularizer.terms()[0].order
    charges = (
        trial.candidate.handicap - LOG_CREDIT * (statement.scale.name == "log"),
        trial.freedom * (SMOOTH_RATE if order == 3 else KINKED_RATE),
        END_CHARGE * np.isin(law.ppf(np.array([0.0, 1.0])), exact).sum(),
        MODE_CHARGE * extra_modes(law.logpdf(statement.scale.inverse(scaled_law.knots))),
        data.misreading(law, statement.bounds),
        likelihood.size * (order == 1 and _has_heavy_tail(law, data)),  # more than any misreading
    )
    return trial._replace(losses=losses, charge=float(sum(charges))) if np.isfinite(losses).all() else None


def _has_heavy_tail(law: Any, data: IntervalSample) -> bool:
    """Whether far fewer observations can lie beyond some outer quantile than the law expects.

    A taut string moves a mass of about lam into a level tail, and for intervals lam cannot be made small.
    """
    (lower, upper, weights), size, levels = data.spans, data.effective_size, np.tile(TAIL_LEVELS, 2)
    beyond = np.vstack((lower <= law.ppf(TAIL_LEVELS)[:, None], upper >= law.isf(TAIL_LEVELS)[:, None]))
    shares = beyond @ weights
    is_unlikely = special.pdtr(np.round(size * shares), size * levels) < HEAVY_CHANCE
    return bool((is_unlikely & (shares < HEAVY_SHARE * levels)).any())


def _rough_fit(statement: Statement) -> tuple[Any, float, float | None, Any]:
    """The law on the statement's scale, its degrees of freedom, and any lam with its path."""
    data = cast(IntervalSample, statement.scaled)
    data.check()
    model = closed(data, statement.problem())
    if model.regularizer.automatic:
        best, table = tune(data, model, pilot_law(data))[1]
        return best.fit, best.freedom, best.lam, table
    fit = solve_censored(data, statement.problem(), Options(maxiter=CONCAVE_STEPS))[2]
    return fit.law(), min(fit.u.size, data.spans.lower.size) - 1.0, None, None
