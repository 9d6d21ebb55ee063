"""A mixture, as a record: the data, the weights, and a density's record for each component."""

from typing import Any

import numpy as np

from rdens.io.densities import read_recording, write_recording
from rdens.io.estimates import SAME, read_estimate, with_recording, write_estimate
from rdens.io.fields import Field
from rdens.io.models import read_domain, write_domain
from rdens.io.observations import read_observations, write_observations
from rdens.mixture.estimate import MixtureEstimate, smooth_part
from rdens.numerics.family import RenyiFamily
from rdens.problem.arguments import check_statement
from rdens.problem.regularizers import Concave
from rdens.problem.statement import Statement


def write_mixture(mixture: MixtureEstimate) -> dict[str, Any]:
    statement = mixture.asked
    return {
        "kind": "mixture",
        "data": write_observations(statement.data),
        "model": write_domain(statement.bounds, None),
        "recording": write_recording(statement.recording),
        "weights": mixture.weights,
        "components": list(map(write_estimate, mixture.parts)),
        "search": {"history": mixture.history, "converged": mixture.converged, "chosen": mixture.chosen},
    }


def read_mixture(fields: Field) -> MixtureEstimate:
    """The components' certificates and the log-likelihood are computed afresh."""
    data, search = read_observations(fields["data"]), fields["search"]
    statement = Statement(data, RenyiFamily(1), Concave(), read_domain(fields["model"], data.ndim)[0])
    asked = with_recording(statement, read_recording(fields["recording"]), np.inf, fields["recording"])
    with fields["model"].blamed():
        check_statement(asked)
    statement = smooth_part(asked)
    weights, history = fields["weights"].floats((None,)), search["history"].floats((None,))
    fields["weights"].require(
        (weights > 0).all() and abs(weights.sum() - 1) < SAME, "must be positive and sum to 1"
    )
    parts = []
    for component in fields["components"].items(weights.size):
        parts.append(part := read_estimate(component))
        model = part.statement
        alike = model.data.ndim == data.ndim and model.family.alpha == 1 and model.regularizer == Concave()
        plain = model.scale.name is None and not model.atoms.size and model.bounds == statement.support
        component.require(alike and plain, "must be a log-concave fit with the mixture's axes and bounds")
        component.require(part.certificate.passed, "must pass its certificate")
    mixture = MixtureEstimate(
        statement, parts, weights, history, search["converged"].flag(), search["chosen"].flag(), asked
    )
    right = history.size and np.isclose(
        history[-1], statement.data.log_likelihood(mixture.smooth_law), SAME, SAME * data.nobs
    )
    search["history"].require(right, "must end with the mixture's log-likelihood")
    return mixture
