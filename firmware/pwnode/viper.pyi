from collections.abc import Callable
from typing import Any, TypeVar

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])

class micropython:
    @staticmethod
    def viper(kernel: _Kernel) -> _Kernel: ...

def const(value: int) -> int: ...

ptr8: Any
ptr16: Any
ptr32: Any
uint: Any
