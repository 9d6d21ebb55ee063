"""The axes that a picture goes on, with what the user asked of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt

DATA_COLOUR, BAR_COLOUR, NOTE_COLOUR = "0.4", "0.86", "0.25"
PANEL_INCHES = 1.7  # the side of a panel in a pairs plot, which leaves room for three tick labels

Style = dict[str, Any]  # matplotlib's keywords


@dataclass(frozen=True)
class Canvas:
    """`style` is for the main line, and `log` names the logarithmic axes, or is None to have them chosen.

    `blank` axes had nothing on them when the picture began. Only those get the data, and a choice of scale.
    """

    ax: Any
    log: str | None
    style: Style
    blank: bool

    @classmethod
    def on(cls, ax: Any, log: str | None, style: Style, ndim: int = 1) -> "Canvas":
        """The canvas on `ax`, or on a new figure that suits this many dimensions."""
        if log not in (None, "", "x", "y", "xy"):
            raise ValueError(f'log must be "x", "y", "xy", "" for neither, or None to choose; got {log!r}.')
        if ax is None and ndim > 2:
            ax = new_axes(size=1.5 + PANEL_INCHES * ndim)
        elif ax is None:  # fixed margins: a layout engine would double the cost of drawing
            ax = plt.figure().add_subplot()
            ax.figure.subplots_adjust(left=0.15, right=0.96, bottom=0.12, top=0.92)
        return cls(ax, log, style, not ax.has_data())

    def wants_log(self, axis: str) -> bool | None:
        """Whether to make the axis "x" or "y" logarithmic. None leaves that to the data."""
        ax = self.ax
        if getattr(ax, f"get_{axis}scale")() != "linear":
            return False
        if self.log is not None:
            return axis in self.log
        shared = len(getattr(ax, f"get_shared_{axis}_axes")().get_siblings(ax)) > 1
        untouched = self.blank and not shared and getattr(ax, f"get_autoscale{axis}_on")()
        return None if untouched else False

    def explain(self, place: str = "best") -> None:
        """A legend of everything that has a label."""
        for text in self.ax.legend(loc=place, fontsize="small").texts:
            if text.get_text() != self.style.get("label"):
                text.set_parse_math(False)


def new_axes(projection: str | None = None, size: float | None = None) -> Any:
    """Axes on a figure of their own, which is a square of `size` inches if that is given."""
    figure = plt.figure(layout="constrained", figsize=None if size is None else (size, size))
    return figure.add_subplot(projection=projection)


def name_axes(ax: Any, horizontal: str, vertical: str) -> None:
    """Users' names are text, never mathtext."""
    ax.set_xlabel(horizontal, parse_math=False)
    ax.set_ylabel(vertical, parse_math=False)


def note(ax: Any, text: str, x: float, y: float, color: Any = NOTE_COLOUR) -> None:
    """A remark inside the axes, at these shares of their width and height, that extends toward the middle."""
    remark = getattr(ax, "text2D", ax.text)(x, y, text, transform=ax.transAxes, zorder=5)
    remark.set(ha="left" if x < 0.5 else "right", va="bottom" if y < 0.5 else "top", in_layout=False)
    remark.set(fontsize="small", color=color, bbox={"fc": "w", "ec": "none", "alpha": 0.7, "pad": 1})


def percent(share: float) -> str:
    return f"{100 * share:.0f}%" if share >= 0.1 else f"{100 * share:.2g}%"


@contextmanager
def limits_kept(ax: Any) -> Iterator[None]:
    """What is drawn within this does not widen the axes, which still grow to fit what the user adds."""
    before = ax.dataLim.get_points().copy()
    yield
    ax.dataLim.set_points(before)
