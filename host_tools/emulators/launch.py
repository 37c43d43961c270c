"""The emulators by name."""

from contextlib import AbstractContextManager

from ...trainer.errors import PierwatchError
from ...trainer.model.model import Model
from .c_host import emulate_c
from .qemu import emulate_cortex
from .unix_port import emulate_micropython


def emulate(name: str, model: Model) -> AbstractContextManager[str]:
    """A context that runs `model` on "micropython", "c", "cortex-m0" or "cortex-m4", and yields its port."""
    if name == "micropython":
        return emulate_micropython(model)
    if name == "c":
        return emulate_c(model)
    if name in ("cortex-m0", "cortex-m4"):
        return emulate_cortex(model, name)
    raise PierwatchError(f"unknown emulator {name!r}; choose micropython, c, cortex-m0 or cortex-m4")
