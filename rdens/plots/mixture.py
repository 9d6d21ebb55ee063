"""The picture of a fitted mixture."""

from typing import Any

import numpy as np

from rdens.densities.picture import name_axes
from rdens.plots.univariate import MOST_POINTS, draw_data


def draw_mixture(res: Any, ax: Any) -> Any:
    sample, names = res._estimate.points, res._names
    if res.ndim == 1:
        draw_data(sample, ax)
        x = np.unique(np.concatenate([part.support for part in res.components]))
        for k, (weight, part) in enumerate(zip(res.weights_, res.components, strict=True)):
            ax.plot(x, weight * part.pdf(x), color=f"C{k}", label=f"component {k}")
        ax.plot(x, res.pdf(x), "k--", lw=1, label="mixture")
        ax.set_ylim(0, None)
    else:
        shown = sample.distinct[0][:: len(sample.distinct[0]) // MOST_POINTS + 1]
        labels = res.predict(shown)
        x, y = np.meshgrid(*(np.linspace(low, high, 300) for low, high in sample.extent))
        for k, part in enumerate(res.components):
            ax.plot(*shown[labels == k].T, ".", color=f"C{k}", markersize=3, label=f"component {k}")
            f = part.pdf(np.dstack((x, y)))
            ax.contour(x, y, f, f.max() * np.linspace(0.1, 0.9, 5), colors=f"C{k}", linewidths=1)
    name_axes(ax, *(*names, "density")[:2])
    ax.legend()
    return ax
