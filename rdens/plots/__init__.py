"""Pictures of a fit. Each kind is a function of the results, the axes and the user's style."""

from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt

from rdens.plots import univariate
from rdens.problem.inputs import check_choice

if TYPE_CHECKING:
    from rdens.results import KDEConvexResults


def draw(res: "KDEConvexResults", kind: str | None, ax: Any, style: dict[str, Any]) -> Any:
    kinds = univariate.KINDS
    kind = next(iter(kinds)) if kind is None else kind
    check_choice(kind, "kind", tuple(kinds))
    if ax is None:
        ax = plt.figure(layout="constrained").add_subplot()
    kinds[kind](res, ax, style)
    return ax
