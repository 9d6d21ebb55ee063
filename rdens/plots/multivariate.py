"""A fit in two or more dimensions beside its data. Above two, the pictures are of its marginals."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LightSource
from scipy.spatial import ConvexHull

from rdens.data.sample import Sample
from rdens.laws.law import Law, UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.plots.layout.contours import Views, edge_of
from rdens.plots.layout.histogram import LineData
from rdens.plots.line_data import MOST_POINTS
from rdens.plots.picture.axes import log_heights, view_of
from rdens.plots.picture.canvas import DATA_COLOUR, Canvas, Style, limits_kept, name_axes, note
from rdens.plots.picture.contour_lines import draw_contours, plane_views
from rdens.plots.picture.curve import draw_curve, frame_heights
from rdens.plots.picture.pairs import DrawPanel, draw_pairs
from rdens.plots.univariate import draw_data

LOG_DECADES = 5  # below the peak, for logarithmic contours: about as far as a sample can inform
SMALLEST_DOT, DOT_AREA, LARGEST_DOT = 1.5, 6.0, 80.0  # in square points: visible, usual, and not touching
RAYS, RINGS = 160, 60  # matplotlib draws these 10,000 facets in about half a second
INWARD = 1 - 1e-7  # keeps the rim inside the support, and the middle facets from having no slope to shade
WALL_COLOUR = (0.85, 0.85, 0.85, 1.0)
LIGHT = LightSource(azdeg=200, altdeg=55)  # from above the viewer's left shoulder
SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


def contour(res: Any, canvas: Canvas, decades: float | None = None) -> None:
    def draw(axes: tuple[int, ...], panel: Canvas) -> None:
        law, sample = marginal_of(res._law, axes), columns_of(res._estimate.points, axes)
        if len(axes) == 1:
            draw_margin(panel, sample, [(cast(UnivariateLaw, law), 1.0, panel.style)])
            return
        views = views_of(panel, sample)
        if panel.blank:
            draw_dots(panel.ax, sample, views, explained=res.ndim == 2)
        draw_contours(panel.ax, law, views, panel.style, decades=decades)

    draw_marginals(canvas, res._names, draw)


def log_contour(res: Any, canvas: Canvas) -> None:
    contour(res, canvas, LOG_DECADES)


def surface(res: Any, canvas: Canvas) -> None:
    """Above two dimensions, that of the first two axes."""
    ax, sample = canvas.ax, columns_of(res._estimate.points, (0, 1))
    if ax.name != "3d":
        raise ValueError('A surface needs axes made with projection="3d"; or leave ax out.')
    plain = replace(canvas, log="")
    across, up = (view_of(plain, name, _line_data(sample, k).quantiles) for k, name in enumerate("xy"))
    _draw_surface(ax, marginal_of(res._law, (0, 1)), (across, up), canvas.style)
    _mark_hidden(ax, sample, (across, up))
    name_axes(ax, *res._names[:2])
    ax.set_zlabel("density" if res.ndim == 2 else "marginal density")


def mesh(res: Any, canvas: Canvas) -> None:
    """The mesh's edges; above two dimensions, their shadows on the first two axes."""
    ax, sample = canvas.ax, columns_of(res._estimate.points, (0, 1))
    pairs = np.argwhere(np.tri(res.simplices.shape[1], k=-1))
    edges = np.unique(np.sort(res.simplices[:, pairs], axis=2).reshape(-1, 2), axis=0)
    lines = np.pad(res.knots[edges, :2], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)
    views = views_of(replace(canvas, log=""), sample)  # the edges are straight on plain axes only
    if canvas.blank:
        draw_dots(ax, sample, views)
    with limits_kept(ax):
        ax.plot(*lines.T, **({"linewidth": 0.5} | canvas.style))
    name_axes(ax, *res._names[:2])


def draw_marginals(canvas: Canvas, names: tuple[str, ...], draw: DrawPanel) -> None:
    """Call `draw` for the plane itself, or for each panel of a pairs plot."""
    if len(names) > 2:
        draw_pairs(canvas, names, draw)
    else:
        draw((0, 1), canvas)
        name_axes(canvas.ax, *names)


def marginal_of(law: Law, axes: tuple[int, ...]) -> Law:
    return law if len(axes) == law.ndim else law.marginal(axes)


def columns_of(sample: Sample, axes: tuple[int, ...]) -> Sample:
    return replace(sample, rows=sample.rows[:, axes[0] if len(axes) == 1 else axes].copy(), names=None)


def views_of(canvas: Canvas, sample: Sample) -> Views:
    return plane_views(canvas, [_line_data(sample, axis).quantiles for axis in (0, 1)])


def draw_margin(panel: Canvas, sample: Sample, parts: list[tuple[UnivariateLaw, float, Style]]) -> None:
    """A panel on the diagonal: a histogram under some laws, each with its weight and style."""
    data = LineData(sample, sample)
    view = view_of(panel, "x", data.quantiles)
    if view.warped:
        log_heights(panel, view)
    bars = draw_data(panel, data, view)
    for law, weight, style in parts:
        x, f = draw_curve(panel.ax, law, law.curve(), view, style)
        panel.ax.lines[-1].set_ydata(weight * f)
        frame_heights(panel, view, x, weight * f, bars)


def draw_dots(
    ax: Any, sample: Sample, views: Views, *, explained: bool = True, colour_of: Any = None
) -> None:
    """The distinct points, with areas in proportion to their weights. `colour_of` maps points to colours."""
    points, weights = sample.distinct
    stride = len(points) // MOST_POINTS + 1
    remarks = [f"1 in {stride} of the points is shown"] * (stride > 1)
    areas = np.minimum(DOT_AREA / np.median(weights), LARGEST_DOT / weights.max()) * weights
    if weights.max() > 2.5 * weights.min():  # a few pairs of ties need no remark
        counted = sample.counted or sample.weighted[1] is None
        most = round(weights.max() * sample.nobs)
        remarks.append(f"dot area: count, up to {most:,}" if counted else "dot area: weight")
    shown, sizes = points[::stride], np.maximum(areas[::stride], SMALLEST_DOT)
    colours = DATA_COLOUR if colour_of is None else colour_of(shown)
    with limits_kept(ax):
        ax.scatter(*shown.T, s=sizes, c=colours, alpha=0.5, linewidths=0, zorder=0)
    if remarks and (explained or stride > 1):
        note(ax, "; ".join(remarks) if explained else f"1 in {stride} shown", 0.99, 0.01)
    _mark_hidden(ax, sample, views)


def _mark_hidden(ax: Any, sample: Sample, views: Views) -> None:
    points: Floats = sample.distinct[0]
    hidden = int(np.sum(~(views[0].holds(points[:, 0]) & views[1].holds(points[:, 1]))))
    if hidden:
        note(ax, f"{hidden:,} point{'s' * (hidden != 1)} out of view", 0.99, 0.99)


def _line_data(sample: Sample, axis: int) -> LineData:
    column = columns_of(sample, (axis,))
    return LineData(column, column)


def _draw_surface(ax: Any, law: Law, views: Views, style: Style) -> None:
    """The density as a solid: its graph, and a wall down to 0 where its support ends.

    The facets lie on rays from the middle to the rim, so that the rim is exact and the wall is upright.
    """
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


KINDS = {"contour": contour, "logcontour": log_contour, "surface": surface, "mesh": mesh}
PAIRED = ("contour", "logcontour")  # the kinds that become a pairs plot above two dimensions
