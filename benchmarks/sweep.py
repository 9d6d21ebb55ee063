"""Thousands of seeded awkward fits in one dimension, each of which must be certified or refused."""

import sys
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

from harness import table

import rdens

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from sweeps import concave_case, grid_case, refusal_is_due

warnings.simplefilter("ignore", rdens.MisfitWarning)
FIRST_SEED = 1_000_000  # far from the seeds in the tests


def outcome(model):
    try:
        return "certified" if model.fit().certificate.verify(1e-8) else "failed"
    except rdens.NoSolutionError as error:
        return "no solution" if refusal_is_due(model, error) else "failed"
    except rdens.ConvergenceError:
        return "failed"


def row(name, case, count):
    outcomes = {seed: outcome(case(seed)) for seed in range(FIRST_SEED, FIRST_SEED + count)}
    counts, failed = Counter(outcomes.values()), [seed for seed in outcomes if outcomes[seed] == "failed"]
    return [name, counts["certified"], counts["no solution"], len(failed), failed]


sweeps = [
    ("gridless concave", concave_case, 10_000),
    ("any regularizer", grid_case, 3000),
    ("the same, extreme outliers and weights", partial(grid_case, extreme=True), 3000),
]
table(
    "Sweeps",
    ["sweep", "certified", "no solution", "failed", "their seeds"],
    (row(*sweep) for sweep in sweeps),
)
