"""What replaces the bandwidth: a shape constraint or a penalty on the transform g."""

from rdens.problem.regularizers.base import Regularizer
from rdens.problem.regularizers.penalty import Penalty
from rdens.problem.regularizers.shapes import Concave, Decreasing, Increasing, Shape

__all__ = ["Concave", "Decreasing", "Increasing", "Penalty", "Regularizer", "Shape"]
