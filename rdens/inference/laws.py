"""From a solver's solution to the density that it stands for."""

from rdens.densities.law import Law
from rdens.densities.piecewise import PiecewiseLaw
from rdens.solvers.solution import Solution


def law_of(solution: Solution) -> Law:
    if solution.frame is not None:
        from rdens.densities.simplicial import SimplicialLaw

        nodes, frame = solution.nodes, solution.frame
        return SimplicialLaw(nodes, frame, solution.mesh(), solution.u, solution.rho, solution.unit)
    if solution.form == "polyhedral":
        return PiecewiseLaw.from_transform(solution.nodes, solution.u, solution.rho, solution.unit)
    log_f = solution.log_density()
    if solution.form == "steps":
        return PiecewiseLaw(solution.nodes, log_f, log_f, 0.0)
    return PiecewiseLaw(solution.nodes, log_f[:-1], log_f[1:], 1.0)
