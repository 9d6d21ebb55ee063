"""The cost and the accuracy of distribution methods in two to six dimensions."""

import sys
import time

import numpy as np
from harness import table
from scipy import stats
from scipy.spatial import Delaunay

import rdens
from rdens.laws.space.simplicial import SimplicialLaw
from rdens.numerics.mesh.meshes import Mesh


def paraboloid(size, ndim):
    """A log-concave density on the Delaunay mesh of normal points: a large mesh that takes no fit."""
    nodes = np.random.default_rng(0).normal(size=(size, ndim))
    mesh, u = Mesh(nodes, Delaunay(nodes).simplices.astype(np.int64), 1e-9), (nodes**2).sum(axis=1) / 2
    law = SimplicialLaw(nodes, np.eye(ndim + 1, ndim, k=-1), mesh, u - u.min(), 0.0, 1.0)
    return rdens.Distribution(law, tuple("abcdef"[:ndim]))


def first_call(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def costs():
    grid = np.dstack(np.meshgrid(*[np.linspace(-4, 4, 100)] * 2))
    jobs = {
        "`mean`, `cov`": lambda fitted: fitted.cov(),
        "`entropy`": lambda fitted: fitted.entropy(),
        "`rvs(100000)`": lambda fitted: fitted.rvs(100_000, 0),
        "`hdr`": lambda fitted: fitted.hdr(0.9),
        "`marginal(0)`": lambda fitted: fitted.marginal(0),
        "Two axes' `pdf` on 100 x 100 points": lambda fitted: fitted.marginal([1, 0]).pdf(grid),
        "`conditional`": lambda fitted: fitted.conditional({0: 0.3}),
    }

    def row(size, ndim):
        for job in jobs.values():  # compiles, and loads what was compiled
            job(paraboloid(20, ndim))
        fitted = paraboloid(size, ndim)
        times = [first_call(lambda job=job: job(fitted)) for job in jobs.values()]
        return [ndim, f"{len(fitted._law.mesh.simplices):,}", *times]

    cases = (2000, 2), (1000, 3), (500, 4), (300, 5), (260, 6)
    table("Seconds for a first call", ["d", "Simplices", *jobs], (row(*case) for case in cases))


def smoothing(points=100):
    def row(draw, size, ndim, bandwidth):
        res = rdens.KDEConvex(getattr(np.random.default_rng(1), draw)(size=(size, ndim)), 1 - 1 / ndim).fit()
        smooth = res.smooth(bandwidth)
        x = smooth.rvs(points, 0)
        noise = stats.qmc.MultivariateNormalQMC(np.zeros(ndim), smooth.bandwidth, seed=1).random(2**17)
        errors = 100 * np.abs(smooth.pdf(x) / [res.pdf(point + noise).mean() for point in x] - 1)
        cost = 1000 * first_call(lambda: smooth.pdf(x)) / points
        return [
            f"{draw}, n = {size:,}, d = {ndim}",
            bandwidth or "default",
            np.median(errors),
            errors.max(),
            cost,
        ]

    cases = [("lognormal", 1000, 2, None), ("normal", 1000, 2, 0.01), ("normal", 1000, 2, None)]
    cases += [("normal", 200, 3, None), ("normal", 200, 3, 0.01), ("normal", 60, 4, None)]
    header = ["Data", "Bandwidth", "Median error, %", "Largest error, %", "ms a point"]
    table("`smooth().pdf` against 131,072 quasi-random points", header, (row(*case) for case in cases))


def regions():
    rng = np.random.default_rng(2)
    plane, solid = (rdens.KDEConvex(rng.standard_t(4, (300, ndim)), 0.75).fit() for ndim in (2, 3))
    cases = {
        "a fit, d = 2": (plane, 4_000_000),
        "a fit, d = 3": (solid, 4_000_000),
        "two axes of three": (solid.marginal([0, 1]), 4_000_000),
        "smoothed, d = 2": (plane.smooth(), 400_000),
    }
    rows = (
        [name, f"{fitted.hdr(0.9).contains(fitted.rvs(count, 1)).mean():.4f}", (0.09 / count) ** 0.5]
        for name, (fitted, count) in cases.items()
    )
    table("The share of draws in `hdr(0.9)`", ["Distribution", "Share", "Its standard error"], rows)


if __name__ == "__main__":
    for part in costs, smoothing, regions:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
