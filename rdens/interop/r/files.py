"""Saved files, to and from the R package's objects."""

from collections.abc import Callable
from functools import singledispatch
from typing import Any

import numpy as np

from rdens import loading
from rdens.comparison import Comparison
from rdens.inference.bootstrap import BootstrapResults
from rdens.inference.goodness import FitTestResult
from rdens.inference.two_samples import PermutationTest
from rdens.interop.r.fields import fields_of
from rdens.interop.r.handles import Handle, distribution, results
from rdens.interop.r.medde_fields import Fields
from rdens.io.document import Saveable
from rdens.laws.distribution import Distribution
from rdens.selection import AlphaSelection, Selection


def load(path: str) -> Fields:
    return in_r(loading.load(path))


def save(kind: str, parts: dict[str, Any], path: str) -> None:
    REBUILT[kind](**parts).save(path)


@singledispatch
def in_r(result: Any) -> Fields:
    """The `kind` of a result, and its fields."""
    raise TypeError(f"R has no form of a {type(result).__name__}; open the file in Python.")


@in_r.register
def _(result: Distribution) -> Fields:
    """R takes the steps from the fit to a derived distribution again."""
    if not hasattr(result, "_origin"):
        return {"kind": "fit", "fit": fields_of(result)}  # type: ignore[arg-type]
    parent, method, argument = result._origin
    numbers = None if argument is None else np.asarray(argument, float)
    return {"kind": "derived", "parent": in_r(parent), "method": method, "argument": numbers}


@in_r.register
def _(result: Selection) -> Fields:
    table = {name: [row[name] for row in result._rows] for name in result._rows[0]}
    return {"kind": "selection", "fit": fields_of(result.fit), "table": table}


@in_r.register
def _(result: BootstrapResults) -> Fields:
    """R has a vector of statistics, whatever their shape."""
    return {
        "kind": "bootstrap",
        "estimate": np.ravel(result.estimate),
        "replicates": result.replicates.reshape(len(result.replicates), -1),
        "standard_error": np.ravel(result.standard_error),
        "source": result.source,
    }


@in_r.register
def _(result: FitTestResult) -> Fields:
    return {"kind": "test", **_outcome_of(result)}


@in_r.register
def _(result: Comparison) -> Fields:
    return untested(result) | _outcome_of(result)


def untested(result: Comparison) -> Fields:
    return {"kind": "comparison", "fits": list(map(fields_of, result.fits)), "auc": result.auc}


def comparison_of(handles: list[Handle], test: dict[str, Any] | None = None) -> Comparison:
    """R holds the `test`'s outcome, which only a saved file needs."""
    return Comparison(tuple(map(results, handles)), lambda: PermutationTest(**test or {}))


def _outcome_of(test: FitTestResult | Comparison) -> Fields:
    return {"statistic": test.statistic, "p.value": test.pvalue, "null_distribution": test.null_distribution}


def _selection_of(handle: Handle, rows: list[dict[str, Any]]) -> Selection:
    return (Selection if "model" in rows[0] else AlphaSelection)(results(handle), rows)


REBUILT: dict[str, Callable[..., Saveable]] = {
    "fit": results,
    "derived": distribution,
    "selection": _selection_of,
    "bootstrap": BootstrapResults,
    "test": FitTestResult,
    "comparison": comparison_of,
}
OFFERED = (load, save)
