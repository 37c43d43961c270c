"""A process whose console is a serial port."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ...trainer.errors import PierwatchError
from ...trainer.files import PathLike


@contextmanager
def raw_pty() -> Iterator[tuple[int, str]]:
    """The device's end of a pseudo-terminal, and the port that a host opens."""
    if os.name != "posix":
        raise PierwatchError("the emulators need Linux or macOS; on Windows, use WSL")
    import tty

    device, port = os.openpty()  # `port` stays open, or the device would see a hang-up between hosts
    try:
        tty.setraw(port)
        yield device, os.ttyname(port)
    finally:
        os.close(device)
        os.close(port)


@contextmanager
def behind_pty(command: Sequence[PathLike], cwd: PathLike | None = None) -> Iterator[str]:
    """Run `command` with its input and output on a pseudo-terminal, and yield the port."""
    with (
        raw_pty() as (device, url),
        subprocess.Popen(command, cwd=cwd, stdin=device, stdout=device, stderr=device) as process,
    ):
        try:
            yield url
        finally:
            process.kill()
