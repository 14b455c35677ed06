"""The decorators behind every kernel.

Kernels allocate nothing: callers pass the buffers in. That lets numba drop reference counting, which
otherwise costs more than the work in small inner functions.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from blocky_planet.numba_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# An unsigned index spares numba's test for negative indices. To mypy it stays an int.
unsigned = cast(Callable[[int], int], np.uint64)


def kernel(function: _Function) -> _Function:
    """Compiles a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    # Setting numba's own cache folder would also move the cache of the user's kernels.
    dispatcher._cache = KernelCache(function)
    return cast(_Function, dispatcher)


def inner(function: _Function) -> _Function:
    """Compiles a function that only kernels may call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: _Function) -> _Function:
    """Like `inner`, for a function on a hot path: its body always replaces the call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
