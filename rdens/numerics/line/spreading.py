"""The kernels of the E-step: a density's mass in each cell, and the intervals' weights shared among cells."""

import numpy as np

from rdens.numerics.arrays import Floats, Indices, kernel
from rdens.numerics.family import box_cox
from rdens.numerics.line.integrals import hat_masses

LEAST_MASS = 1e-290  # a weight divided by less could overflow


@kernel
def end_masses(nodes: Floats, knots: Floats, log_left: Floats, log_right: Floats, rho: float) -> Floats:
    """The mass of each cell between nodes, in two columns: the parts that linear binning gives its ends.

    The power rho of the density is linear between knots, and log f has the given values at the ends of
    each segment.
    """
    masses, scratch, j = np.zeros((nodes.size - 1, 2)), np.empty(2), 0
    for k in range(knots.size - 1):
        top = max(log_left[k], log_right[k])
        if top == -np.inf:
            continue
        # The Box-Cox transform u rises from 0 at the denser end of the segment.
        origin = knots[k] if log_left[k] == top else knots[k + 1]
        rise = box_cox(abs(log_left[k] - log_right[k]), rho)
        length, peak = knots[k + 1] - knots[k], np.exp(top)
        while j < nodes.size - 1 and nodes[j] < knots[k + 1]:
            a, b = max(nodes[j], knots[k]), min(nodes[j + 1], knots[k + 1])
            if a < b:
                u_a, u_b = rise * (abs(a - origin) / length), rise * (abs(b - origin) / length)
                at_a, at_b = hat_masses(u_a, u_b, rho, scratch)
                width, size = nodes[j + 1] - nodes[j], peak * (b - a)
                left, right = nodes[j], nodes[j + 1]
                masses[j, 0] += size * (at_a * ((right - a) / width) + at_b * ((right - b) / width))
                masses[j, 1] += size * (at_a * ((a - left) / width) + at_b * ((b - left) / width))
            if nodes[j + 1] > knots[k + 1]:
                break
            j += 1
    return masses


@kernel
def share_out(masses: Floats, starts: Indices, stops: Indices, weights: Floats) -> tuple[Floats, Floats]:
    """The mass P of each run of cells [start, stop), and for each cell the sum of weight / P over its runs.

    Sums go through a binary tree of cells. Differences of running sums would be faster, but would lose
    the runs of tiny mass.
    """
    count = masses.size
    sums, rates, totals = np.zeros(2 * count), np.zeros(2 * count), np.zeros(starts.size)
    for j in range(count):
        sums[count + j] = masses[j]
    for j in range(count - 1, 0, -1):
        sums[j] = sums[2 * j] + sums[2 * j + 1]
    blocks = np.empty(130, np.int64)  # a run takes at most two blocks from each level of the tree
    for i in range(starts.size):
        low, high, used, total = starts[i] + count, stops[i] + count, 0, 0.0
        while low < high:
            blocks[used] = low
            used += low & 1
            blocks[used] = high - 1
            used += high & 1
            low, high = (low + 1) >> 1, high >> 1
        for b in range(used):
            total += sums[blocks[b]]
        totals[i] = total
        rate = weights[i] / total if total > LEAST_MASS else 0.0
        for b in range(used):
            rates[blocks[b]] += rate
    for j in range(2, 2 * count):
        rates[j] += rates[j >> 1]
    return totals, rates[count:]
