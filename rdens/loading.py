"""Opening saved results."""

import math
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from rdens.comparison import Comparison
from rdens.conditional.predictions import Predictions
from rdens.conditional.results import ConditionalResults
from rdens.errors import ConvergenceWarning
from rdens.inference.bootstrap import BootstrapResults
from rdens.inference.goodness import FitTestResult
from rdens.inference.two_samples import PermutationTest
from rdens.io.document import from_text
from rdens.io.fields import Field
from rdens.laws.distribution import Distribution
from rdens.mixture.results import ConvexMixtureResults
from rdens.model import KDEConvex
from rdens.numerics.arrays import Floats
from rdens.results import KDEConvexResults
from rdens.selection import AlphaSelection, Selection


def read_results(fields: Field) -> KDEConvexResults:
    from rdens.io.estimates import read_estimate  # the schema knows every space, and those import slowly

    results = KDEConvex._results_of(read_estimate(fields))
    if not results.converged:
        with fields["density"].blamed():
            fields["density"].require(0 < results._estimate.scaled_law.mass < math.inf, "must have a mass")
        message = f"This saved fit does not pass its certificate, {results.certificate}. Fit it again."
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
    return results


def read_mixture_results(fields: Field) -> ConvexMixtureResults:
    from rdens.io.mixture import read_mixture

    return ConvexMixtureResults(read_mixture(fields))


def _read_conditional(fields: Field) -> ConditionalResults:
    from rdens.io.conditional import read_conditional

    results = ConditionalResults(read_conditional(fields))
    if not results.converged:
        message = f"This saved fit does not pass its certificate, {results.certificate}. Fit it again."
        warnings.warn(message, ConvergenceWarning, stacklevel=5)
    return results


def _read_predictions(fields: Field) -> Predictions:
    from rdens.io.conditional import read_values

    fit = _read_conditional(fields["fit"])._fit
    return Predictions(fit, read_values(fields["rows"], fit.table.levels))


def _read_derived(fields: Field) -> Distribution:
    """A distribution that a method made from another: the method is applied again."""
    parent, argument = read_record(fields["from"], DISTRIBUTIONS), fields["argument"]
    arguments: dict[str, Callable[[], tuple]] = {
        "predictive": lambda: (argument.number() if argument else None,),
        "__getitem__": lambda: (0,),
        "smooth": lambda: (argument.results() if argument else None,),
        "marginal": lambda: ([axis.count() for axis in argument.items()],),
        "conditional": lambda: (
            {a.count(): v.number() for a, v in (pair.items(2) for pair in argument.items())},
        ),
    }
    method = fields["method"].choice([name for name in arguments if hasattr(parent, name)])
    with argument.blamed():
        return getattr(parent, method)(*arguments[method]())


def _read_selection(kind: type[Selection], fields: Field) -> Selection:
    columns = {
        name.text(): _read_column(values)
        for name, values in (pair.items(2) for pair in fields["table"].items())
    }
    with fields["table"].blamed():
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    fields["table"].require(rows, "must have rows")
    return kind(read_results(fields["fit"]), rows)


def _read_column(values: Field) -> list[Any]:
    if isinstance(values.value, dict):
        return values.results().ravel().tolist()
    return [item.value if isinstance(item.value, bool) else item.text() for item in values.items()]


def _read_bootstrap(fields: Field) -> BootstrapResults:
    estimate, replicates = fields["estimate"].results(), fields["replicates"].results()
    is_stack = replicates.ndim > 0 and replicates.shape[1:] == estimate.shape
    fields["replicates"].require(is_stack, "must have a row for each resample, shaped like the estimate")
    return BootstrapResults(estimate[()], replicates, fields["source"].text())


def _read_test(fields: Field) -> tuple[float, float, Floats]:
    return fields["statistic"].number(), fields["pvalue"].number(0.0), fields["null_distribution"].results()


def _read_comparison(fields: Field) -> Comparison:
    fits = tuple(map(read_results, fields["fits"].items(2)))
    fields["fits"].require(all(fit.ndim == 1 for fit in fits), "must be one-dimensional")
    return Comparison(fits, partial(PermutationTest, *_read_test(fields["test"])))


DISTRIBUTIONS = ("density", "mixture", "derived", "predictions")
READERS: dict[str, Callable[[Field], Any]] = {
    "density": read_results,
    "mixture": read_mixture_results,
    "conditional": _read_conditional,
    "predictions": _read_predictions,
    "derived": _read_derived,
    "selection": partial(_read_selection, Selection),
    "alpha selection": partial(_read_selection, AlphaSelection),
    "bootstrap": _read_bootstrap,
    "test": lambda fields: FitTestResult(*_read_test(fields)),
    "comparison": _read_comparison,
}


def read_record(fields: Field, kinds: Iterable[str] = READERS) -> Any:
    return READERS[fields["kind"].choice(kinds)](fields)


def load(path: str | PathLike[str]) -> Any:
    """Open what a `save` method wrote, in this or any earlier release.

    Every field is checked, and certificates are computed again. A damaged file raises ValueError.

    Parameters
    ----------
    path
        The file.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     KDEConvex([0, 1, 1, 2, 4]).fit().save(f"{folder}/fit.json")
    ...     load(f"{folder}/fit.json").converged
    True
    """
    return from_text(Path(path).read_bytes(), path, read_record)
