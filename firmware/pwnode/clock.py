"""Uptime across wraps of the tick counter, and the time of day once a host has given it."""

import os
import time

from .storage.formats import Moment


class Clock:
    def __init__(self) -> None:
        self.boot = int.from_bytes(os.urandom(4), "little")  # tells this run's uptimes from another's
        self.uptime_s = 0
        self._second_ms = time.ticks_ms()
        self._set_to_s = self._set_at_s = 0

    def tick(self) -> bool:
        """True if a new second has begun."""
        seconds = time.ticks_diff(time.ticks_ms(), self._second_ms) // 1000
        self._second_ms = time.ticks_add(self._second_ms, 1000 * seconds)
        self.uptime_s += seconds
        return seconds > 0

    def set(self, unix_s: int) -> None:
        self._set_to_s, self._set_at_s = unix_s, self.uptime_s

    def now(self) -> Moment:
        if not self._set_to_s:
            return Moment(self.boot, self.uptime_s, 0, 0)
        age_s = self.uptime_s - self._set_at_s
        return Moment(self.boot, self.uptime_s, self._set_to_s + age_s, age_s)
