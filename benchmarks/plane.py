"""Grids and the choice in two dimensions, and the misfit above one: `python benchmarks/plane.py [part ...]`.

`against_ks` needs the R package ks, and is skipped without it.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from harness import has_r_package, in_r, table
from scipy import stats

from rdens import KDEConvex, Penalty
from rdens.inference.misfit import misfit_of


class Density(NamedTuple):
    draw: Callable  # (n, rng)
    pdf: Callable


def of(frozen):
    return Density(lambda n, rng: frozen.rvs(n, random_state=rng), frozen.pdf)


def covariance(first, second, correlation):
    return np.outer([first, second], [first, second]) * [[1, correlation], [correlation, 1]]


def normal(centre=(0, 0), first=1, second=1, correlation=0):
    return of(stats.multivariate_normal(centre, covariance(first, second, correlation)))


def student(df, centre=(0, 0), correlation=0):
    return of(stats.multivariate_t(centre, covariance(1, 1, correlation), df))


def mixed(*parts, shares=None):
    shares = shares or [1 / len(parts)] * len(parts)
    return Density(
        lambda n, rng: np.vstack(
            [part.draw(count, rng) for part, count in zip(parts, rng.multinomial(n, shares), strict=True)]
        ),
        lambda x: np.dot(shares, [part.pdf(x) for part in parts]),
    )


def product(first, second, bend=np.zeros_like):
    """Independent columns, with `bend` of the first added to the second."""

    def draw(n, rng):
        x = first.rvs(n, random_state=rng)
        return np.c_[x, second.rvs(n, random_state=rng) + bend(x)]

    return Density(draw, lambda x: first.pdf(x[:, 0]) * second.pdf(x[:, 1] - bend(x[:, 0])))


def in_disc(n, rng):
    z = np.sqrt(rng.random(n)) * np.exp(2j * np.pi * rng.random(n))
    return np.c_[z.real, z.imag]


# The densities are only evaluated at their own draws, so a uniform one needs no test of its support.
TUNING = {
    "normal, correlation 0.3": normal(second=2, correlation=0.3),
    "normal, correlation -0.6": normal(second=2, correlation=-0.6),
    "t5": student(5, correlation=0.4),
    "gamma by logistic": product(stats.gamma(3), stats.logistic()),
    "uniform triangle": Density(lambda n, rng: rng.dirichlet([1, 1, 1], n)[:, :2], lambda x: 2.0),
    "wave": product(stats.norm(), stats.norm(0, 0.5), lambda x: np.sin(1.5 * x)),
    "two close normals": mixed(normal((-1, 0), 0.67, 0.67), normal((1, 0), 0.67, 0.67)),
    "two far normals": mixed(normal(correlation=0.2), normal((5, 4), 0.6, 0.8, -0.3), shares=[0.6, 0.4]),
    "three close normals": mixed(
        normal((-1.2, 0), 0.6, 0.6, 0.7),
        normal((1.2, 0), 0.6, 0.6, 0.7),
        normal((0, 0), 0.25, 0.25),
        shares=[0.45, 0.45, 0.1],
    ),
    "cross": mixed(normal(correlation=0.85), normal(correlation=-0.85)),
}
HELD_OUT = {
    "normal, correlation 0.9": normal(correlation=0.9),
    "t3": student(3),
    "uniform square": product(stats.uniform(), stats.uniform()),
    "uniform disc": Density(in_disc, lambda x: 1 / np.pi),
    "exponential by gamma": product(stats.expon(), stats.gamma(2)),
    "lognormals": product(stats.lognorm(0.8), stats.lognorm(0.8)),
    "banana": product(stats.norm(), stats.norm(0, 0.6), lambda x: x**2 / 2),
    "two normals": mixed(normal(), normal((3, -3), 0.77, 0.77)),
    "three normals": mixed(normal(correlation=0.6), normal((4, 0), 0.63, 0.63), normal((1, 4), 1.41, 0.55)),
    "two t3": mixed(student(3), student(3, (3, 4))),
}


def l1_error(estimate, truth):
    """From both densities at draws from the true one."""
    return float(2 * np.maximum(1 - np.maximum(estimate, 0) / truth, 0).mean())


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def against_ks(densities=HELD_OUT, n=1000, samples=3):
    if not has_r_package("ks"):
        return
    fitters = {
        "bare call": lambda x: KDEConvex(x).fit(),
    }
    ratios = []

    def row(name, density):
        rng = np.random.default_rng(len(name))
        data, at = [density.draw(n, rng) for _ in range(samples)], density.draw(4000, rng)
        kernels = in_r(
            f"sapply(1:{samples}, function(i) predict(ks::kde(x[i, , ], ks::Hpi(x[i, , ])), x = at))",
            x=data,
            at=at,
        )
        truth = density.pdf(at)
        theirs = np.mean([l1_error(f, truth) for f in kernels.reshape(samples, -1)])
        fits = [[timed(partial(fit, x)) for x in data] for fit in fitters.values()]
        ratios.append([np.mean([l1_error(res.pdf(at), truth) for res, _ in each]) / theirs for each in fits])
        return [name, theirs, *ratios[-1], np.median([seconds for _, seconds in fits[0]])]

    def rows():
        yield from (row(*item) for item in densities.items())
        yield ["geometric mean", "", *np.exp(np.log(ratios).mean(axis=0)), ""]

    header = ["density", "L1 error of ks::kde", *fitters, "CPU s"]
    table(f"L1 error over that of ks::kde, {samples} samples of {n:,}", header, rows())


def tuning():
    against_ks(TUNING)


def awkward():
    rng, round_cloud = np.random.default_rng(0), normal()
    tilted, far = normal(correlation=0.999), mixed(normal(), normal((1e4, 5e3)))
    ages = mixed(normal((30, 30), 5, 5), normal((55, 45), 6, 6))
    steps = np.where(rng.random((20_000, 1)) < 0.8, 5, 1)
    cases = {
        "correlation 0.999": (tilted, tilted.draw(2000, rng)),
        "an outlier at 1e4": (round_cloud, np.r_[round_cloud.draw(1500, rng), [[1e4, 1e4]]]),
        "two clusters 1e4 apart": (far, far.draw(2000, rng)),
        "80% rounded to fives": (ages, np.round(ages.draw(20_000, rng) / steps) * steps),
    }

    def row(name, density, x):
        (res, seconds), at = timed(KDEConvex(x, regularizer=Penalty()).fit), density.draw(4000, rng)
        return [name, f"{len(x):,}", l1_error(res.pdf(at), density.pdf(at)), len(res.knots), seconds]

    header = ["sample", "n", "L1 error", "nodes", "CPU s"]
    table("Penalty() with its automatic grid", header, (row(name, *case) for name, case in cases.items()))


def growth():
    def row(n):
        x = HELD_OUT["two normals"].draw(n, np.random.default_rng(n))
        return [f"{n:,}", timed(KDEConvex(x).fit)[1]]

    row(100)  # compiles
    table(
        "CPU seconds for two normal clusters",
        ["n", "bare call"],
        map(row, (100, 1000, 10**4, 10**6)),
    )


def misfit(sizes=((2, 20), (2, 200), (3, 40)), samples=12):
    shapes = {
        "normal": lambda rng, size: rng.normal(size=size),
        "uniform": lambda rng, size: rng.random(size),
        "gamma": lambda rng, size: rng.gamma(1.5, size=size),
        "t3": lambda rng, size: stats.multivariate_t(np.zeros(size[1]), df=3).rvs(size[0], rng),
    }

    def row(d, n):
        rng, found = np.random.default_rng([d, n]), []
        for draw in [*shapes.values()] * samples:
            res, fitting = timed(KDEConvex(draw(rng, (n, d)), 1 - 1 / d).fit)
            (distance, limit), checking = timed(partial(misfit_of, res._problem.sample, res._fit.law()))
            found.append((distance / limit, checking / fitting))
        reach, cost = np.transpose(found)
        return [d, n, f"{(reach > 1).sum()} of {reach.size}", reach.max(), 100 * np.median(cost)]

    header = ["d", "n", "rejected", "largest misfit over its limit", "its time, % of the fit's"]
    table(
        f"The misfit of samples from the class ({', '.join(shapes)})", header, (row(*size) for size in sizes)
    )


def grid_scheme():
    x = np.random.default_rng(500).normal(size=(500, 2))
    exact = {alpha: KDEConvex(x, alpha).fit() for alpha in (0.5, 1, 0)}

    def row(side):
        cells = [side]
        for alpha, truth in exact.items():
            res, draws = KDEConvex(x, alpha, grid=side).fit(), truth.rvs(100_000, random_state=0)
            cells.append(f"{res.primal_value:.4f} ({l1_error(res.pdf(draws), truth.pdf(draws)):.3f})")
        return cells

    rows = [
        *map(row, (10, 20, 40, 80, 160)),
        ["no grid", *(f"{res.primal_value:.4f}" for res in exact.values())],
    ]
    table(
        "Primal value (L1 distance from the gridless fit)", ["nodes", *(f"alpha = {a}" for a in exact)], rows
    )


if __name__ == "__main__":
    for part in (against_ks, tuning, awkward, growth, misfit, grid_scheme):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
