"""A serial cable between the host and a node, with a real one's speed and faults."""

import os
import select
import threading
import time
from collections import deque
from contextlib import ExitStack, contextmanager

import serial

from pierwatch.host_tools.emulators.terminal import raw_pty


class Wire:
    """One direction. `mangle` turns each line into the bytes that arrive in its place."""

    def __init__(self, mangle, baud, latency_s):
        self.lines = self.bytes = 0
        self.arrivals = deque()
        self._mangle, self._baud, self._latency_s = mangle, baud, latency_s
        self._unfinished = b""
        self._free_at = 0.0

    def put(self, received):
        *lines, self._unfinished = (self._unfinished + received).split(b"\n")
        for line in lines:
            self.lines += 1
            self.bytes += len(line) + 1
            self._free_at = max(self._free_at, time.monotonic()) + 10 * (len(line) + 1) / self._baud
            self.arrivals.append((self._free_at + self._latency_s, self._mangle(line + b"\n")))

    def deliver(self, descriptor):
        while self.arrivals and self.arrivals[0][0] <= time.monotonic():
            os.write(descriptor, self.arrivals.popleft()[1])


class Cable:
    """`latency_s` delays the replies, as a USB bridge does. The host's port goes away at line `unplug_at`."""

    def __init__(self, mangle=bytes, baud=1e12, latency_s=0.0, unplug_at=None):
        self.to_node, self.to_host = Wire(mangle, baud, 0.0), Wire(mangle, baud, latency_s)
        self.unplugged = False
        self.most_unanswered_bytes = 0
        self._unplug_at = unplug_at
        self._done = threading.Event()

    @contextmanager
    def joining(self, node_url, port):
        """Yield `port`, a path that now leads to the node."""
        with serial.Serial(node_url, timeout=0) as node, ExitStack() as plug:
            os.set_blocking(node.fileno(), True)
            relay = threading.Thread(target=self._relay, args=(node.fileno(), self._plug(plug, port), plug, port))
            relay.start()
            try:
                yield str(port)
            finally:
                self._done.set()
                relay.join()

    def _plug(self, plug, port):
        host, path = plug.enter_context(raw_pty())
        port.unlink(missing_ok=True)
        port.symlink_to(path)
        return host

    def _relay(self, node, host, plug, port):
        wires = (self.to_node, self.to_host)
        while not self._done.is_set():
            due = min([wire.arrivals[0][0] - time.monotonic() for wire in wires if wire.arrivals] + [0.02])
            for source in select.select([node, host], [], [], max(due, 0))[0]:
                (self.to_host if source == node else self.to_node).put(os.read(source, 65536))
            in_transit = sum(len(line) for _, line in self.to_node.arrivals)
            self.most_unanswered_bytes = max(self.most_unanswered_bytes, in_transit)
            self.to_node.deliver(node)
            self.to_host.deliver(host)
            if self._unplug_at and self.to_node.lines >= self._unplug_at and not self.unplugged:
                self.unplugged = True
                port.unlink()
                plug.close()
                time.sleep(0.5)
                host = self._plug(plug, port)
