"""The lower convex hull of lifted points, by inserting one point at a time.

Qhull does the same job some ten times more slowly, which matters because a fit takes hundreds of hulls.
The heights must be generic, but the points need not be. Rounding can still spoil a hull, so `triangulate`
checks its result, and callers fall back on Qhull.

The hull has one more vertex, the sky, infinitely far up. A facet that holds it is a *wall*, and stands on
the boundary of the points' own hull; any other is a *floor*. A facet's plane is a row of coefficients on
(point, 1, height), positive inside. The last is 1 for a floor, and 0 for a wall.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from rdens.numerics.arrays import Floats, Indices, kernel, leaf_kernel
from rdens.numerics.mesh.location import ROUNDING
from rdens.numerics.mesh.meshes import signed_volumes, vertex_codes

ON_WALL = 1e-9  # in standard coordinates: above the rounding of shifted data, and below any real distance
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples, modulo 1, stand in for random numbers
BATCH_GROWTH = 4  # faster growth would shorten the walks, but enlarge the cavities
FULL, SPOILED = -1, -2
VISITED, VISIBLE = 0, 1  # added to a facet's stamp

Slot = Any  # a place in a table: an int to Python, and an int64 to the compiler


class Facets(NamedTuple):
    """Flat tables, with a fixed number of entries for each facet; and the lists that an insertion fills.

    The length of `axes` tells the compiler the dimension, so that it unrolls the loops.
    """

    axes: tuple[int, ...]
    vertices: np.ndarray
    neighbours: np.ndarray
    planes: Floats
    clearances: Floats
    stamps: np.ndarray
    cavity: np.ndarray
    horizon: np.ndarray
    spare: np.ndarray
    ridge_keys: np.ndarray
    ridge_owners: np.ndarray


class LowerHulls:
    """The lower hulls of fixed `points`, whose own hull has this `volume`, under changing heights."""

    def __init__(self, points: Floats, volume: float) -> None:
        self.points, self.volume = points, volume
        size, ndim = points.shape
        self._lifted = np.column_stack((points, np.ones((size, 2))))
        self._codes = vertex_codes(size + 1)
        self._order = _insertion_order(points)
        if signed_volumes(points, self._order[None, : ndim + 1])[0] < 0:
            self._order[:2] = self._order[1], self._order[0]
        self._capacity = 2 * ndim**ndim * min(size, 100) + 2 ** (2 * ndim - 3) * size  # doubled if need be
        self._facets = _empty_facets(ndim, self._capacity)

    def triangulate(self, heights: Floats) -> tuple[Indices, Floats] | None:
        """The right-handed floors and their volumes, or None if rounding keeps them from tiling."""
        self._lifted[:, -1] = heights
        while (count := self._build()) == FULL:
            self._capacity *= 2
            self._facets = _empty_facets(self.points.shape[1], self._capacity)
        if count == SPOILED:
            return None
        simplices = _floors(self._facets, count)
        volumes = signed_volumes(self.points, simplices)  # an insertion keeps the orientation
        is_tiling = volumes.min() > 0 and abs(volumes.sum() / self.volume - 1) <= 10 * ON_WALL
        return (simplices, volumes) if is_tiling else None

    def _build(self) -> int:
        corners = self.points.shape[1] + 1
        first = np.vstack((self._lifted[self._order[:corners]], np.arange(corners + 1) == corners))
        return _build(self._facets, self._lifted, self._codes, self._order, np.linalg.inv(first).T.copy())


def _insertion_order(points: Floats) -> Indices:
    """A fat simplex; then growing random batches, which keep cavities small, each in spatial order."""
    size, ndim = points.shape
    rays = np.vstack((points.T, np.ones(size)))
    rays /= np.abs(rays).sum(axis=0) ** 1.5  # so that outliers are the last resort
    # Strips along the last axis, run through back and forth, about as wide as the points are apart.
    squashed, strips = 0.5 + 0.5 * points.T / (1 + np.abs(points.T)), 0.5 * size ** (1 / ndim)
    places = squashed[-1]
    for axis in range(ndim - 2, -1, -1):
        strip = (squashed[axis] * strips).astype(np.int64)
        places = (strip + np.where(strip & 1, 1 - places, places)) / (strips + 1)
    batches = np.floor(np.log(np.arange(1, size + 1) * GOLDEN % 1) / math.log(BATCH_GROWTH))
    batches[lapack.dgeqp3(rays)[1][: ndim + 1] - 1] = -size
    return (batches + places).argsort()


def _empty_facets(ndim: int, capacity: int) -> Facets:
    vertices, neighbours = np.empty((2, capacity * (ndim + 1)), np.uint32)
    stamps, cavity, horizon, spare = np.empty((4, capacity), np.uint32)
    planes, ridges = np.empty(capacity * (ndim + 2)), 1 << (4 * capacity).bit_length()
    tables = vertices, neighbours, planes, np.empty(capacity), stamps, cavity, horizon, spare
    return Facets((0,) * ndim, *tables, np.empty(ridges, np.uint64), np.empty(ridges, np.uint32))


@leaf_kernel
def _clearance(facets: Facets, facet: Slot, point: Floats) -> float:
    """The point's height above a floor's plane, or its distance inside a wall's."""
    width, total = len(facets.axes) + 2, 0.0
    for j in range(width):
        total += facets.planes[np.uint64(facet * width + j)] * point[j]
    return total


