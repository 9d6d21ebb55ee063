"""Two samples compared: their fits on one pair of axes, each over its own data, and their ROC curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.cbook import normalize_kwargs
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from rdens.plots.layout.view import LEVELS
from rdens.plots.line_data import NOTE_HEIGHT, draw_histogram, draw_steps, mark_hidden
from rdens.plots.picture.axes import log_heights, view_of
from rdens.plots.picture.canvas import Canvas, Style, name_axes
from rdens.plots.picture.curve import draw_atoms, draw_curve, frame_heights
from rdens.plots.univariate import data_of, draw_probability

ROC_POINTS = 201  # along each axis, so that the curve's steep start is drawn as well as its end
HEIGHTS = {"density": "density", "cdf": "distribution function", "sf": "survival function"}
FAINT = 0.2  # the opacity of bars, through which another sample's can be seen


def draw_samples(fits: Mapping[str, Any], kind: str, ax: Any, style: Style, log: str | None) -> Any:
    """The "density", "cdf" or "sf" of each labelled fit, in one colour with its data."""
    canvas = Canvas.on(ax, log, style)
    ax, samples = canvas.ax, [data_of(fit, with_atoms=kind != "density") for fit in fits.values()]
    pooled = np.quantile([data.quantiles for data in samples], LEVELS, method="nearest")
    view = view_of(canvas, "x", pooled, musts=np.concatenate([fit.atoms[0] for fit in fits.values()]))
    if kind == "density" or log:
        log_heights(canvas, view)
    for k, ((label, fit), data) in enumerate(zip(fits.items(), samples, strict=True)):
        look = {"label": label, "color": f"C{k}"} | normalize_kwargs(dict(style), Line2D)
        if kind != "density":
            draw_steps(ax, data, survival=kind == "sf", color=to_rgba(look["color"], 0.5), label=None)
            draw_probability(ax, fit, view, kind, look)
        else:
            bars = draw_histogram(ax, data, view, color=to_rgba(look["color"], FAINT), label=None)
            frame_heights(canvas, view, *draw_curve(ax, fit._law, fit._curve(), view, look), bars)
            draw_atoms(ax, fit._law, color=look["color"])
        mark_hidden(ax, data, view, height=NOTE_HEIGHT + 0.07 * k, color=look["color"])
    names = " / ".join(dict.fromkeys(fit._names[0] for fit in fits.values()))
    name_axes(ax, names, HEIGHTS[kind])
    canvas.explain()
    return ax


def draw_roc(comparison: Any, ax: Any, style: Style) -> Any:
    canvas, (first, second) = Canvas.on(ax, None, style), comparison.fits
    ax, even = canvas.ax, np.linspace(0, 1, ROC_POINTS)
    t = np.union1d(even, second.sf(first.isf(even)))
    ax.plot(np.r_[0, t], np.r_[0, comparison.roc(t)], **({"label": f"AUC {comparison.auc:.3f}"} | style))
    if canvas.blank:
        ax.plot([0, 1], [0, 1], color="0.6", linestyle=":", label="no difference")
    name_axes(ax, "false positive rate: P(y > threshold)", "true positive rate: P(x > threshold)")
    canvas.explain("lower right")
    return ax
