"""What replaces the bandwidth: a shape constraint or a penalty on the transform g."""

from rdens.regularizers.base import Regularizer
from rdens.regularizers.penalty import Penalty
from rdens.regularizers.shapes import Concave, Decreasing, Increasing, Shape

__all__ = ["Concave", "Decreasing", "Increasing", "Penalty", "Regularizer", "Shape"]