@leaf_kernel
def _is_wall(facets: Facets, facet: Slot) -> bool:
    width = len(facets.axes) + 2
    return facets.planes[np.uint64(facet * width + width - 1)] == 0.0


@leaf_kernel
def _visible_facet(facets: Facets, floor: Slot, point: Floats, margin: float) -> tuple[Slot, bool]:
    """Walk to ever higher planes. Return a facet that the point sees, or else the floor beneath it."""
    corners, least = len(facets.axes) + 1, _clearance(facets, floor, point)
    while least >= 0.0:
        here = floor
        for i in range(corners):
            other = np.int64(facets.neighbours[np.uint64(here * corners + i)])
            clearance = _clearance(facets, other, point)
            if _is_wall(facets, other):
                if clearance < -margin:
                    return other, True
            elif clearance < least:
                floor, least = other, clearance
        if floor == here:
            return floor, False
    return floor, True


@leaf_kernel
def _visit(facets: Facets, facet: Slot, point: Floats, margin: float, stamp: int) -> None:
    """Stamp a facet as visible or not. A point in a wall's plane sees it if it sees the wall's floor."""
    corners = len(facets.axes) + 1
    clearance = deciding = _clearance(facets, facet, point)
    if abs(clearance) <= margin and _is_wall(facets, facet):
        clearance = 0.0
        for i in range(corners):
            other = np.int64(facets.neighbours[np.uint64(facet * corners + i)])
            if not _is_wall(facets, other):
                deciding = _clearance(facets, other, point)
    facets.clearances[np.uint64(facet)] = clearance
    facets.stamps[np.uint64(facet)] = stamp + (VISIBLE if deciding < 0.0 else VISITED)


@leaf_kernel
def _dig(facets: Facets, start: Slot, point: Floats, margin: float, stamp: int) -> tuple[int, int]:
    """List the visible facets in `cavity`, and their sides that face hidden ones in `horizon`."""
    corners, cavity, stamps = len(facets.axes) + 1, facets.cavity, facets.stamps
    _visit(facets, start, point, margin, stamp)
    cavity[0], visible, done, sides = start, 1, 0, 0
    while done < visible:
        if sides + corners > facets.horizon.size:
            return visible, FULL
        first = np.int64(cavity[np.uint64(done)]) * corners
        for i in range(corners):
            other = facets.neighbours[np.uint64(first + i)]
            fresh = stamps[other] < stamp
            if fresh:
                _visit(facets, np.int64(other), point, margin, stamp)
            hidden = stamps[other] == stamp + VISITED
            cavity[np.uint64(visible)], facets.horizon[np.uint64(sides)] = other, first + i
            visible, sides = visible + (fresh & (not hidden)), sides + hidden
        done += 1
    return visible, sides


