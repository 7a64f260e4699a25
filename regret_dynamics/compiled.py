"""The one way that hot loops are compiled.

numba keys its cache by a function's own file, so it would miss a change to a callee in another file, or to
the flags below. Ours is keyed by every file that has a kernel. Keep a kernel's constants in such a file.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

# Sums may be reordered, which lets them use vector instructions. Infinities keep their meaning.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "nogil": True}


def compiled(function: Kernel) -> Kernel:
    """Compile `function` on its first call, and keep the machine code if there is somewhere to write it."""
    kernel = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # a read-only install with no writable home
        kernel._cache = _Cache(function)
    return kernel


@cache
def _key() -> str:
    """Covers the flags too, since this file holds the text that it looks for."""
    sources = map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"@compiled" in source)).hexdigest()


class _Keyed:
    """Goes by content and not by place, so installs of the same kernels can share one NUMBA_CACHE_DIR."""

    _py_file: str

    def get_source_stamp(self) -> tuple[str, str]:
        return _key(), hashlib.sha256(Path(self._py_file).read_bytes()).hexdigest()

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return f"regret_dynamics-{_key()[:16]}/{Path(py_file).parent.name}"


class _Cache(caching.FunctionCache):
    class _impl_class(caching.CompileResultCacheImpl):
        _locator_classes: list[Any] = [
            type(place.__name__, (_Keyed, place), {})
            for place in (
                caching.UserProvidedCacheLocator,
                caching.InTreeCacheLocator,
                caching.UserWideCacheLocator,
            )
        ]
