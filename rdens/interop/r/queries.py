"""The R package's functions that ask something of a fit."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rdens.certificate.proof import is_cheap
from rdens.datasets import star_velocities
from rdens.errors import ConvergenceWarning
from rdens.inference.bootstrap import BootstrapResults
from rdens.interop.r.fields import ON_DEMAND, distribution_fields, fields_of
from rdens.interop.r.files import comparison_of, in_r
from rdens.interop.r.fitting import Options, read_data
from rdens.interop.r.handles import Handle, distribution, results
from rdens.interop.r.medde_fields import DISPLAY_NODES, Fields, best_certificate, surface_fields
from rdens.laws.distribution import PANELS
from rdens.numerics.checks import as_count
from rdens.numerics.family import RenyiFamily
from rdens.results import KDEConvexResults

SURFACE_DRAWS, SURFACE_TAIL = 10_000, 1e-3  # ten draws fall in each tail that a surface leaves out


def evaluate(handle: Handle, method: str, arguments: list[Any]) -> Any:
    """Any method of a distribution or a region that returns numbers. Intervals come as `Data`."""
    given = (read_data(value) if isinstance(value, dict) else value for value in arguments)
    return getattr(distribution(handle), method)(*given)


def quadrature(handle: Handle) -> Fields:
    """The rule of `Distribution.expect`, so that R can call its function once, on all the points."""
    law = distribution(handle)._line("expected_value()")
    points, masses = law.rule(law.ppf(np.sin(np.linspace(0, np.pi / 2, PANELS)) ** 2))
    return {"points": points[masses > 0], "masses": masses[masses > 0]}


def draw(handle: Handle, n: Any, seed: Any, smooth: bool) -> Any:
    """`smooth` is REBayes's option. It acts on continuous concave fits in one or two dimensions."""
    source: Any = distribution(handle)
    if (
        smooth
        and source.ndim < 3
        and source.regularizer.concave
        and not source._estimate.asked.reading.discrete
    ):
        source = distribution(handle | {"derivation": [{"name": "smoothed", "bandwidth": None}]})
    return source.rvs(as_count(n, "n", least=0), np.random.default_rng(seed))


def derive(handle: Handle) -> Fields:
    return distribution_fields(distribution(handle))


def region(handle: Handle) -> Fields:
    found = distribution(handle)
    return {"threshold": found.threshold, "intervals": getattr(found, "intervals", None)}


def on_demand(handle: Handle, names: list[str]) -> Fields:
    res = results(handle)
    return {name: ON_DEMAND[name](res) if name in ON_DEMAND else getattr(res, name) for name in names}


def for_summary(handle: Handle) -> Fields:
    """Every field that a summary shows, for a fit of any release; with a proof where that is cheap."""
    res = results(handle)
    if isinstance(res, KDEConvexResults) and res.certificate.scope == "mesh" and is_cheap(res._problem):
        res.certificate.prove()
    names = ["misfit", "rejected"] + ["counts"] * (not res._estimate.asked.data.exact)
    return fields_of(res) | on_demand(handle, names)


def prove(handle: Handle, tol: Any, progress: Any) -> Fields:
    res = results(handle)
    proven = res.certificate.prove(tol, progress=progress)
    if not proven.passed:
        message = f"The goal was {proven.tol:.1e}, but the gap that was proven is {proven.relative_gap:.1e}."
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    return fields_of(res)


def verify(handle: Handle, tol: Any, proven: bool) -> bool:
    res = results(handle)
    return (best_certificate(res) if proven else res.certificate).verify(tol)


def conf_int(handle: Handle, at: Any, level: Any, of: str) -> Any:
    return results(handle).conf_int(at, level, of=of)


def bootstrap(handle: Handle, statistic: Callable[[Fields], Any], options: Options) -> Fields:
    return in_r(results(handle).bootstrap(lambda refit: statistic(fields_of(refit)), **options))


def bootstrap_interval(estimate: Any, replicates: Any, level: Any, method: str) -> Any:
    return BootstrapResults(estimate, replicates, "").conf_int(level, method)


def test_fit(handle: Handle, options: Options) -> Fields:
    return in_r(results(handle).test_fit(**options))


def roc(handles: list[Handle], at: Any) -> Any:
    return comparison_of(handles).roc(at)


def scene(handles: list[Handle], options: Options, view: Options) -> Any:
    """The picture of one distribution, or of the comparison of two."""
    from rdens.interop.r.scenes import panels_of  # matplotlib is slow to import

    source = distribution(handles[0]) if len(handles) == 1 else comparison_of(handles)
    given = {name: value for name, value in options.items() if value is not None}
    return panels_of(partial(source.plot, **given), **view)


def surface(handle: Handle) -> Fields:
    """For a distribution in the plane that has no data to set its range."""
    source = distribution(handle)
    low, high = np.quantile(source.rvs(SURFACE_DRAWS, 0), [SURFACE_TAIL, 1 - SURFACE_TAIL], axis=0)
    return surface_fields(source, *np.linspace(low, high, DISPLAY_NODES).T)


def family(alpha: Any, method: str | None, at: Any) -> Any:
    """A function of the family at some values; with no `method`, its constants."""
    chosen = RenyiFamily(alpha)
    if method is None:
        return {"alpha": chosen.alpha, "rho": chosen.rho, "name": chosen.name}
    return getattr(chosen, method)(at)


OFFERED = (
    *(evaluate, quadrature, draw, derive, region, on_demand, for_summary, prove, verify, conf_int),
    *(bootstrap, bootstrap_interval, test_fit, roc, scene, surface, family, star_velocities),
)
