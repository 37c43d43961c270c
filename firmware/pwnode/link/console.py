"""The board's console as a byte stream that never blocks."""

import select
import sys

from micropython import const

_WRITE_BUDGET_BYTES = const(128)  # 11 ms on a 115,200-baud UART, whose writes block
_QUEUE_BYTES = const(4096)


def ready(poll: "select.poll", timeout_ms: int) -> bool:
    for _ in poll.ipoll(timeout_ms):  # unlike poll(), this makes no list
        return True
    return False


class Console:
    """Moves a byte at a time: a board's console says only whether one more can pass without waiting."""

    def __init__(self, buffer_bytes: int) -> None:
        self.buffer_bytes = buffer_bytes
        self._received = bytearray(buffer_bytes)
        self._byte = bytearray(1)
        self._queued = b""
        self._sent = 0
        self._input = select.poll()
        self._input.register(sys.stdin, select.POLLIN)
        self._output = select.poll()
        self._output.register(sys.stdout, select.POLLOUT)
        self._either = select.poll()
        self._either.register(sys.stdin, select.POLLIN)
        self._either.register(sys.stdout, select.POLLOUT)

    def read(self) -> bytes:
        """What has arrived. Allocates only if something has."""
        received, byte = self._received, self._byte
        poll, stream = self._input, sys.stdin.buffer
        count, room = 0, self.buffer_bytes
        while count < room and ready(poll, 0):
            if not stream.readinto(byte):
                raise EOFError("the console is closed")
            received[count] = byte[0]
            count += 1
        return bytes(received[:count]) if count else b""

    def send(self, line: bytes) -> None:
        """Queue a line, or drop it if the host has stopped reading."""
        if self.backlog_bytes() + len(line) <= _QUEUE_BYTES:
            self._queued = self._queued[self._sent :] + line
            self._sent = 0

    def backlog_bytes(self) -> int:
        return len(self._queued) - self._sent

    def write(self) -> None:
        """Pass on as much of the queue as the console takes at once."""
        for _ in range(min(self.backlog_bytes(), _WRITE_BUDGET_BYTES)):
            if not ready(self._output, 0):
                return
            self._byte[0] = self._queued[self._sent]
            sys.stdout.buffer.write(self._byte)
            self._sent += 1

    def wait(self, timeout_ms: int) -> None:
        """Sleep until there is something to read or write."""
        ready(self._either if self.backlog_bytes() else self._input, timeout_ms)
