"""Older formats, each as a record of the next. Version 1 held the fields of that release's own classes."""

from typing import Any

import numpy as np

from rdens.io.fields import Field, encode_array

SPACES = {
    "polyhedral": "knots",
    "steps": "steps",
    "grid": "grid",
    "mesh": "mesh",
    "triogram": "triogram",
    "hessians": "hessians",
}
NESTING = ("from", "fit", "fits", "components")
SHAPES = {"Concave": [[2, 1]], "Decreasing": [[1, 1]], "Increasing": [[1, -1]]}


def from_version1(fit: Field) -> dict[str, Any]:
    """Values are moved unread; the reader of version 2 checks them."""
    solution = fit["solution"]
    data = _renamed(
        fit["sample"], rows="rows", weights="row_weights", counted="counted", names="names", reduced="reduced"
    )
    space = _renamed(solution, nodes="nodes", simplices="simplices", frame="frame", margin="slack")
    return {
        "kind": "density",
        "data": {"kind": "points", **data},
        "model": {
            **_renamed(fit, alpha="alpha", bounds="bounds"),
            "grid": _grid(fit),
            "regularizer": _regularizer(fit["regularizer"]),
        },
        "problem": None,
        "density": {
            "space": {"kind": SPACES[solution["form"].choice(SPACES)], **space},
            **_renamed(solution, values="u", power="rho", unit="unit"),
            "scale": None,
            "atoms": None,
        },
        "dual": {**_renamed(solution, multipliers="multipliers", lam="lam"), "tolerance": fit["tol"].value},
        "search": {
            **_renamed(
                solution,
                solver="solver",
                iterations="iterations",
                gain="gain",
                gain_limit="gain_tol",
                lam_path="path",
            ),
            "reason": "",
        },
    }


def from_version2(fit: Field) -> Any:
    """Nothing was discrete, models spanned their bounds, and tails had index 3. Records may be nested."""
    if isinstance(fit.value, list):
        return [from_version2(item) for item in fit.items()]
    if not isinstance(fit.value, dict):
        return fit.value
    record = {
        name: from_version2(fit[name]) if name in NESTING else value for name, value in fit.value.items()
    }
    continuous = {"table": None, "lattice": None, "discrete": False}
    if record.get("kind") == "density":
        record["model"] = _joined(fit["model"], span=None, prior="inf")
        record["density"] = _joined(fit["density"], counted_within=None, **continuous)
    if record.get("method") == "predictive":
        record["argument"] = 3
    if record.get("kind") == "mixture":
        record["recording"] = {"atoms": None, **continuous}
    return record


def _joined(fields: Field, **more: Any) -> dict[str, Any]:
    fields.require(isinstance(fields.value, dict), "must be an object")
    return fields.value | more


def _renamed(fields: Field, **old_names: str) -> dict[str, Any]:
    return {new: fields[old].value for new, old in old_names.items()}


def _grid(fit: Field) -> Any:
    """An automatic grid for total variation in the plane was a plain lattice, so it becomes a given one."""
    if fit["grid"] or fit["solution"]["form"].value != "triogram":
        return fit["grid"].value
    axes = [encode_array(np.unique(column)) for column in fit["solution"]["nodes"].floats((None, 2)).T]
    return [{**axis, "shape": list(axis["shape"])} for axis in axes]


def _regularizer(fields: Field) -> dict[str, Any]:
    name = fields["kind"].choice([*SHAPES, "Penalty"])
    if name in SHAPES:
        return {"kind": "shape", "name": name, "signs": SHAPES[name]}
    return {"kind": "penalty", **_renamed(fields, p="p", order="order", lam="lam", budget="budget")}
