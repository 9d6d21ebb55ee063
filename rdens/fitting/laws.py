"""From a solver's solution to the density that it stands for."""

import numpy as np

from rdens.densities.law import Law
from rdens.densities.piecewise import PiecewiseLaw
from rdens.numerics.family import log_drops
from rdens.solvers.solution import Solution


def law_of(solution: Solution) -> Law:
    if solution.frame is not None:
        from rdens.densities.simplicial import SimplicialLaw

        u, rho = solution.u, solution.rho
        if (
            solution.form != "mesh"
        ):  # on a grid f itself is linear, and must not round to 0 where it is positive
            drops = log_drops(u, rho)
            u, rho = np.where(drops < np.inf, -np.expm1(-np.minimum(drops, 33.0)), 1.0), 1.0
        return SimplicialLaw(solution.nodes, solution.frame, solution.mesh(), u, rho, solution.unit)
    return line_of(solution)


def line_of(solution: Solution) -> PiecewiseLaw:
    if solution.form == "polyhedral":
        return PiecewiseLaw.from_transform(solution.nodes, solution.u, solution.rho, solution.unit)
    log_f = solution.log_density()
    if solution.form == "steps":
        return PiecewiseLaw(solution.nodes, log_f, log_f, 0.0)
    return PiecewiseLaw(solution.nodes, log_f[:-1], log_f[1:], 1.0)
