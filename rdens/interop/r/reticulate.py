"""What the R package calls. Each R function makes one `call`, and gets plain values back."""

import warnings
from collections.abc import Callable
from typing import Any

from rdens.errors import ConvergenceError
from rdens.interop.r import covariates, files, fitting, queries
from rdens.interop.r.terms import in_r_terms

INTERFACE = 3  # the R package checks this, and sends its own; raise both when the functions below change
OUTDATED = "The R package rdens is older than its Python side. From the same clone, run: R CMD INSTALL R"

FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function for part in (fitting, queries, files, covariates) for function in part.OFFERED
}


def call(name: str, arguments: dict[str, Any], interface: int = 1) -> dict[str, Any]:
    """The `value` of the function `name`, or its `error`; and any `warnings`."""
    if interface != INTERFACE:
        raise ImportError(OUTDATED)  # each release of the R package reads a returned error in its own way
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            outcome = {"value": FUNCTIONS[name](**arguments)}
        except (ValueError, TypeError, OSError, ConvergenceError) as error:
            outcome = {"error": _condition(error, name)}
    if caught:
        outcome["warnings"] = [_condition(warning.message, name) for warning in caught]
    return outcome


def _condition(cause: Exception | str, name: str) -> dict[str, str]:
    return {"text": in_r_terms(str(cause), name == "medde"), "kind": type(cause).__name__}
