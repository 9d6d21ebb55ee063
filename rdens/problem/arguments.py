"""Turning the user's options into a statement, or saying what is wrong with them."""

import math
from typing import Any

import numpy as np

from rdens.data.dimensions import check_cloud, check_size
from rdens.data.inputs import as_floats
from rdens.data.observations import Ends, Observations
from rdens.data.scales import make_scale
from rdens.numerics.arrays import Floats
from rdens.numerics.checks import as_count, as_number
from rdens.numerics.family import RenyiFamily
from rdens.numerics.line.auto_grid import without_twins
from rdens.problem.convex import MAX_NODES, MAX_PLANE_NODES, Axis
from rdens.problem.regularizers.base import Regularizer
from rdens.problem.regularizers.shapes import Concave
from rdens.problem.statement import AS_GIVEN, PLAIN, Reading, Statement

CONCAVE = Concave()
TINY = 19  # observations; the range of so few leaves out a tenth of the probability, or more


def state_model(
    data: Observations,
    alpha: Any = None,
    regularizer: Any = None,
    bounds: Any = None,
    grid: Any = None,
    scale: Any = None,
    reading: Reading = AS_GIVEN,
) -> Statement:
    ndim, regularizer = data.ndim, CONCAVE if regularizer is None else regularizer
    if not isinstance(regularizer, Regularizer):
        raise TypeError(
            "regularizer must be rdens.Concave(), Decreasing(), Increasing() or Penalty(...), "
            f"parentheses included; got {regularizer!r}."
        )
    if ndim > 1:
        check_cloud(data.points())
        check_size(data.points())
    family = RenyiFamily(max(0.5, 1 - 1 / ndim) if alpha is None else alpha)
    ends = ((None, None),) * ndim if bounds is None else _read_bounds(bounds, ndim)
    axes = None if grid is None else _read_grid(grid, ndim)
    if axes is not None and reading.lattice:
        raise ValueError("A step makes its own grid; give either step or grid.")
    rest = data.split_at(reading.atoms)[1] if scale and reading.atoms.size else data
    mapping = PLAIN if scale is None else make_scale(scale, rest.within(ends).points(), ends[0])
    if axes is not None:
        ends = tuple(map(_ends_of_axis, axes, ends))
    elif ndim == 1 and regularizer is not CONCAVE:
        ends = _opened_if_tiny(ends, regularizer, data.effective_size)
    statement = Statement(data, family, regularizer, ends, axes, mapping, reading)
    if bounds is not None or grid is not None or regularizer is not CONCAVE or not data.exact:
        check_statement(statement)
    return statement


def read_tie_options(step: Any, atoms: Any) -> tuple[float | None, Floats | None]:
    if step is not None and as_number(step, "step") < 0:
        raise ValueError(f"step must be positive, 0 for continuous data, or None; got {step!r}.")
    return None if step is None else float(step), None if atoms is None else as_floats(atoms, "atoms").ravel()


def check_statement(statement: Statement) -> None:
    """Refuse options that do not go with the data, or with each other."""
    data, scale, regularizer = statement.data, statement.scale, statement.regularizer
    data.within(statement.bounds)
    if data.ndim > 1:
        _check_multivariate(regularizer, data.ndim, statement.grid)
        return
    statement.scaled.check()
    regularizer.check_bounds(scale.ends(statement.support[0]) if scale.name else statement.support[0])
    nodes = statement.grid and statement.grid[0]
    if isinstance(nodes, np.ndarray) and scale.name and not np.isfinite(scale.forward(nodes)).all():
        raise ValueError(
            f'On scale="{scale.name}" the grid must keep clear of the ends; give a count of nodes.'
        )


def _read_bounds(bounds: Any, ndim: int) -> tuple[Ends, ...]:
    table = np.array(bounds, dtype=object)
    if table.shape not in ((ndim, 2), (2,) if ndim == 1 else None):
        wanted = "(lo, hi)" if ndim == 1 else f"one (lo, hi) pair for each of the {ndim} axes"
        raise ValueError(f"bounds must be {wanted}, with None for the data's extreme; got {bounds!r}.")
    pairs = []
    for low, high in table.reshape(ndim, 2):
        low = None if low is None else -math.inf if low == -math.inf else as_number(low, "The lower bound")
        high = None if high is None else math.inf if high == math.inf else as_number(high, "The upper bound")
        if low is not None and high is not None and low >= high:
            raise ValueError(f"bounds must have lo < hi; got ({low:g}, {high:g}).")
        pairs.append((low, high))
    return tuple(pairs)


def _read_grid(grid: Any, ndim: int) -> tuple[Axis, ...]:
    axes = [grid] * ndim if ndim == 1 or not np.iterable(grid) else list(grid)
    if len(axes) != ndim:
        raise ValueError(f"grid needs a count, or one count or array of nodes for each of the {ndim} axes.")
    return tuple(map(_read_axis, axes))


def _read_axis(axis: Any) -> Axis:
    nodes = as_floats(axis, "grid") if np.iterable(axis) else None
    count = as_count(axis, "grid", least=4) if nodes is None else nodes.size
    if count > MAX_NODES:
        raise ValueError(f"The grid has {count:,} nodes and the limit is {MAX_NODES:,}; use fewer.")
    if nodes is None:
        return count
    ordered = nodes.ndim == 1 and count >= 4 and np.isfinite(nodes).all() and (np.diff(nodes) > 0).all()
    if not ordered or (nodes := without_twins(nodes)).size < 4:
        raise ValueError("grid must be a count, or at least 4 finite nodes in strictly increasing order.")
    return nodes


def _ends_of_axis(axis: Axis, ends: Ends) -> Ends:
    if isinstance(axis, int):
        return ends
    spanned = float(axis[0]), float(axis[-1])
    if any(
        end is not None and math.isfinite(end) and end != node
        for end, node in zip(ends, spanned, strict=True)
    ):
        raise ValueError(f"The grid's nodes span {spanned}, which contradicts bounds={ends}; give only one.")
    return spanned


def _check_multivariate(regularizer: Regularizer, ndim: int, axes: tuple[Axis, ...] | None) -> None:
    if ndim > 2 and (axes is not None or not regularizer.concave):
        raise ValueError(
            "Three dimensions or more allow only Concave() with no grid; leave out regularizer and grid."
        )
    total_variation = [(term.order, term.p) for term in regularizer.terms()] == [(2, 1)]
    if not (total_variation or regularizer.concave):
        raise ValueError(
            f"{regularizer} needs one dimension. In two, use Concave() or Penalty(p=1, order=2)."
        )
    count = math.prod(axis if isinstance(axis, int) else axis.size for axis in axes or ())
    if count > MAX_PLANE_NODES:
        raise ValueError(f"The grid has {count:,} nodes and the limit is {MAX_PLANE_NODES:,}; use fewer.")


def _opened_if_tiny(bounds: tuple[Ends, ...], regularizer: Regularizer, size: float) -> tuple[Ends, ...]:
    """Open the free ends for a penalty of order 3 on a tiny sample.

    Such a fit has the sample's variance, which within the range of so few points takes a spike at each end.
    """
    if size > TINY or not regularizer.automatic or regularizer.terms()[0].order < 3:
        return bounds
    return tuple(
        (-math.inf if low is None else low, math.inf if high is None else high) for low, high in bounds
    )
