"""Samples as the link and the waveform files hold them: ground then top, each x and y in 40 bits."""

from .viper import micropython, ptr8, ptr32


@micropython.viper
def unpack_samples(packed: ptr8, at: int, samples: ptr32, count: int) -> object:
    """Fill `samples` with `count` samples, from byte `at`."""
    for pair in range(count << 1):
        middle = packed[at + 2]
        x = packed[at] | (packed[at + 1] << 8) | ((middle & 15) << 16)
        y = (middle >> 4) | (packed[at + 3] << 4) | (packed[at + 4] << 12)
        samples[pair << 1] = (x ^ 0x80000) - 0x80000
        samples[(pair << 1) + 1] = (y ^ 0x80000) - 0x80000
        at += 5


@micropython.viper
def pack_samples(samples: ptr32, start: int, stop: int, ring: ptr8, at: int, ring_bytes: int) -> int:
    """Write samples `start` to `stop` into a ring from byte `at`, and return where the next one goes."""
    for pair in range(start << 1, stop << 1):
        x = samples[pair << 1]
        y = samples[(pair << 1) + 1]
        ring[at] = x
        ring[at + 1] = x >> 8
        ring[at + 2] = ((x >> 16) & 15) | ((y & 15) << 4)
        ring[at + 3] = y >> 4
        ring[at + 4] = y >> 12
        at += 5
        if at == ring_bytes:
            at = 0
    return at
