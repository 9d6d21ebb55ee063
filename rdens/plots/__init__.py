"""Pictures of a fit. Each kind is a function of the results, the axes and the user's style."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt

from rdens.plots import multivariate, univariate
from rdens.problem.inputs import check_choice

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults


def draw(res: "KDEConvexResults", kind: str | None, ax: Any, style: dict[str, Any]) -> Any:
    kinds = univariate.KINDS if res.ndim == 1 else multivariate.KINDS
    kind = next(iter(kinds)) if kind is None else kind
    check_choice(kind, "kind", tuple(kinds))
    if ax is None:
        ax = plt.figure(layout="constrained").add_subplot(projection="3d" if kind == "surface" else None)
    kinds[kind](res, ax, style)
    return ax
