"""Pictures of the convex problem behind a one-dimensional fit. They are drawn on the scale of the fit."""

from typing import Any

import numpy as np

from rdens.numerics.arrays import Floats
from rdens.plots.layout.view import NEARBY
from rdens.plots.line_data import thinned
from rdens.plots.picture.canvas import DATA_COLOUR, Canvas, Style, name_axes
from rdens.plots.picture.curve import draw_line

NEGLIGIBLE = 1e-9  # of the density's peak: below it the transform is so large that it would flatten the rest
MOST_EXCESS = 60  # scores further above the best than this would flatten the part of a path that matters


def transform(res: Any, canvas: Canvas) -> None:
    fit, family = res._fit, res._problem.family
    marker = {}
    if fit.u.size < len(fit.space.nodes):  # steps
        x, f = fit.space.curve(res._estimate.scaled_law)
        g = family.inverse_link(f)
    else:
        shown = fit.space.shown(fit)
        x, g = fit.space.nodes[shown], fit.space.transform(fit, family)[shown]
        marker = {"marker": "o", "markersize": 4} if fit.space.scope == "exact" else {}
    highest = family.inverse_link(np.array([NEGLIGIBLE * np.exp(fit.log_density().max())]))[0]
    _draw_near_data(res, canvas.ax, x, g, marker | canvas.style, highest)
    name_axes(canvas.ax, _scaled_name(res), "transform g")


def certificate(res: Any, canvas: Canvas) -> None:
    ax, term = canvas.ax, res.regularizer.terms()[-1]
    wall = res.lam if term.p == 1 else None
    if wall is not None and term.order == 1:
        _string_in_tube(res, canvas, wall)
        return
    nodes, multipliers = res.certificate.nodes, res.certificate.multipliers
    shown = thinned(nodes.size)
    ax.axhline(wall or 0, color=DATA_COLOUR, lw=0.8, label="limits, ±lam" if wall else None)
    if wall:
        ax.axhline(-wall, color=DATA_COLOUR, lw=0.8)
    _draw_near_data(res, ax, nodes[shown], multipliers[shown], canvas.style)
    if exact := res._fit.space.scope == "exact":
        knots = res._fit.space.nodes
        draw_line(ax, knots, 0 * knots, {"ls": "", "marker": "o", "color": "C3", "ms": 4, "label": "knots"})
    if exact or wall:
        canvas.explain()
    name_axes(ax, _scaled_name(res), "dual variable h")


def path(res: Any, canvas: Canvas) -> None:
    if res._fit.path is None:
        raise ValueError("There is no path: lam is chosen only for a Penalty with neither lam nor budget.")
    ax, (lams, _, scores) = canvas.ax, res._fit.path.T
    excess = scores - scores.min()
    ax.semilogx(lams, excess, **({"marker": "o", "markersize": 4, "label": "fits tried"} | canvas.style))
    ax.axvline(res.lam, color="C3", lw=1, label=f"chosen: {res.lam:.3g}")
    top = min(1.05 * excess[np.isfinite(excess)].max(), MOST_EXCESS) + 1
    if (higher := excess > top).any():
        ax.plot(lams[higher], np.full(higher.sum(), 0.98 * top), "^", color=DATA_COLOUR, label="higher still")
    ax.set(ylim=(-0.04 * top, top), xlabel="lam", ylabel="score above the best")
    canvas.explain()


def _string_in_tube(res: Any, canvas: Canvas, lam: float) -> None:
    ax, knots = canvas.ax, res._fit.space.nodes
    points, weights = res._problem.sample.distinct
    shown = thinned(points.size)
    x, levels = np.r_[knots[0], points[shown], knots[-1]], np.r_[0.0, weights.cumsum()[shown], 1.0]
    tube = {"step": "post", "facecolor": "0.9", "edgecolor": DATA_COLOUR, "lw": 0.7}
    ax.fill_between(x, levels - lam, levels + lam, label=f"tube of {lam:.3g}", **tube)
    ax.plot(knots, res._estimate.scaled_law.cdf(knots), **({"label": "taut string"} | canvas.style))
    canvas.explain("upper left")
    name_axes(ax, _scaled_name(res), "distribution function")


def _draw_near_data(res: Any, ax: Any, x: Floats, y: Floats, style: Style, highest: float = np.inf) -> None:
    """Draw the whole line, but frame only its part near the data and below `highest`."""
    least, greatest = res._statement.scaled.extent[0]
    reach = NEARBY * (greatest - least)
    ends = x[[0, -1]].clip(least - reach, greatest + reach)
    seen = np.r_[np.interp(ends, x, y), y[(x >= ends[0]) & (x <= ends[1])]]
    seen = seen[np.isfinite(seen) & (seen <= highest)]
    draw_line(ax, x, y, style)
    ax.update_datalim([(ends[0], seen.min()), (ends[1], seen.max())])
    ax.autoscale_view()


def _scaled_name(res: Any) -> str:
    return res._names[0] + (f", transformed to the {res.scale} scale" if res.scale else "")


KINDS = {"transform": transform, "certificate": certificate, "path": path}
