"""A fit with covariates, as a record. Features, frames and ladders are made again from the data."""

from typing import Any

import numpy as np

from rdens.conditional.bases import BASES
from rdens.conditional.estimate import Conditional, rows_of
from rdens.conditional.location import PARTS
from rdens.conditional.members import LocatedMember, Member, Rows
from rdens.conditional.newton import Block, Part, Predictor
from rdens.conditional.response import Response
from rdens.conditional.table import Levels, Table
from rdens.io.estimates import read_estimate, write_estimate
from rdens.io.fields import Field, encode_number
from rdens.io.observations import read_points, write_observations
from rdens.numerics.arrays import Floats


def write_conditional(fit: Conditional) -> dict[str, Any]:
    response, table = fit.response, fit.table
    return {
        "kind": "conditional",
        "plain": response.plain and write_estimate(response.plain),
        "categories": response.levels
        and {"levels": response.levels, "data": write_observations(response.data)},
        "covariates": {"names": table.names, "levels": table.levels, "values": table.values},
        "tilt": _write_predictor(fit.members[0].tilt),
        "residuals": [_write_located(member) for member in fit.members[1:]],
        "weights": fit.weights,
        "score": encode_number(fit.score),
        "tolerance": fit.tol,
    }


def read_conditional(fields: Field) -> Conditional:
    fields["kind"].choice(("conditional",))
    response, saved = _read_response(fields), fields["covariates"]
    names = tuple(name.text() for name in saved["names"].items())
    saved["names"].require(len(set(names)) == len(names) > 0, "must be distinct")
    levels = tuple(_read_levels(own) if own else None for own in saved["levels"].items(len(names)))
    table = Table(names, levels, read_values(saved["values"], levels, len(response.data.rows)))
    rows = rows_of(response, table)
    members = [Member(rows), *(_read_located(saved, rows) for saved in fields["residuals"].items())]
    members[0].tilt = _read_predictor(fields["tilt"], rows, response.ladder.parts)
    weights = fields["weights"].floats((len(members),))
    fields["weights"].require(weights.min() >= 0 and abs(weights.sum() - 1) < 1e-9, "must be shares of 1")
    return Conditional(
        table, members, weights, fields["score"].number(finite=False), fields["tolerance"].positive()
    )


def read_values(fields: Field, levels: tuple[Levels | None, ...], size: int | None = None) -> Floats:
    values = fields.floats((len(levels), size))
    are_codes = (np.isin(row, range(len(own))).all() for row, own in zip(values, levels, strict=True) if own)
    fields.require(all(are_codes), "must hold the number of a level for each category")
    return values


def _read_response(fields: Field) -> Response:
    if not (saved := fields["categories"]):
        plain = read_estimate(fields["plain"])
        fields["plain"].require(plain.statement.data.ndim == 1, "must have one dimension")
        return Response.of(plain)
    levels, codes = _read_levels(saved["levels"]), read_points(saved["data"])
    is_coded = codes.ndim == 1 and np.isin(codes.rows, range(len(levels))).all()
    saved["data"].require(is_coded, "must hold the numbers of levels")
    return Response.of_categories(codes, levels)


def _read_levels(fields: Field) -> Levels:
    levels = tuple(level.value for level in fields.items())
    are_labels = levels and all(isinstance(level, str | int | float) for level in levels)
    fields.require(are_labels and len(set(levels)) == len(levels), "must be distinct texts or numbers")
    return levels


def _write_located(member: Any) -> dict[str, Any]:
    return {
        "scale": member.frame.warp.name,
        "base": member.start,
        "location": _write_predictor(member.location),
        "held": member.held,
        "tilt": _write_predictor(member.tilt),
    }


def _read_located(fields: Field, rows: Rows) -> LocatedMember:
    frames = {frame.warp.name: frame for frame in rows.response.frames()}
    member = LocatedMember(rows, frames[fields["scale"].choice(frames)])
    member.start, member.held = fields["base"].choice(BASES), fields["held"].floats((2, rows.values.shape[1]))
    member.location = _read_predictor(fields["location"], rows, PARTS)
    member.tilt = _read_predictor(fields["tilt"], rows, member.ladder.parts)
    return member


def _write_predictor(predictor: Predictor) -> dict[str, Any]:
    blocks = [_key(block) for block in predictor.blocks]
    return {
        "blocks": blocks,
        "variances": predictor.variances,
        "coef": predictor.coef,
        "gains": predictor.gains,
    }


def _read_predictor(fields: Field, rows: Rows, parts: tuple[Part, ...]) -> Predictor:
    offered = {_key(block := Block(term, part)): block for part in parts for term in rows.features.terms}
    for name in fields["blocks"].items():
        name.require(name.text() in offered, "must be a term of these covariates")
    blocks = [offered[name] for name in fields["blocks"].value]
    variances, gains = (fields[name].floats((len(blocks),)) for name in ("variances", "gains"))
    fields["variances"].require((variances > 0).all(), "must be positive")
    coef = fields["coef"].floats((sum(block.size for block in blocks),))
    return Predictor(sum(len(part.outputs) for part in parts), blocks, variances, coef, gains)


def _key(block: Block) -> str:
    return " ".join((block.part.name, block.term.kind, *map(str, block.term.covariates)))
