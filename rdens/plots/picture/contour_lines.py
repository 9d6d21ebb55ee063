"""A density in the plane: its contours, and the edge of its support."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats
from rdens.plots.layout.contours import CONTENTS, Views, edge_of, lattice, region_heights, round_heights
from rdens.plots.picture.axes import view_of
from rdens.plots.picture.canvas import Canvas, Style, limits_kept, percent

EDGE_STEPS = 30  # points on each side of the edge, which bends on a logarithmic axis
LABEL_SIZE = 8


def plane_views(canvas: Canvas, quantiles: Sequence[Floats]) -> Views:
    """Choose both scales and frame the axes, for data with these quantiles on each axis."""
    across, up = (view_of(canvas, axis, values) for axis, values in zip("xy", quantiles, strict=True))
    canvas.ax.update_datalim([(across.low, up.low), (across.high, up.high)])
    canvas.ax.autoscale_view()
    return across, up


def draw_contours(
    ax: Any, law: Law, views: Views, style: Style, contents: Floats = CONTENTS, decades: float | None = None
) -> None:
    """Contours around the highest-density regions, each labelled with its probability.

    With `levels` in the style, or evenly spaced over some `decades` below the peak, the labels are densities.
    """
    x, y, f = lattice(law, views, ax.bbox.size.max())
    names = None
    if decades is not None:
        style = {"levels": round_heights(f, decades)} | style
    elif "levels" not in style:
        names = {height: percent(mass) for height, mass in region_heights(law, x, y, f, contents).items()}
        style = {"levels": list(names)} | style
    if not {"colors", "cmap"} & set(style):
        drawn = sum(hasattr(artist, "levels") for artist in ax.collections)  # each set gets its own colour
        style = {"colors": style.get("color", f"C{drawn}")} | style
    style = {"linewidths": 1.2} | {key: value for key, value in style.items() if key != "color"}
    if (edge := edge_of(law)) is not None:
        f = np.ma.masked_where((f == 0) & ~_inside(edge, x, y), f)
        _draw_edge(ax, edge, style.get("colors"))
    if np.size(style["levels"]):
        _draw_labelled(ax, x, y, f, style, names)


def _draw_labelled(
    ax: Any, x: Floats, y: Floats, f: Floats, style: Style, names: dict[float, str] | None
) -> None:
    with limits_kept(ax):
        contours = ax.contour(x, y, f, **style)
    contours.sticky_edges.x.clear()
    contours.sticky_edges.y.clear()
    ax.autoscale_view(tight=False)  # the labels are placed for the limits that the picture will have
    for label in ax.clabel(contours, fmt=names or "%.2g", fontsize=LABEL_SIZE, inline_spacing=2):
        label.set_path_effects([withStroke(linewidth=2.5, foreground="w")])  # to be read over the dots


def _inside(edge: Floats, x: Floats, y: Floats) -> Any:
    points, sizes = np.dstack(np.meshgrid(x, y)).reshape(-1, 2), np.ptp(edge, axis=0)
    # Shrunk a little, so that a point on the edge that rounding gave no density counts as outside.
    polygon = Path((edge - edge.mean(axis=0)) / sizes * (1 - 1e-6))
    return polygon.contains_points((points - edge.mean(axis=0)) / sizes).reshape(y.size, x.size)


def _draw_edge(ax: Any, edge: Floats, colours: Any) -> None:
    steps = np.linspace(edge, np.roll(edge, -1, axis=0), EDGE_STEPS, axis=1).reshape(-1, 2)
    with limits_kept(ax):
        ax.plot(*steps.T, ":", color=colours if isinstance(colours, str) else "0.3", lw=0.9)
