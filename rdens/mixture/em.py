"""The EM algorithm for a mixture of log-concave densities (Chang and Walther, 2007)."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.estimation import estimate
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.data.truncated import TruncatedSample
from rdens.errors import ConvergenceError
from rdens.laws.law import Law
from rdens.laws.mixed import posteriors_of
from rdens.mixture.estimate import MixtureEstimate
from rdens.mixture.groups import is_solid, least_size
from rdens.mixture.start import Start, props
from rdens.numerics.arrays import Floats
from rdens.problem.spaces.base import Fit
from rdens.problem.statement import Statement
from rdens.solvers.options import Options

VANISHING = 1e-10  # a smaller posterior is 0, so that a fit need not reach a point that it cannot matter to
LOOSEST_MESH = 1e-4  # a component's mesh need not be much better than EM's own stopping rule


class Collapse(Exception):
    """A component is closing in on a few points or on a plane, where the likelihood has no bound."""


class Component(NamedTuple):
    """A fit to the rows with these `memberships`, and its log-likelihood of each row."""

    estimate: Estimate
    memberships: Floats | None
    log_likelihoods: Floats


class EM:
    """Steps stop once the mean log-likelihood gains less than `tol`."""

    def __init__(self, statement: Statement, tol: float, maxiter: int) -> None:
        self.statement, self.tol, self.maxiter, data = statement, tol, maxiter, statement.data
        # A start needs points. One density spreads intervals so that they show no cluster that is not there.
        self.sample = data.points() if data.exact else estimate(statement, Options(progress=False)).points
        # Distinct points are fewer, and are in an order that does not depend on the input's.
        rows, shares = self.sample.distinct
        self.points = Sample(rows, shares, names=data.names)
        self.data, self.size = self.points if data.exact else data, data.effective_size
        self.shares = _shares(self.data)

    def run(self, start: Start, chosen: bool, advance: Callable[[str], None]) -> MixtureEstimate:
        """Raises `Collapse` if a component does."""
        floors = props(self.sample, start)
        memberships = _floored(start.posteriors, floors) * self.points.distinct[1]
        self._check(self.points, memberships, floors)
        parts = [self._fit(self.points, row, None) for row in memberships]
        shares = memberships.sum(axis=1)
        if self.data is not self.points:  # intervals share each prop evenly
            floors = floors @ self.points.distinct[1][:, None]
            parts, shares = self._step(parts, shares, floors)
        history = [self._mean_log_likelihood(parts, shares)]
        converged = False
        while not converged and len(history) < self.maxiter:
            new_parts, new_shares = self._step(parts, shares, floors)
            value = self._mean_log_likelihood(new_parts, new_shares)
            converged = value < history[-1] + self.tol
            if value > history[-1]:
                parts, shares = new_parts, new_shares
                history.append(value)
            advance(f"mean log-likelihood {history[-1]:.6f}")
        order = np.argsort([_first_mean(part.estimate.law) for part in parts])
        trace = self.statement.data.nobs * np.array(history)
        estimates = [parts[k].estimate for k in order]
        return MixtureEstimate(
            self.statement, estimates, shares[order], trace, converged, chosen, self.statement
        )

    def _mean_log_likelihood(self, parts: list[Component], shares: Floats) -> float:
        held = self.shares > 0
        return float(self.shares[held] @ np.logaddexp.reduce(_log_joint(parts, shares))[held])

    def _weights(self, joint: Floats) -> Floats:
        """Of the rows, under a mixture with this `_log_joint`."""
        return self.shares

    def _step(self, parts: list[Component], shares: Floats, floors: Floats) -> tuple[list[Component], Floats]:
        posteriors = posteriors_of(joint := _log_joint(parts, shares))
        memberships = _floored(posteriors * (posteriors > VANISHING), floors) * self._weights(joint)
        self._check(self.data, memberships, floors)
        return list(map(self._improved, parts, memberships)), memberships.sum(axis=1)

    def _check(self, data: Observations, memberships: Floats, floors: Floats) -> None:
        if len(memberships) == 1:
            return
        for row in memberships[~floors.any(axis=1)]:
            counts = row[row > 0] * self.size
            if data.exact and not is_solid(data.rows[row > 0].reshape(counts.size, data.ndim), counts):
                raise Collapse
            if counts.sum() < least_size(data.ndim) - 1e-6:
                raise Collapse

    def _improved(self, old: Component, memberships: Floats) -> Component:
        """Refit, unless little has moved; and keep the new fit only if it is better."""
        if old.memberships is None:
            return self._fit(self.data, memberships, None)
        if np.abs(memberships - old.memberships).sum() < self.tol * memberships.sum():
            return old
        new, held = self._fit(self.data, memberships, old.estimate.fit), memberships > 0
        gain = memberships[held] @ (new.log_likelihoods[held] - old.log_likelihoods[held])
        return new if gain >= 0 else old

    def _fit(self, data: Observations, memberships: Floats, start: Fit | None) -> Component:
        share, tol = data.reweighted(memberships), min(self.tol, LOOSEST_MESH) if data.ndim > 1 else None
        if not data.exact:
            try:
                share.check()
            except ValueError:  # the component's intervals all hold one point
                raise Collapse from None
        statement = replace(self.statement, data=share, bounds=self.statement.support)
        found = estimate(statement, Options(tol=tol, start=start, progress=False))
        if not found.certificate.passed:
            raise ConvergenceError(
                f"A component failed its certificate, at {found.certificate}. "
                "Try removing extreme outliers and vanishing weights."
            )
        return Component(
            found, memberships if data is self.data else None, self.data.log_likelihoods(found.law)
        )


class TruncatedEM(EM):
    """The rows that each window hid are two more intervals, whose weights follow the mixture."""

    def __init__(self, statement: Statement, tol: float, maxiter: int) -> None:
        super().__init__(statement, tol, maxiter)
        self.data = cast(TruncatedSample, self.data).as_censored()
        self._exists = _shares(self.data).reshape(3, -1)[1:] > 0

    def _hidden(self, joint: Floats) -> tuple[Floats, Floats]:
        """For each row, the probabilities below and above its window, and that of the window."""
        outside = np.exp(np.logaddexp.reduce(joint).reshape(3, -1)[1:]) * self._exists
        return outside, np.maximum(1 - outside.sum(axis=0), VANISHING)

    def _mean_log_likelihood(self, parts: list[Component], shares: Floats) -> float:
        joint, held = _log_joint(parts, shares), self.shares > 0
        values = np.logaddexp.reduce(joint)[: held.size] - np.log(self._hidden(joint)[1])
        return float(self.shares[held] @ values[held])

    def _weights(self, joint: Floats) -> Floats:
        outside, inside = self._hidden(joint)
        weights = np.append(self.shares, self.shares * outside / inside)
        return weights / weights.sum()


def em_for(statement: Statement, tol: float, maxiter: int) -> EM:
    return (TruncatedEM if isinstance(statement.data, TruncatedSample) else EM)(statement, tol, maxiter)


def _shares(data: Observations) -> Floats:
    weights = data.weights_or_ones
    return weights / weights.max() / (weights / weights.max()).sum()


def _floored(posteriors: Floats, floors: Floats) -> Floats:
    posteriors = np.maximum(posteriors, floors)
    return posteriors / posteriors.sum(axis=0)


def _log_joint(parts: list[Component], shares: Floats) -> Floats:
    return np.log(shares)[:, None] + [part.log_likelihoods for part in parts]


def _first_mean(law: Law) -> float:
    points, masses = law.quadrature()
    return float(masses @ points.reshape(masses.size, -1)[:, 0])
