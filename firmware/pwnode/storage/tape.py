"""The last few seconds of samples: an event's lead-in, and what the flash has yet to take."""

from array import array

from micropython import const

from ..link.messages import SAMPLE_BYTES
from ..packing import pack_samples
from .formats import CHUNK_BYTES, CHUNK_SAMPLES

_CHUNKS = const(14)
_LEAD_IN_CHUNKS = const(8)
_MASK = const(0xFFFFFF)


class Tape:
    """A ring of chunks, numbered modulo 2**24."""

    def __init__(self, in_use: bool) -> None:
        self._ring = bytearray(_CHUNKS * CHUNK_BYTES if in_use else 0)
        self._at = 0
        self._usable = 0  # whole chunks since the last cut, up to a lead-in
        self.chunk = 0  # the one being filled

    def append(self, samples: array, start: int, stop: int) -> None:
        filled = (self._at % CHUNK_BYTES // SAMPLE_BYTES + stop - start) // CHUNK_SAMPLES
        self._at = pack_samples(samples, start, stop, self._ring, self._at, len(self._ring))
        self.chunk = (self.chunk + filled) & _MASK
        self._usable = min(self._usable + filled, _LEAD_IN_CHUNKS)

    def cut(self) -> None:
        """Keep what came before out of any lead-in."""
        self._at -= self._at % CHUNK_BYTES
        self._usable = 0

    def lead_in(self) -> "tuple[int, int]":
        """The chunk at which a waveform starts, and the samples from there to now."""
        samples = self._usable * CHUNK_SAMPLES + self._at % CHUNK_BYTES // SAMPLE_BYTES
        return (self.chunk - self._usable) & _MASK, samples

    def read(self, chunk: int) -> "bytes | None":
        """A whole chunk, b"" if it is still being filled, or None if it has been overwritten."""
        age = (self.chunk - chunk) & _MASK
        if age >= _CHUNKS:
            return None
        at = (self._at // CHUNK_BYTES - age) % _CHUNKS * CHUNK_BYTES
        return bytes(memoryview(self._ring)[at : at + CHUNK_BYTES]) if age else b""
