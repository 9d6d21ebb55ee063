"""The mixture model that users build and fit."""

import warnings
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from rdens.choice.ties import read_ties
from rdens.data.containers import is_dask
from rdens.data.reading import read_observations
from rdens.errors import ConvergenceWarning, MisfitWarning
from rdens.laws.distribution import as_generator
from rdens.mixture.clusters import MOST_CLUSTERS
from rdens.mixture.components import fit_mixture
from rdens.mixture.em import em_for
from rdens.mixture.estimate import smooth_part
from rdens.mixture.groups import least_size
from rdens.mixture.results import ConvexMixtureResults
from rdens.mixture.start import starts
from rdens.numerics.arrays import Seed
from rdens.numerics.checks import as_count, as_number
from rdens.numerics.progress import progress_bar
from rdens.problem.arguments import read_tie_options, state_model
from rdens.problem.statement import Reading


class ConvexMixture:
    """A mixture of log-concave densities, fitted by EM: clusters of any skewness, with no bandwidth.

    A step of EM costs one weighted fit for each component. Clusters that do not overlap need only one step.

    Parameters
    ----------
    endog
        n values, n rows of up to six columns, or `Intervals`. Ties are read as by the bare `KDEConvex`,
        so counts give a discrete mixture, and any atoms are set aside.
    n_components
        The number of components. "auto" gives one to each cluster that a significant valley sets apart, at
        any scale. It adds more only for outliers, heaps or tails that a cluster's one would fit badly.
    weights, freq_weights, bounds, step, atoms, missing
        As for `KDEConvex`.

    Examples
    --------
    >>> from rdens.datasets import faithful
    >>> ConvexMixture(faithful()[:, 0]).fit().weights_.round(1)
    array([0.4, 0.6])
    """

    def __init__(
        self,
        endog: ArrayLike,
        n_components: int | str = "auto",
        *,
        weights: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        bounds: Any = None,
        step: float | None = None,
        atoms: ArrayLike | None = None,
        missing: str = "raise",
    ) -> None:
        if isinstance(n_components, str) and n_components != "auto":
            raise ValueError(f'n_components must be a whole number or "auto"; got {n_components!r}.')
        if is_dask(endog):
            raise ValueError("ConvexMixture takes data in memory; pass endog.compute(), or a sample of it.")
        self._count = None if isinstance(n_components, str) else as_count(n_components, "n_components")
        self.n_components = self._count or "auto"
        data = read_observations(endog, weights, freq_weights, missing)
        reading = read_ties(data, *read_tie_options(step, atoms))
        is_lumped = reading.discrete and reading.lattice is not None
        reading = reading if is_lumped else Reading(atoms=reading.atoms)
        self._asked = state_model(data, 1, bounds=bounds, reading=reading)
        self._statement = smooth_part(self._asked)
        if self._count and self._count > 1:
            self._check_count(self._count)

    def _check_count(self, count: int) -> None:
        data = self._statement.data
        each = least_size(data.ndim)
        most = min(int(data.effective_size / each + 1e-6), len(data.points().distinct[0]) // (data.ndim + 1))
        if count > min(most, MOST_CLUSTERS):
            raise ValueError(
                f"These data allow at most {max(min(most, MOST_CLUSTERS), 1)} component(s), not {count}: "
                f"each needs {each} observations, {data.ndim + 1} of them distinct, and the limit is "
                f"{MOST_CLUSTERS}. Use fewer."
            )

    def fit(
        self, tol: float = 1e-4, maxiter: int = 1000, random_state: Seed = 0, progress: bool | None = None
    ) -> ConvexMixtureResults:
        """Run EM from the clusters that the data show. If a component collapses, try the next best start.

        Parameters
        ----------
        tol
            EM stops when a step raises the mean log-likelihood by less than this.
        maxiter
            A cap on the steps. A fit that it stops warns, and has `converged=False`.
        random_state
            Seeds the search for clusters.
        progress
            Whether long fits show a progress bar. None shows one in a terminal or a notebook.

        Raises
        ------
        NoSolutionError
            If a component collapses from every start.

        Warns
        -----
        MisfitWarning
            If the data reject the mixture.
        """
        em = em_for(self._statement, as_number(tol, "tol", above=0.0), as_count(maxiter, "maxiter"))
        with progress_bar(progress, "EM", " steps") as advance:
            found = fit_mixture(em, self._count, as_generator(random_state), advance)
        if not found.converged:
            warnings.warn(f"EM was still gaining after maxiter={maxiter}; raise it.", ConvergenceWarning, 2)
        elif found.misfit.rejected:
            warnings.warn(
                f"The data reject this mixture of {len(found.parts)} log-concave densities: it is off by "
                f"{found.misfit.distance:.2g} in the probability of some interval, where sampling explains "
                f"{found.misfit.limit:.2g}. A cluster may have heavy tails or heaps of ties. Give a larger "
                "n_components, take logarithms, or let KDEConvex(x).fit() choose the model.",
                MisfitWarning,
                2,
            )
        return ConvexMixtureResults(replace(found, asked=self._asked))

    def _shows_clusters(self) -> bool:
        """Whether "auto" would start from several components. It takes no fit to tell."""
        return len(next(starts(self._statement.data.points(), None, as_generator(0))).posteriors) > 1

    def __repr__(self) -> str:
        return f"ConvexMixture(nobs={self._asked.data.nobs}, n_components={self.n_components!r})"