@leaf_kernel
def _raise_facet(facets: Facets, new: Slot, side: Slot, vertex: int) -> None:
    """Join a side of the horizon to the vertex. The plane is a positive mix of the two that meet there."""
    corners, width, planes = len(facets.axes) + 1, len(facets.axes) + 2, facets.planes
    old = np.int64(np.uint64(side) // np.uint64(corners))
    hidden = np.int64(facets.neighbours[np.uint64(side)])
    for i in range(corners):
        facets.vertices[np.uint64(new * corners + i)] = facets.vertices[np.uint64(old * corners + i)]
        across = facets.neighbours[np.uint64(hidden * corners + i)]
        facets.neighbours[np.uint64(hidden * corners + i)] = new if across == old else across
    slot = np.uint64(side + (new - old) * corners)
    facets.vertices[slot], facets.neighbours[slot], facets.stamps[np.uint64(new)] = vertex, hidden, 1
    keep, take = facets.clearances[np.uint64(hidden)], -facets.clearances[np.uint64(old)]
    keep += keep + take == 0.0  # two walls in one plane
    old, hidden, new = old * width, hidden * width, new * width
    size = keep * planes[np.uint64(old + corners)] + take * planes[np.uint64(hidden + corners)]
    if size == 0.0:
        for j in range(corners - 1):
            size += (keep * planes[np.uint64(old + j)] + take * planes[np.uint64(hidden + j)]) ** 2
        size = math.sqrt(size)
    size = 1.0 / size
    for j in range(width):
        mixed = keep * planes[np.uint64(old + j)] + take * planes[np.uint64(hidden + j)]
        planes[np.uint64(new + j)] = size * mixed


@leaf_kernel
def _link(facets: Facets, new: Slot, vertex: int, codes: np.ndarray, mask: np.uint64) -> int:
    """Pair a new facet with those raised before it. Returns the change in the number of unpaired sides."""
    corners, keys, total, unpaired = len(facets.axes) + 1, facets.ridge_keys, np.uint64(0), 0
    for i in range(corners):
        total += codes[facets.vertices[np.uint64(new * corners + i)]]
    for i in range(corners):
        side = np.uint64(new * corners + i)
        if facets.vertices[side] == vertex:
            continue
        key = total - codes[facets.vertices[side]]
        slot = key & mask
        while keys[slot] != 0 and keys[slot] != key:
            slot = (slot + np.uint64(1)) & mask
        if keys[slot] == 0:
            keys[slot], facets.ridge_owners[slot], unpaired = key, side, unpaired + 1
        else:
            other, unpaired = facets.ridge_owners[slot], unpaired - 1
            facets.neighbours[side], facets.neighbours[other] = other // np.uint32(corners), new
    return unpaired


@leaf_kernel
def _start(facets: Facets, order: Indices, inverse: Floats) -> None:
    """The simplex of the first points and the sky. Facet k lacks vertex k, so the last is the floor."""
    corners = len(facets.axes) + 1
    for k in range(corners + 1):
        square = 0.0
        for i in range(corners):
            side = k * corners + (1 - i if i < 2 and k < corners else i)  # orients walls like the floor
            facets.vertices[side] = order.size if i == k else order[i]
            facets.neighbours[side] = corners if i == k else i
            square += inverse[k, i] ** 2 if i < corners - 1 else 0.0
        norm = 1.0 if k == corners else math.sqrt(square)
        for j in range(corners):
            facets.planes[k * (corners + 1) + j] = inverse[k, j] / norm
        facets.planes[k * (corners + 1) + corners], facets.stamps[k] = k == corners, 1


@kernel
def _build(facets: Facets, lifted: Floats, codes: np.ndarray, order: Indices, inverse: Floats) -> int:
    """Insert the points in `order`. Returns the number of slots used, of which the empty have stamp 0."""
    ndim = len(facets.axes)
    _start(facets, order, inverse)
    used, spares = ndim + 2, 0
    floor: Slot = ndim + 1
    for step in range(ndim + 1, order.size):
        vertex, point, margin = order[step], lifted[order[step]], ON_WALL
        for j in range(ndim):
            margin += ROUNDING * abs(point[j])
        start, visible = _visible_facet(facets, floor, point, margin)
        if not visible:
            floor = start
            continue
        dug, sides = _dig(facets, start, point, margin, 2 * step)
        if sides == FULL or used + sides >= facets.stamps.size:
            return FULL
        slots, unpaired, floor = 16, 0, -1
        while slots < 4 * ndim * sides and slots < facets.ridge_keys.size:
            slots *= 2
        facets.ridge_keys[:slots] = 0
        for k in range(sides):
            new = np.int64(facets.spare[spares - 1]) if spares else used
            used, spares = used + (spares == 0), max(spares - 1, 0)
            _raise_facet(facets, new, np.int64(facets.horizon[k]), vertex)
            unpaired += _link(facets, new, vertex, codes, np.uint64(slots - 1))
            floor = floor if _is_wall(facets, new) else new
        if unpaired != 0 or floor < 0:
            return SPOILED
        for k in range(dug):
            facets.spare[spares + k], facets.stamps[facets.cavity[k]] = facets.cavity[k], 0
        spares += dug
    return used


@kernel
def _floors(facets: Facets, used: int) -> Indices:
    corners = len(facets.axes) + 1
    simplices, count = np.empty((used, corners), np.int64), 0
    for facet in range(used):
        for i in range(corners):
            simplices[count, i] = facets.vertices[facet * corners + i]
        count += facets.stamps[facet] != 0 and not _is_wall(facets, facet)
    return simplices[:count]
