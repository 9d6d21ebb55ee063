"""The package's pictures as plain layers, which R draws with its own graphics or with ggplot2.

A picture is composed on a matplotlib figure that is never rendered, and then read off its axes. So both
languages make the same choices of bars, limits, levels and marks.
"""

import re
from collections.abc import Iterator
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib import colors, markers
from matplotlib.collections import Collection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from rdens.numerics.arrays import Floats

Layer = dict[str, Any]

SERIES = {
    colors.to_hex(colour): k + 1 for k, colour in enumerate(colors.TABLEAU_COLORS)
}  # R's `col` picks these
LINE_TYPES = {"-": "solid", "--": "dashed", ":": "dotted", "-.": "dotdash"}
ALIGNMENTS = {"left": 0.0, "bottom": 0.0, "baseline": 0.0, "right": 1.0, "top": 1.0}
IN_ASCII = str.maketrans({"→": "->", "←": "<-", "↑": "^", "±": "+/-", "\N{MINUS SIGN}": "-"})  # for pdf()
LINE_POINTS, MARKER_POINTS = 1.2, 4.5  # the sizes that look like R's lwd = 1 and cex = 1
CORNERS = {
    "topright": (1, 1),
    "topleft": (0, 1),
    "top": (0.5, 1),
    "bottomright": (1, 0),
    "bottomleft": (0, 0),
}
LEGEND_SIDE = 0.35  # the share of each axis that a legend covers


def panels_of(plot: Any, log: str | None, xlim: Any, ylim: Any, over: bool) -> list[dict[str, Any]]:
    """What `plot(ax=, log=)` draws. `over` leaves out the data, for a picture that goes over another."""
    host = Figure().add_subplot()
    if over:
        host.plot([], [])
        host.set_prop_cycle(None)
        host.set(**{f"{axis}scale": "log" for axis in log or ""})
    host.set(**{name: tuple(ends) for name, ends in (("xlim", xlim), ("ylim", ylim)) if ends is not None})
    plot(ax=host, log=log)
    panels = host.child_axes or [host]
    if all(line.get_scale() in ("linear", "log") for ax in panels for line in (ax.xaxis, ax.yaxis)):
        return [_panel(ax, host if ax is panels[0] else ax) for ax in panels]
    if log:
        raise ValueError(
            "A logarithmic axis needs positive values, and some of these are not; leave out log."
        )
    return panels_of(plot, "", xlim, ylim, over)  # R has no asinh axis


def _panel(ax: Any, explained: Any) -> dict[str, Any]:
    xlim, ylim = ax.get_xlim(), ax.get_ylim()
    artists = sorted([*ax.patches, *ax.collections, *ax.lines, *ax.texts], key=lambda artist: artist.zorder)
    legend = explained.get_legend()
    keys = zip(legend.legend_handles, legend.texts, strict=True) if legend else ()
    return {
        "xlim": xlim,
        "ylim": ylim,
        "xlab": ax.get_xlabel(),
        "ylab": ax.get_ylabel(),
        "log": "x" * (ax.get_xscale() == "log") + "y" * (ax.get_yscale() == "log"),
        "layers": [layer for artist in artists for layer in _layers(artist, ax)],
        "legend": [_key(handle, text.get_text()) for handle, text in keys],
        "corner": _emptiest_corner(ax) if legend else None,
    }


@singledispatch
def _layers(artist: Any, ax: Any) -> Iterator[Layer]:
    raise NotImplementedError(f"R cannot draw a {type(artist).__name__}.")


@_layers.register
def _(artist: Line2D, ax: Any) -> Iterator[Layer]:
    points, look = _in_data(artist, np.asarray(artist.get_path().vertices), ax), _line_look(artist)
    if len(points) and artist.get_linestyle() in LINE_TYPES:
        yield _layer("path", points, look)
    if artist.get_marker() == markers.TICKUP:
        yield _layer("rug", points, look | {"lwd": 0.5})
    elif len(points) and artist.get_marker() != "None":
        marked = points[artist.get_markevery() or slice(None)]  # type: ignore[index]
        yield _layer("points", marked, look | {"cex": artist.get_markersize() / MARKER_POINTS})


