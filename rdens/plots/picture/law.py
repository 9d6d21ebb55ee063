"""A distribution on matplotlib axes, without data. `rdens.plots.kinds` adds the data and the other kinds."""

from typing import Any, cast

from rdens.laws.law import Law, UnivariateLaw
from rdens.plots.layout.view import law_quantiles
from rdens.plots.picture.axes import log_heights
from rdens.plots.picture.canvas import Canvas, Style, name_axes
from rdens.plots.picture.contour_lines import draw_contours, plane_views
from rdens.plots.picture.curve import draw_atoms, draw_curve, frame_heights, line_view
from rdens.plots.picture.pairs import draw_pairs


def draw_density(law: Law, names: tuple[str, ...], ax: Any, style: Style, log: str | None) -> Any:
    """A curve, contours or, above two dimensions, a pairs plot of the marginals."""
    canvas = Canvas.on(ax, log, style, law.ndim)
    if law.ndim > 2:
        draw_pairs(canvas, names, lambda axes, panel: _draw(law.marginal(axes), panel))
    else:
        _draw(law, canvas)
        name_axes(canvas.ax, *(*names, "density")[:2])
    return canvas.ax


def _draw(law: Law, canvas: Canvas) -> None:
    if law.ndim == 1:
        _draw_line(cast(UnivariateLaw, law), canvas)
    else:
        quantiles = [law_quantiles(law, axis) for axis in (0, 1)]
        draw_contours(canvas.ax, law, plane_views(canvas, quantiles), canvas.style)


def _draw_line(law: UnivariateLaw, canvas: Canvas) -> None:
    view = line_view(canvas, law, law_quantiles(law.continuous()), law.ends())
    log_heights(canvas, view)
    x, f = draw_curve(canvas.ax, law, law.curve(), view, canvas.style)
    frame_heights(canvas, view, x, f)
    if draw_atoms(canvas.ax, law):
        canvas.explain()
