"""Pictures of a fit in two dimensions. A fit in three is drawn on the plane through its mean."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import LogLocator

from rdens.arrays import Floats
from rdens.densities.picture import name_axes
from rdens.plots.univariate import DATA_COLOUR, MOST_POINTS, path, window

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults

LOG_DECADES = 5


def contour(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    x, y, f = _heights(res, 400)
    _draw_data(res, ax)
    ax.contour(x, y, f, **({"levels": f.max() * np.linspace(0.05, 0.95, 10)} | style))
    _label(res, ax)


def log_contour(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    x, y, f = _heights(res, 400)
    _draw_data(res, ax)
    floor = f.max() * 10.0**-LOG_DECADES
    levels = np.geomspace(max(f[f > 0].min() / 2, floor), f.max(), 14)[1:-1]
    ax.contour(x, y, np.maximum(f, floor), **({"levels": levels, "locator": LogLocator()} | style))
    _label(res, ax)


def surface(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    if ax.name != "3d":
        raise ValueError('A surface needs axes made with projection="3d"; or leave ax out.')
    x, y, f = _heights(res, 100)
    ax.plot_surface(x, y, f, **({"cmap": "viridis", "rstride": 1, "cstride": 1, "linewidth": 0} | style))
    ax.set_zlabel("density")
    _label(res, ax)


def mesh(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    """The mesh's edges; in three dimensions, as seen along the third axis."""
    corners = res.simplices.shape[1]
    edges = np.unique(
        np.sort(res.simplices[:, np.argwhere(np.tri(corners, k=-1))], axis=2).reshape(-1, 2), axis=0
    )
    lines = np.pad(res.knots[edges], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, res.ndim)
    _draw_data(res, ax)
    ax.plot(lines[:, 0], lines[:, 1], **({"linewidth": 0.5} | style))
    _label(res, ax)


def _windows(res: "KDEConvexResults") -> list[tuple[float, float]]:
    """On the first two axes, the support with a margin, cut where a few points lie far beyond the rest."""
    limits = []
    for axis, knots in zip(map(res._estimate.points.column, (0, 1)), res.knots.T, strict=False):
        low, high = (knots.min(), knots.max()) if window(axis) == axis.extent[0] else window(axis)
        limits.append((low - 0.03 * (high - low), high + 0.03 * (high - low)))
    return limits


def _heights(res: "KDEConvexResults", side: int) -> tuple[Floats, Floats, Floats]:
    x, y = np.meshgrid(*(np.linspace(low, high, side) for low, high in _windows(res)))
    return x, y, res.pdf(np.dstack((x, y, *(np.full(x.shape, value) for value in res.mean()[2:]))))


def _draw_data(res: "KDEConvexResults", ax: Any) -> None:
    if not ax.has_data():
        points = res._estimate.points.distinct[0]
        shown = points[:: len(points) // MOST_POINTS + 1]
        ax.plot(shown[:, 0], shown[:, 1], ".", color=DATA_COLOUR, markersize=2.5, alpha=0.6, zorder=0)


def _label(res: "KDEConvexResults", ax: Any) -> None:
    names, (horizontal, vertical) = res.model.endog_names, _windows(res)
    ax.set(xlim=horizontal, ylim=vertical)
    name_axes(ax, *names[:2])


KINDS = {"contour": contour, "logcontour": log_contour, "surface": surface, "mesh": mesh, "path": path}
