"""numba's disk cache, made safe across upgrades.

numba checks only the file that defines a kernel, though the compiled code also holds its callees and the
constants that it reads. Here the cache is stamped with all of them, and a bad file costs only a compile.
"""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache

from rdens.numerics.progress import is_interactive


class KernelCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            self._stamp()
            compiled = super().load_overload(signature, context)
        except Exception:  # unpickling a truncated or outdated file can raise anything
            compiled = None
            with suppress(Exception):
                self.flush()
        if compiled is None:
            _announce_compiling()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # the index may be unreadable as well as unwritable
            self._stamp()
            super().save_overload(signature, compiled)

    def _stamp(self) -> None:
        """By now every callee is defined. If numba renames what this replaces, nothing is cached."""
        assert self._cache_file._source_stamp is not None
        self._cache_file._source_stamp = stamp(self._py_func)


@cache
def stamp(function: Any) -> str:
    """A digest of the function's file, and of every kernel, constant and module of ours that it uses."""
    digest = hashlib.sha256(_source(function.__code__.co_filename))
    for name in sorted(_names(function.__code__)):
        value = function.__globals__.get(name)
        if hasattr(value, "py_func") and value.py_func is not function:
            digest.update(stamp(value.py_func).encode())
        elif isinstance(value, ModuleType) and value.__name__.startswith("rdens"):
            digest.update(_source(value.__file__))
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif isinstance(value, int | float | tuple):
            digest.update(repr(value).encode())
    digest.update(_source(Path(__file__).with_name("arrays.py")))  # the compiler's options
    return digest.hexdigest()


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


@cache
def _source(path: str | Path) -> bytes:
    return Path(path).read_bytes()


@cache
def _announce_compiling() -> None:
    if is_interactive():
        print("rdens is compiling what this call needs. It takes some seconds, once.", file=sys.stderr)
