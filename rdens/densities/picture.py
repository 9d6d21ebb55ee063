"""A bare density on matplotlib axes."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np

if TYPE_CHECKING:
    from rdens.densities.distribution import Distribution


def new_axes(projection: str | None = None) -> Any:
    return plt.figure(layout="constrained").add_subplot(projection=projection)


def draw_density(fitted: "Distribution", ax: Any, style: dict[str, Any]) -> Any:
    ax = ax or new_axes()
    if fitted.ndim == 1:
        ax.plot(fitted.support, fitted.density, **style)
        ax.set_ylim(0, None, auto=None)
    else:
        low, high = np.quantile(fitted.rvs(4000, 0), [0.003, 0.997], axis=0)
        x, y = np.meshgrid(*np.linspace(low, high, 150).T)
        ax.contour(x, y, fitted.pdf(np.dstack((x, y))), **({"levels": 10} | style))
    name_axes(ax, *(*fitted._names, "density")[:2])
    return ax


def name_axes(ax: Any, horizontal: str, vertical: str) -> None:
    """Users' names are text, never mathtext."""
    ax.set_xlabel(horizontal, parse_math=False)
    ax.set_ylabel(vertical, parse_math=False)
