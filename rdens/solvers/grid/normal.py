"""The Newton system of a one-term grid problem, reduced to the multipliers:

    (D H^-1 D' + theta) dh = right + D H^-1 r,      du = H^-1 (D'dh - r).

It is half the size of the whole system and needs no pivoting, so a step takes half the time. But it squares
the condition number of D, so it is only a first try, for problems where that leaves some digits.
"""

import numpy as np

from rdens.numerics.arrays import Floats, kernel, leaf_kernel
from rdens.problem.regularizers.terms import Term
from rdens.solvers.grid.system import CURVATURE, RESIDUAL, GridSystem

LARGEST_CONDITION = 2e7  # of D, about nodes^order / 4; its square leaves a digit or two, which steps refine
BANDS = 4  # the diagonal and three below it, which serve every order


def suits_normal_equations(nodes: int, term: Term) -> bool:
    """Not for p = 2, whose rows are equations: the method would not notice that they are solved badly."""
    return term.p != 2 and nodes**term.order <= 4 * LARGEST_CONDITION


class NormalSystem(GridSystem):
    def factorise(self, theta: Floats) -> None:
        self.reduced = _factorise(self.table, self.operators[0].stencils, theta)

    def solve(self, right: Floats) -> tuple[Floats, Floats]:
        du, dh = np.empty(self.table.shape[1]), np.empty(right.size)
        _solve(self.table, self.operators[0].stencils, self.reduced, right, du, dh)
        return du, dh


@kernel
def _factorise(table: Floats, stencils: Floats, theta: Floats) -> Floats:
    """L diag L'. Row i has 1 / diag, L[i, i - 1], L[i, i - 2] and L[i, i - 3], then 1 / H at node i."""
    count, width = stencils.shape
    reduced = np.zeros((table.shape[1], BANDS + 1))
    for j in range(table.shape[1]):
        reduced[j, BANDS] = 1.0 / table[CURVATURE, j]
    for i in range(count):
        reduced[i, 0] = theta[i]
    for back in range(np.uint64(width)):  # the long loop goes inside
        for j in range(np.uint64(width) - back):
            for i in range(back, np.uint64(count)):
                reduced[i, back] += stencils[i, j] * reduced[i + j, BANDS] * stencils[i - back, j + back]
    inverse1 = inverse2 = inverse3 = l11 = l12 = l21 = 0.0  # lab is L[i - a, i - a - b]
    for i in range(count):
        t3 = reduced[i, 3]
        t2 = reduced[i, 2] - t3 * l21
        t1 = reduced[i, 1] - t3 * l12 - t2 * l11
        l1, l2, l3 = t1 * inverse1, t2 * inverse2, t3 * inverse3
        inverse1, inverse2, inverse3 = 1.0 / (reduced[i, 0] - t3 * l3 - t2 * l2 - t1 * l1), inverse1, inverse2
        reduced[i, 0], reduced[i, 1], reduced[i, 2], reduced[i, 3] = inverse1, l1, l2, l3
        l21, l11, l12 = l11, l1, l2
    return reduced


@leaf_kernel
def _solve(table: Floats, stencils: Floats, reduced: Floats, right: Floats, du: Floats, dh: Floats) -> None:
    for j in range(du.size):
        du[j] = table[RESIDUAL, j] * reduced[j, BANDS]
    y1 = y2 = y3 = 0.0
    for i in range(dh.size):
        total = right[i]
        for j in range(stencils.shape[1]):
            total += stencils[i, j] * du[np.uint64(i + j)]
        y1, y2, y3 = total - reduced[i, 3] * y3 - reduced[i, 2] * y2 - reduced[i, 1] * y1, y1, y2
        dh[i] = y1 * reduced[i, 0]
    for j in range(du.size):
        du[j] = -table[RESIDUAL, j]
    owed1 = owed2 = owed3 = 0.0  # by the next three rows upwards, to those already solved
    for back in range(dh.size):
        row = np.uint64(dh.size - 1 - back)
        value = dh[row] = dh[row] - owed1
        owed1, owed2 = owed2 + reduced[row, 1] * value, owed3 + reduced[row, 2] * value
        owed3 = reduced[row, 3] * value
        for j in range(stencils.shape[1]):
            du[row + np.uint64(j)] += stencils[row, j] * value
    for j in range(du.size):
        du[j] *= reduced[j, BANDS]
