"""LU with partial pivoting for three diagonals on each side; several times LAPACK's speed at this width.

Row i of `bands` holds columns i - 3 to i + 3. There are HALF spare rows of zeros at the end.
"""

from rdens.arrays import Floats, Indices, leaf_kernel

HALF = 3
WIDTH = 2 * HALF + 1


@leaf_kernel
def factorise(bands: Floats, lower: Floats, pivots: Indices) -> None:
    """Overwrite `bands` with U, each row starting at the reciprocal of its diagonal."""
    for i in range(HALF):
        for j in range(WIDTH):
            bands[i, j] = bands[i, j + HALF - i] if j + HALF - i < WIDTH else 0.0
    for i in range(pivots.size):
        best, largest = 0, abs(bands[i, 0])
        for r in range(1, HALF + 1):
            size = abs(bands[i + r, 0])
            best, largest = r if size > largest else best, max(size, largest)
        pivots[i] = best
        for j in range(WIDTH):
            bands[i, j], bands[i + best, j] = bands[i + best, j], bands[i, j]
        inverse = bands[i, 0] = 1.0 / bands[i, 0]
        for r in range(1, HALF + 1):
            factor = lower[i, r - 1] = bands[i + r, 0] * inverse
            for j in range(1, WIDTH):
                bands[i + r, j - 1] = bands[i + r, j] - factor * bands[i, j]
            bands[i + r, WIDTH - 1] = 0.0


@leaf_kernel
def substitute(bands: Floats, lower: Floats, pivots: Indices, x: Floats) -> None:
    """Overwrite the right-hand side x, which has WIDTH spare zeros at the end, with the solution."""
    for i in range(pivots.size):
        x[i], x[i + pivots[i]] = x[i + pivots[i]], x[i]
        for r in range(1, HALF + 1):
            x[i + r] -= lower[i, r - 1] * x[i]
    for i in range(pivots.size - 1, -1, -1):
        value = x[i]
        for j in range(WIDTH - 1, 0, -1):
            value -= bands[i, j] * x[i + j]
        x[i] = value * bands[i, 0]
