"""Density estimation by convex optimisation, with a dual certificate for every fit."""

from rdens import datasets
from rdens.certificate import Certificate
from rdens.densities.distribution import Distribution
from rdens.errors import ConvergenceError, ConvergenceWarning, NoSolutionError
from rdens.model import KDEConvex, load
from rdens.problem.family import RenyiFamily
from rdens.problem.regularizers import Concave, Decreasing, Increasing, Penalty
from rdens.results import KDEConvexResults

__version__ = "0.1.0"

__all__ = [
    "Certificate",
    "Concave",
    "ConvergenceError",
    "ConvergenceWarning",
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
]
