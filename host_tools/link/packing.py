"""Whole records to and from the node's packed samples (firmware/pwnode/packing.py)."""

import numpy as np
from numpy.typing import NDArray

_PAIR_BYTES = 5
_MASK = 0xFFFFF
_SIGN = 0x80000


def pack_counts(counts: NDArray[np.int32]) -> bytes:
    x, y = (counts.reshape(-1, 2).astype(np.int64) & _MASK).T
    return (x | y << 20).astype("<u8").view(np.uint8).reshape(-1, 8)[:, :_PAIR_BYTES].tobytes()


def unpack_counts(packed: bytes) -> NDArray[np.int32]:
    pairs = np.frombuffer(packed, np.uint8).reshape(-1, _PAIR_BYTES)
    words = np.pad(pairs, [(0, 0), (0, 8 - _PAIR_BYTES)]).view("<i8")
    return (((words >> np.array([0, 20]) & _MASK) ^ _SIGN) - _SIGN).astype(np.int32).reshape(-1, 4)
