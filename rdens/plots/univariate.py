"""Pictures of a one-dimensional fit."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rdens.arrays import Floats
from rdens.data.sample import Sample
from rdens.densities.picture import draw_density, name_axes

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults

DATA_COLOUR = "0.45"
MOST_POINTS = 4000


def draw_data(sample: Sample, ax: Any) -> None:
    """A histogram and a rug, over a window that far outliers do not squeeze."""
    points, weights = sample.distinct
    low, high = window(sample)
    quartiles = sample.quantiles([0.25, 0.75])
    width = min(1.2 * (quartiles[1] - quartiles[0]), 0.3 * (high - low)) / sample.effective_size ** (1 / 3)
    step = np.median(np.diff(points))
    if points.size < 0.8 * len(sample.weighted[0]) or sample.counted:  # rounded: whole steps in each bar
        width, low = step * max(1, round(width / step)), points[points.searchsorted(low)] - step / 2
    width = max(width, (high - low) / 200)
    edges = low + width * np.arange(np.ceil((high - low) / width) + 1)
    masses = np.diff(np.r_[0.0, weights.cumsum()][points.searchsorted(edges, side="right")], prepend=0.0)
    masses[1] += weights[0] * (points[0] == edges[0])
    ax.stairs(masses[1:] / width, edges, fill=True, color="0.88", zorder=0)
    rug = points[_thinned(points.size)]
    ax.plot(rug, np.zeros(rug.size), "|", color=DATA_COLOUR, alpha=0.5, markersize=9, markeredgewidth=0.6)


def window(sample: Sample) -> tuple[float, float]:
    """The data's range, cut where a few points lie far beyond the rest."""
    least, greatest = sample.extent[0]
    low, high = sample.quantiles([0.03, 0.97])
    reach = 1.5 * (high - low) or greatest - least
    return max(least, low - reach), min(greatest, high + reach)


def label(res: "KDEConvexResults", ax: Any, ylabel: str, *, zoom: bool = True) -> None:
    name_axes(ax, res.model.endog_names[0], ylabel)
    sample = res._estimate.points
    if zoom and window(sample) != sample.extent[0]:
        low, high = window(sample)
        ax.set_xlim(low - 0.03 * (high - low), high + 0.03 * (high - low))


def density(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    if not ax.has_data():
        draw_data(res._estimate.points, ax)
    draw_density(res, ax, style)
    # A spike that holds little mass, as at the closed end of a monotone fit, must not flatten the rest.
    ceiling = 4 * np.quantile(res.pdf(res.ppf(np.linspace(0.005, 0.995, 100))), 0.8)
    if res.density.max() > 2 * ceiling:
        ax.set_ylim(0, ceiling)
    label(res, ax, "density")


def band(res: "KDEConvexResults", ax: Any, level: float) -> None:
    """The pointwise intervals around the line drawn last. They jump at the knots."""
    x = np.unique(
        np.r_[res.support, np.nextafter(res.knots[1:], -np.inf), np.nextafter(res.knots[:-1], np.inf)]
    )
    x = x[res.pdf(x) > 0]
    lower, upper = res.conf_int(x, level).T
    ax.fill_between(
        x, lower, np.minimum(upper, 1.5 * res.density.max()), color=ax.lines[-1].get_color(), alpha=0.2, lw=0
    )


def transform(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    if res._fit.u.size < len(res.knots):
        ax.plot(res.support, res._problem.family.inverse_link(res.density), **style)
    else:
        marker = {"marker": "o", "markersize": 4} if res.certificate.scope == "exact" else {}
        ax.plot(res.knots, res.params, **(marker | style))
    label(res, ax, "transform g", zoom=False)


def empirical_cdf(sample: Sample) -> tuple[Floats, Floats]:
    """Corners of F_n, for `ax.step(..., where="post")`."""
    points, weights = sample.distinct
    shown = _thinned(points.size)
    return np.r_[points[0], points[shown]], np.r_[0.0, weights.cumsum()[shown]]


def cdf(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    ax.step(*empirical_cdf(res._estimate.points), where="post", color=DATA_COLOUR, lw=1, label="empirical")
    ax.plot(res.support, res.cdf(res.support), **({"label": "fitted"} | style))
    ax.legend()
    label(res, ax, "distribution function")


def certificate(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    term = res.regularizer.terms()[-1]
    tube = res.lam if term.p == 1 else None
    if tube is not None and term.order == 1:
        _string_in_tube(res, tube, ax, style)
        return
    nodes, multipliers = res.certificate.nodes, res.certificate.multipliers
    shown = _thinned(nodes.size)
    for wall in (0,) if tube is None else (-tube, tube):
        ax.axhline(wall, color=DATA_COLOUR, lw=0.8)
    ax.plot(nodes[shown], multipliers[shown], **style)
    if res.certificate.scope == "exact":
        ax.plot(res.knots, np.zeros(res.knots.size), "o", color="C3", markersize=4, label="knots")
        ax.legend()
    label(res, ax, "dual variable h", zoom=False)


def _string_in_tube(res: "KDEConvexResults", lam: float, ax: Any, style: dict[str, Any]) -> None:
    x, levels = empirical_cdf(res._estimate.points)
    x, levels = np.r_[res.knots[0], x, res.knots[-1]], np.r_[0.0, levels, 1.0]
    tube = {"step": "post", "facecolor": "0.9", "edgecolor": DATA_COLOUR, "lw": 0.7}
    ax.fill_between(x, levels - lam, levels + lam, label=f"tube of {lam:.3g}", **tube)
    ax.plot(res.knots, res.cdf(res.knots), **({"label": "taut string"} | style))
    ax.legend(loc="upper left")
    label(res, ax, "distribution function")


def path(res: "KDEConvexResults", ax: Any, style: dict[str, Any]) -> None:
    if res._fit.path is None:
        raise ValueError("There is no path: lam is chosen only for a Penalty with neither lam nor budget.")
    lams, _, scores = res._fit.path.T
    excess = scores - scores.min()
    ax.semilogx(lams, excess, **({"marker": "o", "markersize": 4} | style))
    ax.axvline(res.lam, color="C3", lw=1, label=f"chosen: {res.lam:.3g}")
    ax.set(ylim=(-1, min(1.05 * excess.max(), 60) + 1), xlabel="lam", ylabel="score above the best")
    ax.legend()


def _thinned(count: int) -> np.ndarray:
    """Indices of at most a few thousand points, denser in the tails."""
    if count <= MOST_POINTS:
        return np.arange(count)
    return np.unique(np.round((count - 1) * np.sin(np.linspace(0, np.pi / 2, MOST_POINTS)) ** 2).astype(int))


KINDS = {"density": density, "transform": transform, "cdf": cdf, "certificate": certificate, "path": path}
