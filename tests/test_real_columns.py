"""The bare call on the kinds of column that real tables hold."""

import numpy as np
import pytest
from scipy import stats

import rdens
from rdens import Intervals, KDEConvex
from rdens.sklearn import ConvexDensity


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fit(x, **options):
    res = KDEConvex(x, **options).fit()
    assert res.certificate.verify() and not res._estimate.misfit.rejected
    return res


def model_of(res):
    return res.step or res._estimate.description  # on a coarse lattice the classes hardly differ


def hours(rng, n=5000):
    """Zeros, a standard week, and the rest heaped at fives."""
    rest = np.abs(rng.normal(32, 12, n)).round()
    rest = np.where(rng.random(n) < 0.6, 5 * np.ceil(rest / 5), rest)
    return np.choose(rng.choice(3, n, p=[0.3, 0.3, 0.4]), [0, 40, rest])


def test_a_flag():
    res = fit(np.repeat([0, 1], [800, 200]))
    assert [res.sf(0.5), res.std(), res.pmf(1), res.step] == pytest.approx([0.2, 0.4, 0.2, 1], abs=1e-3)
    assert set(res.rvs(500, random_state=0)) == {0, 1}


@pytest.mark.parametrize("rate", [0.1, 0.3, 3, 40])
def test_counts(rng, rate):
    x = rng.poisson(rate, 5000)
    res, values, truth = fit(x), np.arange(100), stats.poisson(rate).pmf(np.arange(100))
    assert res.mean() == pytest.approx(x.mean(), rel=0.01) and res.cdf(-1e-9) == 0
    ours, table = np.abs([res.pmf(values), np.bincount(x, minlength=100) / x.size] - truth).sum(axis=1)
    assert ours < 1.1 * table
    assert not (res.rvs(1000, random_state=0) % 1).any()


@pytest.mark.parametrize("stray", [0.3, 1e9])
def test_one_stray_value_changes_counts_little(rng, stray):
    x = rng.poisson(0.3, 2000).astype(float)
    res = fit(np.append(x, stray))
    assert res.pmf([0, 1]) == pytest.approx([np.mean(x == 0), np.mean(x == 1)], abs=0.01)
    assert res.cdf(-1e-9) == 0


def test_hours_of_work(rng):
    x = hours(rng)
    res = fit(x)
    assert res.pmf([0, 35, 40]) == pytest.approx([np.mean(x == k) for k in (0, 35, 40)], abs=0.005)
    assert res.cdf(-1e-9) == 0 and len(res.modes()) == 1


@pytest.mark.parametrize("count", [1, 4, 12])
def test_any_number_of_atoms(rng, count):
    atoms = np.linspace(-1.9, 2.3, count)
    res = fit(np.r_[rng.normal(size=1000), atoms.repeat(40)])
    assert np.array_equal(res.atoms[0], atoms) and res.step == 0
    assert res.pmf(atoms) == pytest.approx(40 / res.nobs) and len(res.modes()) == 1


def test_zeros_with_a_few_amounts():
    assert fit(np.r_[np.zeros(96), 12.5, 80.1, 310.7, 1500.2]).pmf(0) == pytest.approx(0.96)


