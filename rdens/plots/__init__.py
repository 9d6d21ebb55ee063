"""Pictures of a fit. Each kind is a function of the results, the axes and the user's style."""

from typing import TYPE_CHECKING, Any

from rdens.checks import check_choice
from rdens.densities.picture import new_axes
from rdens.plots import multivariate, univariate

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults


def draw(
    res: "KDEConvexResults", kind: str | None, ax: Any, level: float | None, style: dict[str, Any]
) -> Any:
    kinds = univariate.KINDS if res.ndim == 1 else multivariate.KINDS
    kind = next(iter(kinds)) if kind is None else kind
    check_choice(kind, "kind", tuple(kinds))
    if level is not None and kind != "density":
        raise ValueError('level= draws a band around kind="density", in one dimension; leave it out.')
    ax = ax or new_axes("3d" if kind == "surface" else None)
    kinds[kind](res, ax, style)
    if level is not None:
        univariate.band(res, ax, level)
    return ax
