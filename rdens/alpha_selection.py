"""Choosing the Renyi order by cross-validation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rdens.arrays import Floats, Seed
from rdens.checks import as_count
from rdens.data.sample import Sample
from rdens.densities.distribution import as_generator
from rdens.errors import ConvergenceError
from rdens.model import KDEConvex
from rdens.numerics.family import RenyiFamily
from rdens.parallel import run_tasks
from rdens.results import KDEConvexResults
from rdens.solvers.options import Options

ALPHAS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class AlphaSelection:
    """The chosen `alpha`, its `fit`, and a pandas `table` with a row for each candidate."""

    alpha: float
    fit: KDEConvexResults
    table: Any

    def plot(self, ax: Any = None) -> Any:
        """Each candidate's score above the best, with the standard error of that difference."""
        from rdens.densities.picture import new_axes

        ax, table = ax or new_axes(), self.table
        ax.errorbar(table["alpha"], table["excess"], table["std_error"], marker="o", capsize=3)
        ax.axvline(self.alpha, color="C3", lw=1, label=f"chosen: {self.alpha:g}")
        ax.set_yscale("symlog", linthresh=max(2 * table["std_error"].median(), 1e-300))
        ax.set(xlabel="alpha", ylabel="score above the best")
        ax.legend()
        return ax

    def __repr__(self) -> str:
        return f"Chosen alpha: {self.alpha:g}\n{self.table.to_string(index=False)}"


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
    """Choose alpha for a `Concave()` fit, and fit it.

    The score is the cross-validated mean of -log(f(X) + 1 / (n V)), with V the volume of the data's bounding
    box: one observation's worth of uniform density keeps it finite wherever a held-out point falls.
    The choice is the largest alpha, and so the smallest class,
    within half a standard error of the best. It costs `folds` fits for each of `alphas`.

    >>> draws = np.random.default_rng(0).standard_t(3, size=5000)
    >>> select_alpha(draws).alpha
    0.75
    """
    import pandas as pd

    problem = KDEConvex(endog, weights=weights, freq_weights=freq_weights, missing=missing)._statement
    sample = problem.data.points()
    if sample.reduced is not None:
        raise ValueError("select_alpha needs the data in memory; pass a computed sample of the Dask data.")
    if alphas is None:
        alphas = sorted({max(alpha, 1 - 1 / sample.ndim) for alpha in ALPHAS})
    candidates = np.unique([RenyiFamily(alpha).alpha for alpha in np.atleast_1d(alphas).tolist()])
    points, held_out = _split(sample, as_count(folds, "folds", least=2), as_generator(random_state))
    tasks = [
        (points, held_out, fold, candidates, 1 / sample.effective_size) for fold in range(held_out.shape[1])
    ]
    sums = run_tasks(_fold_sums, tasks, n_jobs, progress, "Choosing alpha")
    scores, products = (sum(parts) / held_out.sum() for parts in zip(*sums, strict=True))
    if not np.isfinite(scores).any():
        raise ValueError(
            "No alpha has a fit on every fold: there are too few distinct observations to choose by."
        )
    best = np.nanargmin(scores)
    excess = scores - scores[best]
    spread = np.diag(products) + products[best, best] - 2 * products[best] - excess**2
    errors = np.sqrt(np.maximum(spread, 0) / sample.effective_size)
    alpha = float(candidates[excess <= errors / 2].max())
    columns = {"score": scores + np.log(np.diff(sample.extent)).sum(), "excess": excess, "std_error": errors}
    table = pd.DataFrame({"alpha": candidates, **columns, "chosen": candidates == alpha})
    return AlphaSelection(alpha, KDEConvex._of(replace(problem, family=RenyiFamily(alpha))).fit(), table)


def _split(sample: Sample, folds: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Points in a canonical order, and the weight of each in each fold."""
    if sample.row_weights is None or sample.counted:
        points, weights = sample.distinct
        counts, size = np.round(weights * sample.nobs).astype(int), np.ones(len(points))
    else:
        (points, size), counts = sample.sorted_rows, np.ones(int(sample.nobs), int)
    return points, rng.multinomial(counts, np.full(folds, 1 / folds)) * size[:, None]


def _fold_sums(
    points: Floats, held_out: Floats, fold: int, alphas: Floats, floor: float
) -> tuple[Floats, Floats]:
    """Over one fold's points: each alpha's weighted loss, and the products of losses, in units of the box."""
    tested, volume = held_out[:, fold] > 0, np.ptp(points, axis=0).prod()
    training = np.delete(held_out, fold, axis=1).sum(axis=1)
    losses = np.full((alphas.size, tested.sum()), np.nan)
    for loss, alpha in zip(losses, alphas, strict=True):
        with suppress(ValueError, ConvergenceError):  # an alpha without a fit is out of the running
            model = KDEConvex(points, alpha, weights=training)
            fit = model._refit(Options(tol=None if points.ndim == 1 else 1e-4, progress=False))
            loss[:] = -np.log(volume * fit.pdf(points[tested]) + floor)
    weighted = losses * held_out[tested, fold]
    return weighted.sum(axis=1), weighted @ losses.T
