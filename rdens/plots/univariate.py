"""A one-dimensional fit beside its data: the density, distribution, survival and hazard functions."""

from typing import Any

import numpy as np

from rdens.data.interval_sample import IntervalSample
from rdens.laws.law import CURVE_POINTS
from rdens.numerics.arrays import Floats
from rdens.plots.layout.histogram import UNSEEN, LineData
from rdens.plots.layout.view import View
from rdens.plots.line_data import draw_bars, draw_histogram, draw_steps, mark_hidden
from rdens.plots.picture.axes import log_heights
from rdens.plots.picture.canvas import Canvas, limits_kept, name_axes
from rdens.plots.picture.curve import (
    NO_BARS,
    draw_atoms,
    draw_curve,
    draw_line,
    frame,
    frame_heights,
    line_view,
)

BAND_POINTS = 150  # a band is smoother than its curve, and each of its points may cost a refit's evaluation
AT_RISK = 5  # a hazard is drawn while this many observations remain; it is unbounded at a fit's end
HAZARD_WIDENING = 2.0  # rates in the tail rest on few events, so their bars are wider


def density(res: Any, canvas: Canvas, level: float | None = None) -> None:
    ax, data = canvas.ax, data_of(res, with_atoms=False)
    view = view_for(res, canvas, data)
    log_heights(canvas, view)
    bars = draw_data(canvas, data, view)
    x, f = draw_curve(ax, res._law, res._curve(), view, {"label": "fit"} | canvas.style)
    band = 0.0 if level is None else _draw_band(res, ax, _band_points(res, view), level, "pdf")
    frame_heights(canvas, view, x, f, bars, band)
    if draw_atoms(ax, res._law) or level is not None or data.censored:
        canvas.explain()
    name_axes(ax, res._names[0], "density")


def cdf(res: Any, canvas: Canvas, level: float | None = None) -> None:
    _probability(res, canvas, level, "cdf")
    canvas.explain("lower right")
    name_axes(canvas.ax, res._names[0], "distribution function")


def sf(res: Any, canvas: Canvas, level: float | None = None) -> None:
    _probability(res, canvas, level, "sf")
    canvas.explain("lower left" if canvas.ax.get_yscale() == "log" else "upper right")
    name_axes(canvas.ax, res._names[0], "survival function")


def hazard(res: Any, canvas: Canvas) -> None:
    """The bars are the constant rates that would carry the data's survival function across each bin."""
    ax, data = canvas.ax, data_of(res, with_atoms=False)
    view = view_for(res, canvas, data)
    if view.warped or canvas.log:
        log_heights(canvas, view)
    least = min(AT_RISK / data.data.effective_size, 0.25)
    rates = NO_BARS
    if canvas.blank:
        edges = data.edges(view, HAZARD_WIDENING)
        values, masses = res._law.atoms
        left = data.share * (1 - data.cdf(edges)) + (values > edges[:, None]) @ masses
        kept = left >= least / 2
        if kept.sum() > 1:
            rates, step = -np.diff(np.log(left[kept])) / np.diff(edges[kept]), getattr(res, "step", 0)
            rates = -np.expm1(-rates * step) if step else rates
            draw_bars(ax, rates, edges[kept], "rates in the data")
    last = _last_at_risk(data, least)
    x = (
        res._law.jumps()
        if res._law.is_discrete
        else np.unique([*res.support, *view.even(CURVE_POINTS), last])
    )
    x = x[view.holds(x)]
    x = x[is_followed] if (is_followed := (x <= last) & (res.sf(x) >= least)).any() else x
    fitted = res.hazard(x)
    draw_line(ax, x, fitted, {"label": "fit"} | canvas.style)
    frame_heights(canvas, view, x, fitted, rates)
    canvas.explain()
    name_axes(ax, res._names[0], "hazard")


