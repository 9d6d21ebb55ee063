"""The one search: try every candidate on the same folds, then fit and certify the best."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from rdens.choice.candidates import Candidate, Trial
from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.choice.evidence import Evidence, evidence_for
from rdens.choice.folds import Folds, deal
from rdens.choice.line_candidates import line_candidates
from rdens.choice.path import RATE
from rdens.choice.ties import has_heap, read_ties, table_for
from rdens.errors import ConvergenceError
from rdens.inference.misfit import moment_flaws
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.numerics.parallel import run_tasks
from rdens.problem.statement import Statement, walls_of
from rdens.solvers.options import Options

FOLDS = 5
SLACK = 5.0  # of log-likelihood: what a fit loses if its standard deviation is far below the sample's


class Row(NamedTuple):
    """A candidate's `trial`, and per observation: its held-out `loss`, the `score`, which adds the price of
    its freedom, and the standard error of its difference from the best. Without a trial these are NaN."""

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


class Standing(NamedTuple):
    """Of a certified fit; less is better."""

    is_rejected: bool
    invents_moments: bool
    score: float


def choose(
    asked: Statement, step: float | None, atoms: Floats | None, options: Options, n_jobs: int | None = None
) -> Choice:
    """Read the ties, and find the best of the usual candidates. A `step` or `atoms` of None is left open.

    A score says little of the tails, so a fit that the data contradict gives way to the next best.
    """
    asked = replace(asked, reading=read_ties(asked.data, step, atoms))
    if asked.data.ndim == 1:
        asked = asked.with_model(span=(walls_of(asked.data, asked.bounds[0]).ends,))
    evidence = evidence_for(asked)
    rows = compare(_candidates(asked, evidence), evidence, deal(evidence, FOLDS), n_jobs, options.progress)
    standings: dict[Standing, Choice] = {}
    for choice in certified_in_turn(rows, asked, options):
        score = np.nan_to_num(rows[choice.chosen].score, nan=math.inf) * evidence.size
        for found in _with_ends_closed(choice.estimate, options):
            found = _tabled(found) if asked.reading.lattice or (step is None and atoms is None) else found
            invents, is_narrow = moment_flaws(found.points, found.law) if asked.data.exact else (False, False)
            standing = Standing(found.misfit.is_grave, invents, score + is_narrow * SLACK)
            standings.setdefault(standing, choice._replace(estimate=found))
            if not invents:
                break
        if min(standings) <= Standing(False, False, score):
            break
    return standings[min(standings)]


def _with_ends_closed(found: Estimate, options: Options) -> Iterator[Estimate]:
    """The fit, and then the same model with no tail beyond the data."""
    yield found
    statement = found.statement.with_model(
        span=found.statement.unscaled.extent, regularizer=found.regularizer
    )
    with suppress(ValueError, ConvergenceError):
        closed = replace(estimate(statement, options), reason=found.reason)
        closed.fit.path = found.fit.path
        yield from [closed] * closed.certificate.passed


def _candidates(asked: Statement, evidence: Evidence) -> list[Candidate]:
    if asked.data.ndim == 1:
        return line_candidates(asked, evidence)
    if asked.data.ndim == 2:
        from rdens.choice.plane_candidates import plane_candidates  # its sparse algebra is slow to import

        return plane_candidates(evidence, asked.bounds)
    return [Candidate(asked.family, asked.regularizer, asked.bounds)]


def compare(
    candidates: Sequence[Candidate],
    evidence: Evidence,
    folds: Folds,
    n_jobs: int | None,
    progress: bool | None,
    price: Callable[[Candidate, Trial], float] = lambda _, trial: RATE * trial.freedom,
) -> list[Row]:
    """A row for each candidate, in their order. Its `price` is in units of log-likelihood."""
    tasks = [(candidate, evidence, folds) for candidate in candidates]
    if evidence.sample.ndim != 2 and n_jobs is None and not progress:
        trials = [_trial(*task) for task in tasks]  # quicker than importing joblib
    else:
        trials = run_tasks(_trial, tasks, n_jobs, progress, "Choosing a model")
    shares, rows = folds.shares / (folds.shares.sum() or 1), list(map(Row, candidates, trials))
    scored = {}
    for k, trial in enumerate(trials):
        if trial is not None:
            loss = float(shares @ trial.losses)
            scored[k] = loss + price(candidates[k], trial) / evidence.size, loss, trial.losses
    best = min(scored.values(), key=lambda entry: entry[0], default=(0.0, 0.0, shares))[2]
    for k, (score, loss, losses) in scored.items():
        variance = shares @ (losses - best - shares @ (losses - best)) ** 2
        rows[k] = rows[k]._replace(loss=loss, score=score, std_error=math.sqrt(variance / evidence.size))
    return rows


def _trial(candidate: Candidate, evidence: Evidence, folds: Folds) -> Trial | None:
    with suppress(ValueError, ConvergenceError):
        trial = candidate.trial(evidence, folds) if folds.tests else None
        return trial if trial is not None and np.isfinite(trial.losses).all() else None
    return None


def certified_in_turn(rows: list[Row], asked: Statement, options: Options) -> Iterator[Choice]:
    """The fits to all the data that pass their certificates, best first.

    If none does, the first that failed is given, for the caller to report.
    """
    scores = np.array([row.score if row.trial else math.inf for row in rows])
    tried, failures, passed = np.count_nonzero(scores < math.inf), list[Choice | Exception](), False
    for index in np.argsort((scores - scores.min(initial=1e300)).round(9), kind="stable").tolist():
        candidate, trial = rows[index][:2]
        try:
            found = estimate(candidate.stated(asked, trial and trial.lam), options)
        except (ValueError, ConvergenceError) as error:
            failures.append(error)
            continue
        found.fit.path = found.fit.path if trial is None or trial.path is None else trial.path
        found.reason = f"This model was chosen from {tried} by cross-validation." * bool(trial)
        if found.certificate.passed:
            passed = True
            yield Choice(found, rows, index)
        else:
            failures.append(Choice(found, rows, index))
            if options.maxiter or options.tol:  # the caller's own limit stopped it
                break
    if not passed:
        failure = min(failures, key=lambda failure: isinstance(failure, Exception))
        if isinstance(failure, Exception):
            raise ValueError(f"No candidate has a certified fit: {failure}")
        yield failure


def _tabled(found: Estimate) -> Estimate:
    """A discrete fit keeps what it missed in a table. So do ties that a continuous fit cannot bear."""
    statement, reading = found.statement, replace(found.statement.reading, discrete=True)
    if not statement.data.exact or statement.data.ndim > 1:
        return found
    sample, is_due = statement.unscaled.points(), statement.reading.discrete or found.misfit.is_grave
    if not (is_due or (reading.lattice and has_heap(sample))):
        return found
    smooth = cast(UnivariateLaw, replace(found, statement=statement.with_model(reading=reading)).law)
    prior, is_sure = table_for(sample, smooth.without_atoms())
    if not (is_sure or (is_due and (reading.lattice or prior < math.inf))):
        return found
    return replace(found, statement=statement.with_model(reading=replace(reading, prior=prior)))
