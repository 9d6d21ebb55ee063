"""A progress bar for long work, which stays out of logs and short runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY = 2.0  # seconds; shorter work is over before anyone wonders


def is_interactive() -> bool:
    """Whether someone is watching: a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def _hearing_interrupts() -> Iterator[None]:
    """Ctrl-C during a compiled kernel that returns an array arrives wrapped in SystemErrors. Unwrap it."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__ or cause.__context__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


@contextmanager
def progress_bar(wanted: bool | None, name: str, unit: str, total: int | None = None) -> Iterator[Callable]:
    """Yield `advance(note="")`. With `wanted=None`, a terminal or notebook gets a bar after two seconds."""
    if not (is_interactive() if wanted is None else wanted):
        with _hearing_interrupts():
            yield lambda note="": None
        return
    from tqdm import tqdm

    delay, leave = 0 if wanted else DELAY, bool(wanted)
    with _hearing_interrupts(), tqdm(desc=name, unit=unit, total=total, delay=delay, leave=leave) as bar:

        def advance(note: str = "") -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update()

        yield advance
