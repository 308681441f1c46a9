"""The one decorator for compiled loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code on disk where a cache folder is writable.

    numba renews that code only when the kernel's own file changes, so a kernel may use only the kernels and
    constants of its own file. A test holds every kernel to that.
    """
    try:
        return cast(Function, njit(function, nogil=True, cache=True))
    except RuntimeError:  # no writable cache folder
        return cast(Function, njit(function, nogil=True))
