"""Pictures of a fit beside its data. Each kind is a function of the results and a `Canvas`."""

from collections.abc import Callable, Mapping
from typing import Any

from rdens.numerics.checks import check_choice
from rdens.plots import diagnostics, mixture, multivariate, univariate
from rdens.plots.picture.canvas import Canvas, Style, new_axes

Kinds = Mapping[str, Callable[..., None]]

# The first kind in each table is the default.
LINE_KINDS: Kinds = univariate.KINDS | diagnostics.KINDS
PLANE_KINDS: Kinds = multivariate.KINDS | {"path": diagnostics.path}
BANDED = ("density", "cdf", "sf")


def draw(
    res: Any, kind: str | None, ax: Any, level: float | None, style: Style, log: str | None = None
) -> Any:
    """Draw a single fit, and return the axes."""
    kinds = LINE_KINDS if res.ndim == 1 else PLANE_KINDS
    kind = _named(kind, kinds)
    if level is not None and kind not in BANDED:
        raise ValueError(f"level= draws a band in one dimension, for the kinds {BANDED}; leave it out.")
    if ax is None and kind == "surface":
        ax = new_axes("3d")
    canvas = Canvas.on(ax, log, style, res.ndim if kind in multivariate.PAIRED else 1)
    kinds[kind](res, canvas, *([] if level is None else [level]))
    return canvas.ax


def draw_mixture(res: Any, kind: str | None, ax: Any, style: Style, log: str | None) -> Any:
    """Draw a mixture, and return the axes."""
    kinds: Kinds = mixture.LINE_KINDS if res.ndim == 1 else mixture.PLANE_KINDS
    kind, canvas = _named(kind, kinds), Canvas.on(ax, log, style, res.ndim)
    kinds[kind](res, canvas)
    return canvas.ax


def _named(kind: str | None, kinds: Kinds) -> str:
    kind = next(iter(kinds)) if kind is None else kind
    check_choice(kind, "kind", tuple(kinds))
    return kind
