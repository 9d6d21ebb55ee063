"""Drawing one-dimensional data: bars, a rug, steps, and a mark for what is out of view."""

from typing import Any, Final

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch

from rdens.numerics.arrays import Floats, Indices
from rdens.plots.layout.histogram import LineData
from rdens.plots.layout.view import View
from rdens.plots.picture.canvas import BAR_COLOUR, DATA_COLOUR, note, percent

MOST_POINTS = 4000  # more marks than this only blacken the page
UPWARD_TICK: Final = 2  # matplotlib's marker
NOTE_HEIGHT = 0.4  # of the axes: above a density's tails, and below its legend
RUG_HEIGHT = 0.03  # of the axes: it fits in the margin of 0.045 that matplotlib leaves under a density


def draw_histogram(ax: Any, data: LineData, view: View, **style: Any) -> Floats:
    """Draw the bars and the rug, and return the bars' heights."""
    heights, edges = data.bars(view)
    draw_bars(ax, heights, edges, **({"label": f"from {data.name}" if data.censored else "data"} | style))
    if data.data.exact and data.data.reduced is None:
        points = data.points.distinct[0]
        _draw_rug(ax, points[view.holds(points)], style.get("color", DATA_COLOUR))
    return heights


def draw_steps(ax: Any, data: LineData, *, survival: bool = False, **style: Any) -> None:
    """Draw the data's own distribution function, or its complement."""
    x, levels = data.corners
    shown = thinned(x.size)
    heights = (1 - levels[shown] if survival else levels[shown]).round(12)
    style = {"color": DATA_COLOUR, "label": data.name if data.censored else "data"} | style
    ax.add_artist(Line2D(x[shown], heights, lw=1, zorder=1.5, **style))


def mark_hidden(ax: Any, data: LineData, view: View, height: float = NOTE_HEIGHT, **style: Any) -> None:
    """Say how much of the data lies beyond each end of the picture, at this share of its height."""
    (low, high), (below, above) = data.hidden(view)
    if below:
        note(ax, f"← {_amount(data, below)} below {_short(low, view)}", 0.01, height, **style)
    if above:
        note(ax, f"{_amount(data, above)} above {_short(high, view)} →", 0.99, height, **style)


def draw_bars(ax: Any, heights: Floats, edges: Floats, label: str | None, color: Any = BAR_COLOUR) -> None:
    ax.add_artist(StepPatch(heights, edges, fill=True, fc=color, lw=0, zorder=0, label=label))
    ax.update_datalim([(edges[0], 1), (edges[-1], 1)], updatey=False)


def thinned(count: int) -> Indices:
    """Indices of at most a few thousand points, denser in the tails."""
    if count <= MOST_POINTS:
        return np.arange(count)
    return np.unique(np.round((count - 1) * np.sin(np.linspace(0, np.pi / 2, MOST_POINTS)) ** 2).astype(int))


def _draw_rug(ax: Any, points: Floats, color: Any) -> None:
    x, length = points[thinned(points.size)], RUG_HEIGHT * ax.bbox.height * 72 / ax.figure.dpi
    rug = Line2D(x, np.zeros(x.size), ls="", marker=UPWARD_TICK, ms=length, mew=0.6, color=color, alpha=0.6)
    rug.set(transform=ax.get_xaxis_transform(), zorder=1)
    ax.add_artist(rug)


def _short(value: float, view: View) -> str:
    """Just enough digits to find the value in the view."""
    digits = 3 + int(np.log10(max(abs(value) / (view.high - view.low), 1)))
    return f"{float(f'{value:.{digits}g}'):.{max(digits, 6)}g}"


def _amount(shown: LineData, share: float) -> str:
    data = shown.data
    if data.exact and data.reduced is None and (data.counted or data.weighted[1] is None):
        count = round(share * data.nobs)
        return f"{count:,} value{'s' * (count != 1)}"
    return percent(shown.share * share)
