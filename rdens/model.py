"""The model that users build and fit."""

import warnings
from typing import Any

from numpy.typing import ArrayLike

from rdens.choice.advice import failure_advice, misfit_advice
from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.choice.search import Choice, choose
from rdens.choice.ties import read_ties
from rdens.data.containers import is_dask
from rdens.data.observations import Observations
from rdens.data.reading import read_observations
from rdens.data.sample import Sample
from rdens.errors import ConvergenceError, ConvergenceWarning, MisfitWarning
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_count, as_number, check_choice
from rdens.problem.arguments import read_tie_options, state_model
from rdens.problem.regularizers import Regularizer
from rdens.problem.statement import NO_ATOMS, Statement
from rdens.results import KDEConvexResults
from rdens.solvers.options import Options


class KDEConvex:
    """A density estimator that solves a convex problem, with no bandwidth.

    It minimises sum w g(X) + integral of psi(g) + J(D g) over a transform g of the density
    (Koenker and Mizera, 2010). A one-dimensional concave fit costs about one sort of the data.

    The bare call, `KDEConvex(x).fit()`, is `select(x).fit`: it reads the ties, and chooses the model. Naming
    `alpha`, `regularizer`, `scale`, `grid`, `method` or `solver` turns the choice off: the model is obeyed,
    and warns if the data reject it.

    Parameters
    ----------
    endog
        n values, n rows of up to six columns, or `Intervals`. It is copied, never modified. A Dask array
        or series is reduced to weights on a grid, chunk by chunk.
    exog
        Covariates: a table or an array of numbers, flags and categories. `fit` then gives a
        `ConditionalResults`, and chooses the model. `endog` is one column, which may hold categories.
    alpha
        The Renyi order: 1 is maximum likelihood, and smaller values admit heavier tails. The default is
        1/2 (Hellinger) in one and two dimensions, and 1 - 1/d above.
    regularizer
        `Concave()`, the default; `Decreasing()`, `Increasing()` or `Penalty(...)`.
    scale
        "log", "logit" or "asinh" fits the density of the data on that scale, in one dimension. Every result
        is still in the data's units. `bounds` place the log's origin and the logit's ends.
    weights, freq_weights
        Relative weights, or counts. They give the same fit, and differ where the sample size matters.
    bounds
        The known support (lo, hi), one pair for each axis. An end that is None is the data's extreme. At an
        infinite end a penalized fit runs on past the data, and decays.
    grid
        A number of equally spaced nodes, or the nodes, for each axis. None fits without a grid where
        that is possible, and otherwise builds one that follows the data.
    step
        The lattice that the values were recorded on, such as 1 for counts: the fit is then discrete. 0 is
        continuous. None lets the bare call read it from the data, and is 0 for a named model.
    atoms
        Values to give a point mass. None lets the bare call find them, and `()` forbids them.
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

    _covariates: Any = None

    def __init__(
        self,
        endog: ArrayLike,
        alpha: float | None = None,
        regularizer: Regularizer | None = None,
        *,
        exog: Any = None,
        scale: str | None = None,
        weights: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        bounds: Any = None,
        grid: Any = None,
        step: float | None = None,
        atoms: ArrayLike | None = None,
        missing: str = "raise",
    ) -> None:
        self._is_bare = alpha is None and regularizer is None and scale is None and grid is None
        data: Observations
        if exog is not None:
            from rdens.conditional.model import read_covariates

            options = {"bounds": bounds, "step": step, "atoms": atoms}
            data, self._covariates = read_covariates(
                endog, exog, weights, freq_weights, missing, self._is_bare, options
            )
        elif is_dask(endog):
            from rdens.data.dask import reduced_sample

            def given_nodes(thin: Sample) -> Floats:
                statement = state_model(thin, alpha, regularizer, bounds, grid, scale)
                return statement.scale.inverse(statement.problem().given_nodes()[0])

            data = reduced_sample(
                endog, weights, freq_weights, missing, None if grid is None else given_nodes
            )
            grid = None if grid is None else data.rows
        else:
            data = read_observations(endog, weights, freq_weights, missing)
        self._ties = step, atoms = read_tie_options(step, atoms)
        reading = read_ties(data, step or 0.0, NO_ATOMS if atoms is None else atoms)
        self._statement = state_model(data, alpha, regularizer, bounds, grid, scale, reading)

    @classmethod
    def from_formula(cls, formula: str, data: Any, **options: Any) -> "KDEConvex":
        """The model of a response given covariates, written as in statsmodels.

        Parameters
        ----------
        formula
            Such as "wage ~ age + C(region)", or "Intervals.right_censored(time, died) ~ arm". The right side
            only names the covariates: curves and interactions are found from the data.
        data
            A data frame of any library, or a dict of columns.
        options
            `weights`, `freq_weights`, `bounds`, `step`, `atoms` or `missing`.

        Examples
        --------
        >>> rows = {"sick": ["no"] * 45 + ["yes"] * 55, "dose": [0] * 40 + [1] * 10 + [0] * 10 + [1] * 40}
        >>> KDEConvex.from_formula("sick ~ dose", rows).fit().predict({"dose": [0, 1]}).mode().tolist()
        ['no', 'yes']
        """
        from rdens.conditional.formula import Formula

        parsed = Formula(formula, data, depth=1)
        model = cls(parsed.response(), exog=parsed.covariates(), **options)
        model._covariates.formula = parsed
        return model

    @classmethod
    def _of(cls, statement: Statement) -> "KDEConvex":
        """The model of a statement that is already validated."""
        model = cls.__new__(cls)
        model._statement, model._is_bare = statement, False
        return model

    @classmethod
    def _results_of(cls, found: Estimate) -> KDEConvexResults:
        """The results for an estimate that was loaded or chosen, with the model that names it."""
        return KDEConvexResults(cls._of(found.statement), found)

    @property
    def endog(self) -> Floats:
        """The data, without the rows dropped as missing; read-only."""
        view = self._statement.data.rows.view()
        view.flags.writeable = False
        return view

    @property
    def endog_names(self) -> tuple[str, ...]:
        """The name of each axis."""
        return self._statement.data.axis_names

    @property
    def alpha(self) -> float:
        """The Renyi order that is given or is the default. The results say which was fitted."""
        return self._statement.family.alpha

    @property
    def regularizer(self) -> Regularizer:
        """The regularizer that is given or is the default. The results say which was fitted."""
        return self._statement.regularizer

    @property
    def nobs(self) -> float:
        """The sum of `freq_weights`, or else the number of rows of positive weight."""
        return self._statement.data.nobs

    def fit(
        self,
        method: str = "auto",
        solver: str | None = None,
        tol: float | None = None,
        maxiter: int | None = None,
        start: KDEConvexResults | None = None,
        progress: bool | None = None,
    ) -> KDEConvexResults | Any:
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

        Warns
        -----
        MisfitWarning
            If the data reject a model that you named, other than by a `lam` or a `budget`.
        """
        options = self._options(method, solver, tol, maxiter, start, progress)
        return self._fit(options) if self._covariates is None else self._covariates.fit(self, options)

    def _fit(self, options: Options, remedy: str | None = None) -> KDEConvexResults:
        found = self._estimate(options)
        results = self._checked(found, options)
        claims_to_fit = results.converged and not found.reason and self.regularizer.claims_a_class
        if claims_to_fit and found.misfit.rejected:
            warnings.warn(misfit_advice(found, remedy), MisfitWarning, stacklevel=3)
        return results

    def _estimate(self, options: Options) -> Estimate:
        chooses = self._is_bare and options.method == "auto" and options.solver is None
        return self._choice(options).estimate if chooses else estimate(self._statement, options)

    def _choice(self, options: Options, n_jobs: int | None = None) -> Choice:
        return choose(self._statement, *self._ties, options, n_jobs)

    def _checked(self, found: Estimate, options: Options) -> KDEConvexResults:
        results = KDEConvexResults(self, found)
        if results.converged:
            return results
        report = found.fit.report
        outcome = f"{report.solver} stopped after {report.iterations} iterations at {found.certificate}"
        if options.maxiter is None or report.iterations < options.maxiter:
            remedy = failure_advice(found, options)
            raise ConvergenceError(f"The fit failed its certificate: {outcome}. Try {remedy}.", results)
        warnings.warn(f"maxiter was reached: {outcome}. Raise it.", ConvergenceWarning, stacklevel=4)
        return results

    def _options(
        self, method: str, solver: Any, tol: Any, maxiter: Any, start: Any, progress: Any
    ) -> Options:
        check_choice(method, "method", ("auto", "native", "primal", "dual"))
        if start is not None and not isinstance(start, KDEConvexResults):
            raise TypeError(f"start must be the result of an earlier fit, not {type(start).__name__}.")
        if start is not None and start._problem.sample.ndim != self._statement.data.ndim:
            raise ValueError(f"start is a fit in {start.ndim} dimension(s), unlike these data; leave it out.")
        if progress not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {progress!r}.")
        tol = None if tol is None else as_number(tol, "tol", above=0.0)
        maxiter = None if maxiter is None else as_count(maxiter, "maxiter")
        return Options(method, solver, tol, maxiter, None if start is None else start._fit, progress)

    def __repr__(self) -> str:
        if self._is_bare:
            return f"KDEConvex(nobs={self.nobs})"
        scale = f", scale={name!r}" if (name := self._statement.scale.name) else ""
        return f"KDEConvex(nobs={self.nobs}, alpha={self.alpha:g}, regularizer={self.regularizer}{scale})"
