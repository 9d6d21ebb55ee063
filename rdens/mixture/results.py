"""What a mixture's fit returns."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rdens.choice.ties import as_rounded
from rdens.data.inputs import as_floats, in_order
from rdens.data.interval_sample import IntervalSample
from rdens.data.observations import Observations
from rdens.data.reading import as_intervals
from rdens.data.sample import Sample
from rdens.data.truncated import TruncatedSample
from rdens.io.document import Record
from rdens.laws.discrete import Recording
from rdens.laws.distribution import Distribution
from rdens.laws.mixed import mixture_of
from rdens.mixture.estimate import MixtureEstimate
from rdens.model import KDEConvex
from rdens.notes import on_reading
from rdens.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    from rdens.laws.smoothed.bandwidth import SmoothedDistribution


class ConvexMixtureResults(Distribution):
    """A fitted mixture: a `Distribution`, which also assigns points to its components.

    Attributes
    ----------
    weights_, components, n_components
        The components' probabilities and their certified fits, in order of their means on the first axis.
    llf, llf_history
        The log-likelihood, and that of the components' rows after each step of EM.
    step, atoms
        As for a single fit. The components share what the atoms leave.
    converged, nobs
        Whether EM met its stopping rule, and the number of observations.

    Examples
    --------
    >>> from rdens import ConvexMixture, datasets
    >>> res = ConvexMixture(datasets.faithful()[:, 0]).fit()
    >>> res.n_components, res.predict([2.0, 4.5]), res.cdf(3.0).round(2)
    (2, array([0, 1]), np.float64(0.36))
    """

    def __init__(self, estimate: MixtureEstimate) -> None:
        data = estimate.asked.data
        super().__init__(estimate.law, data.axis_names)
        self._estimate, self.components = estimate, list(map(KDEConvex._results_of, estimate.parts))
        self.weights_, self.n_components = estimate.weights.copy(), len(estimate.parts)
        self.llf, self.llf_history = data.log_likelihood(estimate.law), estimate.history.copy()
        self.step, self.atoms = estimate.asked.reading.step, estimate.asked.recording[:2]
        self.converged, self.nobs = estimate.converged, data.nobs

    @property
    def misfit(self) -> float:
        """The largest error in the probability of an interval, against the data, as for a single fit."""
        return self._estimate.misfit.distance

    def predict_proba(self, x: ArrayLike | None = None) -> Floats:
        """Each component's posterior probability, along a last axis; for the data if x is None.

        x may be points or `Intervals`. Outside every component's support, tails added to them decide.

        >>> from rdens import ConvexMixture, datasets
        >>> ConvexMixture(datasets.faithful()[:, 0]).fit().predict_proba([1.0, 4.5]).round(1)
        array([[1., 0.],
               [0., 1.]])
        """
        data, shape = self._rows_of(x)
        laws = [part.law for part in self._estimate.parts]
        if isinstance(data, TruncatedSample):  # given its value, a row's window says nothing of its component
            data = IntervalSample(data.rows[:, :2])
        joint = np.array([data.log_likelihoods(law) for law in laws])
        if (outside := (joint == -np.inf).all(axis=0)).any():
            far = replace(data, rows=data.rows[outside], row_weights=None)  # type: ignore[type-var]
            joint[:, outside] = [far.log_likelihoods(law) for law in self._estimate.reaching]
        with np.errstate(invalid="ignore"):
            return special.softmax(joint.T + np.log(self.weights_), axis=1).reshape(*shape, len(laws))

    def _rows_of(self, x: ArrayLike | None) -> tuple[Observations, tuple[int, ...]]:
        """The observations in x, and the shape in which they came."""
        if x is None:
            asked = self._estimate.asked
            return as_rounded(asked.data, asked.reading), (len(asked.data.rows),)
        if self.ndim == 1 and (given := as_intervals(x)) is not None:
            return IntervalSample(np.column_stack((given.lower, given.upper))), (len(given),)
        points = as_floats(in_order(x, self._names), "x")
        if self.ndim == 1:
            return Sample(points.reshape(-1)), points.shape[:1] if points.shape[1:] == (1,) else points.shape
        if points.shape[-1:] != (self.ndim,):
            raise ValueError(f"Points must have shape (..., {self.ndim}); got {points.shape}.")
        return Sample(points.reshape(-1, self.ndim)), points.shape[:-1]

    def predict(self, x: ArrayLike | None = None) -> Indices:
        """The likeliest component of each point or interval in x, or of the data; -1 where x is NaN."""
        probabilities = self.predict_proba(x)
        return np.where(np.isnan(probabilities[..., 0]), -1, probabilities.argmax(axis=-1))[()]

    def predictive(self, tail_index: float | None = None) -> Distribution:
        """The distribution of a new point: the mixture of the components' predictive distributions.

        `tail_index` is as for a single fit.

        >>> from rdens import ConvexMixture, datasets
        >>> res = ConvexMixture(datasets.faithful()[:, 0]).fit()
        >>> float(res.pdf(6)), bool(res.predictive().pdf(6) > 0)
        (0.0, True)
        """
        from rdens.laws.predictive import read_tail_index

        found, index = self._estimate, read_tail_index(tail_index)
        law = found.asked.recording.applied_to(mixture_of(found.widened(index), found.weights))
        return self._derive(Distribution(law, self._names), "predictive", index)

    def smooth(self, bandwidth: ArrayLike | None = None) -> "SmoothedDistribution":
        """The mixture convolved with a Gaussian; by default, each component with the one that suits it.

        `bandwidth` is a standard deviation or, above one dimension, one for each axis or a covariance matrix.

        >>> from rdens import ConvexMixture, datasets
        >>> ConvexMixture(datasets.faithful()[:, 0]).fit().smooth().modes().round(1)
        array([1.9, 4.5])
        """
        from rdens.laws.smoothed.bandwidth import smooth_law

        found = self._estimate
        lacks_variance = found.statement.data.exact  # intervals show none
        law = Recording(*self.atoms).applied_to(found.smooth_law)
        smoothed = smooth_law(law, found.points, found.statement.support, bandwidth, lacks_variance)
        return self._derive(
            smoothed, "smooth", None if bandwidth is None else as_floats(bandwidth, "bandwidth")
        )

    def summary(self) -> Any:
        """A statsmodels `Summary`; print it, or call `as_text`, `as_html` or `as_latex`."""
        from rdens.tables import TextSummary, numbers

        found = self._estimate
        blocks = {
            "Mixture of log-concave densities": [
                ("Variable", ", ".join(self._names)),
                ("No. observations", f"{self.nobs}"),
                ("Components", f"{self.n_components}" + " (chosen)" * found.chosen),
                ("Log-likelihood", f"{self.llf:.8g}"),
                ("Misfit", f"{self.misfit:.3g}" + " (REJECTED)" * found.misfit.rejected),
                ("EM steps", f"{len(self.llf_history)}"),
                ("Converged", "yes" if self.converged else "NO"),
            ]
        }
        for k, (weight, part) in enumerate(zip(self.weights_, self.components, strict=True)):
            values = {
                "Weight": weight,
                "Mode": part.mode(),
                "Mean": part.mean(),
                "Std. deviation": part.std(),
            }
            blocks[f"Component {k}"] = [(label, numbers(value)) for label, value in values.items()]
        return TextSummary(
            blocks,
            [
                *on_reading(found.asked),
                "EM finds a local maximum; each component is certified for its own weights.",
            ],
        )

    def plot(self, ax: Any = None, *, kind: str | None = None, log: str | None = None, **style: Any) -> Any:
        """Draw the components over the data on matplotlib axes, and return them.

        In one dimension `kind` may also be "cdf", "sf" or "hazard". Above two, the picture is a pairs plot.
        `log` and `style` are as for a single fit.

        >>> from rdens import ConvexMixture, datasets
        >>> ConvexMixture(datasets.faithful()[:, 0], 2).fit().plot().get_ylabel()
        'density'
        """
        from rdens.plots.kinds import draw_mixture

        return draw_mixture(self, kind, ax, style, log)

    def _record(self) -> Record:
        from rdens.io.mixture import write_mixture

        return write_mixture(self._estimate)

    def __repr__(self) -> str:
        return f"<ConvexMixtureResults with weights {self.weights_.round(4)}>"
