"""The numbers that a certificate rests on."""

from typing import NamedTuple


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
