"""The multipliers h of a spline fit, from D'h = P_n - f.

Running sums undo D', but they multiply rounding by the square of the distance covered. So they start afresh
at each knot, where h is known: what they miss at the next knot is put down to a tiny mass at this one.
"""

from rdens.numerics.arrays import Floats, Indices, leaf_kernel
from rdens.solvers.spline.basis import Line

Sums = tuple[float, float, float]


@leaf_kernel
def multipliers(line: Line, starts: Indices, lam: float, signs: Floats, residuals: Floats, h: Floats) -> None:
    """Fill `h`, from the `residuals` P_n - f, which are overwritten. The knots are the inner `starts`."""
    (steps, _, first, last), has_knots = line, starts.size > 2
    # The last piece is summed from the far end, where h vanishes, and the others from the left.
    meeting = starts[-2] if has_knots else (first + last) // 2
    for j in range(h.size):
        h[j] = residuals[j]
    _sum_leftwards(steps, h, meeting, h.size, 0.0)
    if not has_knots:
        _sum_rightwards(steps, h, 0, meeting, (0.0, 0.0, 0.0))
        return
    effects = residuals  # of a unit mass at the node `source`
    effects[:] = 0.0
    _sum_leftwards(steps, effects, meeting, last + 1, 1.0)
    _pin(h, effects, meeting, last + 1, meeting, -lam * signs[meeting])
    sums, begin, source = (0.0, 0.0, 0.0), 0, first
    for knot in starts[1:-1]:
        sums = _sum_rightwards(steps, h, begin, knot + 1, sums)  # h at a knot does not read that node
        effects[source : knot + 1] = 0.0
        more = _sum_rightwards(steps, effects, source + 1, knot + 1, (1.0, 0.0, 0.0))
        mass = _pin(h, effects, max(begin, source), knot + 1, knot, -lam * signs[knot])
        sums = sums[0] + mass * more[0], sums[1] + mass * more[1], sums[2] + mass * more[2]
        begin, source = knot + 1, knot - steps.shape[0]


@leaf_kernel
def _pin(h: Floats, effects: Floats, begin: int, end: int, knot: int, wall: float) -> float:
    """Add the multiple of `effects` that puts h on the `wall` at the knot, and return that multiple."""
    mass = (wall - h[knot]) / effects[knot]
    for j in range(begin, end):
        h[j] += mass * effects[j]
    h[knot] = wall
    return mass


@leaf_kernel
def _sum_rightwards(steps: Floats, values: Floats, begin: int, end: int, sums: Sums) -> Sums:
    """Turn residuals into multipliers, given the running `sums` of each order so far; return them after."""
    mass, moment, square = sums
    for j in range(begin, end):
        own, once = values[j], -mass * steps[0, j]
        values[j] = -square if steps.shape[0] == 2 else -moment
        square -= moment * steps[-1, j]
        mass, moment = mass + own, moment + once
    return mass, moment, square


@leaf_kernel
def _sum_leftwards(steps: Floats, values: Floats, begin: int, end: int, mass: float) -> None:
    """The same from the right, starting with a `mass` at the last node."""
    moment = square = 0.0
    for j in range(end - 1, begin - 1, -1):
        mass += values[j]
        moment += mass * steps[0, j]
        square += moment * steps[-1, j]
        values[j] = square if steps.shape[0] == 2 else moment
