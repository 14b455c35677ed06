"""The decorators behind every kernel.

Kernels allocate nothing: callers pass the buffers in. That lets numba drop reference counting, which
otherwise costs more than the work in small inner functions.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching

from blocky_planet.kernel_cache import cache_folder

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# An unsigned index spares numba's test for negative indices. To mypy it stays an int.
unsigned = cast(Callable[[int], int], np.uint64)


# Setting numba's own cache folder would also move the cache of the user's kernels.
class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(cache_folder(Path(self._py_file)))


class _CacheFiles(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheFiles


def kernel(function: _Function) -> _Function:
    """Compiles a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # With no folder to write to, it is compiled on each run.
        dispatcher._cache = _Cache(function)
    return cast(_Function, dispatcher)


def inner(function: _Function) -> _Function:
    """Compiles a function that only kernels may call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: _Function) -> _Function:
    """Like `inner`, for a function on a hot path: its body always replaces the call."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))
