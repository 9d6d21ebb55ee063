"""REBayes::medde's arguments as an rdens model."""

from dataclasses import replace
from typing import Any

import numpy as np

from rdens.data.inputs import as_floats
from rdens.data.sample import Sample, read_sample
from rdens.model import KDEConvex
from rdens.numerics.checks import as_number
from rdens.numerics.line.auto_grid import LEVELS, graded_nodes
from rdens.problem.arguments import state_model
from rdens.problem.regularizers import Concave, Decreasing, Penalty, Regularizer
from rdens.problem.statement import Statement

DEFAULT_NODES, DEFAULT_LAMBDA = 300, 0.5


def medde_model(x: Any, v: Any, lam: Any, alpha: Any, dorder: Any, w: Any) -> tuple[KDEConvex, float]:
    """The model, and the mass that `y` integrates to. `v` and `lam` are None where they were left out."""
    sample = read_sample(x, w)
    if as_number(dorder, "Dorder") not in (0, 1, 2):
        raise ValueError(f"Dorder must be 0, 1 or 2, not {dorder:g}.")
    total = 1.0 if w is None else float(as_floats(w, "w").sum())
    lam = None if lam is None else as_number(lam, "lambda")
    state = _on_line if sample.ndim == 1 else _on_plane
    return KDEConvex._of(state(sample, v, lam, alpha, int(dorder), total)), total


def _on_line(sample: Sample, v: Any, lam: float | None, alpha: Any, dorder: int, total: float) -> Statement:
    # A count spans range(x), rows of zero weight included.
    low, high = float(sample.rows.min()), float(sample.rows.max())
    lower, median, upper = sample.quantiles([0.25, 0.5, 0.75])
    if v is None and upper - lower < 5 * (high - low) / DEFAULT_NODES:
        v = graded_nodes([sample.quantiles(LEVELS)], low, high, DEFAULT_NODES)
    bounds = None if np.iterable(v) else (low, high)
    statement = state_model(sample, alpha, Concave(), bounds, DEFAULT_NODES if v is None else v)
    (nodes,), lam = statement.problem().given_nodes(), DEFAULT_LAMBDA if lam is None else lam
    regularizer: Regularizer
    if lam > 0:
        step = np.diff(nodes)[np.clip(nodes.searchsorted(median) - 1, 0, nodes.size - 2)]
        regularizer = Penalty(1, dorder + 1, lam * step**dorder / total)
    elif dorder == 2:
        raise ValueError("lambda <= 0 asks for a shape: Dorder = 0 is decreasing, and Dorder = 1 concave.")
    else:
        regularizer = Concave() if dorder else Decreasing()
    # The range of x is no known bound: smoothing may pass it, except at a decreasing fit's closed end.
    ends = statement.bounds if np.iterable(v) else ((low if regularizer == Decreasing() else None, None),)
    return replace(statement, regularizer=regularizer, grid=(nodes,), bounds=ends)


def _on_plane(sample: Sample, v: Any, lam: float | None, alpha: Any, dorder: int, total: float) -> Statement:
    if sample.ndim != 2 or dorder != 1:
        raise ValueError(
            "A matrix x must have two columns, and Dorder = 1; see kde_convex() for three columns."
        )
    if lam is not None and lam <= 0:
        return state_model(sample, alpha, Concave(), None, None)
    statement = state_model(sample, alpha, Penalty(), None, v)
    return (
        statement
        if lam is None
        else replace(statement, regularizer=Penalty(1, 2, lam / (DEFAULT_NODES * total)))
    )
