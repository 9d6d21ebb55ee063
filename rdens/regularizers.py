"""The regularizers, with the classes that a new one derives from."""

from rdens.problem.regularizers import Concave, Decreasing, Increasing, Penalty, Regularizer, Shape

__all__ = ["Concave", "Decreasing", "Increasing", "Penalty", "Regularizer", "Shape"]
