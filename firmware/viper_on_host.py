"""Viper's names for CPython, where numba compiles the node's own kernels. Never copied to a board."""

import zlib
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

_SOURCES = sorted(Path(__file__).with_name("pwnode").glob("chain/*.py"))
_DIGEST = zlib.crc32(b"".join(source.read_bytes() for source in _SOURCES))


def _compile(kernel: Callable[..., Any]) -> Callable[..., Any]:
    # numba's cache watches a kernel's own file, not those of the kernels it calls; it is filed by name.
    kernel.__qualname__ += f"_{_DIGEST:08x}"
    return numba.njit(cache=True, nogil=True, error_model="numpy")(kernel)


def _first_item(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    return context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Buffer) else value


@intrinsic
def uint(_typing: Any, source: Any) -> Any:
    """The address of an array or a pointer."""

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.ptrtoint(_first_item(context, builder, source, values[0]), context.get_value_type(types.intp))

    return types.intp(source), lower


def _pointer_cast(item: Any) -> Any:
    """A cast from an array or an address to a pointer."""
    pointer = types.CPointer(item)

    @intrinsic
    def cast(_typing: Any, source: Any) -> Any:
        def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            convert = builder.inttoptr if isinstance(source, types.Integer) else builder.bitcast
            return convert(_first_item(context, builder, source, values[0]), context.get_value_type(pointer))

        return pointer(source), lower

    return cast


def const(value: int) -> int:
    return value


micropython = SimpleNamespace(viper=_compile)
ptr8, ptr16, ptr32 = map(_pointer_cast, (types.uint8, types.uint16, types.int32))
