"""File operations in steps short enough for the sensors' FIFOs."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FOLDER_MODE = 0x4000


class Flash:
    """Each step can stall for an erase or two, so `between` runs before every one."""

    def __init__(self, between: "Callable[[], None]") -> None:
        self.between = between

    def replace(self, path: str, content: bytes) -> None:
        """Give a file new content. A power cut leaves either all of it or the old file."""
        scratch = path[: path.rfind("/") + 1] + "staged"  # a rename between folders can erase in both
        self.between()
        with open(scratch, "wb") as staged:
            self.between()
            staged.write(content)
            self.between()
        self.between()
        os.rename(scratch, path)
        self.between()

    def remove(self, path: str) -> None:
        """Remove a file, or a folder with all in it, if it is there."""
        self.between()
        if not exists(path):
            return
        if os.stat(path)[0] & _FOLDER_MODE:
            for name in os.listdir(path):
                self.remove(f"{path}/{name}")
            self.between()
            os.rmdir(path)
        else:
            os.remove(path)

    def make_folder(self, path: str) -> None:
        self.between()
        if not exists(path):
            os.mkdir(path)


def exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def read(path: str, offset: int = 0, most_bytes: int = -1) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(most_bytes)
