"""Simulate the quantiles of the pivot abs(log(fit / f)) sqrt(count), and write the table that rdens ships.

The pivot's limit does not depend on the density or the point, so large samples from one density serve.
"""

from pathlib import Path

import numpy as np
from scipy import stats

import rdens
from rdens.inference.pivot import piece_counts

SIZE, SAMPLES = 100_000, 15_000
LEVELS = [0.01, 0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.925, 0.95, 0.96, 0.975, 0.98, 0.99, 0.995, 0.999]


def pivots(truth, x, **options):
    rng, values = np.random.default_rng(2021), []
    for _ in range(SAMPLES):
        res = rdens.KDEConvex(truth.rvs(SIZE, random_state=rng), alpha=1, **options).fit()
        errors = np.abs(res.logpdf(x) - truth.logpdf(x))
        values.append(errors * np.sqrt(piece_counts(res._estimate, x)))
    return np.quantile(values, LEVELS)


concave = pivots(stats.norm(), np.array([-1.5, -1.0, -0.5, 0.5, 1.0, 1.5]))
monotone = pivots(
    stats.expon(), np.array([0.4, 0.8, 1.2, 1.6]), regularizer=rdens.Decreasing(), bounds=(0, None)
)
np.savetxt(
    Path(rdens.__file__).parent / "inference" / "critical_values.csv",
    np.column_stack((LEVELS, concave, monotone)),
    fmt="%.3f",
    delimiter=",",
    header="level,concave,monotone",
    comments="",
)