def _last_at_risk(data: LineData, share: float) -> float:
    """The last point at which this share of the rows is still followed. A censored row leaves at its time."""
    if not isinstance(data.data, IntervalSample):
        return float(data.quantiles[-1])
    lower, upper, weights = data.data.spans
    exits = np.where(upper == np.inf, lower, upper)
    order = np.argsort(-exits)
    return float(exits[order[weights[order].cumsum().searchsorted(share - UNSEEN)]])


def data_of(res: Any, *, with_atoms: bool) -> LineData:
    """The data of a fit or a mixture, with or without the rows that were set aside as atoms."""
    statement = res._estimate.asked
    data = statement.data if with_atoms else statement.continuous
    if not data.exact and data.empirical_name == "histogram":
        data = data.within(statement.bounds)  # an open bin that a bound closes can be drawn
    share = 1.0 if with_atoms else 1 - statement.atom_masses.sum()
    return LineData(data, data.points() if data.exact else res._estimate.points, share)


def view_for(res: Any, canvas: Canvas, data: LineData) -> View:
    bounds = [end for end in res._estimate.statement.support[0] if end is not None]
    return line_view(canvas, res._law, data.quantiles, bounds)


def draw_data(canvas: Canvas, data: LineData, view: View) -> Floats:
    """On blank axes, draw the histogram and mark what it leaves out. Returns the heights of its bars."""
    if not canvas.blank:
        return NO_BARS
    mark_hidden(canvas.ax, data, view)
    return draw_histogram(canvas.ax, data, view)


def draw_probability(ax: Any, res: Any, view: View, name: str, style: dict[str, Any]) -> float:
    """Draw the fit's "cdf" or "sf", with its jumps. Returns its least value in view."""
    jumps = res._law.jumps()
    x = np.unique(np.r_[res.support, view.even(CURVE_POINTS), jumps, np.nextafter(jumps, -np.inf)])
    fitted = getattr(res, name)(x)
    draw_line(ax, x, fitted, style)
    frame(ax, view, 0.0, 1.0)
    return float(fitted[view.holds(x)].min())


def _probability(res: Any, canvas: Canvas, level: float | None, name: str) -> None:
    """The fit's "cdf" or "sf" over that of the data."""
    ax, data = canvas.ax, data_of(res, with_atoms=True)
    view = view_for(res, canvas, data_of(res, with_atoms=False) if res._law.atoms[0].size else data)
    if name == "sf" or canvas.log:
        log_heights(canvas, view)
    if canvas.blank:
        draw_steps(ax, data, survival=name == "sf")
        if view.cropped:
            mark_hidden(ax, data, view)
    least = draw_probability(ax, res, view, name, {"label": "fit"} | canvas.style)
    if level is not None:
        _draw_band(res, ax, view.even(BAND_POINTS), level, name)
    if ax.get_yscale() == "log" and canvas.blank:  # down to a third of one observation's share, at most
        ax.set_ylim(max(1 / data.data.effective_size, least) / 3, 1.5)


def _band_points(res: Any, view: View) -> Floats:
    """Points in view where the fit is positive, with both sides of its knots, at which a band can jump."""
    knots = res.knots if res.knots.size < BAND_POINTS else np.empty(0)
    sides = np.r_[np.nextafter(knots, -np.inf), np.nextafter(knots, np.inf)]
    x = np.unique(np.r_[view.even(BAND_POINTS), view.quantiles, sides])
    return x[view.holds(x) & (res.pdf(x) > 0)]


def _draw_band(res: Any, ax: Any, x: Floats, level: float, name: str) -> float:
    """Shade the pointwise intervals in the colour of the last line, and return their highest end."""
    lower, upper = res.conf_int(x, level, of=name).T
    beyond = 100 * np.max(upper, where=np.isfinite(upper), initial=lower.max())  # stands in for infinity
    shade = {"color": ax.lines[-1].get_color(), "alpha": 0.22, "lw": 0}
    with limits_kept(ax):
        ax.fill_between(
            x, lower, np.minimum(upper, beyond), label=f"{100 * level:g}% pointwise band", **shade
        )
    return float(upper.max())


KINDS = {"density": density, "cdf": cdf, "sf": sf, "hazard": hazard}
