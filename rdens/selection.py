"""Choosing a model by cross-validation: among shapes, penalties and scales, or among Renyi orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from rdens.choice.candidates import Refitted
from rdens.choice.evidence import evidence_for
from rdens.choice.folds import deal
from rdens.choice.line_candidates import concave_candidate
from rdens.choice.search import Choice, Row, certified_in_turn, compare
from rdens.io.document import Record, Saveable
from rdens.laws.distribution import as_generator
from rdens.model import KDEConvex
from rdens.numerics.arrays import Seed
from rdens.numerics.checks import as_count
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers import Concave
from rdens.results import KDEConvexResults
from rdens.solvers.options import Options

ALPHAS = (0.25, 0.5, 0.75, 1.0)
MOST_FOLDS = 1000  # each costs a fit for every alpha, and far fewer are as good as leaving one out
# Log-likelihood that each unit of alpha is worth: of orders that score alike, the smallest class wins.
ALPHA_PREFERENCE = 2.0


@dataclass(frozen=True)
class Selection(Saveable):
    """The chosen `fit`, and a `table` of the candidates.

    >>> from rdens import datasets
    >>> chosen = select(datasets.faithful()[:, 0])
    >>> len(chosen.fit.modes()), int(chosen.table["chosen"].sum())
    (2, 1)
    """

    fit: KDEConvexResults
    _rows: list[dict[str, Any]]
    _kind = "selection"

    @classmethod
    def _of(cls, choice: Choice) -> Self:
        best = min((row.score for row in choice.rows if row.trial is not None), default=np.nan)
        rows = [
            cls._described(row)
            | {
                "score": row.score,
                "excess": row.score - best,
                "std_error": row.std_error,
                "chosen": k == choice.chosen,
            }
            for k, row in enumerate(choice.rows)
        ]
        return cls(KDEConvex._results_of(choice.estimate), rows)

    @cached_property
    def table(self) -> Any:
        """A pandas frame with a row for each candidate; one that could not be fitted has NaN.

        `loss` is minus the mean held-out log predictive density, and `score` adds a charge for complexity.
        `excess` is the score less the best one, and `std_error` is the standard error of that difference.
        """
        import pandas as pd

        return pd.DataFrame(self._rows)

    def _record(self) -> Record:
        table = [[name, _column([row[name] for row in self._rows])] for name in self._rows[0]]
        return {"kind": self._kind, "fit": self.fit._record(), "table": table}

    @staticmethod
    def _described(row: Row) -> dict[str, Any]:
        candidate, trial = row.candidate, row.trial
        return {
            "model": candidate.description,
            "alpha": candidate.family.alpha,
            "scale": candidate.scale.name or "plain",
            "lam": np.nan if trial is None or trial.lam is None else trial.lam,
            "freedom": np.nan if trial is None else trial.freedom,
            "loss": row.loss,
        }

    def plot(self, ax: Any = None) -> Any:
        """Each candidate's score above the best, with the standard error of that difference."""
        from rdens.plots.choices import draw_candidates

        return draw_candidates(self.table, ax)

    def __repr__(self) -> str:
        return f"Chosen: {self.fit._estimate.description}\n{self.table.to_string(index=False)}"


@dataclass(frozen=True, repr=False)
class AlphaSelection(Selection):
    """The chosen `alpha`, its `fit`, and a pandas `table` with a row for each candidate.

    >>> select_alpha(np.random.default_rng(0).normal(size=500)).table.columns.tolist()
    ['alpha', 'score', 'excess', 'std_error', 'chosen']
    """

    _kind = "alpha selection"

    @property
    def alpha(self) -> float:
        """The chosen Renyi order."""
        return self.fit.alpha

    @staticmethod
    def _described(row: Row) -> dict[str, Any]:
        return {"alpha": row.candidate.family.alpha}

    def plot(self, ax: Any = None) -> Any:
        """Each candidate's score above the best, with the standard error of that difference."""
        from rdens.plots.choices import draw_alphas

        return draw_alphas(self.table, ax)

    def __repr__(self) -> str:
        return f"Chosen alpha: {self.alpha:g}\n{self.table.to_string(index=False)}"


