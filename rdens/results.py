"""What a fit returns."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from rdens.arrays import Floats, Indices, Seed
from rdens.certificate import Certificate
from rdens.checks import as_count
from rdens.data.inputs import as_floats
from rdens.densities.distribution import Distribution
from rdens.densities.law import Law
from rdens.fitting.laws import law_of
from rdens.inference.bootstrap import BootstrapResults, Resampler, draws_smoothly, resample, with_lam_fixed
from rdens.inference.intervals import pivot_intervals
from rdens.problem import Problem
from rdens.regularizers import Concave, Penalty
from rdens.solvers.solution import Solution
from rdens.storage import to_text, write_atomically

if TYPE_CHECKING:
    from rdens.inference.smoothing import SmoothedDistribution
    from rdens.model import KDEConvex


class KDEConvexResults(Distribution):
    """A fitted density: a `Distribution`, with its fit statistics and its `certificate`."""

    def __init__(self, model: "KDEConvex", solution: Solution, tol: float) -> None:
        self.model = model
        self._problem, self._solution = model._problem, solution
        self.certificate = Certificate(self._problem, solution, tol)

    @cached_property
    def _law(self) -> Law:  # type: ignore[override]
        return law_of(self._solution)

    @property
    def _names(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.model.endog_names

    def _curve(self) -> tuple[Floats, Floats]:
        if self._solution.form == "grid":
            return self.knots, self.pdf(self.knots)
        return super()._curve()

    @property
    def _description(self) -> str:
        """The class of densities that was searched."""
        regularizer, rho = self.model.regularizer, self.alpha - 1
        if isinstance(regularizer, Penalty):
            kind = "total variation" if regularizer.p == 1 else f"penalty p={regularizer.p:g}"
            return f"{kind}, order {regularizer.order}"
        if isinstance(regularizer, Concave):
            return "log-concave" if rho == 0 else "concave" if rho == 1 else f"({rho:.4g})-concave"
        return type(regularizer).__name__.lower()

    @property
    def alpha(self) -> float:
        """The Renyi order."""
        return self.model.alpha

    @property
    def nobs(self) -> float:
        """The sum of `freq_weights`, or else the number of rows of positive weight."""
        return self.model.nobs

    @property
    def lam(self) -> float | None:
        """The penalty's weight: given, chosen, or the multiplier of a budget. None for a shape."""
        return self._solution.lam

    @property
    def knots(self) -> Floats:
        """The points between which the fit is linear in g (constant for steps, linear in f on a grid)."""
        return self._solution.nodes.copy()

    @property
    def simplices(self) -> Indices:
        """The triangles or tetrahedra on which the fit is linear, as rows of indices into `knots`."""
        if self._solution.simplices is None:
            return np.arange(len(self._solution.nodes) - 1)[:, None] + np.arange(2)
        return self._solution.simplices.copy()

    @property
    def params(self) -> Floats:
        """The transform g at the knots."""
        family, solution = self._problem.family, self._solution
        if solution.form == "steps":
            return family.inverse_link(self.pdf(solution.nodes))
        stretch, shift = family.affine(solution.unit)
        return stretch * solution.u + shift

    @property
    def fittedvalues(self) -> Floats:
        """The density at the data, in input order."""
        if self._problem.sample.reduced is not None:
            raise ValueError("Dask data are not kept with the fit; use endog.map_blocks(res.pdf).")
        return self._law.pdf(self._problem.sample.rows)

    @cached_property
    def llf(self) -> float:
        """The log-likelihood: `nobs` times the weighted mean log-density."""
        points, weights = self._problem.sample.weighted
        return self.nobs * float(np.average(self._law.logpdf(points), weights=weights))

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
        return self._solution.iterations

    def smooth(self, bandwidth: ArrayLike | None = None) -> "SmoothedDistribution":
        """The fit convolved with a Gaussian, and reflected at `bounds`: smooth, and positive beyond the data.

        For `Concave()` the default Gaussian restores the sample's (co)variance, unless heavy tails would make
        it flatten the peak. Other fits need `bandwidth`: a standard deviation or, in two dimensions, one for
        each axis or a covariance matrix.
        """
        from rdens.inference.smoothing import smooth

        if self.ndim > 2:
            raise ValueError("smooth() works in one and two dimensions.")
        return smooth(self._problem, self._law, bandwidth)

    def conf_int(self, x: ArrayLike, level: float = 0.95) -> Floats:
        """Pointwise intervals for the density at m points, as an (m, 2) array.

        For one-dimensional concave and monotone fits. Where the fit is 0 they are [0, inf).
        """
        return pivot_intervals(self._problem, self._solution, self._law, as_floats(x, "x").ravel(), level)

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
        """Apply `statistic` to warm-started refits, such as `res.bootstrap(lambda fit: fit.mode())`.

        `source` is "smooth", to draw from `smooth(bandwidth)`, or "data". "auto" is "smooth" for a gridless
        shape or with a `bandwidth`, and otherwise "data". A seed gives one answer for any `n_jobs`.
        """
        from rdens.inference.smoothing import smooth

        if not callable(statistic):
            raise TypeError("statistic must be a function of a fit, such as lambda fit: fit.median().")
        count, smoothed = (
            as_count(n_resamples, "n_resamples", least=2),
            draws_smoothly(self._problem, source, bandwidth),
        )
        law = smooth(self._problem, self._law, bandwidth)._law if smoothed else None
        resampler = Resampler(with_lam_fixed(self._problem, self.lam), law, self._refit, statistic)
        return resample(resampler, statistic(self), count, random_state, n_jobs, progress)

    def _refit(self, problem: Problem) -> "KDEConvexResults":
        return self.model._of(problem).fit(start=self, progress=False)

    def summary(self) -> Any:
        """A statsmodels `Summary`; print it, or call `as_text`, `as_html` or `as_latex`."""
        from rdens.summary import summarise

        return summarise(self)

    def plot(
        self, kind: str | None = None, ax: Any = None, *, level: float | None = None, **style: Any
    ) -> Any:
        """Draw the fit on matplotlib axes, and return them. `style` goes to the main line.

        `level`, such as 0.95, adds the band of `conf_int` to the density.

        In one dimension `kind` is "density" (the default), "transform", "cdf", "certificate" or, where
        lam was chosen from the data, "path". Above, it is "contour" (the default), "logcontour",
        "surface" or "mesh".
        """
        from rdens.plots import draw

        return draw(self, kind, ax, level, style)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fit, with its data, as JSON that `rdens.load` reads."""
        write_atomically(path, to_text(self._problem, self._solution, self.certificate.tol))

    def to_r(self) -> Any:
        """The fit as the R package's `medde` object. Needs R and the extra `rdens[r]`."""
        from rdens.interop.rpy2 import to_medde

        return to_medde(self)

    def __repr__(self) -> str:
        return f"<KDEConvexResults of {self.model}: {len(self._solution.nodes)} knots>"
