"""Points in several dimensions, with each tied coordinate spread over the cell that it was rounded from."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from rdens.data.heaps import rounding_cells, row_counts, twin_groups
from rdens.data.sample import Sample
from rdens.numerics.arrays import Floats, Indices

# Cells are filled with this many places for each observation, within these limits on their number. The
# unevenness that is left is then well below the sample's own noise.
PLACES_PER_ROW, PLACES = 8, (20_000, 400_000)
# Multiples of these fill the unit square evenly: they are powers of the plastic number (Roberts's sequence).
STRIDES = 1.324717957244746 ** -np.arange(1.0, 3.0)
STEP_ROWS, STEP_PICKS = 5000, 101  # ties that so many rows do not show are too fine to matter
OFFSET = 0.5**0.5  # irrational, so that no pick falls between two rows, where rounding would tell


class Unrounded(NamedTuple):
    """`places`, with `weights` that sum to 1."""

    places: Floats
    weights: Floats


_KNOWN: WeakKeyDictionary[Sample, Unrounded] = WeakKeyDictionary()


def unrounded(sample: Sample) -> Unrounded:
    """In two dimensions. It is computed once for each sample, since its grid, bins and lam all need it."""
    if sample not in _KNOWN:
        _KNOWN[sample] = _spread(sample)
    return _KNOWN[sample]


def _spread(sample: Sample) -> Unrounded:
    (rows, weights), counts = sample.distinct, _counts(sample)
    widths = np.column_stack([_cell_widths(column, counts) for column in rows.T])
    if not widths.any():
        return Unrounded(rows, weights)
    total = np.clip(PLACES_PER_ROW * sample.effective_size, *PLACES)
    pieces = np.where(widths.any(axis=1), np.ceil(total * weights + OFFSET - 1).clip(1), 1).astype(int)
    owners = np.arange(len(rows)).repeat(pieces)
    places = rows[owners] + widths[owners] * ((np.arange(owners.size)[:, None] + OFFSET) * STRIDES % 1 - 0.5)
    low, high = np.transpose(sample.extent)
    inside = np.clip(places, low, high)  # a cell is folded back at the data's extremes
    return Unrounded(np.clip(inside + (inside - places), low, high), (weights / pieces)[owners])


def rounding_steps(sample: Sample) -> Floats:
    """For each column, the median width of the rows' rounding cells: 0 unless most of them are tied."""
    rows, weights = sample.distinct
    some = slice(None, None, len(rows) // STEP_ROWS + 1)
    counts, picks = _counts(sample)[some], even_picks(weights[some] / weights[some].sum(), STEP_PICKS)
    return np.sort([_cell_widths(column, counts)[picks] for column in rows[some].T])[:, STEP_PICKS // 2]


def _counts(sample: Sample) -> Floats:
    return np.maximum(row_counts(sample).round(), 1)


def _cell_widths(column: Floats, counts: Floats) -> Floats:
    """For each entry of a column that was seen `counts` times; 0 for one that is alone, or an atom."""
    values, owners = np.unique(column, return_inverse=True)
    groups = twin_groups(values)
    if groups.size == column.size and counts.max() <= 1:
        return np.zeros(column.size)
    owners = np.arange(groups.size).repeat(np.diff(groups, append=values.size))[owners]
    return rounding_cells(values[groups], np.bincount(owners, counts).astype(float))[0][owners]


def even_picks(weights: Floats, count: int) -> Indices:
    """`count` rows of equal weight to stand for weighted ones, by systematic sampling."""
    return weights.cumsum().searchsorted((np.arange(count) + OFFSET) / count).clip(max=weights.size - 1)
