"""The mixture model and its EM algorithm (Chang and Walther, 2007)."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rdens.arrays import Floats, Seed
from rdens.checks import as_count, as_number
from rdens.data.sample import Sample
from rdens.densities.distribution import as_generator
from rdens.errors import ConvergenceWarning, NoSolutionError
from rdens.mixture.results import ConvexMixtureResults
from rdens.mixture.start import gaussian_starts
from rdens.model import KDEConvex
from rdens.numerics.moments import moments
from rdens.progress import progress_bar
from rdens.results import KDEConvexResults
from rdens.solvers.options import Options


class Collapse(Exception):
    """A component is closing in on a few points, where the likelihood has no bound."""


class ConvexMixture:
    """A mixture of `n_components` log-concave densities, in one or two dimensions.

    The other arguments are those of `KDEConvex`. An iteration costs one weighted fit for each component.

    >>> from rdens.datasets import faithful
    >>> waits = faithful()[:, 1]
    >>> ConvexMixture(waits, 2).fit().weights_.round(1)
    array([0.4, 0.6])
    """

    def __init__(
        self,
        endog: ArrayLike,
        n_components: int,
        *,
        weights: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        missing: str = "raise",
    ) -> None:
        self._whole = KDEConvex(endog, 1, weights=weights, freq_weights=freq_weights, missing=missing)
        self._sample: Sample = self._whole._statement.data.points()
        self.n_components = as_count(n_components, "n_components")
        if self._sample.ndim > 2 or self._sample.reduced is not None:
            raise ValueError("ConvexMixture takes data in memory, with one or two columns.")
        distinct = len(self._sample.distinct[0])
        if distinct < (needed := self.n_components * (self._sample.ndim + 1)):
            raise ValueError(
                f"{n_components} components need {needed} distinct observations, not {distinct}; use fewer."
            )

    def fit(
        self, tol: float = 1e-4, maxiter: int = 1000, random_state: Seed = 0, progress: bool | None = None
    ) -> ConvexMixtureResults:
        """Run EM from a Gaussian mixture, until the mean log-likelihood gains less than `tol` in a step.

        A start from which a component collapses is dropped for the next best. If none is left, this raises
        `NoSolutionError`.
        """
        tol, maxiter = as_number(tol, "tol", above=0.0), as_count(maxiter, "maxiter")
        for posteriors in gaussian_starts(
            *self._sample.distinct, self.n_components, as_generator(random_state)
        ):
            try:
                results = self._run(posteriors, tol, maxiter, progress)
            except Collapse:
                continue
            if not results.converged:
                warnings.warn(
                    f"EM was still gaining after maxiter={maxiter}; raise it.", ConvergenceWarning, 2
                )
            return results
        raise NoSolutionError(
            f"From every start, one of the {self.n_components} components collapsed onto a few points. "
            "Use fewer components, or remove outliers and heaps of tied values."
        )

    def _run(
        self, posteriors: Floats, tol: float, maxiter: int, progress: bool | None
    ) -> ConvexMixtureResults:
        weights = self._sample.distinct[1]
        components: list[KDEConvexResults] = []
        log_f, history, converged = np.empty(posteriors.shape), list[float](), False
        with progress_bar(progress, "EM", " steps") as advance:
            while not converged and len(history) < maxiter:
                memberships = posteriors * weights
                self._check_spread(memberships)
                for k, membership in enumerate(memberships):
                    self._improve(components, log_f, k, membership, tol)
                shares = memberships.sum(axis=1)
                joint = np.log(shares)[:, None] + log_f
                mixed = np.logaddexp.reduce(joint)
                posteriors = np.exp(joint - mixed)
                history.append(float(weights @ mixed))
                converged = len(history) > 1 and history[-1] - history[-2] < tol
                advance(f"mean log-likelihood {history[-1]:.6f}")
        order = np.argsort([np.ravel(component.mean())[0] for component in components])
        trace = self._sample.nobs * np.array(history)
        return ConvexMixtureResults(
            self._whole, shares[order], [components[k] for k in order], trace, converged
        )

    def _improve(
        self, components: list[KDEConvexResults], log_f: Floats, k: int, membership: Floats, tol: float
    ) -> None:
        """Refit component k; keep the new fit only if it is better, so that the likelihood never falls."""
        points, names = self._sample.distinct[0], self._sample.names
        old, held = components[k] if k < len(components) else None, membership > 0
        model = KDEConvex._of(replace(self._whole._statement, data=Sample(points, membership, names=names)))
        new = model._refit(
            Options(
                tol=None if points.ndim == 1 else min(tol, 1e-4),
                start=None if old is None else old._fit,
                progress=False,
            )
        )
        values = new.logpdf(points)
        if old is None or membership[held] @ (values[held] - log_f[k, held]) >= 0:
            components[k : k + 1], log_f[k] = [new], values

    def _check_spread(self, memberships: Floats) -> None:
        """Each component must rest on several observations, and on more than a point or a line."""
        sample, points = self._sample, self._sample.distinct[0]
        z = (points - points[0]).reshape(len(points), -1) / np.ptp(points, axis=0)
        shares = memberships.sum(axis=1)
        if len(shares) == 1:
            return
        if (shares * sample.effective_size < 2 * sample.ndim + 3).any():
            raise Collapse
        if (memberships.max(axis=1) > 2 / 3 * shares).any():
            raise Collapse
        covariances = np.array([moments(z, membership)[1] for membership in memberships])
        ratios = np.linalg.eigvals(np.linalg.pinv(np.tensordot(shares, covariances, 1)) @ covariances).real
        if not ratios.min() > 1e-10:
            raise Collapse
