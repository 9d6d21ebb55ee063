"""Reading intervals, and what they give before any fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

from rdens.data.intervals import Intervals
from rdens.data.reading import from_surv, read_observations
from rdens.laws.line.piecewise import PiecewiseLaw

INF = np.inf
LOWER, UPPER = [1, -INF, 4, 2], [1, 2, INF, 3]


@pytest.mark.parametrize(
    "endog",
    [
        Intervals(LOWER, UPPER),
        stats.CensoredData([1], left=[2], right=[4], interval=[[2, 3]]),
        pd.IntervalIndex.from_arrays(LOWER, UPPER),
        pd.DataFrame({"t": pd.arrays.IntervalArray.from_arrays(LOWER, UPPER)}),
        list(map(pd.Interval, LOWER, UPPER)),
        from_surv(np.array([[1, 1, 1], [2, 1, 2], [4, 1, 0], [2, 3, 3.0]]), "interval"),
    ],
)
def test_every_form_gives_the_same_intervals(endog):
    data = read_observations(endog, freq_weights=[1, 2, 3, 4])
    assert_array_equal(data.rows, np.c_[LOWER, UPPER])
    assert data.kinds() == {"Exact": 1, "Left-censored": 2, "Right-censored": 3, "Interval-censored": 4}


def test_what_pandas_cuts_keeps_its_name_and_its_missing_rows():
    cut = pd.cut(pd.Series([1, 7, 99, 3], name="age"), [0, 2, 5, 10])
    with pytest.raises(ValueError, match="1 of 4 rows have a missing end"):
        read_observations(cut)
    data = read_observations(cut, missing="drop")
    assert (data.rows.tolist(), data.names) == ([[0, 2], [5, 10], [2, 5]], ("age",))
    with pytest.raises(ValueError, match="different indexes"):
        read_observations(cut, weights=pd.Series([1, 2, 3, 4])[::-1])


def test_the_other_kinds_of_surv():
    table = np.array([[3, 1], [5, 0.0]])
    assert from_surv(table, "right").upper.tolist() == [3, INF]
    assert from_surv(table, "left").lower.tolist() == [3, -INF]
    with pytest.raises(ValueError, match='type "mright"'):
        from_surv(table, "mright")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Intervals([1, 5], [2, 4]), r"lower above upper; the first is row 1, \(5, 4\]"),
        (lambda: Intervals([1, INF], [2, INF]), "lies at infinity"),
        (lambda: Intervals([1, 2, 3], [4, 5]), "one length"),
        (lambda: Intervals([1, None], [2, 3]), "missing end"),
        (lambda: Intervals(pd.Series([1, 2]), pd.Series([3, 4])[::-1]), "different indexes"),
        (lambda: Intervals.right_censored([1, 2, 3], [1, 2, 2]), "status == 2"),
        (lambda: Intervals.right_censored([1, 2, 3], [1, np.nan, 0]), "missing end"),
        (lambda: Intervals.right_censored([1, 2, 3], [0, 0, 0]), "censored on the right"),
        (lambda: Intervals(-INF, [1, 2, 3]), "censored on the left"),
        (lambda: Intervals([0, 1, 2], [3, 4, INF]), "holds or touches the point 3"),
        (lambda: Intervals.right_censored([1, 2, 3], [0, 0, 1]), "holds or touches the point 3"),
        (lambda: Intervals([-INF, 2, -INF, 4], [1, INF, 3, INF]), "no more common at late"),
        (lambda: Intervals([-INF], [INF]), "whole line"),
        (lambda: Intervals.rounded([1, 2], -1), "step must be"),
        (lambda: Intervals.histogram([0, 1, 2], [3, 4]), "k counts"),
        (lambda: Intervals.histogram([3, 4], [0, 2, 1]), "increase"),
        (lambda: Intervals.histogram([0.3, 0.7], [0, 1, 2]), "whole numbers"),
        (lambda: Intervals.histogram([0, 0], [0, 1, 2]), "No observation"),
    ],
)
def test_bad_intervals_name_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        read_observations(make()).check()


@pytest.mark.parametrize("rho", [0.0, -0.5, 1.0])
def test_spreading_keeps_each_interval_s_mass_and_mean(rho):
    log_f = np.array([-3.0, 0.0, -0.5, -4.0])
    law = PiecewiseLaw(np.array([-1.0, 1.3, 2.6, 9.0]), log_f[:-1], log_f[1:], rho)
    data = read_observations(Intervals(LOWER, UPPER))

    def moment(k, low, high):
        return integrate.quad(lambda x: x**k * law.pdf(np.array([x]))[0], low, high, points=[1.3, 2.6])[0]

    spans = [(-1, 2), (4, 9), (2, 3)]
    points, weights = data.points(law).distinct
    means = [moment(1, *span) / moment(0, *span) for span in spans]
    assert weights @ points == pytest.approx(np.mean([1, *means]), rel=1e-7)
    assert_allclose(data.fitted_values(law)[1:], [moment(0, *span) for span in spans], rtol=1e-7)


def test_kaplan_meier_agrees_with_scipy():
    rng = np.random.default_rng(0)
    time, event = rng.gamma(2, size=60).round(1), rng.random(60) < 0.6
    x, levels = read_observations(Intervals.right_censored(time, event)).empirical()
    theirs = stats.ecdf(stats.CensoredData.right_censored(time, ~event)).cdf
    assert_allclose(levels[1::2], theirs.evaluate(x[1::2]))
