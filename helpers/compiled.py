"""The one way that hot loops are compiled.

numba's cache misses a change to a callee in another file, so a kernel calls only kernels of its own module.
"""

from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, and keep the machine code if there is somewhere to write it."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # a read-only install with no writable home
        return numba.njit(**_OPTIONS)(function)
