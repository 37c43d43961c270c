"""Stands in for `select`: the console is real, but waiting for it passes virtual time."""

import select as real_select

import virtual_time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

POLLIN, POLLOUT = real_select.POLLIN, real_select.POLLOUT

# Runs at every wait, and says whether that should take real time too.
pace: "Callable[[], bool]" = bool


class poll:
    def __init__(self) -> None:
        self._real = real_select.poll()
        self.register = self._real.register

    def ipoll(self, timeout_ms: int) -> "Any":
        if timeout_ms:
            for _ in self._real.ipoll(timeout_ms if pace() else 0):
                virtual_time.sleep_us(500)
                break
            else:
                virtual_time.sleep_ms(timeout_ms)
        return self._real.ipoll(0)
