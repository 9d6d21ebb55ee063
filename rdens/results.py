"""What a fit returns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rdens.certificate import Certificate
from rdens.choice.estimate import Estimate
from rdens.data.inputs import as_floats
from rdens.inference.bootstrap import BootstrapResults, bootstrap, source_law
from rdens.inference.goodness import FitTestResult, goodness_of_fit
from rdens.inference.intervals import confidence_intervals
from rdens.inference.resampling import Plan
from rdens.io.document import Record
from rdens.laws.distribution import Distribution
from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, Indices, Seed
from rdens.problem.convex import Problem
from rdens.problem.regularizers import Regularizer
from rdens.problem.spaces.base import Fit
from rdens.problem.statement import Statement

if TYPE_CHECKING:
    from rdens.laws.smoothed.bandwidth import SmoothedDistribution


class KDEConvexResults(Distribution):
    """A fitted density: a `Distribution`, with its fit statistics and its `certificate`.

    `KDEConvex.fit`, `select` and `load` make these. `model` is the model that was asked for.

    >>> from rdens import KDEConvex
    >>> res = KDEConvex([0, 1, 1, 2, 4], alpha=1).fit()
    >>> res.regularizer, res.knots, res.converged
    (Concave(), array([0., 4.]), True)
    """

    def __init__(self, model: Any, estimate: Estimate) -> None:
        self.model, self._estimate = model, estimate

    @property
    def _statement(self) -> Statement:
        return self._estimate.statement

    @property
    def _problem(self) -> Problem:
        return self._estimate.problem

    @property
    def _fit(self) -> Fit:
        return self._estimate.fit

    @property
    def _law(self) -> Law:  # type: ignore[override]
        return self._estimate.law

    @property
    def _names(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._statement.data.axis_names

    @property
    def _shown(self) -> slice:
        return self._fit.space.shown(self._fit)

    def _curve(self) -> tuple[Floats, Floats]:
        is_plain = self.scale is None and self._statement.reading.lattice is None
        return self._fit.space.curve(self._law) if is_plain else self._law.curve()

    @property
    def certificate(self) -> Certificate:
        """The evidence that the fit solves the problem that was stated."""
        return self._estimate.certificate

    @property
    def misfit(self) -> float:
        """The largest error in the probability of an interval, against the data: Kuiper's distance.

        Sampling alone keeps it below about 1.9 / sqrt(nobs). Above one dimension it is that of
        the worst of a few projections.
        """
        return self._estimate.distance

    @property
    def alpha(self) -> float:
        """The Renyi order that was fitted."""
        return self._statement.family.alpha

    @property
    def regularizer(self) -> Regularizer:
        """The regularizer that was fitted, with its lam if that was chosen from the data."""
        return self._estimate.regularizer

    @property
    def scale(self) -> str | None:
        """The scale that was fitted on: None, "log", "logit" or "asinh"."""
        return self._statement.scale.name

    @property
    def atoms(self) -> tuple[Floats, Floats]:
        """The values that were set aside as point masses, and their probabilities.

        Both are usually empty. `cdf`, `ppf`, `rvs` and the moments include them; `pdf` is the rest.
        """
        return self._statement.atoms.copy(), self._statement.atom_masses.copy()

    @property
    def step(self) -> float:
        """The step of the lattice that a discrete fit lives on, and otherwise 0."""
        return self._statement.reading.step

    @property
    def nobs(self) -> float:
        """The sum of `freq_weights`, or else the number of rows of positive weight."""
        return self.model.nobs

    @property
    def lam(self) -> float | None:
        """The penalty's weight: given, chosen, or the multiplier of a budget. None for a shape."""
        return self._fit.lam

    @property
    def knots(self) -> Floats:
        """The points between which the fit is linear in g (constant for steps, linear in f on a grid)."""
        nodes, (scale, exact, _, _) = self._fit.space.nodes[self._shown], self._statement.restoration
        knots = np.array(scale.inverse(nodes))
        for value in exact:  # the way there and back would move these by rounding
            knots[nodes == scale.forward(np.array([value]))] = value
        return counting.lattice.nearest(knots) if (counting := self._statement.counting) else knots

    @property
    def simplices(self) -> Indices:
        """The segments or simplices on which the fit is linear, as rows of indices into `knots`."""
        return self._fit.space.pieces[: len(self.knots) - 1 if self.ndim == 1 else None].copy()

    @property
    def params(self) -> Floats:
        """The transform g at the knots, of the density on the fit's `scale`."""
        return self._fit.space.transform(self._fit, self._problem.family)[self._shown]

    @property
    def fittedvalues(self) -> Floats:
        """The density at the data, in input order; for `Intervals`, the likelihood of each."""
        data = self._statement.data
        if data.reduced is not None:
            raise ValueError("Dask data are not kept with the fit; use endog.map_blocks(res.pdf).")
        return data.fitted_values(self._law)

    @property
    def llf(self) -> float:
        """The log-likelihood: `nobs` times the weighted mean log-density, or log-probability."""
        return self._estimate.log_likelihood

    @property
    def primal_value(self) -> float:
        """The primal objective, in the data's units."""
        return self.certificate.primal_value

    @property
    def dual_value(self) -> float:
        """The dual objective, in the data's units."""
        return self.certificate.dual_value

    @property
    def duality_gap(self) -> float:
        """`primal_value - dual_value`."""
        return self.certificate.duality_gap

    @property
    def converged(self) -> bool:
        """Whether the fit passed its certificate. False only where the caller capped `maxiter`."""
        return self.certificate.passed

    @property
    def iterations(self) -> int:
        """The steps that the solver took; for re-meshing, the rounds."""
        return self._fit.report.iterations

    def predictive(self, tail_index: float | None = None) -> Distribution:
        """The distribution of a new point: positive and finite everywhere within `bounds`.

        A fit can be 0 beyond its data. This one has tails that are fitted to the outer observations, so ask
        it about rare events, and score new points by its `loglikeobs`. With a `tail_index` k, the tails start
        at the data's extremes instead, and their probability falls as the distance to the power -k.

        >>> from rdens import KDEConvex
        >>> res = KDEConvex([0, 1, 1, 2, 4], alpha=1).fit()
        >>> float(res.pdf(5)), bool(res.predictive().pdf(5) > 0)
        (0.0, True)
        """
        from rdens.laws.predictive import predictive_law, read_tail_index, stand_in

        index, data = read_tail_index(tail_index), self._statement.data
        points = self._estimate.points if data.exact else stand_in(self._law, data, index)
        law = predictive_law(self._law, points, self._statement.support, index)
        return self._derive(Distribution(law, self._names), "predictive", index)

    def smooth(self, bandwidth: ArrayLike | None = None) -> "SmoothedDistribution":
        """The fit convolved with a Gaussian, and reflected at `bounds`: smooth, and positive beyond the data.

        `bandwidth` is a standard deviation in the data's units or, above one dimension, one for each axis or
        a covariance matrix. By default, a concave fit gets the Gaussian that restores the sample's variance,
        unless heavy tails would make it flatten the peak; other fits get one that only rounds their corners.
        """
        from rdens.laws.smoothed.bandwidth import smooth_law

        found = self._estimate
        lacks_variance = self.regularizer.concave and found.statement.data.exact  # intervals show none
        smoothed = smooth_law(found.law, found.points, found.statement.support, bandwidth, lacks_variance)
        return self._derive(
            smoothed, "smooth", None if bandwidth is None else as_floats(bandwidth, "bandwidth")
        )

    def conf_int(self, x: ArrayLike, level: float = 0.95, *, of: str = "pdf") -> Floats:
        """Pointwise confidence intervals at m values, as an (m, 2) array. For one dimension.

        `of` is "pdf", "cdf", "sf" or "hazard" at the points `x`, or "ppf" at the probabilities `x`. An
        interval that the data cannot close has an infinite end, or ends at a bound. Exact data need no
        refits; intervals take some 200, with a fixed seed.

        >>> from rdens import KDEConvex
        >>> res = KDEConvex(np.random.default_rng(0).normal(size=500)).fit()
        >>> (low, high), = res.conf_int([1.0])
        >>> bool(low < 0.242 < high)
        True
        """
        return confidence_intervals(self._estimate, as_floats(x, "x").ravel(), level, of)

    def bootstrap(
        self,
        statistic: Callable[["KDEConvexResults"], ArrayLike],
        n_resamples: int = 1000,
        *,
        source: str = "auto",
        bandwidth: ArrayLike | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> BootstrapResults:
        """Apply `statistic` to refits of the fitted model, whose scale and lam are held fixed.

        `source` is "data", to resample the rows, or "smooth", to draw from `smooth(bandwidth)`. "auto" is
        "data" unless a `bandwidth` is given. A `random_state` gives one answer for any `n_jobs`, the number
        of joblib's workers. `progress` is as in `fit`.

        >>> from rdens import KDEConvex
        >>> res = KDEConvex(np.random.default_rng(0).normal(size=400)).fit()
        >>> print(res.bootstrap(lambda fit: fit.mean(), 200, random_state=0).standard_error.round(2))
        0.05
        """
        if not callable(statistic):
            raise TypeError("statistic must be a function of a fit, such as lambda fit: fit.median().")
        plan, results_of = Plan.read(n_resamples, random_state, n_jobs, progress), self.model._results_of
        law = source_law(self._estimate, source, bandwidth)
        return bootstrap(self._estimate, lambda found: statistic(results_of(found)), law, plan)

    def test_fit(
        self,
        n_resamples: int = 999,
        random_state: Seed = None,
        *,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> FitTestResult:
        """Test whether the data could come from the fitted class, such as log-concave, in any dimension.

        The result has a `statistic` and a `pvalue`, from `n_resamples` refits to draws from the fit. The
        other arguments are as in `bootstrap`.

        >>> from rdens import KDEConvex
        >>> res = KDEConvex(np.random.default_rng(0).gamma(2, size=300), alpha=1).fit()
        >>> res.test_fit(199, random_state=0).pvalue > 0.05
        True
        """
        return goodness_of_fit(self._estimate, Plan.read(n_resamples, random_state, n_jobs, progress))

    def summary(self) -> Any:
        """A statsmodels `Summary`; print it, or call `as_text`, `as_html` or `as_latex`."""
        from rdens.summary import summarise

        return summarise(self._estimate)

    def plot(
        self,
        kind: str | None = None,
        ax: Any = None,
        *,
        level: float | None = None,
        log: str | None = None,
        **style: Any,
    ) -> Any:
        """Draw the fit beside its data on matplotlib axes, and return them. `style` goes to the main line.

        In one dimension `kind` is "density" (the default), "cdf", "sf", "hazard", "transform", "certificate"
        or, where lam was chosen from the data, "path". Above, it is "contour" (the default; above two
        dimensions, a pairs plot), "logcontour", "surface" or "mesh". `level`, such as 0.95, adds the band of
        `conf_int`. `log` names the logarithmic axes: "x", "y", "xy" or ""; by default heavy tails get them.

        >>> from rdens import KDEConvex
        >>> KDEConvex([0, 1, 1, 2, 4]).fit().plot("sf", color="red").get_ylabel()
        'survival function'
        """
        from rdens.plots.kinds import draw

        return draw(self, kind, ax, level, style, log)

    def _record(self) -> Record:
        from rdens.io.estimates import write_estimate

        return write_estimate(self._estimate)

    def to_r(self) -> Any:
        """The fit as the R package's `medde` object. Needs R and the extra `rdens[r]`."""
        from rdens.interop.r.rpy2 import to_medde

        return to_medde(self)

    def __repr__(self) -> str:
        fitted = f"{self._estimate.description}, alpha={self.alpha:g}"
        return f"<KDEConvexResults of {self.nobs} observations: {fitted}>"