def test_a_top_code_among_heaps(rng):
    x = rng.lognormal(3.5, 0.6, 3000).round()
    x = np.minimum(np.where(rng.random(x.size) < 0.5, 5 * np.round(x / 5), x), 80)
    assert fit(x).pmf(80) == pytest.approx(np.mean(x == 80), rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_no_tail_invents_a_mean(seed):
    rng = np.random.default_rng(seed)
    x = np.exp(7 + 1.5 * rng.normal(size=100)) * (rng.random(100) < 0.2)
    res = fit(x)
    assert abs(res.mean() - x.mean()) < 2 * stats.sem(x) and res.std() < 2 * x.std()


def test_positive_data_stay_positive(rng):
    x = np.abs(rng.normal(size=200))
    below_limit = Intervals(np.where(x < 0.4, -np.inf, x), np.maximum(x, 0.4))
    for data in x, rng.gamma(0.7, size=200), below_limit:
        assert fit(data).cdf(-1e-300) == 0


def test_the_bare_call_is_what_select_gives(rng):
    x = rng.normal(size=500) + 3 * (rng.random(500) < 0.5)
    res = fit(x)
    assert len(res.modes()) == 2 and np.array_equal(res.pdf(x), rdens.select(x).fit.pdf(x))


def test_the_end_cells_of_a_lattice_are_whole(rng):
    for x, bounds in (rng.integers(26, 60, 20_000), None), (10 * rng.integers(0, 37, 8000), (0, 360)):
        heights = fit(x, bounds=bounds).pdf(np.unique(x))
        assert heights.max() < 1.2 * heights.min()


@pytest.mark.parametrize("noise", [0, 1e-4])
def test_copies_and_near_ties_make_no_modes(rng, noise):
    x = rng.lognormal(5, 0.5, 66)
    res = fit(x.repeat(5) + rng.normal(0, noise, 330) if noise else x.repeat(5))
    assert len(res.modes()) == 1 and np.abs(res.cdf(x) - fit(x).cdf(x)).max() < 0.03


DRAWS = {
    "normal": lambda rng: rng.normal(size=300),
    "gamma": lambda rng: rng.gamma(2, size=300),
    "two modes": lambda rng: rng.normal(size=300) + 4 * (rng.random(300) < 0.4),
    "counts": lambda rng: rng.negative_binomial(3, 0.4, 300).astype(float),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_widening_one_row_changes_nothing(draw):
    changes = 0
    for x in (draw(np.random.default_rng(seed)) for seed in range(10)):
        before, after = fit(x), fit(Intervals(x - 1e-6 * (np.arange(300) == 0), x))
        changes += model_of(before) != model_of(after)
        assert np.abs(before.cdf(x) - after.cdf(x)).max() < 0.03
    assert changes <= 2


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_adding_one_row_changes_little(draw):
    changes = 0
    for x in (draw(np.random.default_rng(seed)) for seed in range(20)):
        before, after = fit(x[1:]), fit(x)
        changes += model_of(before) != model_of(after)
        assert np.abs(before.cdf(x) - after.cdf(x)).max() < 0.03
    assert changes <= 3


def test_survival_in_whole_periods(rng):
    event, dropout = rng.geometric(0.21, 2000), rng.integers(1, 15, 2000)
    res = fit(Intervals.right_censored(np.minimum(event, dropout), event <= dropout))
    periods = np.arange(1, 8)
    assert res.step == 1 and res.sf(periods) == pytest.approx(0.79**periods, abs=0.025)
    ((low, high),) = res.conf_int([1], of="sf")
    assert 0.74 < low < 0.79 < high < 0.84


def test_an_atom_among_censored_times(rng):
    event = np.where(rng.random(2000) < 0.25, 12, rng.exponential(9, 2000))
    dropout = rng.uniform(0, 40, 2000)
    res = fit(Intervals.right_censored(np.minimum(event, dropout), event <= dropout))
    assert res.sf([11.999, 12]) == pytest.approx(0.75 * np.exp(-12 / 9) + np.array([0.25, 0]), abs=0.03)


def test_a_common_value_outscores_a_rare_one(rng):
    x = np.where(rng.random(1000) < 0.28, 999, rng.normal(50, 10, 1000))
    queries = np.array([999.0, 70, 120])
    by_sklearn = ConvexDensity().fit(x[:, None]).score_samples(queries[:, None])
    for scores in fit(x).predictive().loglikeobs(queries), by_sklearn:
        assert scores[0] == pytest.approx(np.log(np.mean(x == 999)), abs=0.01) and (np.diff(scores) < 0).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_new_point_may_lie_at_a_bound(seed):
    x = np.random.default_rng(seed).exponential(size=1000)
    assert fit(x, bounds=(0, None)).predictive().pdf(0) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("rounding", [np.ceil, np.abs])
def test_scipy_sees_an_atom_at_an_end(rng, rounding):
    res = fit(np.r_[np.zeros(300), rounding(rng.gamma(4, size=700))])
    frozen = res.to_scipy()
    assert [frozen.cdf(0), frozen.sf(0)] == pytest.approx([0.3, 0.7], abs=0.002)
    assert frozen.expect() == pytest.approx(res.mean())
    assert frozen.expect(lambda x: 1, ub=3) == pytest.approx(res.cdf(3))


@pytest.mark.parametrize("seed", range(6))
def test_heaps_on_a_fine_lattice_get_a_probability(seed):
    heaps = np.arange(10, 55, 5).repeat([20, 15, 50, 20, 40, 30, 200, 25, 40])
    x = np.r_[np.zeros(300), np.random.default_rng(seed).gamma(6, 6, 400).round(1), heaps]
    assert fit(x).pmf(20) == pytest.approx(np.mean(x == 20), abs=0.025)


def test_a_tiny_cloud_gets_no_invented_spread():
    corners = np.array([[0, 0], [1, 0], [0, 2], [1, 2]])
    assert (KDEConvex(corners).fit().std() < 1.9 * corners.std(axis=0)).all()


def test_a_few_ties_on_a_fine_lattice_stay_continuous():
    assert fit(rdens.datasets.faithful()[:, 0]).step == 0
