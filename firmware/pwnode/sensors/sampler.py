"""Both sensors, resampled on the board's crystal, so that their free-running clocks cannot slip apart."""

import time
from array import array

from micropython import const

from ..event import LOST_SAMPLES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .track import Track

_DELAY_SAMPLES = const(5)  # the interpolator looks ahead
_BLOCK_SAMPLES = const(64)
_HALF_HZ_US = const(2_000_000)  # a sample, in microseconds times half-hertz: whole numbers for 62.5 Hz too
_LONGEST_GAP_US = const(1_000_000)


class _Timebase:
    """Counts the node's samples that have come due."""

    def __init__(self, rate_hz: float) -> None:
        self.due = _DELAY_SAMPLES
        self._half_hz = round(2 * rate_hz)
        self._fraction = 0
        self._then_us = time.ticks_us()

    def lag_q8(self) -> int:
        """How long ago the next sample to give was due, as of now."""
        now_us = time.ticks_us()
        gap_us = time.ticks_diff(now_us, self._then_us)
        self._then_us = now_us
        self._fraction += (gap_us if 0 <= gap_us < _LONGEST_GAP_US else _LONGEST_GAP_US) * self._half_hz
        self.due += self._fraction // _HALF_HZ_US
        self._fraction %= _HALF_HZ_US
        return (self.due << 8) + (self._fraction << 8) // _HALF_HZ_US


class Sampler:
    def __init__(self, tracks: "list[Track]", rate_hz: float) -> None:
        self.tracks = tracks
        self.block = array("i", bytes(16 * _BLOCK_SAMPLES))
        self.flags = 0  # of the last block
        self._timebase = _Timebase(rate_hz)

    def read(self, at_rest: bool) -> int:
        """Fill `block` with the samples that have come due, and return their number. Allocates nothing."""
        timebase = self._timebase
        timebase.lag_q8()
        self.flags = 0
        if timebase.due > _BLOCK_SAMPLES:  # longer than any FIFO lasts: skip the gap
            timebase.due = _DELAY_SAMPLES
            self.flags = LOST_SAMPLES
        count = timebase.due - _DELAY_SAMPLES
        for track in self.tracks:
            self.flags |= track.collect(count, timebase.lag_q8(), at_rest)
        for index in range(len(self.tracks)):
            self.tracks[index].give(self.block, 2 * index, count)
        timebase.due -= count
        return count

    def healthy(self) -> bool:
        for track in self.tracks:
            if track.fault:
                return False
        return bool(self.tracks)

    def take_restart(self) -> bool:
        """Whether a sensor has come up since the last call."""
        restarted = False
        for track in self.tracks:
            restarted |= track.restarted
            track.restarted = False
        return restarted
