"""The cost of resampling, and a billion values through Dask."""

import threading
import time

import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster
from harness import seconds, table

from rdens import KDEConvex


def median(fit):
    return fit.median()


def resampling():
    rng = np.random.default_rng(8)
    samples = rng.gamma(3, size=(1000, 1000))
    res = KDEConvex(samples[0]).fit()
    singles = seconds(lambda: [KDEConvex(x).fit() for x in samples], 3)
    for source in ("smooth", "data"):
        for name, statistic in {"a constant": lambda fit: 0.0, "the median": median}.items():
            cost = seconds(lambda s=source, f=statistic: res.bootstrap(f, 1000, source=s, random_state=0), 3)
            yield [f"1,000 resamples ({source}) of {name}, in single fits", 1000 * cost / singles]
    one, two = (
        seconds(
            lambda j=jobs: res.bootstrap(median, 150_000, random_state=0, n_jobs=j), timer=time.perf_counter
        )
        for jobs in (1, 2)
    )
    yield ["speed-up of 150,000 resamples on two workers", one / two]


def billion():
    peak, done, root = [0], threading.Event(), psutil.Process()

    def watch():
        while not done.wait(0.05):
            peak[0] = max(peak[0], sum(p.memory_info().rss for p in [root, *root.children(recursive=True)]))

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        x = da.random.default_rng(0).standard_normal(10**7, chunks=10**6)
        chunked, whole = (KDEConvex(data, grid=1000).fit().density for data in (x, x.compute()))
        yield [
            "1e7 values: largest difference from the fit in memory, over the peak",
            abs(chunked - whole).max() / whole.max(),
        ]
        watcher, start = threading.Thread(target=watch, daemon=True), time.perf_counter()
        watcher.start()
        res = KDEConvex(da.random.default_rng(1).standard_normal(10**9, chunks=5 * 10**6)).fit()
        done.set()
        watcher.join()
    yield ["1e9 values: seconds", time.perf_counter() - start]
    yield ["1e9 values: peak memory of all processes, GB", peak[0] / 1e9]
    yield ["1e9 values: error of the density at 0", abs(res.pdf(0) - (2 * np.pi) ** -0.5)]


if __name__ == "__main__":
    table("Dask, on two workers", ["measure", "value"], billion())
    table("Resampling, n = 1,000", ["measure", "value"], resampling())
