"""Density estimation by convex optimisation, with a dual certificate for every fit."""

from rdens import datasets
from rdens.alpha_selection import AlphaSelection, select_alpha
from rdens.certificate import Certificate
from rdens.densities.distribution import Distribution
from rdens.errors import ConvergenceError, ConvergenceWarning, NoSolutionError
from rdens.inference.bootstrap import BootstrapResults
from rdens.mixture.model import ConvexMixture
from rdens.mixture.results import ConvexMixtureResults
from rdens.model import KDEConvex, load
from rdens.numerics.family import RenyiFamily
from rdens.regularizers import Concave, Decreasing, Increasing, Penalty
from rdens.results import KDEConvexResults

__version__ = "0.1.0"

__all__ = [
    "AlphaSelection",
    "BootstrapResults",
    "Certificate",
    "Concave",
    "ConvergenceError",
    "ConvergenceWarning",
    "ConvexMixture",
    "ConvexMixtureResults",
    "Decreasing",
    "Distribution",
    "Increasing",
    "KDEConvex",
    "KDEConvexResults",
    "NoSolutionError",
    "Penalty",
    "RenyiFamily",
    "datasets",
    "load",
    "select_alpha",
]
