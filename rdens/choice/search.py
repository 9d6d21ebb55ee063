"""The choice of a model: try every candidate on the same folds, then fit and certify the best."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rdens.choice.candidates import Candidate, Refitted, Trial
from rdens.choice.estimate import Estimate
from rdens.choice.estimation import certified
from rdens.choice.evidence import Evidence, evidence_of
from rdens.choice.folds import Folds, deal
from rdens.choice.line_candidates import line_candidates
from rdens.choice.problems import solve_problem
from rdens.data.observations import Ends
from rdens.data.sample import Sample
from rdens.errors import ConvergenceError
from rdens.numerics.arrays import Floats
from rdens.numerics.family import RenyiFamily
from rdens.numerics.parallel import run_tasks
from rdens.problem.regularizers import Concave
from rdens.solvers.options import Options

FOLDS, PLANE_FOLDS = 10, 5  # in the plane each fold costs a whole fit


class Row(NamedTuple):
    """A candidate's `trial`, and per observation: its held-out `loss`, the `score`, which adds its charge,
    and the standard error of its difference from the best score. Without a trial these are NaN."""

    candidate: Candidate
    trial: Trial | None
    loss: float = math.nan
    score: float = math.nan
    std_error: float = math.nan


class Choice(NamedTuple):
    """The certified `estimate` of the candidate in `rows[chosen]`."""

    estimate: Estimate
    rows: list[Row]
    chosen: int


class Effort(NamedTuple):
    """The number of `folds`, the generator that deals them, and how to run the trials."""

    folds: int = FOLDS
    rng: np.random.Generator | None = None
    n_jobs: int | None = None
    progress: bool | None = None


def choose(
    sample: Sample, bounds: tuple[Ends, ...], n_jobs: int | None = None, progress: bool | None = None
) -> Choice:
    """The best of the usual candidates, with any atoms set aside."""
    evidence = evidence_of(sample)
    effort = Effort(PLANE_FOLDS if sample.ndim == 2 else FOLDS, n_jobs=n_jobs, progress=progress)
    rows = compare(candidates_for(evidence, bounds), evidence, effort)
    return first_certified(rows, sample, evidence.atoms, progress)


def candidates_for(evidence: Evidence, bounds: tuple[Ends, ...]) -> Sequence[Candidate]:
    ndim = evidence.sample.ndim
    if ndim == 1:
        return line_candidates(evidence.sample, bounds[0])
    if ndim == 2:
        from rdens.choice.plane_candidates import plane_candidates  # its sparse algebra is slow to import

        return plane_candidates(evidence, bounds)
    return [Refitted(RenyiFamily(alpha), Concave(), bounds) for alpha in (1, 1 - 1 / ndim)]


def compare(candidates: Sequence[Candidate], evidence: Evidence, effort: Effort) -> list[Row]:
    """A row for each candidate, in their order."""
    folds = deal(evidence, effort.folds, effort.rng or np.random.default_rng(0))
    tasks = [(candidate, evidence, folds) for candidate in candidates]
    if evidence.sample.ndim == 1 and effort.n_jobs is None and not effort.progress:
        trials = [_trial(*task) for task in tasks]  # quicker than importing joblib
    else:
        trials = run_tasks(_trial, tasks, effort.n_jobs, effort.progress, "Choosing a model")
    return rows_of(candidates, trials, folds.shares / (folds.shares.sum() or 1), evidence.size)


def rows_of(
    candidates: Sequence[Candidate], trials: list[Trial | None], shares: Floats, size: float
) -> list[Row]:
    """`shares` weighs each trial's losses, which stand for `size` observations."""
    scores = [
        math.inf if trial is None else float(shares @ trial.losses) + trial.charge / size for trial in trials
    ]
    best = trials[int(np.argmin(scores))]

    def row(candidate: Candidate, trial: Trial | None, score: float) -> Row:
        if trial is None or best is None:
            return Row(candidate, None)
        differences = trial.losses - best.losses
        variance = shares @ (differences - shares @ differences) ** 2
        return Row(candidate, trial, score - trial.charge / size, score, math.sqrt(variance / size))

    return list(map(row, candidates, trials, scores))


def _trial(candidate: Candidate, evidence: Evidence, folds: Folds) -> Trial | None:
    with suppress(ValueError, ConvergenceError):
        trial = candidate.trial(evidence, folds)
        return trial if trial is not None and np.isfinite(trial.losses).all() else None
    return None


def ranking(rows: list[Row]) -> list[int]:
    """The rows that have a trial, best first. Rounding must not part scores that are equal."""
    tried = [index for index, row in enumerate(rows) if row.trial is not None]
    best = min((rows[index].score for index in tried), default=0.0)
    return sorted(tried, key=lambda index: round(rows[index].score - best, 9))


def first_certified(rows: list[Row], sample: Sample, atoms: Floats, progress: bool | None = None) -> Choice:
    """Fit the candidates to the whole sample, best first, until one passes its certificate."""
    options = Options(progress=progress)
    return first_passing(rows, lambda row: _estimate(row, sample, atoms, options), "in cross-validation")


def first_passing(rows: list[Row], fit: Callable[[Row], Estimate], method: str) -> Choice:
    """The best row whose `fit` passes its certificate. `method` says how the rows were scored."""
    order, cause = ranking(rows), "there are too few distinct observations to choose by"
    for index in order:
        try:
            found = fit(rows[index])
        except (ValueError, ConvergenceError) as error:
            cause = str(error).rstrip(".")
            continue
        if not rows[index].candidate.stands_by(found):
            continue
        if found.certificate.passed:
            reason = f"The chosen model scored best of {len(order)} models {method}."
            return Choice(replace(found, reason=reason), rows, index)
        cause = f"the last stopped at {found.certificate}"
    raise ValueError(f"No candidate has a certified fit: {cause}.")


def _estimate(row: Row, sample: Sample, atoms: Floats, options: Options) -> Estimate:
    assert row.trial is not None
    statement = replace(row.candidate.statement(sample), atoms=atoms)
    problem = statement.problem()
    settled = replace(problem, regularizer=problem.regularizer.settled(row.trial.lam))
    fit = solve_problem(settled, options)
    fit = fit if row.trial.path is None else replace(fit, path=row.trial.path)
    problem.last_discretised = settled.last_discretised
    return certified(statement, problem, fit, fit.report.tol)
