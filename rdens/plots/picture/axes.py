"""Giving axes the scales that suit their data, unless the user has settled them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import ticker

from rdens.numerics.arrays import Floats
from rdens.plots.layout.view import View, Warp, choose_view, choose_warp
from rdens.plots.picture.canvas import Canvas

TICK_GAP = 0.11  # the least share of an axis between two labels such as -1000
MOST_STEPS = 6  # between ticks on a plain axis: their labels take most of the time that a picture costs
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def view_of(
    canvas: Canvas, axis: str, quantiles: Floats, *, musts: Iterable[float] = (), **reach: Iterable[float]
) -> View:
    """Set the scale of the axis "x" or "y", and return what `choose_view` shows on it."""
    line, wanted = getattr(canvas.ax, f"{axis}axis"), canvas.wants_log(axis)
    if wanted is False:
        given = line.get_transform()
        warp = Warp(line.get_scale(), given.transform, given.inverted().transform)
    else:
        warp = choose_warp(np.unique([*quantiles, *musts]), forced=bool(wanted))
    view = choose_view(quantiles, warp, musts=musts, **reach)
    if wanted is not False and view.warped:
        options = {"linear_width": warp.width} if warp.name == "asinh" else {}
        getattr(canvas.ax, f"set_{axis}scale")(warp.name, **options)
        _label_decades(line, view)
    _fewer_ticks(canvas, line)
    return view


def log_heights(canvas: Canvas, view: View) -> None:
    """Make the vertical axis logarithmic if that was asked for, or if the tails would lie flat on it."""
    wanted = canvas.wants_log("y")
    if view.heavy if wanted is None else wanted:
        canvas.ax.set_yscale("log")
        canvas.ax.yaxis.set_minor_locator(ticker.NullLocator())
    _fewer_ticks(canvas, canvas.ax.yaxis)


def _fewer_ticks(canvas: Canvas, line: Any) -> None:
    if canvas.blank and isinstance(locator := line.get_major_locator(), ticker.AutoLocator):
        locator.set_params(nbins=MOST_STEPS, min_n_ticks=3)


def _label_decades(line: Any, view: View) -> None:
    """Labels at 0 and at the powers of ten that leave each other room."""
    sizes = np.abs(view.even(1000))
    powers = np.log10([sizes[sizes > 0].min(), sizes.max()])
    if np.ptp(powers) < 2:  # too short for that; matplotlib labels the multiples too
        return
    decades = 10.0 ** np.arange(np.floor(powers[0]), np.ceil(powers[1]) + 1)
    gap = TICK_GAP * view.length((view.low, view.high))
    ticks = [decades[0] if line.get_scale() == "log" else 0.0]
    for decade in decades:
        if view.length((ticks[-1], decade)) >= gap:
            ticks.append(decade)
    line.set_major_locator(ticker.FixedLocator(np.union1d(ticks, np.negative(ticks)).tolist()))
    line.set_major_formatter(_decade)
    line.set_minor_locator(ticker.NullLocator())


def _decade(x: float, _position: Any = None) -> str:
    """A plain number, or a power of ten where that is shorter."""
    power = np.log10(abs(x) or 1.0)
    plain = abs(power) < 3.5 or abs(power - round(power)) > 1e-9
    size = f"{abs(x):g}" if plain else "10" + str(round(power)).translate(SUPERSCRIPTS)
    return ticker.Formatter.fix_minus("-" + size if x < 0 else size)
