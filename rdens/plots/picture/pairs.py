"""A pairs plot: each axis's density on the diagonal, and the contours of each pair below it."""

from collections.abc import Callable
from typing import Any

from matplotlib import ticker

from rdens.plots.picture.canvas import Canvas, Style, name_axes

GAP = 0.1  # between panels, as a share of one
CONTOUR_ONLY = {"levels", "cmap", "colors", "linewidths", "linestyles"}  # styles that a curve does not take
SHARED = {"color", "alpha", "zorder"}  # styles that curves and contours both take

DrawPanel = Callable[[tuple[int, ...], Canvas], None]


def draw_pairs(canvas: Canvas, names: tuple[str, ...], draw: DrawPanel) -> None:
    """Call `draw` with the axes of each marginal and its panel.

    The panels are the `child_axes` of the canvas, row by row, so that a second picture can go over the first.
    """
    host, count = canvas.ax, len(names)
    cells = [(row, column) for row in range(count) for column in range(row + 1)]
    if len(host.child_axes) != len(cells):
        host.set_axis_off()
        side = 1 / (count + GAP * (count - 1))
        step = side * (1 + GAP)
        for row, column in cells:
            host.inset_axes((column * step, 1 - side - row * step, side, side))
    panels = dict(zip(cells, host.child_axes[-len(cells) :], strict=True))
    log = canvas.log and "xy"  # each variable is across in some panels and up in others
    for (row, column), panel in panels.items():
        axes = (row,) if row == column else (column, row)
        draw(axes, Canvas.on(panel, log, _style_for(canvas.style, len(axes))))
    for (row, column), panel in panels.items():
        panel.set_xlim(panels[count - 1, column].get_xlim() if column < count - 1 else panel.get_xlim())
        _label(panel, row, column, names)


def _style_for(style: Style, ndim: int) -> Style:
    if ndim == 2:
        kept = CONTOUR_ONLY | SHARED
        return {"linewidths": 0.8} | {key: value for key, value in style.items() if key in kept}
    colour = {"color": style["colors"]} if isinstance(style.get("colors"), str) else {}
    return colour | {key: value for key, value in style.items() if key not in CONTOUR_ONLY}


def _label(panel: Any, row: int, column: int, names: tuple[str, ...]) -> None:
    """Only the outer panels name their axes. The diagonal has its densities on the right."""
    last = row == len(names) - 1
    name_axes(panel, names[column] if last else "", names[row] if column == 0 < row else "")
    panel.tick_params(labelbottom=last, labelleft=column == 0, labelsize="small")
    for line in (panel.xaxis, panel.yaxis):
        if line.get_scale() == "linear":
            line.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        elif len(ticks := line.get_major_locator()()) > 5:
            line.set_major_locator(ticker.FixedLocator(ticks, nbins=len(ticks) // 2))
    if row == column:
        panel.yaxis.set_label_position("right")
        panel.tick_params(left=False, labelleft=False, right=True, labelright=True)
        panel.set_ylabel("density", fontsize="small")
