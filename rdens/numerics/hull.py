"""The convex hull of a cloud, and its regular triangulations: the lower hulls of lifted points."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from rdens.arrays import Flags, Floats, Indices
from rdens.numerics.location import ROUNDING
from rdens.numerics.mesh import Mesh, shapes

WALLS = (1e-7, 1e-6, 1e-9, 1e-11, 1e-13)  # thicknesses to try, in standard coordinates
TWINS = 1e-6
LOOSEST = 1e-5  # a crack in the mesh needs far more slack than this


class Hull:
    """The `corners`, `volume` and surface `area` of the hull of `points`.

    Order the points by radius: twins are then neighbours, and no simplex is measured from an outlier.
    """

    def __init__(self, points: Floats) -> None:
        hull = ConvexHull(points, qhull_options="Qt Q12")
        self.points, self.corners = points, np.sort(hull.vertices).astype(np.int64)
        self.volume, self.area = float(hull.volume), float(hull.area)
        # Each corner is tested against each boundary facet; of very many, a sample and a margin must do.
        stride = max(1, min(self.corners.size**2 // 2_000_000, self.corners.size // 16))
        self._probes, self._margin = points[self.corners[::stride]], 0.0 if stride == 1 else 2 * TWINS

    def triangulate(self, chosen: Indices, heights: Floats) -> tuple[Mesh, Indices] | None:
        """The mesh of the largest convex function below positive `heights` at the `chosen` points.

        Returns it with the places in `chosen` of its vertices, or None if rounding left it with a gap.
        """
        order = chosen.argsort()
        order = order[self._without_twins(chosen[order])]
        points, heights = self.points[chosen[order]], heights[order]
        # The projection (z, 1) / height keeps convexity, and brings huge heights and the sky to the origin.
        lifted = np.zeros((order.size + 1, points.shape[1] + 1))
        lifted[:-1, -1] = 1 / heights
        lifted[:-1, :-1] = points * lifted[:-1, -1:]
        try:
            facets = ConvexHull(lifted, qhull_options="Qt Q5 Q12").simplices.astype(np.int64)
        except QhullError:
            return None
        facets.sort(axis=1)
        facets = facets[facets[:, -1] < order.size]
        slopes = np.abs(shapes(points, facets)[1]).reshape(len(facets), -1)
        thickness = np.nan_to_num(1 / _across(np.maximum, slopes))
        rounding = ROUNDING * _across(np.maximum, np.abs(points).max(axis=1)[facets])
        # Points in line along the boundary give walls, which only rounding keeps from being vertical.
        for thin in WALLS:
            simplices = facets[thickness > thin + rounding]
            used = np.zeros(order.size, bool)
            used[simplices] = True
            if used.any():
                mesh = Mesh(points[used], (used.cumsum() - 1)[simplices])
                mesh.slack = 2 * max(mesh.overhang(self._probes), self._margin)
                if self.is_tiled_by(mesh):
                    return mesh, order[used]
        return None

    def is_tiled_by(self, mesh: Mesh) -> bool:
        """Whether the mesh is convex, holds every point and covers the hull once, to within its slack."""
        filled = abs(mesh.volumes.sum() - self.volume) <= 1e-9 * self.volume + 10 * mesh.slack * self.area
        return filled and mesh.overhang(self._probes) - ROUNDING <= mesh.slack <= LOOSEST

    def _without_twins(self, chosen: Indices) -> Flags:
        """Of two successive points that all but coincide, keep a corner of the hull, or else the later."""
        kept, steps = np.ones(chosen.size, bool), np.diff(self.points[chosen], axis=0)
        for first in np.flatnonzero(np.einsum("ij,ij->i", steps, steps) < TWINS**2):
            corner, next_corner = np.isin(chosen[first : first + 2], self.corners)
            kept[first + int(corner and not next_corner)] = False
        return kept


def _across(operation: np.ufunc, table: np.ndarray) -> np.ndarray:
    """Reduce each row; for short rows, ten times as fast as axis=1."""
    return operation.reduce(table.T.copy())
