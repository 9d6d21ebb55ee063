"""Comparing two samples through their fitted densities."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from rdens.data.containers import is_dask
from rdens.data.interval_sample import four_ends
from rdens.data.intervals import Intervals
from rdens.data.observations import Observations
from rdens.data.reading import read_observations
from rdens.inference.resampling import Plan
from rdens.inference.two_samples import PermutationTest, gap_test, rank_test
from rdens.io.document import Record, Saveable
from rdens.laws.law import UnivariateLaw
from rdens.model import KDEConvex
from rdens.numerics.arrays import Floats, Seed
from rdens.numerics.checks import check_choice
from rdens.problem.regularizers import Regularizer
from rdens.results import KDEConvexResults
from rdens.solvers.options import Options


class Comparison(Saveable):
    """The `fits` to two samples x and y, their ROC curve, and a test that they have one distribution.

    `compare` makes these. The test runs when `pvalue`, `statistic` or the summary is first asked for.

    >>> result = compare([2, 3, 3.5, 4, 6], [0, 1, 1.5, 2, 4], alpha=1)
    >>> result.fits[0].mean().round(1), round(result.auc, 2)
    (np.float64(3.7), 0.88)
    """

    def __init__(self, fits: tuple[KDEConvexResults, ...], test: Callable[[], PermutationTest]) -> None:
        self.fits, self._run_test = fits, test

    def roc(self, t: ArrayLike) -> Floats:
        """The chance that x passes the threshold that y passes with the chance t; NaN outside [0, 1].

        With cases as x and controls as y, it is the true positive rate at the false positive rate t. Across
        an atom that both share, the curve is straight.
        """
        return self.fits[0]._map(self._roc, t)

    @cached_property
    def auc(self) -> float:
        """The area under `roc`: the chance that a draw of x is above one of y, with ties counted as half."""
        first, second = self._laws
        points, masses = second.rule(np.union1d(first.breaks(), first.jumps()))
        return float(np.clip(masses @ (first.sf(points) + first.pmf(points) / 2), 0, 1))

    @property
    def statistic(self) -> float:
        """The root mean square of the standardised rank scores.

        For a model that you name, on exact values without relative weights, it is instead the largest gap
        between the fitted distribution functions, times sqrt(m n / (m + n)).
        """
        return self._test.statistic

    @property
    def pvalue(self) -> float:
        """The share of random splits of the pooled sample whose statistic is at least as large."""
        return self._test.pvalue

    @property
    def null_distribution(self) -> Floats:
        """The statistic of each random split."""
        return self._test.null_distribution.copy()

    def summary(self) -> Any:
        """A statsmodels `Summary`; print it, or call `as_text`, `as_html` or `as_latex`."""
        from rdens.summary import quantile_text
        from rdens.tables import TextSummary

        blocks = {
            "Comparison of two samples": [
                ("AUC, P(x > y)", f"{self.auc:.4f}"),
                ("Permutations", f"{self._test.null_distribution.size}"),
                ("Statistic", f"{self.statistic:.4f}"),
                ("P-value", f"{self.pvalue:.4g}"),
            ]
        }
        for label, fit in zip(self._labels, self.fits, strict=True):
            blocks[f"Sample {label}"] = [
                ("No. observations", f"{fit.nobs}"),
                ("Fit", fit._estimate.description),
                ("Median", quantile_text(fit._estimate, 0.5)),
                ("Quartiles", quantile_text(fit._estimate, 0.25, 0.75)),
            ]
        return TextSummary(blocks, ["The test is of one distribution for both, against any difference."])

    def plot(self, kind: str = "density", ax: Any = None, *, log: str | None = None, **style: Any) -> Any:
        """Draw both fits' "density", "cdf" or "sf" over their data, or the "roc" curve, and return the axes.

        `ax`, `log` and `style` are as for a single fit.
        """
        from rdens.plots.samples import draw_roc, draw_samples

        check_choice(kind, "kind", ("density", "cdf", "sf", "roc"))
        if kind == "roc":
            return draw_roc(self, ax, style)
        return draw_samples(dict(zip(self._labels, self.fits, strict=True)), kind, ax, style, log)

    def _record(self) -> Record:
        return {
            "kind": "comparison",
            "fits": [fit._record() for fit in self.fits],
            "test": self._test._asdict(),
        }

    @cached_property
    def _test(self) -> PermutationTest:
        return self._run_test()

    @property
    def _laws(self) -> list[UnivariateLaw]:
        return [cast(UnivariateLaw, fit._law) for fit in self.fits]

    @property
    def _labels(self) -> list[str]:
        names = [fit._names[0] for fit in self.fits]
        return ["x", "y"] if names[0] == names[1] else [f"x: {names[0]}", f"y: {names[1]}"]

    def _roc(self, t: Floats) -> Floats:
        first, second = self._laws
        at = second.isf(t)
        before, rates = np.nextafter(at, -np.inf), first.sf(at)
        with np.errstate(invalid="ignore", divide="ignore"):
            shares = ((t - second.sf(at)) / (second.sf(before) - second.sf(at))).clip(0, 1)
        rates = np.where(second.pmf(at) > 0, rates + shares * (first.sf(before) - rates), rates)
        return np.where((t == 0) | (t == 1), t, rates)

    def __repr__(self) -> str:
        return f"<Comparison of {self.fits[0].nobs} and {self.fits[1].nobs} observations: AUC {self.auc:.4f}>"


def compare(
    x: ArrayLike,
    y: ArrayLike,
    alpha: float | None = None,
    regularizer: Regularizer | None = None,
    *,
    scale: str | None = None,
    weights: tuple[ArrayLike | None, ArrayLike | None] | None = None,
    freq_weights: tuple[ArrayLike | None, ArrayLike | None] | None = None,
    bounds: Any = None,
    missing: str = "raise",
    n_resamples: int = 999,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Fit two one-dimensional samples, and compare them by an ROC curve and a permutation test.

    Parameters
    ----------
    x, y
        The samples, as values or `Intervals`. For a diagnostic test, x holds the cases and y the controls.
    alpha, regularizer, scale, bounds, missing
        As in `KDEConvex`, for both samples. With no model named, each sample gets the bare call's fit.
    weights, freq_weights
        A pair: those of x, and those of y. Either may be None.
    n_resamples
        The number of random splits.
    random_state, n_jobs, progress
        As in `KDEConvexResults.bootstrap`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> result = compare(rng.normal(1, 1, 80), rng.normal(0, 1, 60), random_state=0)
    >>> round(result.auc, 1), result.pvalue
    (0.8, 0.001)
    """
    plan = Plan.read(n_resamples, random_state, n_jobs, progress)
    options = {"alpha": alpha, "regularizer": regularizer, "scale": scale, "bounds": bounds}
    samples = zip("xy", (x, y), _pair(weights, "weights"), _pair(freq_weights, "freq_weights"), strict=True)
    models = [_model(*sample, missing, options) for sample in samples]
    return Comparison(tuple(model.fit(progress=progress) for model in models), _Test(models, options, plan))


