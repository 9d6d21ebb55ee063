"""Array types, and the decorators that compile loops over them."""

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
