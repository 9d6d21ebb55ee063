"""What a fit with covariates returns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rdens.conditional.calibration import calibration, places_of
from rdens.conditional.certificate import ConditionalCertificate
from rdens.conditional.estimate import Conditional
from rdens.conditional.predictions import Predictions
from rdens.conditional.resampling import resampled
from rdens.data.inputs import as_floats
from rdens.inference.bootstrap import BootstrapResults, replicated
from rdens.inference.resampling import Plan
from rdens.io.document import Record, Saveable
from rdens.numerics.arrays import Floats, Seed


class ConditionalResults(Saveable):
    """A response's distribution given covariates, from `KDEConvex(y, exog=X)` or `KDEConvex.from_formula`.

    Each row's distribution is that of a new observation, so it has tails, as `predictive(tail_index=3)` has.

    >>> from rdens import KDEConvex, datasets
    >>> eruptions, waiting = datasets.faithful().T
    >>> res = KDEConvex(eruptions, exog={"waiting": waiting}).fit()
    >>> res.predict({"waiting": [50, 80]}).median().round(), res.certificate.verify()
    (array([2., 4.]), True)
    """

    def __init__(self, fit: Conditional, formula: Any = None) -> None:
        self._fit, self._formula = fit, formula

    def predict(self, exog: Any = None) -> Predictions:
        """One distribution for each row of `exog`; by default, for the fit's own rows.

        `exog` is like the fit's, or for a formula like its data. In a dict, a single value serves every row.
        """
        if exog is None:
            return Predictions(self._fit, self._fit.table.values)
        columns = exog if self._formula is None else self._formula.covariates(exog)
        return Predictions(self._fit, self._fit.table.matched(columns))

    @property
    def endog_names(self) -> tuple[str, ...]:
        """The name of the response."""
        return self._fit.response.data.axis_names

    @property
    def exog_names(self) -> tuple[str, ...]:
        """The name of each covariate."""
        return self._fit.table.names

    @property
    def categories(self) -> tuple[Any, ...] | None:
        """The labels of a response that is a category, and otherwise None."""
        return self._fit.response.levels

    @property
    def nobs(self) -> float:
        """The sum of `freq_weights`, or else the number of rows of positive weight."""
        return self._fit.response.data.nobs

    @property
    def certificate(self) -> ConditionalCertificate:
        """The evidence that each tilt solves its convex problem."""
        return self._fit.certificate

    @property
    def converged(self) -> bool:
        """Whether the fit passed its certificate. False only where the caller capped `maxiter`."""
        return self.certificate.passed

    @property
    def duality_gap(self) -> float:
        """That of the certificate."""
        return self.certificate.duality_gap

    @cached_property
    def llf(self) -> float:
        """The log-likelihood: `nobs` times the weighted mean score of the fit's own rows."""
        fit = self._fit
        scores = fit.log_likelihoods(fit.response.ends, fit.table.values)
        return self.nobs * float(np.average(scores, weights=fit.response.weights))

    @cached_property
    def pit(self) -> Floats:
        """Each row's place in its own distribution, which is uniform on (0, 1) if the fit is right.

        For a count, an atom or an interval it is drawn within the row's range, with a fixed seed.
        """
        return places_of(self._fit)

    @property
    def misfit(self) -> float:
        """Kuiper's distance of `pit` from uniform: over all rows, or over a third or a level of one
        covariate, whichever is largest for its number of rows."""
        return calibration(self._fit, self.pit)[0].distance

    def bootstrap(
        self,
        statistic: Callable[["ConditionalResults"], ArrayLike],
        n_resamples: int = 200,
        *,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> BootstrapResults:
        """Apply `statistic` to fits to resampled rows. Each chooses its terms afresh, so that a term which
        was left out still shows its uncertainty. The rest is as for a fit without covariates."""
        if not callable(statistic):
            raise TypeError(
                "statistic must be a function of a fit, such as lambda fit: fit.predict(new).mean()."
            )

        def measure(fit: Conditional) -> Floats:
            return as_floats(statistic(ConditionalResults(fit, self._formula)), "The statistic")

        plan = Plan.read(n_resamples, random_state, n_jobs, progress)
        return replicated(
            measure(self._fit), partial(resampled, self._fit), measure, self._fit.response.data, plan
        )

    def summary(self) -> Any:
        """A statsmodels `Summary`, with what each covariate and each pair contributes."""
        from rdens.conditional.summary import summarise

        return summarise(self._fit, self.llf, self.pit)

    def plot(
        self,
        x: str | None = None,
        ax: Any = None,
        *,
        kind: str = "centiles",
        given: Mapping[str, Any] | None = None,
        levels: Sequence[float] = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97),
        **style: Any,
    ) -> Any:
        """Draw the fit against the covariate `x`, by default the strongest, and return the matplotlib axes.

        "centiles" draws the quantiles at `levels` over the data, or for a category the chance of each label.
        "density", "cdf", "sf" and "hazard" draw a curve for each level of `x`, or for three of its values.
        Other covariates are at the values `given`, or else at their median or commonest level. "pit" is a
        histogram of `pit`, and "residuals" draws its normal scores against `x`. `style` goes to the lines.
        """
        from rdens.plots.conditional import draw

        return draw(self._fit, x, ax, kind, given or {}, levels, style)

    def _record(self) -> Record:
        from rdens.io.conditional import write_conditional

        return write_conditional(self._fit)

    def __repr__(self) -> str:
        given = ", ".join(self.exog_names)
        return f"<ConditionalResults of {self.nobs} observations: {self.endog_names[0]} given {given}>"
