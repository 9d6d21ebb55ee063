"""How far values on a line are from convex, measured against all the other nodes and not the nearest."""

import numpy as np

from rdens.numerics.arrays import Floats, kernel
from rdens.numerics.line.integrals import interpolate


@kernel
def concavity(nodes: Floats, u: Floats) -> float:
    """The most by which u, relative to 1 + abs(u), lies above its greatest convex minorant."""
    corners, count = np.empty(u.size, np.int64), 0
    for j in range(u.size):
        while count > 1:
            a, b = corners[count - 2], corners[count - 1]
            if u[b] < interpolate(nodes[b], nodes[a], nodes[j], u[a], u[j]):
                break
            count -= 1
        corners[count] = j
        count += 1
    worst = 0.0
    for k in range(count - 1):
        a, b = corners[k], corners[k + 1]
        for j in range(a + 1, b):
            below = interpolate(nodes[j], nodes[a], nodes[b], u[a], u[b])
            worst = max(worst, (u[j] - below) / (1.0 + abs(u[j])))
    return worst
