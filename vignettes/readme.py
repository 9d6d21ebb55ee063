"""The README's picture: the plain call on four kinds of data, beside scipy's default kernel estimate."""

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import rdens


def columns():
    """Each panel's title and label, its data, and the numbers that a kernel estimate can take."""
    rng = np.random.default_rng(0)
    eruptions = rdens.datasets.faithful()[:, 0]
    yield "Several modes", "Old Faithful's eruptions (minutes)", eruptions, eruptions
    claims = stats.fisk(1.3, scale=1000).rvs(2000, random_state=rng)
    yield "Heavy tails", "simulated insurance claims", claims, claims
    rain = rng.gamma(1.6, 5, 1500) * (rng.random(1500) < 0.6)
    yield "Exact zeros", "simulated daily rainfall (mm)", rain, rain
    lives, follow_up = 10 * rng.weibull(2.2, 1500), rng.uniform(0, 20, 1500)
    seen = np.minimum(lives, follow_up)
    censored = rdens.Intervals.right_censored(seen, lives <= follow_up)
    yield "Censoring", "simulated survival times (years)", censored, seen


def draw():
    figure, axes = plt.subplots(2, 2, figsize=(9.2, 5.6), layout="constrained")
    for ax, (title, label, data, numbers) in zip(axes.flat, columns(), strict=True):
        rdens.KDEConvex(data).fit().plot(ax=ax, linewidth=2.2, label="rdens")
        kernel, (low, high) = stats.gaussian_kde(numbers), ax.get_xlim()
        if ax.get_xscale() == "log":
            x = np.geomspace(low, high, 2000)
        else:  # far enough to the left to show all that the kernel spills there
            x = np.linspace(min(low, numbers.min() - 2.5 * np.sqrt(kernel.covariance[0, 0])), high, 500)
        ax.plot(x, kernel(x), "C1--", lw=1.4, zorder=1.9, label="kernel estimate")
        ax.set(xlim=x[[0, -1]], xlabel=label)
        ax.set_title(title, loc="left", weight="bold")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, fontsize="small", loc="upper center" if ax is axes[0, 0] else "upper right")
    return figure
