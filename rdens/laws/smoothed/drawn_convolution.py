"""A density in three or more dimensions, convolved with a Gaussian, by importance sampling.

The integral of f(y) phi(z - y) is estimated from fixed draws of f, which suit a wide kernel, and from probes
spread evenly around z, which suit a narrow one. Their density q has twice the kernel's variance, so that they
reach the support from beyond it. Each point counts f phi / (draws f + probes q), which is never much worse
than the better set alone (Veach and Guibas, 1995). Lengths are in bandwidths.
"""

import math

import numpy as np
from scipy import special

from rdens.laws.law import Law
from rdens.numerics.arrays import Floats, batches, kernel

DRAWS, PROBES = 2**17, 2**11  # each set costs about half a millisecond a point
NEGLIGIBLE = 13.0  # a draw whose log kernel is this far below the nearest one's is left out


class DrawnConvolution:
    def __init__(self, base: Law, centre: Floats, root: Floats, probed: bool) -> None:
        from scipy.stats import qmc

        self.base, self.centre, self.root = base, centre, root
        self.log_volume, self.peak = float(np.linalg.slogdet(root)[1]), (2 * math.pi) ** (-base.ndim / 2)
        probes = math.sqrt(2) * special.ndtri(qmc.Sobol(base.ndim, seed=0).random(PROBES))[: PROBES * probed]
        # phi is peak / w^2 and probes q is count peak / w, with w as below. The count that integrates a
        # constant exactly is better than its expectation.
        self.offsets, self.widths = probes @ root.T, np.exp((probes**2).sum(axis=1) / 4)
        self.count = float((1 / self.widths).sum())
        # Any seed would do, so long as it is not one that a caller is likely to draw with.
        draws = base.sample(DRAWS, np.random.default_rng(20081))
        self.draws = np.ascontiguousarray(np.linalg.solve(root, (draws - centre).T))
        self.crowding = self._crowding(draws) if probed else np.zeros(DRAWS)

    def logpdf(self, z: Floats) -> Floats:
        drawn, probed = np.empty(len(z)), np.empty(len(z))
        for rows in batches(len(z), 5 * DRAWS + 1000 * PROBES):
            _log_sum_over_draws(z[rows], self.draws, self.crowding, self.peak, drawn[rows])
            points = (self.centre + z[rows] @ self.root.T)[:, None] + self.offsets
            crowding = self._crowding(points.reshape(-1, z.shape[1])).reshape(points.shape[:2])
            probed[rows] = (1 / self.widths / (DRAWS / self.peak * self.widths + crowding)).sum(axis=1)
        with np.errstate(divide="ignore"):
            return np.logaddexp(np.log(probed), drawn)

    def _crowding(self, points: Floats) -> Floats:
        """count / f at each point."""
        with np.errstate(over="ignore"):
            return self.count * np.exp(-self.base.logpdf(points) - self.log_volume)


@kernel
def _log_sum_over_draws(z: Floats, draws: Floats, crowding: Floats, peak: float, out: Floats) -> None:
    gaps = np.empty(crowding.size)
    for p in range(out.size):
        gaps[:] = 0.0
        for j in range(len(draws)):
            centre = z[p, j]
            for k in range(gaps.size):
                gaps[k] += 0.5 * (draws[j, k] - centre) ** 2
        nearest, total = math.inf, 0.0
        for gap in gaps:
            nearest = gap if gap < nearest else nearest
        scale = math.exp(-nearest / 2)
        for k in range(gaps.size):
            if gaps[k] <= nearest + NEGLIGIBLE:
                width = math.exp((gaps[k] - nearest) / 2)
                total += 1.0 / (width * (gaps.size / peak * width + min(crowding[k], 1e300) * scale))
        out[p] = math.log(total) - nearest if nearest < math.inf else -math.inf
