"""Running independent tasks through joblib, in order and with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any

from rdens.numerics.progress import progress_bar


def run_tasks(
    function: Callable[..., Any], tasks: Sequence[tuple], n_jobs: int | None, progress: bool | None, name: str
) -> list[Any]:
    """`n_jobs=None` follows `joblib.parallel_config`, and is one process without it."""
    from joblib import Parallel, delayed, wrap_non_picklable_objects

    try:
        run = Parallel(n_jobs, return_as="generator")
    except ValueError:  # the multiprocessing backend returns all results at once, and cannot send a lambda
        run, function = Parallel(n_jobs), wrap_non_picklable_objects(function)
    results = []
    with progress_bar(progress, name, " batches", len(tasks)) as advance:
        for result in run(delayed(function)(*task) for task in tasks):
            results.append(result)
            advance()
    return results
