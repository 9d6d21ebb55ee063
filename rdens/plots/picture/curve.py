"""A density on the line: its curve, its atoms, and the height of the axes."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from rdens.laws.law import CURVE_POINTS, UnivariateLaw
from rdens.numerics.arrays import Floats
from rdens.plots.layout.histogram import MOST_STEPS
from rdens.plots.layout.view import TAIL, View
from rdens.plots.picture.axes import view_of
from rdens.plots.picture.canvas import Canvas, limits_kept, note, percent

# A spike is cut where it rises to twice this many times the height that four fifths of the data lie under.
SPIKE = 4.0
BAND_ROOM = 2.0  # the axes grow to this many times the curve's peak for a band, which can be unbounded
MOST_NAMED = 4  # atoms in a legend
LEAST_PINNED = 0.02  # of probability; a shorter pin does not show
NO_BARS = np.empty(0)


def line_view(canvas: Canvas, law: UnivariateLaw, quantiles: Floats, bounds: Iterable[float]) -> View:
    """The horizontal view of a law beside data with these quantiles."""
    tails, body = law.continuous().ppf(np.array([TAIL, 1 - TAIL, 0.05, 0.95])).reshape(2, 2)
    # A bound is shown, however far from the data, where the fit carries a twentieth of its mass toward it.
    finite = [end for end in bounds if np.isfinite(end)]
    reached = [end for end in finite if end < body[0] < quantiles[0] or quantiles[-1] < body[1] < end]
    return view_of(canvas, "x", quantiles, musts=[*law.atoms[0], *reached], bounds=finite, tails=tails)


def curve_points(support: Floats, view: View) -> Floats:
    """A law's own points to draw by, with more where the view magnifies the gaps between them."""
    if not view.warped and np.ptp(support) <= 2 * (view.high - view.low):
        return support
    extra = view.even(CURVE_POINTS)
    return np.union1d(support, extra[(extra > support[0]) & (extra < support[-1])])


def draw_curve(
    ax: Any, law: UnivariateLaw, curve: tuple[Floats, Floats], view: View, style: dict[str, Any]
) -> tuple[Floats, Floats]:
    """Draw the law's `curve`, and return the points that were joined."""
    x = curve_points(curve[0], view)
    f = curve[1] if x is curve[0] else law.pdf(x)
    draw_line(ax, x, f, style)
    _draw_cells(ax, law, view)
    return x, f


def draw_line(ax: Any, x: Floats, y: Floats, style: dict[str, Any]) -> Any:
    """A line that may run far out of view, and leaves the limits alone."""
    with limits_kept(ax):
        return ax.plot(x, y, **style)[0]


def _draw_cells(ax: Any, law: UnivariateLaw, view: View) -> None:
    """On a coarse lattice, a dot at each point's probability over the step, in the last line's colour."""
    rest: Any = law.without_atoms()
    lattice = rest.recording.lattice if rest.is_discrete else None
    if lattice is not None and view.high - view.low <= MOST_STEPS * lattice.step:
        x = np.setdiff1d(rest.jumps(), law.atoms[0])
        x = x[view.holds(x)]
        ax.scatter(x, law.pmf(x) / lattice.step, 12, color=ax.lines[-1].get_color(), zorder=3)


def draw_atoms(ax: Any, law: UnivariateLaw, color: Any = "C3") -> bool:
    """A pin at each atom, whose height on the page is its probability. Returns whether there are any."""
    values, rest = law.atoms[0], cast(Any, law.without_atoms())
    if rest.is_discrete and rest.recording.lattice is None:  # a table of levels, which no cells can show
        values = law.jumps()[law.pmf(law.jumps()) > LEAST_PINNED]
    masses = law.pmf(values)
    for value, mass, rank in zip(values, masses, np.argsort(-masses).argsort(), strict=True):
        label = f"{percent(mass)} at exactly {value:g}" if rank < MOST_NAMED else None
        pin = {"marker": "o", "markevery": [1], "lw": 2.5, "label": label}
        pin |= {"color": color, "zorder": 3, "transform": ax.get_xaxis_transform()}
        draw_line(ax, np.array([value, value]), 0.045 + 0.91 * np.array([0, mass]), pin)
    return bool(values.size)


def frame_heights(
    canvas: Canvas, view: View, x: Floats, y: Floats, bars: Floats = NO_BARS, band: float = 0.0
) -> None:
    """Fit the axes to the curve (x, y), the `bars` and the top of a `band`.

    A spike that would flatten the rest is cut, with a remark.
    """
    ax, seen = canvas.ax, view.holds(x) & np.isfinite(y)
    x, y = x[seen], y[seen]
    usual, tallest = np.interp(view.quantiles, x, y), bars.max(initial=0.0)
    if ax.get_yscale() != "log":
        ceiling = max(SPIKE * np.quantile(usual, 0.8), tallest) or np.inf
        top = max(y.max(), tallest, min(band, BAND_ROOM * y.max()))
        frame(ax, view, 0.0, ceiling if y.max() > 2 * ceiling else top)
    else:
        least = usual[usual > 0].min() / 2
        if tallest:  # the floor follows the fit for one or two powers of ten below the lowest bar
            least = np.clip(least, *(bars[bars > 0].min() / np.array([100, 10])))
        _frame_logarithms(canvas, view, least, 3 * max(y.max(), tallest))
    if y.max() > ax.get_ylim()[1]:
        place = (ax.transData + ax.transAxes.inverted()).transform((x[y.argmax()], y.max()))[0]
        earlier = sum(text.get_text().startswith("↑") for text in ax.texts)
        beside = place + (0.02 if place < 0.5 else -0.02)
        note(ax, f"↑ rises to {float(f'{y.max():.3g}'):g}", beside, 0.98 - 0.07 * earlier)


def frame(ax: Any, view: View, bottom: float, top: float) -> None:
    """Make room for the view, between these heights."""
    ax.update_datalim([(view.low, bottom), (view.high, top)])
    ax.autoscale_view()


def _frame_logarithms(canvas: Canvas, view: View, bottom: float, top: float) -> None:
    """Fix the limits, or a curve added later could pull them down to 1e-300. Later fits raise the top."""
    ax = canvas.ax
    fixed_here = ax.get_ylim() == tuple(ax.dataLim.intervaly)
    frame(ax, view, max(bottom, ax.get_ylim()[0]) if fixed_here else bottom, top)
    if fixed_here or (canvas.blank and ax.get_autoscaley_on()):
        ax.set_ylim(ax.dataLim.intervaly)
