"""Viper's names for CPython, where numba compiles the node's own kernels. Never copied to a board."""

import zlib
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba.extending import register_jitable

_SOURCES = sorted(Path(__file__).with_name("pwnode").glob("chain/*.py"))
_DIGEST = zlib.crc32(b"".join(source.read_bytes() for source in _SOURCES))


def _compile(kernel: Callable[..., Any]) -> Callable[..., Any]:
    # numba's cache watches a kernel's own file, not those of the kernels it calls; it is filed by name.
    kernel.__qualname__ += f"_{_DIGEST:08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(kernel)


@register_jitable
def _unchanged(value: Any) -> Any:
    return value


micropython = SimpleNamespace(viper=_compile)
const = ptr8 = ptr16 = ptr32 = _unchanged
