"""Density estimation by convex optimisation, with a dual certificate for every fit."""

import importlib
from types import ModuleType

from rdens import datasets
from rdens.certificate import Certificate
from rdens.comparison import Comparison, compare
from rdens.conditional.predictions import Predictions
from rdens.conditional.results import ConditionalResults
from rdens.data.intervals import Intervals
from rdens.errors import ConvergenceError, ConvergenceWarning, MisfitWarning, NoSolutionError
from rdens.inference.bootstrap import BootstrapResults
from rdens.inference.goodness import FitTestResult
from rdens.laws.distribution import Distribution
from rdens.laws.regions import Region
from rdens.loading import load
from rdens.mixture.model import ConvexMixture
from rdens.mixture.results import ConvexMixtureResults
from rdens.model import KDEConvex
from rdens.numerics.family import RenyiFamily
from rdens.problem.regularizers import Concave, Decreasing, Increasing, Penalty
from rdens.results import KDEConvexResults
from rdens.selection import AlphaSelection, Selection, select, select_alpha

__version__ = "0.2.0"

__all__ = [
    "AlphaSelection",
    "BootstrapResults",
    "Certificate",
    "Comparison",
    "Concave",
    "ConditionalResults",
    "ConvergenceError",
    "ConvergenceWarning",
    "ConvexMixture",
    "ConvexMixtureResults",
    "Decreasing",
    "Distribution",
    "FitTestResult",
    "Increasing",
    "Intervals",
    "KDEConvex",
    "KDEConvexResults",
    "MisfitWarning",
    "NoSolutionError",
    "Penalty",
    "Predictions",
    "Region",
    "RenyiFamily",
    "Selection",
    "compare",
    "datasets",
    "load",
    "select",
    "select_alpha",
]


def __getattr__(name: str) -> ModuleType:
    """`rdens.sklearn` needs scikit-learn, so it is imported on first use."""
    if name != "sklearn":
        raise AttributeError(f"module 'rdens' has no attribute {name!r}")
    return importlib.import_module("rdens.sklearn")
