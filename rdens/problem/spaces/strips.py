"""The automatic grid for total variation in the plane: upright columns of nodes, in rows that may slant.

The rows follow a tilted cloud, while the columns and the ends of each keep to the box of the bounds. The
problem determines all of it, so the certificate builds it again.
"""

import math
from typing import Self

import numpy as np

from rdens.data.unrounded import even_picks, rounding_steps, unrounded
from rdens.numerics.arrays import Floats
from rdens.numerics.line.auto_grid import check_resolution, with_nodes
from rdens.numerics.mesh.frame import box_frame, standardise
from rdens.numerics.mesh.plane_grid import PICKS, axis_nodes, cells_for, local_shape, zipped
from rdens.problem.convex import Problem
from rdens.problem.spaces.lattice import BinnedTriogram, Triangles, trapezoid_rule
from rdens.problem.spaces.simplicial import CreaseOperator

CELLS_PER_STEP = 2  # across a rounding step; finer ones would only trace the steps
TILT = 0.75  # below this correlation, upright rows cut along the cloud's lean fit better than slanted ones
OPEN_REACH = 2.0  # spans of the data beyond an open end; the penalty on a farther plain would flatten the fit
BAND_MARGIN = 0.02  # of its width, on each side of the slanted band, so that no column shrinks to a point
CLEARANCE = 0.3  # of a cell: a node any nearer to its column's end is left out, as it would make a sliver
SLIVER = 1e-3  # of a cell: the solver cannot certify a much narrower strip
THINNEST = 1e8  # a cloud's length over its width; the nodes keep half their digits across it
FARTHEST = 1e9  # spreads from the centre; the solver cannot certify cells much more slender
# Only cells on the way to an outlier or a far bound are more slender than this. At full price they would
# flatten the fit to the other data, and stall the solver.
SLENDEREST = 100.0
SAME = 1e-6  # another processor may place a node differently, by this much of its distance from the centre


class TemperedCreases(CreaseOperator):
    def row_weights(self, p: float) -> Floats:
        """An edge's length over its triangle's height is counted only up to `SLENDEREST`, either way."""
        return super().row_weights(p).clip(1 / SLENDEREST, SLENDEREST)


class Strips(Triangles):
    """Nodes count up each column in turn. In the `frame` the rows are level, and the cloud is round."""

    @classmethod
    def following(cls, problem: Problem) -> Self:
        cloud, size = unrounded(problem.sample), problem.sample.effective_size
        picks = cloud.places[even_picks(cloud.weights, PICKS)]
        frame, rising = _frame(picks, problem)
        box = _box(problem)
        _check_reach(problem, box, frame)
        (across, slant), (_, up) = frame[1:]
        cells = cells_for(size)
        walls = standardise(box.T, np.vstack((frame[0], np.diag((across, up))))).T
        lean, finest = slant / across, rounding_steps(problem.sample) * (across, up) / CELLS_PER_STEP
        band = _band(problem, standardise(cloud.places, frame)[:, 1], walls, lean)
        xs, ys = (
            axis_nodes(np.sort(values), size, tuple(ends), cells, least)
            for values, ends, least in zip(standardise(picks, frame).T, (walls[0], band), finest, strict=True)
        )
        if lean:
            xs, overhangs = _with_corners(xs, (band - walls[1]) / lean, abs(lean))
            walls[1], box[1] = walls[1] + overhangs, box[1] + overhangs / up
        columns = [_column(ys, *(walls[1] + lean * x)) for x in xs]
        x, y = xs.repeat([column.size for column in columns]), np.concatenate(columns)
        level = np.column_stack((x, y - lean * x))
        nodes = _within(frame[0] + level / (across, up), level, walls, box)
        return cls(nodes, zipped(columns, rising), frame, 1e-14 * abs(lean))

    def suits(self, problem: Problem) -> bool:
        if problem.sample.ndim != 2 or problem.grid is not None:
            return False
        try:
            due = self.following(problem)
        except ValueError:
            return False
        if not (np.array_equal(due.simplices, self.simplices) and self.margin <= 2 * due.margin):
            return False
        points, sizes = standardise(due.nodes, due.frame), np.abs(due.frame[1:])
        moved = np.abs(standardise(self.nodes, due.frame) - points)
        allowed = SAME * (1 + np.abs(points)) + 2 * np.spacing(np.abs(due.nodes)) @ sizes
        return bool((moved <= allowed).all() and (np.abs(self.mesh.points - points) <= 2 * allowed).all())

    def bin(self, problem: Problem) -> BinnedTriogram:
        """Ties are spread over their rounding cells, since they would beat against any grid."""
        binned = BinnedTriogram(self, problem, *trapezoid_rule(self.mesh))
        binned.creases, binned.weights = TemperedCreases, self.unrounded_weights(problem.sample)
        return binned