class _Test:
    """The permutation test, ready to run."""

    def __init__(self, models: list[KDEConvex], options: dict[str, Any], plan: Plan) -> None:
        self.samples, self.options, self.plan = [model._statement.data for model in models], options, plan

    def __call__(self) -> PermutationTest:
        rows, weights = _pooled_rows(self.samples), _pooled_weights(self.samples)
        is_named = any(value is not None for name, value in self.options.items() if name != "bounds")
        if not is_named or isinstance(rows, Intervals) or "weights" in weights:
            return rank_test(read_observations(rows, **weights), len(self.samples[0].rows), self.plan)
        found = KDEConvex(rows, **weights, **self.options)._estimate(Options(progress=False))
        return gap_test(found, len(self.samples[0].rows), self.plan)


def _pair(value: Any, name: str) -> tuple[Any, Any]:
    if value is None:
        return None, None
    if not isinstance(value, tuple | list) or len(value) != 2 or any(np.isscalar(item) for item in value):
        raise ValueError(f"{name} must be a pair: an array for x or None, and one for y or None.")
    return value[0], value[1]


def _model(
    name: str, endog: Any, weights: Any, counts: Any, missing: str, options: dict[str, Any]
) -> KDEConvex:
    if is_dask(endog):
        raise ValueError(f"{name} is a Dask collection, whose rows cannot be permuted; compute it first.")
    try:
        model = KDEConvex(endog, weights=weights, freq_weights=counts, missing=missing, **options)
    except ValueError as error:
        raise ValueError(f"In {name}: {error}") from None
    if model._statement.data.ndim > 1:
        raise ValueError(f"{name} has {model._statement.data.ndim} columns; compare one column at a time.")
    return model


def _pooled_rows(samples: list[Observations]) -> Any:
    if all(data.exact for data in samples):
        return np.concatenate([data.rows for data in samples])
    lower, upper, *window = np.hstack([four_ends(data.rows) for data in samples])
    return Intervals(lower, upper, window=window)


def _pooled_weights(samples: list[Observations]) -> dict[str, Any]:
    """Relative weights are scaled to sum to their effective size, since their units need not agree."""
    if all(data.row_weights is None for data in samples):
        return {}
    weights = [data.weights_or_ones for data in samples]
    if all(data.counted or data.row_weights is None for data in samples):
        return {"freq_weights": np.concatenate(weights)}
    if any(data.counted for data in samples):
        raise ValueError(
            "The test cannot pool relative weights with counts; give both samples the same kind."
        )
    weights = [part / part.max() for part in weights]
    return {"weights": np.concatenate([part * (part.sum() / (part @ part)) for part in weights])}
