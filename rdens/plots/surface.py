"""A density in the plane as a solid: its graph, and a wall down to 0 where its support ends."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LightSource
from scipy.spatial import ConvexHull

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats
from rdens.plots.layout.contours import Views, edge_of

RAYS, RINGS = 160, 60  # matplotlib draws these 10,000 facets in about half a second
INWARD = 1 - 1e-7  # keeps the rim inside the support, and the middle facets from having no slope to shade
WALL_COLOUR = (0.85, 0.85, 0.85, 1.0)
LIGHT = LightSource(azdeg=200, altdeg=55)  # from above the viewer's left shoulder
SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


def draw_surface(ax: Any, law: Law, views: Views, style: dict[str, Any]) -> None:
    """The facets lie on rays from the middle to the rim, so that the rim is exact and the wall is upright."""
    origin = np.array([view.low for view in views])
    sizes = np.array([view.high for view in views]) - origin
    edge = edge_of(law)
    middle = np.median(law.sample(1000, np.random.default_rng(0)), axis=0)
    corners = SQUARE if edge is None else (edge - origin) / sizes
    rim = sizes * _rim(corners, (middle - origin) / sizes)
    rings = np.sin(np.linspace(0, np.pi / 2, RINGS))  # closer toward the rim, where a fit can fall steeply
    rings = np.r_[rings, 1].clip(1 - INWARD, INWARD)
    points = middle + rings[:, None, None] * rim
    f = law.pdf(points.reshape(-1, 2)).reshape(points.shape[:2])
    f[-1] = 0.0
    tints = colormaps["viridis"](0.25 + 0.75 * f / f.max())  # shading would blacken the darkest quarter
    tints[-2] = WALL_COLOUR
    colours = {} if {"color", "cmap"} & set(style) else {"facecolors": tints}
    facets = {"rstride": 1, "cstride": 1, "linewidth": 0, "antialiased": False, "lightsource": LIGHT}
    ax.plot_surface(points[..., 0], points[..., 1], f, **(colours | facets | style))
    ax.set_zlim(0, None)
    ax.set_box_aspect(None, zoom=0.88)  # or the label of the vertical axis falls off the figure


def _rim(corners: Floats, middle: Floats) -> Floats:
    """Steps from the `middle` to where rays leave the polygon or the unit square, clockwise."""
    aims = np.r_[corners, SQUARE] - middle
    angles = np.union1d(np.arctan2(aims[:, 1], aims[:, 0]), np.linspace(-np.pi, np.pi, RAYS))[::-1]
    rays = np.column_stack((np.cos(angles), np.sin(angles)))
    sides = np.r_[ConvexHull(corners).equations, ConvexHull(SQUARE).equations]
    closeness = rays @ sides[:, :2].T / -(sides[:, :2] @ middle + sides[:, 2])
    return rays / closeness.max(axis=1, keepdims=True)
