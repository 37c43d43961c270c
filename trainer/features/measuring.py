"""Runs the firmware's own chain on the host."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ...firmware.pwnode.chain.monitor import RUNTIME_VERSION, Monitor
from ...firmware.pwnode.event import Event


def find_events(tables: SimpleNamespace, counts: NDArray[np.int32]) -> list[Event]:
    """The events that a freshly started node with these tables finds in (samples, 4) counts."""
    monitor = Monitor(tables)
    words = np.ascontiguousarray(counts, np.int32).reshape(-1)
    events: list[Event] = []
    reached = 0
    while reached < len(counts):
        reached = monitor.push(words, reached, len(counts))
        if monitor.event is not None:
            events.append(monitor.event)
            monitor.event = None
    return events
