"""The one reading of tied values: continuous, continuous with atoms, or discrete."""

import math
from typing import Any

import numpy as np

from rdens.data.heaps import clumping, row_counts, twin_groups
from rdens.data.interval_sample import RoundedSample
from rdens.data.lattice import Lattice, find_lattice
from rdens.data.observations import Observations
from rdens.data.sample import Sample
from rdens.inference.kuiper import FORGIVEN
from rdens.laws.law import UnivariateLaw
from rdens.numerics.arrays import Flags, Floats
from rdens.problem.statement import AS_GIVEN, Reading

MOSTLY_DISTINCT = 2 / 3  # with more distinct values for each row, ties are too rare to show a lattice
# Values are coarse if two rows tie with this chance. For normal data the step is then over 0.22 sd.
COARSE = 1 / 16
SURE = 3.0  # of log-likelihood that an atom must gain, beside the log of the number of distinct values
STANDS_OUT = 3.0  # times its neighbours' count; a smooth curve can follow a lower peak
AROUND = np.arange(1, 6)  # the values on each side that a value is compared with
ROUND = np.outer(10.0 ** np.arange(7), [5, 10]).ravel()  # in steps: the numbers that people round to


def read_ties(data: Observations, step: float | None = None, atoms: Floats | None = None) -> Reading:
    """How the values were recorded. A `step` or `atoms` that is not None is taken as given."""
    exact = data.exact_part() if data.ndim == 1 and (step != 0 or atoms is None or atoms.size) else None
    if exact is None:
        if step or (atoms is not None and atoms.size):
            raise ValueError("step= and atoms= need one column, with some exact values; leave them out.")
        return AS_GIVEN
    points = exact.distinct[0]
    if not step and atoms is None and points.size == exact.nobs and exact.reduced is None:
        return AS_GIVEN
    groups = twin_groups(points)
    values, counts = points[groups], np.add.reduceat(np.maximum(row_counts(exact), 1), groups)
    is_atom = _named_atoms(np.empty(0) if atoms is None else atoms, points, groups)
    lattice = _lattice_for(values[~is_atom], counts[~is_atom], step)
    if lattice is not None and (strays := ~(is_atom | lattice.holds(values))).any():
        if step:
            raise ValueError(
                f"{values[strays][0]:g} is not a whole number of steps of {step:g} from {lattice.marks[0]:g}."
                " Round the values, give another step, or name such values in atoms=."
            )
        lattice, is_atom = (lattice, is_atom | strays) if atoms is None else (None, is_atom)
    if atoms is None:
        is_atom = _with_outstanding(is_atom, values, counts, lattice)
    is_coarse = step != 0 and (data.exact or bool(lattice)) and _is_coarse(counts[~is_atom])
    discrete = (
        bool(step) or (is_coarse and atoms is None) or bool(lattice and (is_coarse or lattice.is_whole))
    )
    found = points[is_atom.repeat(np.diff(groups, append=points.size))]
    lattice = lattice if discrete or data.exact else None
    return Reading(lattice, found, discrete) if lattice or found.size or discrete else AS_GIVEN


def as_rounded(data: Observations, reading: Reading) -> Observations:
    """Exact values as the cells that they were rounded from, where those are so coarse that it matters."""
    if not isinstance(data, Sample) or reading.lattice is None or not _is_coarse(row_counts(data)):
        return data
    return RoundedSample(
        data.rows, data.row_weights, data.counted, data.names, data.reduced, reading.lattice.step
    )


def has_heap(sample: Sample) -> bool:
    """Whether the commonest value has clearly more rows than a continuous fit may leave unexplained."""
    weights = sample.distinct[1]
    return bool(sample.effective_size * (weights.max() - FORGIVEN) > math.log(weights.size) + SURE)


