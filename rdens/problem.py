"""The problem, as every solver and the certificate read it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rdens.arrays import Floats
from rdens.checks import as_count, as_number
from rdens.data.cloud import check_cloud
from rdens.data.inputs import as_floats
from rdens.data.sample import Sample
from rdens.numerics.auto_grid import check_resolution
from rdens.numerics.binning import bin_linearly
from rdens.numerics.family import RenyiFamily
from rdens.regularizers import Concave, Decreasing, Increasing, Penalty, Regularizer
from rdens.spaces.grid import GridProblem

MAX_NODES, MAX_PLANE_NODES = 20_000, 40_000
MOST_VERTICES = 4000  # of a mesh in three dimensions, at the default tolerance; the cost is near their cube

Ends = tuple[float | None, float | None]
Axis = int | Floats


@dataclass(eq=False)
class Problem:
    """Minimise sum w g(X) + integral of psi(g) + J(D g).

    `bounds` has one pair for each axis, with None for an end that the user left open. `grid` has a
    count or the nodes for each axis, or is None where the user gave none.
    """

    sample: Sample
    family: RenyiFamily
    regularizer: Regularizer
    bounds: tuple[Ends, ...]
    grid: tuple[Axis, ...] | None = None
    _binned: GridProblem | None = field(default=None, init=False, repr=False)

    @property
    def domain(self) -> tuple[tuple[float, float], ...]:
        """The bounds, with the data's extremes for the open ends."""
        return tuple(
            (least if low is None else low, greatest if high is None else high)
            for (low, high), (least, greatest) in zip(self.bounds, self.sample.extent, strict=True)
        )

    def given_nodes(self) -> tuple[Floats, ...]:
        """The user's grid, as the nodes of each axis."""
        axes = zip(self.grid or (), self.domain, strict=True)
        return tuple(_even_nodes(*ends, axis) if isinstance(axis, int) else axis for axis, ends in axes)

    def on_grid(self, nodes: Floats) -> GridProblem:
        """The one-dimensional problem on these nodes. The data are binned once for each array of nodes."""
        binned = self._binned
        if binned is None or binned.all_nodes is not nodes:
            totals = bin_linearly(nodes, *self.sample.weighted)
            binned = self._binned = GridProblem(nodes, totals / totals.sum(), self.family, self.regularizer)
        return binned


def _even_nodes(low: float, high: float, count: int) -> Floats:
    check_resolution(low, high, count)
    return np.linspace(low, high, count)


def state_problem(sample: Sample, alpha: Any, regularizer: Any, bounds: Any, grid: Any) -> Problem:
    """Validate the user's options against the sample."""
    ndim = sample.ndim
    if not isinstance(regularizer, Regularizer):
        raise TypeError(
            "regularizer must be rdens.Concave(), Decreasing(), Increasing() or Penalty(...), "
            f"parentheses included; got {regularizer!r}."
        )
    if ndim > 1:
        check_cloud(sample)
    family = RenyiFamily(max(0.5, 1 - 1 / ndim) if alpha is None else alpha)
    ends = ((None, None),) * ndim if bounds is None else _read_bounds(bounds, ndim)
    axes = None if grid is None else _read_grid(grid, ndim)
    if axes is not None:
        ends = tuple(map(_ends_of_axis, axes, ends))
    if bounds is not None or grid is not None:
        _check_data_inside(sample, ends)
    if ndim == 1:
        _check_closed_end(regularizer, ends[0])
    else:
        _check_multivariate(regularizer, ndim, axes)
    return Problem(sample, family, regularizer, ends, axes)


def _read_bounds(bounds: Any, ndim: int) -> tuple[Ends, ...]:
    table = np.array(bounds, dtype=object)
    if table.shape not in ((ndim, 2), (2,) if ndim == 1 else None):
        wanted = "(lo, hi)" if ndim == 1 else f"one (lo, hi) pair for each of the {ndim} axes"
        raise ValueError(f"bounds must be {wanted}, with None for an open end; got {bounds!r}.")
    pairs = []
    for low, high in table.reshape(ndim, 2):
        low = None if low is None or low == -np.inf else as_number(low, "The lower bound")
        high = None if high is None or high == np.inf else as_number(high, "The upper bound")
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
    if nodes.ndim != 1 or count < 4 or not np.isfinite(nodes).all() or (np.diff(nodes) <= 0).any():
        raise ValueError("grid must be a count, or at least 4 finite nodes in strictly increasing order.")
    return nodes


def _ends_of_axis(axis: Axis, ends: Ends) -> Ends:
    if isinstance(axis, int):
        return ends
    spanned = float(axis[0]), float(axis[-1])
    if any(end is not None and end != node for end, node in zip(ends, spanned, strict=True)):
        raise ValueError(f"The grid's nodes span {spanned}, which contradicts bounds={ends}; give only one.")
    return spanned


def _check_data_inside(sample: Sample, bounds: tuple[Ends, ...]) -> None:
    for (low, high), (least, greatest) in zip(bounds, sample.extent, strict=True):
        if (low is not None and least < low) or (high is not None and greatest > high):
            raise ValueError(
                f"The data run from {least!r} to {greatest!r}, outside the bounds ({low}, {high}). "
                "Widen the bounds or the grid, or remove those observations."
            )


def _check_closed_end(regularizer: Regularizer, ends: Ends) -> None:
    if isinstance(regularizer, Decreasing) and ends[0] is None:
        raise ValueError("Decreasing() needs the point where the density starts, such as bounds=(0, None).")
    if isinstance(regularizer, Increasing) and ends[1] is None:
        raise ValueError("Increasing() needs the point where the density ends, such as bounds=(None, 1).")


def _check_multivariate(regularizer: Regularizer, ndim: int, axes: tuple[Axis, ...] | None) -> None:
    if ndim > 2 and (axes is not None or not isinstance(regularizer, Concave)):
        raise ValueError(
            "Three dimensions allow only Concave() with no grid; leave out regularizer and grid."
        )
    total_variation = isinstance(regularizer, Penalty) and (regularizer.p, regularizer.order) == (1, 2)
    if not (total_variation or isinstance(regularizer, Concave)):
        raise ValueError(
            f"{regularizer} needs one dimension. In two, use Concave() or Penalty(p=1, order=2)."
        )
    count = math.prod(axis if isinstance(axis, int) else axis.size for axis in axes or ())
    if count > MAX_PLANE_NODES:
        raise ValueError(f"The grid has {count:,} nodes and the limit is {MAX_PLANE_NODES:,}; use fewer.")
