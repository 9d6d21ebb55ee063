"""`select`, `select_alpha`, and the choice that the bare call makes."""

import dask.array
import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rdens
from rdens import KDEConvex, datasets, select, select_alpha
from rdens.choice import estimation

LEVELS = (np.arange(1000) + 0.5) / 1000
pytestmark = pytest.mark.filterwarnings("error")


def error(res, truth):
    at = truth.ppf(LEVELS)
    return 2 * np.maximum(1 - res.pdf(at) / truth.pdf(at), 0).mean()


def gap(res, x):
    return stats.ks_1samp(x, res.cdf).statistic


def two_modes(seed, n=500):
    return np.random.default_rng(seed).normal(size=n) + 5 * (np.arange(n) % 2)


@pytest.mark.parametrize(
    ("truth", "limit"),
    [
        (stats.norm(), 0.05),
        (stats.uniform(), 0.03),
        (stats.expon(), 0.05),
        (stats.lognorm(3), 0.05),
        (stats.pareto(0.5), 0.06),
        (stats.cauchy(), 0.09),
        (stats.gamma(0.1), 0.09),
    ],
    ids=lambda value: getattr(getattr(value, "dist", None), "name", ""),
)
def test_finds_the_density(truth, limit):
    fits = [select(truth.rvs(2000, random_state=seed)).fit for seed in range(3)]
    assert all(fit.certificate.verify() for fit in fits)
    assert np.mean([error(fit, truth) for fit in fits]) < limit


@pytest.mark.parametrize("seed", range(6))
def test_ignores_order_and_units(seed):
    rng = np.random.default_rng(seed)
    x = [two_modes(seed), rng.lognormal(size=300), rng.standard_t(2, 3000).round(1)][seed % 3]
    plain = select(x).fit
    assert_array_equal(select(rng.permutation(x)).fit.pdf(x), plain.pdf(x))
    for unit in 1e-200, 1e-9, 7.0, 1e200:
        assert_allclose(select(x * unit).fit.pdf(x * unit) * unit, plain.pdf(x), rtol=1e-4)


def test_ignores_a_large_shift():
    x = two_modes(0)
    assert_allclose(select(x + 1.7e9).fit.pdf(x + 1.7e9), select(x).fit.pdf(x), rtol=1e-3)


def test_counts_weights_and_dask_agree_with_rows():
    x = datasets.faithful()[:, 0]
    values, counts = np.unique(x, return_counts=True)
    plain = select(x).fit.pdf(values)
    assert_allclose(select(values, freq_weights=counts).fit.pdf(values), plain, rtol=1e-6)
    assert_allclose(select(x, weights=np.full(x.size, 0.1)).fit.pdf(values), plain, rtol=1e-6)
    assert_allclose(select(np.r_[x, 99], weights=np.r_[np.ones(x.size), 0]).fit.pdf(values), plain, rtol=1e-6)
    many = two_modes(1, 50_000)
    lazy = select(dask.array.from_array(many, 10_000)).fit
    assert len(lazy.modes()) == 2 and gap(lazy, many) < 0.005


def test_weights_change_the_density():
    x = np.random.default_rng(2).uniform(-4, 4, 4000)
    assert error(select(x, weights=stats.norm.pdf(x)).fit, stats.norm) < 0.05


@pytest.mark.parametrize("truth", [stats.beta(0.5, 0.5), stats.beta(2, 5), stats.uniform()])
def test_keeps_within_bounds(truth):
    res = select(truth.rvs(1000, random_state=3), bounds=(0, 1)).fit
    assert res.cdf(0) == 0 and res.cdf(1) == 1 and error(res, truth) < 0.09


def test_sets_atoms_aside():
    rng = np.random.default_rng(4)
    rain = np.r_[np.zeros(600), rng.gamma(2, 3, 1400)]
    for res in select(rain).fit, KDEConvex(rain).fit():
        assert_allclose(res.atoms, [[0], [0.3]])
        assert_allclose(res.cdf([0, 3, 10]), 0.3 + 0.7 * stats.gamma(2, scale=3).cdf([0, 3, 10]), atol=0.02)


def test_the_bare_call_finds_an_atom_that_a_gap_follows():
    amounts = np.r_[np.zeros(370), 12 + np.random.default_rng(5).exponential(25, 130)]
    with pytest.warns(rdens.MisfitWarning):
        assert KDEConvex(amounts, 0.5).fit().misfit > 0.7
    assert_allclose(KDEConvex(amounts).fit().atoms, [[0], [0.74]])


