"""The C node's bare-metal images, in QEMU."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...codegen.c_node import DEFAULT_PREFIX, write_c_node
from ...codegen.toolchain import CORES, build_image, find_tool
from ...trainer.model.model import Model
from .terminal import behind_pty


@contextmanager
def emulate_cortex(model: Model, core: str) -> Iterator[str]:
    """Build the image for "cortex-m0" or "cortex-m4", boot it, and yield the port of its UART."""
    qemu = find_tool("qemu-system-arm")
    with tempfile.TemporaryDirectory(prefix="pierwatch-") as folder:
        write_c_node(model, folder)
        image = build_image(Path(folder), DEFAULT_PREFIX, core)
        board = ["-machine", CORES[core].machine, "-nodefaults", "-display", "none", "-kernel", str(image)]
        console = ["-chardev", "stdio,id=uart,signal=off", "-serial", "chardev:uart"]
        # QEMU misses that a guest has enabled its UART until something else wakes it, as this timer does.
        timer = ["-icount", "shift=auto"]
        with behind_pty([qemu, *board, *console, *timer]) as port:
            yield port
