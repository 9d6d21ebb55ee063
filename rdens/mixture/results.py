"""A fitted mixture."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rdens.arrays import Floats, Indices
from rdens.data.inputs import as_floats, in_order
from rdens.mixture.start import gaussian_log_density
from rdens.model import KDEConvex
from rdens.results import KDEConvexResults


class ConvexMixtureResults:
    """`weights_` and `components`, in order of their means; `llf_history` has `llf` after each EM step."""

    def __init__(
        self,
        whole: KDEConvex,
        weights: Floats,
        components: list[KDEConvexResults],
        history: Floats,
        converged: bool,
    ) -> None:
        self._whole, self.weights_, self.components = whole, weights, components
        self.llf_history, self.converged = history, converged
        self.llf, self.nobs, self.ndim = float(history[-1]), whole.nobs, components[0].ndim

    def logpdf(self, x: ArrayLike) -> Floats:
        """The mixture's log-density."""
        with np.errstate(invalid="ignore"):
            return np.logaddexp.reduce(self._log_joint(x), axis=-1)

    def pdf(self, x: ArrayLike) -> Floats:
        """The mixture's density."""
        return np.exp(self.logpdf(x))

    def predict_proba(self, x: ArrayLike | None = None) -> Floats:
        """Each component's posterior probability, along a last axis; at the data if x is None.

        Outside every component's support, Gaussians with the components' moments decide.
        """
        points = self._whole.endog if x is None else as_floats(in_order(x, self._whole.endog_names), "x")
        if self.ndim == 1 and points.shape[1:] == (1,):
            points = points[:, 0]
        joint = self._log_joint(points)
        outside = (joint == -np.inf).all(axis=-1)
        if outside.any():
            far = points[outside].reshape(-1, self.ndim)
            tails = [
                gaussian_log_density(far, np.atleast_1d(part.mean()), part.cov()) for part in self.components
            ]
            joint[outside] = np.log(self.weights_) + np.transpose(tails)
        return special.softmax(joint, axis=-1)

    def predict(self, x: ArrayLike | None = None) -> Indices:
        """The most probable component; -1 where x is missing."""
        probabilities = self.predict_proba(x)
        return np.where(np.isnan(probabilities[..., 0]), -1, probabilities.argmax(axis=-1))[()]

    def summary(self) -> Any:
        """A statsmodels `Summary`."""
        from rdens.tables import TextSummary, numbers

        blocks = {
            "Mixture of log-concave densities": [
                ("Variable", ", ".join(self._whole.endog_names)),
                ("No. observations", f"{self.nobs}"),
                ("Components", f"{len(self.components)}"),
                ("Log-likelihood", f"{self.llf:.8g}"),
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
            blocks, ["EM finds a local maximum; each component is certified for its own weights."]
        )

    def plot(self, ax: Any = None) -> Any:
        """The weighted components over the data."""
        from rdens.densities.picture import new_axes
        from rdens.plots.mixture import draw_mixture

        return draw_mixture(self, ax or new_axes())

    def _log_joint(self, x: ArrayLike) -> Floats:
        return np.log(self.weights_) + np.stack([part.logpdf(x) for part in self.components], axis=-1)

    def __repr__(self) -> str:
        return f"<ConvexMixtureResults with weights {self.weights_.round(4)}>"
