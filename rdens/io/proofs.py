"""A fit's proof, as a record. It may have a million simplices, so its table of them is compressed."""

import base64
import binascii
import zlib
from typing import Any

import numpy as np

from rdens.io.fields import Field
from rdens.problem.convex import Problem
from rdens.problem.spaces.proof import Proof

MOST_ROWS = 20_000_000  # twice what a search can leave; it bounds what a small file can unpack to


def write_proof(proof: Proof | None) -> dict[str, Any] | None:
    if proof is None:
        return None
    return {
        "simplices": _pack(proof.simplices),
        "counts": _pack(proof.counts[:, None]),
        "groups": _pack(proof.groups[:, None]),
        "values": proof.u,
        "goal": proof.goal,
    }


def read_proof(fields: Field, problem: Problem) -> Proof | None:
    """Only its form is checked here. `Certificate.prove` checks what it claims."""
    if not fields:
        return None
    points = problem.sample.distinct[0]
    fields.require(points.ndim == 2, "must be null in one dimension")
    simplices = _unpack(fields["simplices"], points.shape[1] + 1)
    counts, groups = (_unpack(fields[name], 1).ravel() for name in ("counts", "groups"))
    proof = Proof(simplices, counts, fields["values"].floats((None,)), groups, fields["goal"].positive())
    fault = proof.fault(*points.shape)
    fields.require(fault is None, f"is not valid ({fault})")
    return proof


def _pack(table: np.ndarray) -> dict[str, Any]:
    """Each byte of each column is stored as one run, since the high bytes are nearly constant."""
    runs = np.ascontiguousarray(table, "<i4").view(np.uint8).T.tobytes()
    return {"rows": len(table), "zlib_base64": base64.b64encode(zlib.compress(runs, 1)).decode()}


def _unpack(fields: Field, columns: int) -> np.ndarray:
    rows, packed = fields["rows"].count(), fields["zlib_base64"]
    fields["rows"].require(rows <= MOST_ROWS, f"must be at most {MOST_ROWS:,}")
    try:
        runs = zlib.decompressobj().decompress(base64.b64decode(packed.text()), 4 * rows * columns + 1)
    except (binascii.Error, zlib.error, ValueError):
        runs = None
    packed.require(runs is not None and len(runs) == 4 * rows * columns, f"must hold {rows} packed rows")
    return np.frombuffer(runs or b"", np.uint8).reshape(4 * columns, rows).T.copy().view("<i4")
