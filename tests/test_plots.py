"""Pictures show the fit that was made and the data that were given, and mark whatever they leave out."""

import functools
import pickle
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.contour import ContourSet
from matplotlib.path import Path
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from rdens import ConvexMixture, Decreasing, Increasing, Intervals, KDEConvex, Penalty, compare, datasets
from rdens.data.sample import Sample
from rdens.plots.layout.histogram import LineData
from rdens.plots.layout.view import choose_view

NAME = r"<b>cost</b> & $\x_1$ 100%"
RNG = np.random.default_rng(5)
SERIES = pd.Series(RNG.gamma(2, size=200), name=NAME)
X, FOLLOW_UP = SERIES.to_numpy(), RNG.uniform(0, 4, 200)
CLAIMS = RNG.lognormal(7, 2, 400) * (np.arange(400) % 4 > 0)
CLOUD = RNG.gamma(3, size=(150, 3))
TABLE = [50, 120, 160, 140, 30], [0, 10, 20, 35, 60, np.inf]
MODELS = {
    "concave": lambda: KDEConvex(SERIES, 0.5, freq_weights=np.arange(200) % 3),
    "string": lambda: KDEConvex(SERIES, regularizer=Penalty(1, 1), bounds=(0, None)),
    "monotone": lambda: KDEConvex(SERIES, regularizer=Increasing(), bounds=(None, 20)),
    "grid": lambda: KDEConvex(SERIES, 0, grid=np.linspace(-1, 20, 50)),
    "tuned": lambda: KDEConvex(SERIES, 1, Penalty(2, 3), weights=np.arange(200)),
    "open": lambda: KDEConvex(SERIES, 1, Penalty(1, 3), bounds=(-np.inf, np.inf), scale="asinh"),
    "atom": lambda: KDEConvex(CLAIMS),
    "right": lambda: KDEConvex(Intervals.right_censored(np.minimum(X, FOLLOW_UP), X <= FOLLOW_UP), 1),
    "table": lambda: KDEConvex(Intervals.histogram(*TABLE), 1),
    "plane": lambda: KDEConvex(CLOUD[:, :2], 1),
    "space": lambda: KDEConvex(CLOUD[:60], 1),
}


@functools.cache
def fit(name):
    return MODELS[name]().fit()


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    plt.close("all")


def labelled(ax, label):
    return next(artist for artist in ax.get_children() if artist.get_label() == label)


def contours(ax):
    return [artist for artist in ax.collections if isinstance(artist, ContourSet)]


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("name", list(MODELS)[:9])
def test_each_kind_draws_its_own_function(name):
    res = fit(name)
    for kind, function in {"density": res.pdf, "cdf": res.cdf, "sf": res.sf, "hazard": res.hazard}.items():
        ax = res.plot(kind, color="tab:green")
        x, y = next(line for line in ax.lines if line.get_color() == "tab:green").get_data()
        single = np.r_[False, np.diff(x) > 0] & np.r_[np.diff(x) > 0, False]  # a jump has two heights
        assert_allclose(y[single], function(x[single]), rtol=1e-9)
        assert ax.get_xlim()[0] < res.median() < ax.get_xlim()[1] < 10 * res.ppf(0.999)
    for kind in ("transform", "certificate"):
        ax = res.plot(kind, color="tab:green")
        assert [line.get_color() for line in ax.lines].count("tab:green") == 1
        assert ("scale" in ax.get_xlabel()) == (res.scale is not None)


def test_a_name_stays_text():
    ax = fit("concave").plot()
    ax.figure.canvas.draw()
    assert ax.get_xlabel() == NAME
    assert_array_equal(ax.lines[-1].get_ydata(), fit("concave").density)


def test_the_rug_lies_under_the_baseline():
    ax = fit("tuned").plot()
    rug, baseline = ax.lines[0], ax.transData.transform((0, 0))[1]
    assert_array_equal(rug.get_xdata(), np.sort(X[1:]))
    assert ax.bbox.y0 + rug.get_markersize() * ax.figure.dpi / 72 < baseline


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.sampled_from([1e-200, 1.0, 1e200]), st.sampled_from([0, 1, 2, 3, 4]))
def test_bars_and_marks_account_for_all_the_data(seed, unit, shape):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=rng.integers(5, 500))
    x = unit * [z, np.exp(4 * z), (9 * z).round(), np.r_[z, 1e9] + 1e6, z / rng.normal(size=z.size)][shape]
    data = LineData(Sample(x), Sample(x))
    view = choose_view(data.quantiles)
    (heights, edges), (ends, beyond) = data.bars(view), data.hidden(view)
    assert_allclose(heights * np.diff(edges) * x.size, np.histogram(x, edges)[0], atol=1e-6)
    assert_allclose(beyond * x.size, [(x < ends[0]).sum(), (x > ends[1]).sum()], atol=1e-6)
    assert edges[0] <= ends[0] and edges[-1] >= ends[1]


