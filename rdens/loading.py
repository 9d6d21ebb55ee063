"""Opening saved results."""

import math
import warnings
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from rdens.errors import ConvergenceWarning
from rdens.io.fields import Field
from rdens.mixture.results import ConvexMixtureResults
from rdens.model import KDEConvex
from rdens.results import KDEConvexResults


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


READERS: dict[str, Callable[[Field], Any]] = {"density": read_results, "mixture": read_mixture_results}


def read_record(fields: Field) -> Any:
    return READERS[fields["kind"].choice(READERS)](fields)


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
    from rdens.io.document import from_text

    return from_text(Path(path).read_bytes(), path, read_record)