def table_for(sample: Sample, smooth: UnivariateLaw) -> tuple[float, bool]:
    """What the `smooth` law is worth beside the table of counts, to predict each row best from the others.

    Also whether the table then gains as much as an atom must.
    """
    (values, weights), size, counts = sample.distinct, sample.effective_size, row_counts(sample)
    others = size * weights * (1 - 1 / np.maximum(counts, 1))
    chances = np.where(others > 0, smooth.pmf(values), 1.0)  # a lone row's cancels
    priors = np.geomspace(0.5, 100 * size, 30)[:, None]
    scores = size * np.log((others + priors * chances) / (size - 1 + priors)) @ weights
    prior = float(priors[scores.argmax(), 0]) if scores.argmax() < scores.size - 1 else math.inf
    return prior, scores.max() - scores[-1] > math.log(values.size) + SURE


def _lattice_for(values: Floats, counts: Floats, step: float | None) -> Lattice | None:
    if step:
        return Lattice.through(values, counts, step)
    return find_lattice(values, counts) if step is None and _is_mostly_tied(counts) else None


def _is_mostly_tied(counts: Floats) -> bool:
    return bool(1 < counts.size <= MOSTLY_DISTINCT * counts.sum())


def _is_coarse(counts: Floats) -> bool:
    return _is_mostly_tied(counts) and bool(counts @ counts >= COARSE * counts.sum() ** 2)


def _named_atoms(atoms: Floats, points: Floats, groups: Any) -> Flags:
    if (unseen := atoms[~np.isin(atoms, points)]).size:
        raise ValueError(f"atoms holds {unseen[0]:g}, which is no exact value of the data; leave it out.")
    named = np.logical_or.reduceat(np.isin(points, atoms), groups)
    if atoms.size and np.count_nonzero(~named) < 2:
        raise ValueError("Two distinct values must remain beside the atoms; name fewer, or give a step.")
    return named


def _with_outstanding(is_atom: Flags, values: Floats, counts: Floats, lattice: Lattice | None) -> Flags:
    """Add each value whose count its neighbours cannot explain. One may hide another, so repeat."""
    while np.count_nonzero(~is_atom) > 2:
        x, seen = values[~is_atom], counts[~is_atom]
        tied = np.flatnonzero(seen > STANDS_OUT)
        expected = _expected_counts(tied, x, seen, lattice)
        ties, usual = seen[tied] - 1, np.maximum(expected - 1, np.mean(seen > 1))
        gains = np.where(seen[tied] >= STANDS_OUT * expected, ties * np.log(ties / usual) - ties + usual, 0.0)
        least = math.log(values.size) + SURE
        calm = np.delete(np.arange(x.size), tied[gains > least])
        if calm.size in (0, 1, x.size):
            break
        found = tied[gains > least * clumping(x[calm], seen[calm], lattice.step if lattice else 0.0)]
        if not found.size:
            break
        is_atom = is_atom | np.isin(values, x[found])
    return is_atom


def _expected_counts(places: Any, values: Floats, counts: Floats, lattice: Lattice | None) -> Floats:
    """The most that the neighbours of each value suggest: by rank, along the lattice, or as round as it."""
    padded = np.pad(counts, AROUND.size, "reflect")
    sides = [np.sort(padded[places[:, None] + AROUND.size + side * AROUND])[:, -2] for side in (-1, 1)]
    if lattice is None:
        return np.max(sides, axis=0)
    indices = lattice.index(values)

    def counts_at(offsets: Floats) -> Floats:
        wanted = indices[places, None] + offsets
        at = indices.searchsorted(wanted).clip(max=values.size - 1)
        return np.where(indices[at] == wanted, counts[at], 0.0)

    for side in (-1, 1):
        near, far = counts_at(side * np.array([1.0, 2.0])).T
        sides.append(near * np.maximum(near / (far + 1), 1))
    for period in ROUND:
        second = np.sort(counts_at(period * np.array([-2, -1, 1, 2])))[:, -2]
        sides.append(second * ((lattice.phase + indices[places]) % period == 0))
    return np.max(sides, axis=0)