@_layers.register
def _(artist: Patch, ax: Any) -> Iterator[Layer]:
    corners = _in_data(artist, np.asarray(artist.get_path().vertices), ax)
    yield _layer("polygon", _within_reach(corners, ax), _look(artist.get_facecolor()))


@_layers.register
def _(artist: PathCollection, ax: Any) -> Iterator[Layer]:
    points = np.asarray(artist.get_offsets())
    sizes = np.broadcast_to(np.sqrt(artist.get_sizes()) / MARKER_POINTS, len(points))
    shades, groups = np.unique(
        np.broadcast_to(artist.get_facecolor(), (len(points), 4)), axis=0, return_inverse=True
    )
    for k, shade in enumerate(shades):
        yield _layer(
            "points", points[groups.ravel() == k], _look(shade) | {"cex": sizes[groups.ravel() == k]}
        )


@_layers.register
def _(artist: Collection, ax: Any) -> Iterator[Layer]:
    """A shaded band, or the lines of a set of contours."""
    fills, edges = np.asarray(artist.get_facecolor()), np.asarray(artist.get_edgecolor())
    for k, path in enumerate(artist.get_paths()):
        points = _in_data(artist, np.asarray(path.vertices), ax)
        if fills.size:
            yield _layer("polygon", _within_reach(points, ax), _look(fills[0]))
        elif len(points):
            starts: Any = [] if path.codes is None else np.flatnonzero(path.codes == path.MOVETO)[1:]
            pieces = np.insert(points, starts, np.nan, axis=0)
            yield _layer("path", pieces, _look(edges[k % len(edges)]) | {"lty": "solid", "lwd": 1.0})


@_layers.register
def _(artist: Text, ax: Any) -> Iterator[Layer]:
    sides = artist.get_horizontalalignment(), artist.get_verticalalignment()
    yield _layer(
        "text", _in_data(artist, np.array([artist.get_position()], float), ax), _look(artist.get_color())
    ) | {
        "label": _in_r_words(artist.get_text()),
        "adj": [ALIGNMENTS.get(side, 0.5) for side in sides],
        "angle": artist.get_rotation(),
    }


def _layer(geom: str, points: Floats, look: Layer) -> Layer:
    return {"geom": geom, "x": points[:, 0].copy(), "y": points[:, 1].copy(), **look}


def _look(colour: Any, alpha: float | None = None) -> Layer:
    name = colors.to_hex(colour)
    return {"colour": name, "alpha": colors.to_rgba(colour, alpha)[3], "series": SERIES.get(name, 0)}


def _line_look(line: Line2D) -> Layer:
    stroke = {
        "lty": LINE_TYPES.get(str(line.get_linestyle()), "blank"),
        "lwd": line.get_linewidth() / LINE_POINTS,
    }
    return _look(line.get_color(), line.get_alpha()) | stroke


def _key(handle: Any, label: str) -> Layer:
    """An entry of the legend."""
    if not isinstance(handle, Line2D):
        return {"label": _in_r_words(label), "geom": "polygon", **_look(np.ravel(handle.get_facecolor()))}
    geom = "path" if handle.get_marker() == "None" else "points"
    return {"label": _in_r_words(label), "geom": geom, **_line_look(handle)}


def _in_r_words(text: str) -> str:
    """R counts from 1."""
    return re.sub(r"^component (\d+)", lambda match: f"component {int(match[1]) + 1}", text).translate(
        IN_ASCII
    )


def _in_data(artist: Any, points: Floats, ax: Any) -> Floats:
    """Marks may be placed by their share of the axes."""
    return (artist.get_transform() - ax.transData).transform(points)


def _within_reach(corners: Floats, ax: Any) -> Floats:
    """A polygon's base at 0 has no place on a logarithmic axis, so it goes to the axes' foot."""
    return np.column_stack((corners[:, 0], corners[:, 1].clip(*sorted(ax.get_ylim()))))


def _emptiest_corner(ax: Any) -> str:
    curves = [line.get_xydata() for line in ax.lines if line.get_transform() == ax.transData]
    places = (ax.transData - ax.transAxes).transform(np.concatenate([np.empty((0, 2)), *curves]))
    free = [name for name in CORNERS if name.startswith("top") or not ax.patches]  # bars stand on the bottom
    return min(free, key=lambda name: (np.abs(places - CORNERS[name]) < LEGEND_SIDE).all(axis=1).sum())