def test_what_is_cut_off_is_marked():
    far = KDEConvex(np.r_[X, 1e5, 2e5] + 1e7, 1, Penalty(1, 1)).fit().plot()
    assert far.get_xlim()[1] < 1e7 + 20 and texts(far)[0].startswith("2 values above 100000")
    spiked = KDEConvex(np.r_[1e-12, X[:99] / 10], 1, Decreasing(), bounds=(0, 1)).fit()
    for ax in (spiked.plot(), spiked.plot(level=0.95)):
        assert ax.get_ylim()[1] < 30 and texts(ax) == ["↑ rises to 1e+10"]
    assert texts(fit("concave").plot()) == []


def test_heavy_tails_get_logarithmic_axes():
    def scales(ax):
        return ax.get_xscale(), ax.get_yscale()

    amounts = KDEConvex(CLAIMS[CLAIMS > 0], 1, scale="log").fit()
    ax = amounts.plot()
    assert scales(ax) == ("log", "log") and ax.get_xlim()[1] > CLAIMS.max()
    assert scales(amounts.predictive().plot())[1] == "log"
    assert scales(KDEConvex(datasets.star_velocities(), 0.5).fit().plot()) == ("linear", "log")
    assert scales(fit("concave").plot()) == scales(amounts.plot(log="")) == ("linear", "linear")
    assert scales(fit("concave").plot(log="x")) == ("log", "linear")
    _, own = plt.subplots()
    own.hist(CLAIMS, density=True)
    assert scales(amounts.plot(ax=own)) == ("linear", "linear")
    with pytest.raises(ValueError, match="log must be"):
        amounts.plot(log=True)


def test_an_atom_is_shown_apart_from_the_bars():
    ax = fit("atom").plot()
    assert list(labelled(ax, "25% at exactly 0").get_xdata()) == [0, 0] and ax.get_xlim()[0] < 0
    heights, edges, _ = labelled(ax, "data").get_data()
    assert_allclose(heights @ np.diff(edges), 0.75)


def test_censored_fits_are_shown_against_kaplan_meier():
    times = np.minimum(X, FOLLOW_UP)
    expected = stats.ecdf(stats.CensoredData.right_censored(times, X > FOLLOW_UP)).sf
    x, levels = labelled(fit("right").plot("sf"), "Kaplan-Meier").get_data()
    assert_allclose(levels[1::2], expected.evaluate(x[1::2]))
    heights, edges, _ = labelled(fit("right").plot("hazard"), "rates in the data").get_data()
    assert_allclose(np.exp(-np.cumsum(heights * np.diff(edges))), expected.evaluate(edges[1:]))


def test_a_table_is_shown_in_its_own_bins():
    ax = fit("table").plot()
    heights, edges, _ = labelled(ax, "data").get_data()
    assert_array_equal(edges, TABLE[1][:-1])
    assert_allclose(500 * heights * np.diff(edges), TABLE[0][:-1])
    assert texts(ax) == ["6% above 60 →"]


@pytest.mark.parametrize(("kind", "of"), [("density", "pdf"), ("sf", "sf")])
def test_a_band_is_that_of_conf_int(kind, of):
    res = fit("concave")
    band = labelled(res.plot(kind, level=0.9), "90% pointwise band").get_paths()[0]
    ((low, high),) = res.conf_int(1.5, 0.9, of=of)
    heights = low + (high - low) * np.array([-0.1, 0.1, 0.9, 1.1])
    assert [band.contains_point((1.5, y)) for y in heights] == [False, True, True, False]
    with pytest.raises(ValueError, match="level= draws a band"):
        res.plot("hazard", level=0.9)


def test_fits_can_be_overlaid():
    ax = fit("concave").plot()
    wide = KDEConvex(3 * X, 1).fit()
    assert wide.plot(ax=ax) is ax and len(ax.patches) == 1
    assert ax.get_xlim()[1] > 3 * X.max() and ax.lines[-1].get_color() != ax.lines[-2].get_color()


def test_a_taller_fit_raises_a_logarithmic_axis_but_not_its_floor():
    ax = fit("concave").plot(log="y")
    floor, narrow = ax.get_ylim()[0], KDEConvex(X / 100, 1).fit()
    narrow.plot(ax=ax)
    ax.plot([1, 2], [1, 1e-300])
    assert ax.get_ylim()[0] == floor and ax.get_ylim()[1] > narrow.density.max()