@pytest.mark.parametrize("atom", [666, 328.55])
def test_an_atom_is_found_among_lesser_heaps(atom):
    rates = np.r_[np.random.default_rng(6).normal(320, 70, 200).round(1), 700]
    rates = np.r_[rates, np.repeat([264.3, 307.1, 403.9, 437.2, atom], [14, 40, 30, 15, 130])]
    res = KDEConvex(rates).fit()
    assert atom in res.atoms[0]
    assert_allclose(res.cdf([300, 500, 665]), (rates[:, None] <= [300, 500, 665]).mean(axis=0), atol=0.04)


@pytest.mark.parametrize(
    "x", [[2, 6], [0, 1, 5], [0, 0, 0, 1], [0, 1, 2, 3, 4, 20], [0] * 500 + [1] * 500], ids=len
)
def test_tiny_samples_get_a_density_without_spikes(x):
    res = select(x).fit
    assert res.converged and res.pdf(np.linspace(min(x), max(x), 500)).max() < 5 / np.ptp(x)


def test_finds_clear_modes_and_no_others():
    rng = np.random.default_rng(5)
    found = [
        len(select(rng.normal(size=2000) + 4 * rng.integers(k, size=2000)).fit.modes()) == k
        for k in (1, 2, 3) * 6
    ]
    assert np.mean(found) > 0.85


def test_no_mode_is_made_by_the_end_of_the_domain():
    rng = np.random.default_rng(6)
    for _ in range(10):  # like the galaxies: a bulk, with a small group at each extreme
        x = np.r_[rng.normal(9.7, 0.4, 7), rng.normal(21.4, 2.2, 72), rng.normal(33, 1, 3)]
        res = select(x).fit
        assert not np.isin(res.modes(), res.ppf([0, 1])).any()


def test_the_table_and_the_plot_show_the_choice():
    chosen = select(two_modes(7))
    table, row = chosen.table, chosen.table[chosen.table["chosen"]].iloc[0]
    assert table["chosen"].sum() == 1 and row["score"] == table["score"].min() and row["excess"] == 0
    assert row["lam"] == chosen.fit.lam and (table["score"] >= table["loss"]).all()
    assert abs(row["loss"] - (stats.norm.entropy() + np.log(2))) < 0.1
    assert (table.loc[table["model"].str.contains("concave"), "excess"] > 0.1).all()
    assert len(chosen.plot().get_yticks()) == len(table) and "Chosen: total variation" in repr(chosen)
    plt.close()
    assert_array_equal(select(two_modes(7), n_jobs=1).table["score"], table["score"])


def test_a_fit_that_fails_gives_way_to_the_next(monkeypatch):
    solve = estimation.solve_problem

    def without_order_3(problem, options):
        if problem.regularizer.terms()[0].order == 3:
            raise rdens.NoSolutionError("no fit")
        return solve(problem, options)

    monkeypatch.setattr(estimation, "solve_problem", without_order_3)
    res = select(two_modes(8)).fit
    assert res.regularizer.order < 3 and len(res.modes()) >= 2 and res.converged


def test_bare_call_on_data_that_reject_one_mode():
    rng = np.random.default_rng(9)
    assert len(KDEConvex(datasets.faithful()[:, 0]).fit().modes()) == 2
    assert_allclose(KDEConvex(rng.lognormal(0, 3, 2000)).fit().median(), 1, rtol=0.2)
    for fill in 999_999, 1e20, -1e200:
        res = KDEConvex(np.r_[rng.normal(170, 10, 1000), fill]).fit()
        assert_allclose(res.ppf([0.25, 0.5, 0.75]), [163.3, 170, 176.7], atol=1.5)
    assert max(gap(KDEConvex(x).fit(), x) for x in rng.standard_cauchy((20, 1000))) < 0.1


def test_errors_are_those_of_the_difference_from_the_chosen_order():
    table = select_alpha(np.random.default_rng(0).standard_t(3, 1000)).table
    assert ((table["std_error"] == 0) == table["chosen"]).all()


def test_select_alpha_sees_heavy_tails():
    rng = np.random.default_rng(10)
    assert np.mean([select_alpha(x).alpha < 1 for x in rng.standard_t(4, (10, 1800))]) >= 0.8
    assert np.mean([select_alpha(x).alpha == 1 for x in rng.normal(size=(10, 500))]) >= 0.8


@pytest.mark.parametrize(("options", "message"), [({"alphas": []}, "empty"), ({"folds": 10**9}, "limit")])
def test_select_alpha_refuses(options, message):
    with pytest.raises(ValueError, match=message):
        select_alpha(two_modes(0), **options)


def test_ripples_within_a_cell_are_not_modes():
    rng = np.random.default_rng(11)
    for x in rng.lognormal(0, 3, 200), rng.pareto(0.3, 2000):
        assert len(select(x).fit.modes()) == 1
