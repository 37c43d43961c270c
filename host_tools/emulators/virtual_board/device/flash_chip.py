"""A NOR flash in a file of the host's, as a block device."""

import struct

import virtual_time

BLOCK_BYTES = 4096
PAGE_BYTES = 256
_ERASED_PAGE = b"\xff" * PAGE_BYTES


class FlashChip:
    """With `journal`, it lists every write there, so that the state at any power cut can be rebuilt."""

    def __init__(self, image: str, journal: "str | None", erase_ms: int) -> None:
        self.erase_ms = erase_ms
        self.failing = False
        self._image = open(image, "r+b")  # noqa: SIM115
        self._journal = open(journal, "ab") if journal else None  # noqa: SIM115
        self._blocks = self._image.seek(0, 2) // BLOCK_BYTES

    def readblocks(self, block: int, buffer: bytearray, offset: int = 0) -> None:
        self._image.seek(block * BLOCK_BYTES + offset)
        self._image.readinto(buffer)

    def writeblocks(self, block: int, content: bytes, offset: int = 0) -> int:
        if self.failing:
            return -5
        self._begin_write(block * BLOCK_BYTES + offset, content)
        self._image.write(content)
        virtual_time.sleep_ms(len(content) // PAGE_BYTES)
        return 0

    def ioctl(self, operation: int, block: int) -> int:
        if operation == 6:
            self._begin_write(block * BLOCK_BYTES, b"")
            for _ in range(BLOCK_BYTES // PAGE_BYTES):
                self._image.write(_ERASED_PAGE)
            virtual_time.sleep_ms(self.erase_ms)
        return self._blocks if operation == 4 else BLOCK_BYTES if operation == 5 else 0

    def _begin_write(self, address: int, content: bytes) -> None:
        if self._journal:
            self._journal.write(struct.pack("<II", address, len(content)) + content)  # none for an erase
        self._image.seek(address)
