"""The numbers that a certificate rests on."""

import math
from typing import NamedTuple

from rdens.numerics.family import RenyiFamily


class Measures(NamedTuple):
    """The two objectives are in the data's units; the rest are standardised.

    `sure_gain` is what the objective could at least gain outside the fit's space, where the problem is not
    confined to it.
    """

    primal_value: float
    dual_value: float
    relative_gap: float
    primal_infeasibility: float
    dual_infeasibility: float
    sure_gain: float = 0.0

    def within(self, tol: float) -> bool:
        errors = abs(self.relative_gap), self.primal_infeasibility, self.dual_infeasibility
        return all(error <= tol for error in errors)


FAILED = Measures(math.nan, math.nan, math.nan, math.inf, math.inf)


class Integrals(NamedTuple):
    """Of f, f u and f^alpha, standardised; and for alpha = 0, of 1 and log f in the data's units."""

    mass: float
    mean_u: float
    power: float
    volume: float = math.nan
    log_f: float = math.nan


def objectives(
    family: RenyiFamily, unit: float, integrals: Integrals, data_side: float, conjugate: float
) -> tuple[float, float]:
    """The primal and the dual objective, given w'u + J(D u) and J*(-h), with g = stretch * u + shift.

    primal = sum w g + J + integral of psi(g)          dual = integral of -psi*(-f) - J*
    """
    stretch, shift = family.affine(unit)
    if family.alpha == 0:
        psi, entropy = integrals.log_f, integrals.volume + integrals.log_f
    elif family.alpha == 1:
        psi, entropy = integrals.mass, integrals.mean_u + (1 + shift) * integrals.mass
    else:
        psi, entropy = stretch * integrals.power / family.alpha, shift * integrals.power / family.alpha
    return stretch * data_side + shift + psi, entropy - stretch * conjugate