def _column(values: list[Any]) -> Any:
    """Numbers go in an array, which can hold NaN as JSON cannot."""
    return values if isinstance(values[0], str | bool) else np.array(values, float)


def select(
    endog: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    freq_weights: ArrayLike | None = None,
    bounds: Any = None,
    step: float | None = None,
    atoms: ArrayLike | None = None,
    missing: str = "raise",
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Selection:
    """Choose among shapes, penalties and scales by cross-validation, and return one certified fit.

    The fit is that of the bare call, `KDEConvex(x).fit()`; this adds the table of candidates. The choice is
    deterministic, and does not depend on the order of the rows or on their unit.

    Parameters
    ----------
    endog, weights, freq_weights, bounds, step, atoms, missing
        As for `KDEConvex`.
    n_jobs
        The number of processes, as in joblib. One dimension is too quick to gain from more than one.
    progress
        Whether to show a progress bar. None shows one for long searches, in a terminal or a notebook.

    Examples
    --------
    >>> incomes = np.random.default_rng(0).lognormal(10, 1.5, size=1000)
    >>> fit = select(incomes).fit
    >>> fit.scale, fit.certificate.verify()
    ('log', True)
    """
    rows = {"weights": weights, "freq_weights": freq_weights, "bounds": bounds, "step": step, "atoms": atoms}
    model = KDEConvex(endog, missing=missing, **cast(Any, rows))
    return Selection._of(model._choice(Options(progress=progress), n_jobs))


def select_alpha(
    endog: ArrayLike,
    alphas: Sequence[float] | None = None,
    *,
    folds: int = 10,
    weights: ArrayLike | None = None,
    freq_weights: ArrayLike | None = None,
    missing: str = "raise",
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> AlphaSelection:
    """Choose alpha for a `Concave()` fit, and fit it: the search of `select`, over these candidates only.

    The score is minus the mean held-out log predictive density, with a slight preference for the larger
    alpha, and so the smaller class. It costs `folds` fits for each of `alphas`.

    Parameters
    ----------
    endog, weights, freq_weights, missing
        As for `KDEConvex`.
    alphas
        The candidates. The default is 1/4, 1/2, 3/4 and 1, each raised to at least 1 - 1/d.
    folds, random_state
        The number of folds, and the seed that deals the rows into them.
    n_jobs, progress
        As for `select`.

    Examples
    --------
    >>> draws = np.random.default_rng(0).standard_t(3, size=5000)
    >>> select_alpha(draws).alpha
    0.75
    """
    statement = KDEConvex(endog, weights=weights, freq_weights=freq_weights, missing=missing)._statement
    sample, folds = statement.data.points(), as_count(folds, "folds", least=2)
    if folds > MOST_FOLDS:
        raise ValueError(f"folds is {folds:,} and the limit is {MOST_FOLDS:,}; 10 is usually enough.")
    if alphas is None:
        alphas = [max(alpha, 1 - 1 / sample.ndim) for alpha in ALPHAS]
    orders = sorted({RenyiFamily(alpha).alpha for alpha in np.atleast_1d(alphas).tolist()})
    if not orders:
        raise ValueError("alphas is empty; give at least one order, or leave it out.")
    evidence = evidence_for(statement)
    candidates = [
        concave_candidate(alpha, statement, evidence)
        if sample.ndim == 1 and orders[0] > 0
        else Refitted(RenyiFamily(alpha), Concave(), statement.bounds)
        for alpha in orders
    ]
    dealt = deal(evidence, folds, as_generator(random_state))
    rows = compare(
        candidates,
        evidence,
        dealt,
        n_jobs,
        progress,
        lambda c, _: ALPHA_PREFERENCE * (orders[-1] - c.family.alpha),
    )
    return AlphaSelection._of(next(certified_in_turn(rows, statement, Options(progress=progress))))
