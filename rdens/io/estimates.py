"""One fitted density with its data, its model and its dual, as a record."""

from dataclasses import replace
from typing import Any

import numpy as np

from rdens.choice.estimate import Estimate
from rdens.choice.estimation import certified
from rdens.io.densities import check_within_reach, read_density, write_density
from rdens.io.fields import Field, encode_number
from rdens.io.models import read_domain, read_regularizer, write_domain, write_regularizer
from rdens.io.observations import read_observations, read_points, write_observations
from rdens.io.proofs import read_proof, write_proof
from rdens.laws.discrete import Recording
from rdens.numerics.family import RenyiFamily
from rdens.problem.arguments import check_statement
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Report
from rdens.problem.spaces.discrete import DiscreteSpace
from rdens.problem.statement import Reading, Restoration, Statement

SAME = 1e-9  # another processor's logarithm may differ in its last digits


def write_estimate(estimate: Estimate) -> dict[str, Any]:
    statement, problem, fit = estimate.statement, estimate.problem, estimate.fit
    derived = {"points": write_observations(problem.sample), **write_domain(problem.bounds, problem.grid)}
    return {
        "kind": "density",
        "data": write_observations(statement.data),
        "model": {
            "alpha": statement.family.alpha,
            "regularizer": write_regularizer(statement.regularizer),
            **write_domain(statement.bounds, statement.grid),
            "span": statement.span and write_domain(statement.span, None),
            "prior": encode_number(statement.reading.prior),
        },
        "problem": None if problem.sample is statement.data else derived,
        "density": write_density(fit, statement.restoration),
        "dual": {
            "multipliers": fit.multipliers,
            "lam": fit.lam,
            "tolerance": estimate.certificate.tol,
            "proof": write_proof(fit.proof),
        },
        "search": {
            "solver": fit.report.solver,
            "iterations": fit.report.iterations,
            "gain": encode_number(fit.report.gain),
            "gain_limit": fit.report.gain_tol,
            "lam_path": fit.path,
            "reason": estimate.reason,
        },
    }


def read_estimate(fields: Field) -> Estimate:
    """The certificate is computed afresh."""
    fields["kind"].choice(("density",))
    fit, restoration = read_density(fields["density"])
    statement = _read_statement(fields, restoration)
    problem = _read_problem(fields["problem"], statement)
    fields["density"]["space"]["nodes"].require(
        fit.space.nodes.shape[1:] == problem.sample.rows.shape[1:], "must have as many columns as the data"
    )
    fields["model"]["alpha"].require(
        fit.rho == fit.space.rho_for(problem.family), "must match fit.density.power"
    )
    check_within_reach(problem.sample.rows, fit.space, fields["density"]["space"])
    fit = _with_dual(fit, problem, fields["dual"], fields["search"])
    return certified(statement, problem, fit, fit.report.tol, fields["search"]["reason"].text())


def _read_statement(fields: Field, restoration: Restoration) -> Statement:
    data, model = read_observations(fields["data"]), fields["model"]
    family, regularizer = RenyiFamily(model["alpha"].number()), read_regularizer(model["regularizer"])
    span = read_domain(model["span"], data.ndim)[0] if model["span"] else None
    statement = Statement(
        data, family, regularizer, *read_domain(model, data.ndim), restoration.scale, span=span
    )
    prior = model["prior"].number(0.0, finite=False)
    statement = with_recording(statement, restoration.recording, prior, fields["density"])
    with model.blamed():
        check_statement(statement)
    return statement


def with_recording(statement: Statement, saved: Recording, prior: float, fields: Field) -> Statement:
    """The statement with the reading that gives this recording, which the data must bear out."""
    if not (saved.atoms.size or saved.discrete or saved.lattice):
        return statement
    exact = statement.data.exact_part() if statement.data.ndim == 1 else None
    fields["atoms"].require(
        exact and np.isin(saved.atoms, exact.rows).all(), "must be some of the data's values"
    )
    statement = replace(statement, reading=Reading(saved.lattice, saved.atoms, saved.discrete, prior))
    fields["atoms"].require(len(statement.continuous.rows) > 1, "must leave some of the data")
    due = statement.recording
    for name, ours, theirs in (
        ("atoms", due.masses, saved.masses),
        ("table", due.level_masses, saved.level_masses),
    ):
        fields[name].require(
            ours.shape == theirs.shape and np.allclose(ours, theirs, 1e-6, 0), "must have the data's shares"
        )
    return statement


def _read_problem(fields: Field, statement: Statement) -> Problem:
    """Points that a scale or EM gave are kept as they were fitted, since they cannot be had again exactly."""
    if not fields:
        fields.require(statement.scaled is statement.data and statement.data.exact, "must not be null")
        return statement.problem()
    points = read_points(fields["points"])
    if statement.data.exact:
        (due, due_weights), (found, weights) = statement.scaled.points().distinct, points.distinct
        levels = np.linspace(0, 1, 101)[1:-1] + SAME**0.5  # off the levels at which a sample's cdf jumps
        ours, theirs = [x[w.cumsum().searchsorted(levels)] for x, w in ((due, due_weights), (found, weights))]
        same = due.shape[1:] == found.shape[1:] and np.allclose(ours, theirs, SAME, SAME * np.ptp(due))
        fields["points"].require(same, "must be the data, on the scale and without the atoms")
    return Problem(
        points, statement.family, statement.regularizer, *read_domain(fields, points.ndim), statement.counting
    )


def _with_dual(fit: Fit, problem: Problem, dual: Field, search: Field) -> Fit:
    gain, gain_limit = (
        field.number(finite=False) if field else None for field in (search["gain"], search["gain_limit"])
    )
    search["gain_limit"].require((gain is None) == (gain_limit is None), "must go with a gain")
    fit = replace(
        fit,
        report=Report(
            search["solver"].text(),
            search["iterations"].count(),
            dual["tolerance"].positive(),
            gain,
            gain_limit,
        ),
        multipliers=dual["multipliers"].floats((None,), finite=False) if dual["multipliers"] else None,
        lam=dual["lam"].number(0.0) if dual["lam"] else None,
        path=search["lam_path"].floats((None, 3), finite=False) if search["lam_path"] else None,
        proof=read_proof(dual.get("proof"), problem),
    )
    dual["lam"].require(problem.regularizer.admits(fit.lam), "must be that of the regularizer")
    space = fit.space
    with dual["multipliers"].blamed(), np.errstate(all="ignore"):
        if isinstance(space, DiscreteSpace) and space.suits(problem):
            dual["multipliers"].require(space.terms_at(problem, fit), "must have a value for each row of D")
    return fit
