"""The fitted density, as saved. It can be read, and evaluated, without the data."""

import dataclasses
import math
from typing import Any

import numpy as np

from rdens.data.dimensions import MAX_DIMENSIONS
from rdens.data.lattice import Lattice
from rdens.data.scales import SCALES
from rdens.io.fields import Field
from rdens.laws.discrete import Recording
from rdens.numerics.arrays import Floats
from rdens.numerics.mesh.frame import standardise
from rdens.problem.spaces.base import Fit, Report, Space
from rdens.problem.spaces.grid import Grid, OpenGrid
from rdens.problem.spaces.hessians import HessianLattice
from rdens.problem.spaces.knots import Knots
from rdens.problem.spaces.lattice import Triogram
from rdens.problem.spaces.simplicial import Simplicial, Triangulation
from rdens.problem.spaces.steps import Steps
from rdens.problem.spaces.strips import Strips
from rdens.problem.statement import NO_ATOMS, PLAIN, Restoration

LINES: dict[str, type[Space]] = {"knots": Knots, "steps": Steps, "grid": Grid, "open grid": OpenGrid}
MESHES: dict[str, type[Simplicial]] = {
    "mesh": Triangulation,
    "triogram": Triogram,
    "strips": Strips,
    "hessians": HessianLattice,
}
KINDS = {space: kind for kind, space in (LINES | MESHES).items()}
RECORDED = ("atoms", "table", "lattice", "discrete")
FURTHEST = 1e100  # in standard coordinates: point location squares them


def write_density(fit: Fit, restoration: Restoration) -> dict[str, Any]:
    space, (scale, exact, recording, limits) = fit.space, restoration
    geometry = {name: getattr(space, name) for name in _field_names(space)}
    return {
        "space": {"kind": KINDS[type(space)], **geometry},
        "values": fit.u,
        "power": fit.rho,
        "unit": fit.unit,
        "scale": scale.name and {"name": scale.name, "parameters": dataclasses.asdict(scale), "exact": exact},  # type: ignore[call-overload]
        **write_recording(recording),
        "counted_within": limits,
    }


def write_recording(recording: Recording) -> dict[str, Any]:
    atoms, masses, discrete, lattice, levels, level_masses = recording
    return {
        "atoms": {"values": atoms, "masses": masses} if atoms.size else None,
        "table": {"values": levels, "masses": level_masses} if levels.size else None,
        "lattice": lattice and dataclasses.asdict(lattice),
        "discrete": discrete,
    }


def read_recording(fields: Field) -> Recording:
    saved = fields["lattice"]
    lattice = Lattice(saved["step"].positive(), saved["marks"].increasing(1)) if saved else None
    atoms, discrete = _read_masses(fields["atoms"]), fields["discrete"].flag()
    return Recording(*atoms, discrete, lattice, *_read_masses(fields["table"]))


def read_density(fields: Field) -> tuple[Fit, Restoration]:
    """The fit has neither its multipliers nor its report yet."""
    space, rho, unit = _read_space(fields["space"]), fields["power"].number(), fields["unit"].positive()
    values = fields["values"]
    u = values.floats((space.value_count,), finite=not isinstance(space, Grid | HessianLattice))
    with np.errstate(invalid="ignore", over="ignore"):
        positive = np.isfinite(u) & (rho * u < 1)
    values.require(positive.any() and u.min() > -math.inf, "must give a positive density somewhere")
    values.require(rho >= 0 or positive[np.isfinite(u)].all(), "must give a finite density")
    restoration = _read_restoration(fields)
    is_plain = restoration.scale is PLAIN and not any(fields[name].value for name in RECORDED)
    on_line = space.nodes.ndim == 1
    fields.require(is_plain or on_line, "may have a scale, atoms or a lattice only in one dimension")
    return Fit(space, u, rho, unit, Report("", 0)), restoration


def check_within_reach(points: np.ndarray, space: Space, field: Field) -> None:
    """Compiled point location needs finite standard coordinates."""
    if isinstance(space, Simplicial):
        reach = np.abs(standardise(points, space.frame)).max()
        field.require(reach < FURTHEST, "does not suit the scale of the points")


def _field_names(record: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(record)]


def _read_space(fields: Field) -> Space:
    kind = fields["kind"].choice([*LINES, *MESHES])
    if kind in LINES:
        with fields.blamed():
            return LINES[kind](*(fields[name].increasing(2) for name in _field_names(LINES[kind])))
    dimensions = range(2, MAX_DIMENSIONS + 1 if kind == "mesh" else 3)
    nodes = fields["nodes"].floats(*((None, ndim) for ndim in dimensions))
    size, ndim = nodes.shape
    simplices = fields["simplices"].indices((None, ndim + 1), size)
    frame = fields["frame"].floats((ndim + 1, ndim))
    fields["simplices"].require(np.unique(simplices).size == size > 0, "must use every node")
    space = MESHES[kind](nodes, simplices, frame, fields["margin"].number(0.0))
    check_within_reach(nodes, space, fields["frame"])
    solid = (space.mesh.volumes > 0).all() and np.isfinite(space.mesh.gradients).all()
    fields["simplices"].require(solid, "must each have a volume, in the coordinates of the frame")
    return space


def _read_restoration(fields: Field) -> Restoration:
    scale, exact, limits = PLAIN, (), fields["counted_within"]
    if saved := fields["scale"]:
        kind: Any = SCALES[saved["name"].choice([name for name in SCALES if name])]
        with saved["parameters"].blamed():
            scale = kind(*(saved["parameters"][name].number() for name in _field_names(kind)))
        exact = tuple(value.number() for value in saved["exact"].items())  # type: ignore[assignment]
    recording = read_recording(fields)
    return Restoration(scale, exact, recording, limits.floats((2,), finite=False) if limits else None)


def _read_masses(saved: Field) -> tuple[Floats, Floats]:
    if not saved:
        return NO_ATOMS, NO_ATOMS
    values = saved["values"].increasing(1)
    masses = saved["masses"].floats((values.size,))
    saved["masses"].require(masses.min() > 0 and masses.sum() < 1, "must be positive, with a sum below 1")
    return values, masses
