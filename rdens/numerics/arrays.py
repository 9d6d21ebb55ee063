"""Array types, the decorators that compile loops over them, and batches for long loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from rdens.numerics.kernel_cache import KernelCache

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Seed = int | np.random.Generator | np.random.RandomState | np.random.SeedSequence | None

Function = TypeVar("Function", bound=Callable[..., Any])
BATCH_COST = 2e8  # nanoseconds: a fifth of a second


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use and cache on disk. Pass writable C-ordered arrays, so that it compiles once."""
    options |= {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no writable cache folder anywhere: compile in every process
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def leaf_kernel(function: Function) -> Function:
    """A small kernel that allocates nothing: inlined, and free of reference counting."""
    return kernel(function, _nrt=False, forceinline=True, fastmath={"contract"})


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they vectorise."""
    return kernel(function, fastmath={"reassoc"})


def batches(count: int, cost: float) -> list[slice]:
    """Slices of `count` rows, each of which takes roughly `cost` nanoseconds.

    Memory then stays small, and Ctrl-C is heard between the calls of a kernel. Such a kernel should fill an
    argument: one that returns an array turns a pending Ctrl-C into a SystemError.
    """
    size = int(BATCH_COST / max(cost, 1.0)) + 1
    return [slice(first, first + size) for first in range(0, count, size)]
