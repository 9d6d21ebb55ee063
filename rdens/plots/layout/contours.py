"""A density in the plane as a table of heights, the heights to draw contours at, and its support's edge."""

import numpy as np
from scipy.spatial import ConvexHull

from rdens.laws.law import Law
from rdens.laws.space.simplicial import CellLaw, MarginalLaw
from rdens.numerics.arrays import Floats
from rdens.plots.layout.view import DRAWS, View

CONTENTS = np.array([0.95, 0.75, 0.5, 0.25])  # the probabilities inside the contours, from the outermost
CELL_PIXELS, LEAST_SIDE = 3, 40  # finer cells do not show, and with fewer lines the contours get corners
BUDGET_SHARE = 0.03  # of the evaluations that a law can afford: a few tenths of a second
LEVEL = 1e-3  # heights this close are one plateau, where a contour would trace only rounding

Views = tuple[View, View]


def lattice(law: Law, views: Views, pixels: float) -> tuple[Floats, Floats, Floats]:
    """The density on a grid that is even across a page of `pixels`, with more lines where the mass is."""
    side = int(max(min(np.sqrt(BUDGET_SHARE * law.affordable), pixels / CELL_PIXELS), LEAST_SIDE))
    levels = np.linspace(0, 1, side // 5)
    x, y = (np.union1d(view.padded(side), np.quantile(view.quantiles, levels)) for view in views)
    return x, y, law.pdf(np.dstack(np.meshgrid(x, y)).reshape(-1, 2)).reshape(y.size, x.size)


def region_heights(
    law: Law, x: Floats, y: Floats, f: Floats, contents: Floats = CONTENTS
) -> dict[float, float]:
    """The increasing heights of the highest-density regions, each with the probability that it holds."""
    if isinstance(law, CellLaw):
        heights = np.exp([law.log_threshold(level) for level in contents])
    else:  # the law's own thresholds take seconds, and the table's are as good to the eye
        draws = law.sample(DRAWS, np.random.default_rng(0))
        covered = np.mean(((draws >= (x[0], y[0])) & (draws <= (x[-1], y[-1]))).all(axis=1))
        order = np.argsort(-f, axis=None)
        areas = np.outer(np.gradient(y) / np.ptp(y), np.gradient(x) / np.ptp(x))
        masses = (f * areas).ravel()[order].cumsum()
        heights = np.interp(contents, covered * masses / masses[-1], f.ravel()[order])
    distinct = (heights > 0) & (heights < (1 - LEVEL) * np.r_[heights[1:], f.max()])
    return dict(zip(heights[distinct], contents[distinct], strict=True))


def round_heights(f: Floats, decades: float) -> Floats:
    """Heights of 1 and 3 times a power of ten, which are about evenly spaced in log f."""
    top, bottom = f.max(), max(f[f > 0].min(), f.max() * 10.0**-decades)
    powers = 10.0 ** np.arange(np.floor(np.log10(bottom)), np.log10(top) + 1)
    levels = np.outer(powers, [1, 3]).ravel()
    return levels[(levels > bottom) & (levels < top)]


def edge_of(law: Law) -> Floats | None:
    """The corners, anticlockwise, of the polygon at which a law on a mesh stops; None for other laws."""
    if not isinstance(law, CellLaw | MarginalLaw):
        return None
    nodes = law.cells.nodes if isinstance(law, CellLaw) else law.nodes
    return nodes[ConvexHull((nodes - nodes[0]) / np.ptp(nodes, axis=0), qhull_options="QJ").vertices]
