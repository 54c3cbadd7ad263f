"""How the inner loops are compiled. Importing this imports numba, which is slow."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled[Function: Callable[..., Any]](function: Function, *, inline: bool = False) -> Function:
    """Compile a function that allocates no arrays. The code is cached wherever numba can write."""
    # Reference counting (_nrt) is off because threads would contend for the counts.
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "forceinline": inline}
    try:
        return cast(Function, numba.njit(**options, cache=True)(function))
    except RuntimeError:  # a read-only install with no writable home: each process compiles for itself
        return cast(Function, numba.njit(**options)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """For the hottest calls, where passing tuples of arrays would cost more than the work."""
    return compiled(function, inline=True)
