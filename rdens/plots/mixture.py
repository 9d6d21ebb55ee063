"""A mixture beside its data, with each component in a colour of its own."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from matplotlib.lines import Line2D

from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.plots import univariate
from rdens.plots.multivariate import columns_of, draw_dots, draw_margin, draw_marginals, marginal_of, views_of
from rdens.plots.picture.canvas import Canvas, Style, percent
from rdens.plots.picture.contour_lines import draw_contours
from rdens.plots.picture.curve import draw_line

CONTENTS = np.array([0.9, 0.5])  # fewer contours than for one fit, since components overlap
WHOLE: Style = {"color": "k", "lw": 1, "ls": "--", "zorder": 3, "label": "mixture"}


def density(res: Any, canvas: Canvas) -> None:
    """Each component times its weight, under their sum."""
    univariate.density(res, replace(canvas, style=canvas.style or WHOLE))
    x = canvas.ax.lines[-1].get_xdata()
    for k, (weight, part) in enumerate(zip(res.weights_, res.components, strict=True)):
        f = weight * part.pdf(x)
        nearby = np.convolve(f > 0, np.ones(3), "same") > 0  # down to 0 at its ends, but not along the axis
        draw_line(canvas.ax, x, np.where(nearby, f, np.nan), _look(k, weight))
    canvas.explain()


def contour(res: Any, canvas: Canvas) -> None:
    """Each component's own highest-density regions, over the points that it is the likeliest source of."""
    sample = res._estimate.points

    def draw(axes: tuple[int, ...], panel: Canvas) -> None:
        laws = [marginal_of(part._law, axes) for part in res.components]
        shown = columns_of(sample, axes)
        if len(axes) == 1:
            parts = zip(cast(list[UnivariateLaw], laws), res.weights_, strict=True)
            styled = [(law, share, {"color": f"C{k}"} | panel.style) for k, (law, share) in enumerate(parts)]
            whole = cast(UnivariateLaw, res._law.marginal(axes))
            draw_margin(panel, shown, [*styled, (whole, 1.0, WHOLE)])
            return
        views = views_of(panel, shown)
        if panel.blank:
            draw_dots(panel.ax, shown, views, explained=res.ndim == 2, colour_of=_colourer(res, axes))
        for k, law in enumerate(laws):
            draw_contours(panel.ax, law, views, {"color": f"C{k}"} | panel.style, contents=CONTENTS)

    draw_marginals(canvas, res._names, draw)
    handles = [Line2D([], [], **_look(k, weight)) for k, weight in enumerate(res.weights_)]
    handles += [Line2D([], [], **WHOLE)] * (res.ndim > 2)
    canvas.ax.legend(handles=handles, loc="best" if res.ndim == 2 else "upper right", fontsize="small")


def _colourer(res: Any, axes: tuple[int, ...]) -> Any:
    """A function that colours points on these axes by the component of a data row that they stand for."""
    rows = res._estimate.points.distinct[0]
    order = np.lexsort(rows[:, axes[::-1]].T)
    keys = _keys(rows[order][:, axes])
    return lambda points: [f"C{k}" for k in res.predict(rows[order[keys.searchsorted(_keys(points))]])]


def _keys(points: Floats) -> Any:
    """Complex numbers sort as rows of two do."""
    return points[:, 0] + 1j * points[:, 1]


def _look(k: int, weight: float) -> Style:
    return {"color": f"C{k}", "label": f"component {k}: {percent(weight)}"}


LINE_KINDS = univariate.KINDS | {"density": density}
PLANE_KINDS = {"contour": contour}
