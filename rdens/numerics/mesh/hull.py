"""The convex hull of a cloud, and its regular triangulations: the lower hulls of lifted points."""

from functools import cached_property

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.numerics.arrays import Flags, Floats, Indices
from rdens.numerics.mesh.location import ROUNDING
from rdens.numerics.mesh.lower_hull import LowerHulls
from rdens.numerics.mesh.meshes import Mesh, signed_volumes

# Lengths are in standard coordinates, where the bulk of the points has a spread of about 1.
WALLS = (1e-7, 1e-6, 1e-9, 1e-11, 1e-13)  # thicknesses under which a simplex is flat, the likeliest first
TWINS = 1e-6  # closer vertices would make creases that rounding swamps
LOOSEST = 1e-5  # a crack in the mesh needs a far wider margin than this
MOST_TESTS = 2_000_000  # of corners against boundary facets, for each mesh: a few milliseconds


class Hull:
    """The `corners`, `volume` and surface `area` of the hull of `points`.

    Order the points by radius: twins are then neighbours, and no simplex is measured from an outlier.
    """

    def __init__(self, points: Floats) -> None:
        hull = ConvexHull(points, qhull_options="Qt Q12")
        self.points, self.corners = points, np.sort(hull.vertices).astype(np.int64)
        self.volume, self.area = float(hull.volume), float(hull.area)
        # Each corner is tested against each boundary facet; of very many, a sample and a margin must do.
        stride = max(1, min(self.corners.size**2 // MOST_TESTS, self.corners.size // 16))
        self._probes, self._least_margin = points[self.corners[::stride]], 0.0 if stride == 1 else 2 * TWINS

    def triangulate(self, chosen: Indices, heights: Floats) -> tuple[Mesh, Indices] | None:
        """The mesh of the largest convex function below positive `heights` at the `chosen` points.

        Returns it with the places in `chosen` of its vertices, or None if rounding left it with a gap.
        """
        order = chosen.argsort()
        order = order[self._without_twins(chosen[order])]
        points, heights = self.points[chosen[order]], heights[order]
        quick = LowerHulls(points, self.volume).triangulate(heights)
        found = None if quick is None else self._tiling(points, quick[0])
        found = found or self._tiling(points, _by_qhull(points, heights))
        return None if found is None else (found[0], order[found[1]])

    def floors(self, heights: Floats) -> tuple[Indices, Floats] | None:
        """`triangulate` for all the points at any heights: just the right-handed simplices, and volumes."""
        if (quick := self._lower_hulls.triangulate(heights)) is not None:
            return quick
        if (found := self.triangulate(np.arange(heights.size), 1 + heights - heights.min())) is None:
            return None
        simplices = found[1][found[0].simplices]
        left_handed = signed_volumes(self.points, simplices) < 0
        simplices[left_handed, :2] = simplices[left_handed, 1::-1]
        return simplices, found[0].volumes

    def is_tiled_by(self, mesh: Mesh) -> bool:
        """Whether the mesh is convex, holds every point and covers the hull once, to within its margin."""
        return self._is_filled_by(mesh) and mesh.overhang(self._probes) - ROUNDING <= mesh.margin

    @cached_property
    def _lower_hulls(self) -> LowerHulls:
        return LowerHulls(self.points, self.volume)

    def _is_filled_by(self, mesh: Mesh) -> bool:
        missing = abs(mesh.volumes.sum() - self.volume)
        return mesh.margin <= LOOSEST and missing <= 1e-9 * self.volume + 10 * mesh.margin * self.area

    def _tiling(self, points: Floats, facets: Indices) -> tuple[Mesh, Flags] | None:
        """The mesh of these facets, less the flat ones, and which of the points it uses."""
        if not len(facets):
            return None
        facets.sort(axis=1)
        whole = _compact_mesh(points, facets)
        slopes = np.abs(whole[0].gradients).reshape(len(facets), -1)
        thickness = 1 / _across(np.maximum, slopes)
        rounding = ROUNDING * _across(np.maximum, _across(np.maximum, np.abs(points))[facets])
        # Points in line along the boundary give walls, which only rounding keeps from being vertical.
        for thin in WALLS:
            thick = thickness > thin + rounding
            if thick.any():
                mesh, used = whole if thick.all() else _compact_mesh(points, facets[thick])
                mesh.margin = 2 * max(mesh.overhang(self._probes), self._least_margin)
                if self._is_filled_by(mesh):
                    return mesh, used
        return None

    def _without_twins(self, chosen: Indices) -> Flags:
        """Of two successive points that all but coincide, keep a corner of the hull, or else the later."""
        kept, steps = np.ones(chosen.size, bool), np.diff(self.points[chosen], axis=0)
        for first in np.flatnonzero(np.einsum("ij,ij->i", steps, steps) < TWINS**2):
            corner, next_corner = np.isin(chosen[first : first + 2], self.corners)
            kept[first + int(corner and not next_corner)] = False
        return kept


def _by_qhull(points: Floats, heights: Floats) -> Indices:
    """The facets of the lower hull, some of which may be flat; none if Qhull fails."""
    # The projection (z, 1) / height keeps convexity, and brings huge heights and the sky to the origin.
    lifted = np.zeros((len(points) + 1, points.shape[1] + 1))
    lifted[:-1, -1] = 1 / heights
    lifted[:-1, :-1] = points * lifted[:-1, -1:]
    try:
        facets = ConvexHull(lifted, qhull_options="Qt Q5 Q12").simplices.astype(np.int64)
    except QhullError:
        return np.zeros((0, lifted.shape[1]), np.int64)
    return facets[facets.max(axis=1) < len(points)]


def _compact_mesh(points: Floats, simplices: Indices) -> tuple[Mesh, Flags]:
    used = np.zeros(len(points), bool)
    used[simplices] = True
    return Mesh(points[used], (used.cumsum() - 1)[simplices]), used


def _across(operation: np.ufunc, table: np.ndarray) -> np.ndarray:
    """Reduce each row; for short rows, ten times as fast as axis=1."""
    return operation.reduce(table.T.copy())
