"""Transforms that are linear between knots at data points. The best convex function is among them."""

from rdens.laws.line.piecewise import PiecewiseLaw
from rdens.problem.convex import Problem
from rdens.problem.spaces.base import Fit, Space


class Knots(Space):
    scope = "exact"

    def suits(self, problem: Problem) -> bool:
        """The certificate's pass over the data also checks that the knots are data points."""
        return problem.grid is None and problem.sample.ndim == 1 and problem.regularizer.concave

    def law(self, fit: Fit) -> PiecewiseLaw:
        return PiecewiseLaw.from_transform(self.nodes, fit.u, fit.rho, fit.unit)