def _frame(picks: Floats, problem: Problem) -> tuple[Floats, bool]:
    """The frame, in which y is replaced by its residual if the cloud is tilted; and whether it rises."""
    centre, size = np.median(picks, axis=0), problem.sample.effective_size
    unit = box_frame(*np.transpose(problem.sample.extent))[1:]
    root = local_shape((picks - centre) @ unit, size)
    spread, rising = math.hypot(*root[:, 1]), bool(root[0, 1] >= 0)
    if abs(root[0, 1]) < math.tanh(math.atanh(TILT) + 1 / math.sqrt(size)) * spread:
        root = np.diag((root[0, 0], spread))
    return np.vstack((centre, unit @ np.linalg.inv(root))), rising


def _box(problem: Problem) -> Floats:
    """A row for each axis, with the least and the greatest value that the grid may reach."""
    return _widened(np.array(problem.domain), OPEN_REACH * np.array(problem.open_ends))


def _widened(ends: Floats, shares: Floats | float) -> Floats:
    return ends + np.diff(ends) * shares * (-1, 1)


def _band(problem: Problem, heights: Floats, walls: Floats, lean: float) -> Floats:
    """The lowest and the highest row. Slanted ones hug the data's `heights`, unless a bound is given."""
    whole = walls[1] + np.sort(lean * walls[0])
    if not lean or any(end is not None and math.isfinite(end) for ends in problem.bounds for end in ends):
        return whole
    margin = OPEN_REACH if np.any(problem.open_ends) else BAND_MARGIN
    return np.clip(_widened(np.array([heights.min(), heights.max()]), margin), *whole)


def _with_corners(xs: Floats, corners: Floats, steepness: float) -> tuple[Floats, Floats]:
    """Add columns at the `corners`, where the band meets the lower and the upper wall.

    A corner that all but lies on the first or last column would make a sliver, so the band overhangs that
    wall instead. The second result is how far each wall must move for that.
    """
    depths = np.minimum(corners - xs[0], xs[-1] - corners)
    is_corner, least = depths > 1e-14 * (xs[-1] - xs[0]), SLIVER * np.diff(xs).min()
    overhangs = 2 * steepness * depths * (is_corner & (depths <= least)) * (-1, 1)
    return with_nodes(xs, corners[is_corner & (depths > least)]), overhangs


def _column(rows: Floats, low: float, high: float) -> Floats:
    """The heights of the `rows` that pass between two walls, and of the walls that cut them off."""
    low, high, room = max(low, rows[0]), min(high, rows[-1]), CLEARANCE * np.gradient(rows)
    return np.r_[low, rows[(rows - room > low) & (rows + room < high)], high]


def _within(nodes: Floats, level: Floats, walls: Floats, box: Floats) -> Floats:
    """Nodes that stand on the `walls`, by their `level` coordinates, are put exactly on the `box`."""
    rounding = 1e-14 * np.abs(walls).max(axis=1)
    for side in (0, 1):
        nodes = np.where(np.abs(level - walls[:, side]) <= rounding, box[:, side], nodes)
    return np.clip(nodes, *box.T)


def _check_reach(problem: Problem, box: Floats, frame: Floats) -> None:
    """Refuse a box in which no grid can both resolve the data and reach the ends."""
    if abs(frame[1, 1]) > THINNEST * frame[1, 0]:
        raise ValueError(
            f"Most points lie within {1 / THINNEST:g} of their spread from one line, which no grid resolves. "
            "Replace the second column by its residual from that line."
        )
    for axis, (ends, centre, stretch) in enumerate(zip(box, frame[0], frame[1:].diagonal(), strict=True)):
        check_resolution(centre, centre + 1 / stretch, cells_for(problem.sample.effective_size))
        side = int(np.abs(ends - centre).argmax())
        if abs(ends[side] - centre) * stretch > FARTHEST:
            raise ValueError(
                f"In column {axis}, {problem.domain[axis][side]:g} lies over {FARTHEST:g} times the data's "
                f"spread of {1 / stretch:.3g} from their centre, which no grid resolves. Remove that value, "
                "or narrow the bounds."
            )