@pytest.mark.parametrize("smoothed", [False, True])
def test_contours_hold_the_probabilities_on_their_labels(smoothed):
    res = fit("plane").smooth() if smoothed else fit("plane")
    ax = res.plot()
    heights = res.pdf(res.rvs(4000, 1))
    assert_allclose(
        [np.mean(heights > h) for h in contours(ax)[0].levels], [0.95, 0.75, 0.5, 0.25], atol=0.02
    )
    assert {"25%", "50%", "75%"} <= set(texts(ax))


def test_a_far_point_in_the_plane_is_marked():
    res = KDEConvex(np.r_[CLOUD[:, :2], [[1e4, 3]]] + 1e6, 0.5).fit()
    ax = res.plot()
    assert ax.get_xlim()[1] < 1e6 + 30 and "1 point out of view" in texts(ax)


def test_given_levels_are_kept_and_labelled():
    ax = fit("plane").plot(levels=[0.01, 0.03], colors="k")
    assert list(contours(ax)[0].levels) == [0.01, 0.03] and set(texts(ax)) == {"0.01", "0.03"}
    assert_allclose(contours(fit("plane").plot("logcontour"))[0].levels[-2:], [0.01, 0.03])


def test_a_flat_fit_has_an_edge_and_walls():
    res = KDEConvex([[0, 0], [1, 0], [0, 1], [1, 1]], 1).fit()
    ax = res.plot()
    assert contours(ax) == [] and Path(ax.lines[0].get_xydata()).get_extents().bounds == (0, 0, 1, 1)
    solid = res.plot("surface", cmap="gray")
    assert_allclose(np.unique(solid.collections[0].get_array().round(5)), [0.5, 1])  # walls, and the top


def test_dots_have_the_areas_of_their_counts():
    counts = 1 + np.arange(150) % 5
    dots = KDEConvex(CLOUD[:, :2], 1, freq_weights=counts).fit().plot("mesh").collections[0]
    assert_allclose(dots.get_sizes() / dots.get_sizes().min(), counts[CLOUD[:, 0].argsort()])


def test_three_dimensions_give_a_pairs_plot():
    res = fit("space")
    panels = res.plot(color="k").child_axes
    assert [panel.get_xlabel() for panel in panels[3:]] == ["x1", "x2", "x3"]
    x, f = panels[2].lines[-1].get_data()
    assert_allclose(f[1:-1], res.marginal(1).pdf(x[1:-1]), rtol=1e-6)
    assert_allclose(contours(panels[3])[0].levels[2], res.marginal([0, 2]).hdr(0.5).threshold, rtol=0.03)
    assert res.plot("surface").get_zlabel() == "marginal density"


def test_a_mixture_shows_its_components():
    line = ConvexMixture(datasets.faithful()[:, 0], 2).fit()
    whole, *parts = line.plot().lines[1:]
    assert_allclose(np.nansum([part.get_ydata() for part in parts], axis=0), whole.get_ydata())
    space = ConvexMixture(np.r_[CLOUD[:30], CLOUD[30:60] + 30], 2).fit()
    panel = space.plot().child_axes[1]
    dots = panel.collections[0]
    assert len(contours(panel)) == 2
    assert_array_equal(dots.get_facecolors()[:, 0] > 0.5, dots.get_offsets()[:, 0] > 25)  # orange, not blue


def test_the_layout_needs_no_matplotlib():
    code = "import sys, rdens.plots.layout.contours, rdens.plots.layout.histogram; "
    subprocess.run([sys.executable, "-c", code + "assert 'matplotlib' not in sys.modules"], check=True)


def test_the_hazard_stops_where_five_remain_at_risk():
    rng = np.random.default_rng(0)
    life, follow_up = rng.exponential(3, size=200), rng.uniform(0, 1, size=200)
    time = np.minimum(life, follow_up)
    ax = KDEConvex(Intervals.right_censored(time, life <= follow_up), 1).fit().plot("hazard")
    assert labelled(ax, "fit").get_xdata().max() == np.sort(time)[-5]


def test_a_figure_pickles_and_takes_short_names_of_styles():
    x = np.random.default_rng(0).lognormal(0, 3, 500)
    assert pickle.loads(pickle.dumps(KDEConvex(x).fit().plot().figure)).axes[0].get_xscale() == "log"
    assert compare(x[:200], x[200:]).plot(ax=plt.figure().gca(), c="r").lines[-1].get_color() == "r"
