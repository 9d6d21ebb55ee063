"""Rounding cells, heaps and atoms; and the evidence that is made from them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rdens import datasets
from rdens.choice.evidence import gather
from rdens.choice.folds import deal
from rdens.choice.ties import read_ties
from rdens.data.heaps import rounding_cells
from rdens.data.sample import read_sample


def cells(x):
    values, counts = np.unique(x, return_counts=True)
    return values, *rounding_cells(values, counts.astype(float))


def test_heaps_within_heaps_get_their_own_widths():
    rng = np.random.default_rng(0)
    x, steps = rng.normal(50, 15, 50_000), rng.choice([1, 5, 10], 50_000)
    values, widths, atoms = cells(steps * np.round(x / steps))
    assert_array_equal(widths[values.searchsorted([48, 45, 50])], [1, 5, 10])
    assert not atoms.any()


def test_modes_of_coarsely_rounded_clusters_are_not_heaps():
    rng = np.random.default_rng(1)
    _, widths, atoms = cells(np.round(rng.normal(0, 0.6, 5000)) + 20 * rng.integers(5, size=5000))
    assert widths.max() < 2.5 and not atoms.any()


@pytest.mark.parametrize("decimals", [1, 12])
def test_atoms_stand_alone(decimals):
    x = np.random.default_rng(2).normal(3, 2, 1000).clip(0, 6.5).round(decimals)
    values, _, atoms = cells(np.r_[x, np.zeros(100), np.full(60, 6.5)])
    assert_array_equal(values[atoms], [0, 6.5])


@pytest.mark.parametrize("seed", range(10))
def test_rounding_alone_makes_no_atom(seed):
    rng = np.random.default_rng(seed)
    samples = (
        *datasets.faithful().T,
        rng.poisson(seed + 0.5, 2000),
        rng.gamma(2, size=10 ** (2 + seed % 3)).round(seed % 4),
    )
    assert not any(cells(x)[2].any() for x in samples)


def test_a_heavy_row_is_not_a_tie():
    x = np.random.default_rng(3).normal(size=500)
    evidence = gather(read_sample(x, weights=np.r_[100, np.ones(499)]))
    assert evidence.peaks.size == 0 and evidence.counts.max() == 1


@pytest.mark.parametrize("decimals", [0, 3, 15])
@pytest.mark.parametrize("n", [50, 100_000])
def test_evidence_and_folds_keep_the_sample(n, decimals):
    rng = np.random.default_rng(4)
    x, weights = (3 * rng.standard_t(5, n)).round(decimals), rng.exponential(size=n)
    evidence = gather(read_sample(x, weights=weights))
    assert evidence.points.size < 3000
    assert_array_equal(evidence.points[[0, -1]], [x.min(), x.max()])
    for places, shares in (evidence.points, evidence.weights), (evidence.places, evidence.shares):
        assert_allclose(
            shares @ np.tanh(places / 9), np.average(np.tanh(x / 9), weights=weights), atol=0.1 / n**0.5
        )
    folds = deal(evidence, 10, rng)
    assert_allclose(np.bincount(np.concatenate(folds.tests), folds.shares), evidence.shares)
    shares = np.split(folds.shares, np.cumsum([tests.size for tests in folds.tests]))
    for (training, _), tests, share in zip(folds.training, folds.tests, shares, strict=False):
        held = np.bincount(evidence.owners[tests], share, training.size)
        assert_allclose(training * (1 - held.sum()) + held, evidence.weights)


def test_copies_of_rows_count_once():
    rng = np.random.default_rng(5)
    x = rng.normal(size=300)
    assert gather(read_sample(x.repeat(10))).size == pytest.approx(300)
    assert gather(read_sample(rng.choice(x, 300))).size < 180
    for rounded in x.round(1), x.round(2), np.exp(x.round(1)), *datasets.faithful().T:
        assert gather(read_sample(rounded)).size == rounded.size


def test_a_peak_among_heaps_is_no_atom():
    hours = np.r_[np.full(4000, 40), 5 * np.round(np.random.default_rng(6).normal(38, 12, 4000) / 5)]
    assert not cells(hours)[2].any()


@pytest.mark.parametrize(
    ("draw", "step"),
    [
        (lambda rng: rng.poisson(1, 500), 1),
        (lambda rng: rng.integers(2, 11, 60) / 2, 0.5),
        (lambda rng: (rng.poisson(4, 300) * 0.1).astype("f4"), 0.1),
        (lambda rng: rng.normal(size=5000).round(1), 0),
        (lambda rng: rng.normal(size=500).round(2) * (rng.random(500) < 0.5), 0),
        (lambda rng: rng.choice([0, 1, 2.5, np.pi], 500), 0),
        (lambda rng: [0, 1, 1, 2, 4], 0),
    ],
)
def test_a_coarse_lattice_is_discrete_at_once(draw, step):
    assert read_ties(read_sample(draw(np.random.default_rng(1)))).step == pytest.approx(step)
