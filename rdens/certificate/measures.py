"""The numbers that a certificate rests on."""

import math
from typing import NamedTuple

import numpy as np

from rdens.arrays import Floats
from rdens.numerics.family import RenyiFamily


class Measures(NamedTuple):
    """The dual value and the gap are in the data's units; the rest are standardised."""

    dual_value: float
    duality_gap: float
    relative_gap: float
    primal_infeasibility: float
    dual_infeasibility: float

    def within(self, tol: float) -> bool:
        return (
            abs(self.relative_gap) <= tol
            and self.primal_infeasibility <= tol
            and self.dual_infeasibility <= tol
        )


FAILED = Measures(math.nan, math.nan, math.nan, math.inf, math.inf)


def dual_entropy(family: RenyiFamily, log_f: Floats, widths: Floats) -> float:
    """The integral of -psi*(-f), for an f that is constant over each of `widths`."""
    return -float(widths @ family.conjugate(-np.exp(log_f)))
