"""Saved fits: versioned JSON with a checksum, written atomically. docs/file-format.md defines it."""

import base64
import hashlib
import json
import os
import uuid
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from rdens.data.sample import Sample
from rdens.numerics.family import RenyiFamily
from rdens.problem import Problem
from rdens.regularizers import Concave, Decreasing, Increasing, Penalty
from rdens.solvers.solution import Solution

FORMAT, VERSION = "rdens-fit", 1
REGULARIZERS = {kind.__name__: kind for kind in (Concave, Decreasing, Increasing, Penalty)}
DTYPES = {"f": "<f8", "i": "<i8"}


def to_text(problem: Problem, solution: Solution, tol: float) -> str:
    sample = problem.sample
    fit = {
        "sample": {field.name: getattr(sample, field.name) for field in fields(sample)},
        "alpha": problem.family.alpha,
        "regularizer": {"kind": type(problem.regularizer).__name__, **vars(problem.regularizer)},
        "bounds": problem.bounds,
        "grid": problem.grid,
        "solution": vars(solution),
        "tol": tol,
    }
    body = _canonical(fit)
    header = json.dumps({"format": FORMAT, "version": VERSION, "sha256": _digest(body)})
    return f'{header[:-1]}, "fit": {body}}}\n'


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save to {path}: the folder {target.parent} does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="ascii") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def from_text(text: str | bytes, source: object) -> tuple[Problem, Solution, float]:
    """The problem, its solution and the certificate's tolerance. Messages call the text `source`."""
    damaged = f"{source} is damaged or is not a saved rdens fit"
    remedy = "Restore it from a copy, or fit and save again."
    try:
        document = json.loads(text)
    except ValueError as error:
        raise ValueError(f"{damaged}: it is not valid JSON ({error}). {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{damaged}: it lacks the mark {FORMAT!r}. {remedy}")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, from a newer rdens; this one reads up to {VERSION}. "
            "Upgrade rdens."
        )
    if version != VERSION or document.get("sha256") != _digest(_canonical(document.get("fit"))):
        raise ValueError(f"{damaged}: its version or checksum does not match. {remedy}")
    fit = _decode(document["fit"])
    regularizer = REGULARIZERS[fit["regularizer"].pop("kind")](**fit["regularizer"])
    sample, family = Sample(**fit["sample"]), RenyiFamily(fit["alpha"])
    problem = Problem(sample, family, regularizer, fit["bounds"], fit["grid"])
    return problem, Solution(**fit["solution"]), fit["tol"]


def _canonical(fit: Any) -> str:
    return json.dumps(fit, sort_keys=True, default=_encode)


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def _encode(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    dtype = DTYPES[value.dtype.kind]
    data = base64.b64encode(value.astype(dtype).tobytes()).decode()
    return {"dtype": dtype, "shape": value.shape, "base64": data}


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decode, value))
    if not isinstance(value, dict):
        return value
    if "base64" in value:
        return np.frombuffer(base64.b64decode(value["base64"]), value["dtype"]).reshape(value["shape"]).copy()
    return {key: _decode(item) for key, item in value.items()}
