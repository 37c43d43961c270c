"""The C node, built for this computer."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...codegen.c_node import DEFAULT_PREFIX, write_c_node
from ...codegen.toolchain import build_host_node
from ...trainer.model.model import Model
from .terminal import behind_pty


@contextmanager
def emulate_c(model: Model) -> Iterator[str]:
    """Build and start the node, and yield its port."""
    with tempfile.TemporaryDirectory(prefix="pierwatch-") as folder:
        write_c_node(model, folder)
        with behind_pty([str(build_host_node(Path(folder), DEFAULT_PREFIX))]) as port:
            yield port
