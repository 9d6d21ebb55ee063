"""The figures of Mizera's 2008 talk in Linz, with the public API alone; see gallery.md."""

import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import rdens
from rdens import KDEConvex, Penalty


def panels(count, width=4.6, height=3.5, **options):
    return plt.subplots(1, count, figsize=(width * count, height), layout="constrained", **options)


def dirac_catastrophe():
    x = np.random.default_rng(1).gamma(4, 2.5, 20)
    figure, axes = panels(3, 3.6, 3)
    for ax, lam in zip(axes, (0.1, 0.007, 1e-5), strict=True):
        res = KDEConvex(x, 1, Penalty(1, 2, lam), bounds=(0, 25), grid=800).fit()
        res.plot(ax=ax, lw=1.2).set_title(f"lam = {lam:g}, log-likelihood {res.llf:.1f}")
    return figure


def psi_and_conjugate():
    figure, (left, right) = panels(2)
    g, y = np.linspace(-2, 3, 1001), np.linspace(-3, 0, 1001)
    for alpha, dashes in zip((2, 1, 0.5, 0), ("-.", "-", "--", ":"), strict=True):
        family = rdens.RenyiFamily(alpha)
        left.plot(g, family.psi(g), dashes, label=rf"$\alpha = {alpha}$")
        right.plot(y, family.conjugate(y), dashes)
    left.set(xlabel="$g$", ylabel=r"$\psi(g)$", ylim=(-1.5, 4))
    right.set(xlabel="$y$", ylabel=r"$\psi^*(y)$", ylim=(-3.6, 4))
    left.legend()
    return figure


def weibull(shape, seed, log):
    truth = stats.weibull_min(shape)
    x = truth.rvs(200, random_state=np.random.default_rng(seed))
    at = np.linspace(x.min(), x.max(), 500)
    figure, axes = panels(2, sharey=True)
    for ax, (name, alpha) in zip(axes, {"Shannon": 1, "Hellinger": 0.5}.items(), strict=True):
        with warnings.catch_warnings(action="ignore", category=rdens.MisfitWarning):  # shown on purpose
            res = KDEConvex(x, alpha).fit()
        res.plot(ax=ax, log=log, label=rf"fit, $\alpha = {alpha}$")
        ax.plot(at, truth.pdf(at), "k:", lw=1.2, label=f"true density, shape {shape}")
        ax.set_title(name)
        ax.label_outer()
        ax.legend()
    return figure


def weibull_heavy():
    return weibull(0.8, 2, "y")


def weibull_light():
    return weibull(2.5, 3, "")


def square():
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
    figure, ax = panels(1, 4.6, 4, subplot_kw={"projection": "3d", "computed_zorder": False})
    KDEConvex(corners, alpha=0.5).fit().plot("surface", ax=ax, color="lightsteelblue")
    ax.plot(*corners.T, 1.0, "o", color="C3", zorder=10)
    ax.set(xlim=(-0.3, 1.3), ylim=(-0.3, 1.3), zlim=(0, 1.2), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return figure


def criminals():
    res = KDEConvex(rdens.datasets.crimtab(), alpha=0.5).fit()
    figure, axes = panels(2, 4.8, 4.8, sharey=True)
    titles = {"contour": "Contours by probability", "logcontour": "Logarithmic contours"}
    for ax, (kind, title) in zip(axes, titles.items(), strict=True):
        res.plot(kind, ax=ax).set(title=title, xlabel="middle finger (cm)", ylabel="height (cm)")
        ax.label_outer()
    return figure


def uniform():
    res = KDEConvex(np.random.default_rng(1).uniform(-1, 1, (500, 2)), alpha=0.5).fit()
    figure, ticks = plt.figure(figsize=(9.6, 4.4), layout="constrained"), [-1, 0, 1]
    flat = res.plot("contour", ax=figure.add_subplot(121), levels=[0.2, 0.22, 0.24, 0.26, 0.28])
    flat.set(title="Contours", aspect="equal", xticks=ticks, yticks=ticks)
    solid = res.plot("surface", ax=figure.add_subplot(122, projection="3d"))
    solid.set(title="The surface", xticks=ticks, yticks=ticks)
    return figure


def taut_string():
    x = np.random.default_rng(5).normal(0, 0.6, 60) + 4.5 * (np.arange(60) % 2) - 2.25
    res = KDEConvex(x, 1, Penalty(1, 1, lam=0.1), bounds=(-5, 5)).fit()
    figure, (tube, string, slope) = panels(3, 3.8, 3.3)
    res.plot("certificate", ax=tube, visible=False, label=None).set_title("The tube")
    steps = np.r_[-5, np.sort(x), 5], np.r_[0 : x.size + 1, x.size] / x.size
    tube.step(*steps, "k", where="post", lw=1, label="data")
    tube.legend(loc="upper left", fontsize="small")
    res.plot("certificate", ax=string, color="C3").set_title("The taut string")
    res.plot(ax=slope, color="C3").set_title("Its slope")
    return figure


FIGURES = (
    dirac_catastrophe,
    psi_and_conjugate,
    weibull_heavy,
    weibull_light,
    square,
    criminals,
    uniform,
    taut_string,
)


def draw_all(folder):
    for draw in FIGURES:
        figure = draw()
        figure.savefig(Path(folder, f"{draw.__name__}.png"), dpi=120)
        plt.close(figure)
