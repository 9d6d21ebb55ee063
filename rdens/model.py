"""The model that users build and fit."""

import warnings
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from rdens.arrays import Floats
from rdens.checks import as_count, as_number, check_choice
from rdens.data.containers import is_dask
from rdens.data.sample import Sample, read_sample
from rdens.errors import ConvergenceError, ConvergenceWarning
from rdens.fitting.estimation import estimate
from rdens.problem import Problem, state_problem
from rdens.regularizers import Concave, Regularizer
from rdens.results import KDEConvexResults
from rdens.solvers.dispatch import uses_cvxpy
from rdens.solvers.solution import Options
from rdens.storage import from_text

CONCAVE = Concave()


class KDEConvex:
    """A density estimator that solves a convex problem, with no bandwidth.

    It minimises sum w g(X) + integral of psi(g) + J(D g) over a transform g of the density
    (Koenker and Mizera, 2010). A one-dimensional concave fit costs about one sort of the data.

    Parameters
    ----------
    endog
        n values, or n rows of d columns. It is copied, never modified. A Dask array or series is
        reduced to weights on a grid, chunk by chunk.
    alpha
        The Renyi order: 1 is maximum likelihood, and smaller values admit heavier tails. The default is
        1/2 (Hellinger) in one and two dimensions, and 1 - 1/d above.
    regularizer
        `Concave()`, `Decreasing()`, `Increasing()` or `Penalty(...)`.
    weights, freq_weights
        Relative weights, or counts. They give the same fit, and differ where the sample size matters.
    bounds
        The known support (lo, hi), one pair for each axis. An end that is None is the data's extreme.
    grid
        A number of equally spaced nodes, or the nodes, for each axis. None fits without a grid where
        that is possible, and otherwise builds one that follows the data.
    missing
        "raise" or "drop", for rows with NaN, NA or masked values.

    Examples
    --------
    >>> res = KDEConvex([0, 1, 1, 2, 4], alpha=1).fit()
    >>> res.logpdf([0, 4]).round(4)
    array([-0.8336, -2.0635])
    >>> res.certificate.verify()
    True
    """

    def __init__(
        self,
        endog: ArrayLike,
        alpha: float | None = None,
        regularizer: Regularizer = CONCAVE,
        *,
        weights: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        bounds: Any = None,
        grid: Any = None,
        missing: str = "raise",
    ) -> None:
        if is_dask(endog):
            from rdens.interop.dask import reduced_sample

            def given_nodes(thin: Sample) -> Floats:
                return state_problem(thin, alpha, regularizer, bounds, grid).given_nodes()[0]

            sample = reduced_sample(
                endog, weights, freq_weights, missing, None if grid is None else given_nodes
            )
            grid = None if grid is None else sample.rows
        else:
            sample = read_sample(endog, weights, freq_weights, missing)
        self._problem = state_problem(sample, alpha, regularizer, bounds, grid)

    @classmethod
    def _of(cls, problem: Problem) -> "KDEConvex":
        """The model of a problem that is already validated."""
        model = cls.__new__(cls)
        model._problem = problem
        return model

    @property
    def endog(self) -> Floats:
        """The data, without the rows dropped as missing; read-only."""
        view = self._problem.sample.rows.view()
        view.flags.writeable = False
        return view

    @property
    def endog_names(self) -> tuple[str, ...]:
        """The name of each axis."""
        return self._problem.sample.axis_names

    @property
    def alpha(self) -> float:
        return self._problem.family.alpha

    @property
    def regularizer(self) -> Regularizer:
        return self._problem.regularizer

    @property
    def nobs(self) -> float:
        """The sum of `freq_weights`, or else the number of rows of positive weight."""
        return self._problem.sample.nobs

    def fit(
        self,
        method: str = "auto",
        solver: str | None = None,
        tol: float | None = None,
        maxiter: int | None = None,
        start: KDEConvexResults | None = None,
        progress: bool | None = None,
    ) -> KDEConvexResults:
        """Solve the problem, and check the answer against its certificate.

        Parameters
        ----------
        method
            "native"; or "primal" or "dual", which hand that problem to cvxpy on a grid. "auto" is native
            unless a solver is named or no native path exists.
        solver
            For cvxpy: "clarabel", "ecos", "scs" or any other that is installed.
        tol
            The certificate's limit on the standardised gap and infeasibilities; 1e-8 for native fits.
        maxiter
            A cap on the iterations. A fit that it stops warns, and has `converged=False`.
        start
            An earlier result to start from.
        progress
            Whether long fits show a progress bar. None shows one in a terminal or a notebook.

        Raises
        ------
        ConvergenceError
            If the fit fails its certificate. Its `results` holds the last iterate.
        NoSolutionError
            If the optimum is not a density.
        """
        return self._fit(self._options(method, solver, tol, maxiter, start, progress))

    def _fit(self, options: Options) -> KDEConvexResults:
        solution = estimate(self._problem, options)
        results = KDEConvexResults(self, solution, options.tol or solution.tol)
        if not results.converged:
            _report_failure(results, options)
        return results

    def _options(
        self, method: str, solver: Any, tol: Any, maxiter: Any, start: Any, progress: Any
    ) -> Options:
        check_choice(method, "method", ("auto", "native", "primal", "dual"))
        if start is not None and not isinstance(start, KDEConvexResults):
            raise TypeError(f"start must be the result of an earlier fit, not {type(start).__name__}.")
        if start is not None and start.model._problem.sample.ndim != self._problem.sample.ndim:
            raise ValueError(f"start is a fit in {start.ndim} dimension(s), unlike these data; leave it out.")
        if progress not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {progress!r}.")
        tol = None if tol is None else as_number(tol, "tol", above=0.0)
        maxiter = None if maxiter is None else as_count(maxiter, "maxiter")
        return Options(method, solver, tol, maxiter, None if start is None else start._solution, progress)

    def __repr__(self) -> str:
        return f"KDEConvex(nobs={self.nobs}, alpha={self.alpha:g}, regularizer={self.regularizer})"


def _report_failure(results: KDEConvexResults, options: Options) -> None:
    solution = results._solution
    outcome = f"{solution.solver} stopped after {solution.iterations} iterations at {results.certificate}"
    if options.maxiter is not None and solution.iterations >= options.maxiter:
        warnings.warn(f"maxiter was reached: {outcome}. Raise it.", ConvergenceWarning, stacklevel=4)
        return
    remedy = "an alpha nearer 1" + ", a lower order or a coarser grid" * (results.certificate.scope == "grid")
    if uses_cvxpy(results._problem, options):
        remedy = "method='native' where it applies, another solver or fewer nodes"
    raise ConvergenceError(f"The fit failed its certificate: {outcome}. Try {remedy}.", results)


def load(path: str | PathLike[str]) -> KDEConvexResults:
    """Open a fit written by `KDEConvexResults.save`. Its certificate is recomputed."""
    problem, solution, tol = from_text(Path(path).read_bytes(), path)
    return KDEConvexResults(KDEConvex._of(problem), solution, tol)
