"""Runs the firmware's own chain on the host."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from ...firmware.pwnode.chain.monitor import RUNTIME_VERSION, Monitor
from ...firmware.pwnode.event import Event
from ..model.classifier import BLANK_CLASSIFIER
from .chain import FEATURE_ONE, Chain

_ROW_FIELDS = ("runs", "flags", "peaks", "features")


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


def measuring_tables(chain: Chain) -> SimpleNamespace:
    """Tables for a node that measures features and judges nothing."""
    return SimpleNamespace(
        RUNTIME_VERSION=RUNTIME_VERSION, **chain.tables(), **BLANK_CLASSIFIER.tables(chain.feature_names)
    )


@dataclass(frozen=True)
class Measurements:
    """One row an event. A run has none if it never triggered, and several if its shaking paused."""

    names: tuple[str, ...]
    runs: NDArray[np.intp]
    flags: NDArray[np.int32]
    peaks: NDArray[np.int32]
    features: NDArray[np.int32]

    @classmethod
    def collect(cls, chain: Chain, found: Iterable[tuple[int, list[Event]]]) -> "Measurements":
        rows = [(run, event) for run, events in found for event in events]
        return cls(
            chain.feature_names,
            np.array([run for run, _ in rows], np.intp),
            np.array([event.flags for _, event in rows], np.int32),
            np.array([event.peaks for _, event in rows], np.int32).reshape(-1, 4),
            np.array([event.features for _, event in rows], np.int32).reshape(-1, len(chain.feature_names)),
        )

    def rows(self, which: NDArray[np.intp] | NDArray[np.bool_]) -> "Measurements":
        return replace(self, **{name: getattr(self, name)[which] for name in _ROW_FIELDS})

    def of_runs(self, runs: NDArray[np.intp]) -> "Measurements":
        return self.rows(np.isin(self.runs, runs))

    def followed_by(self, other: "Measurements") -> "Measurements":
        return replace(
            self,
            **{name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _ROW_FIELDS},
        )

    def strongest(self) -> "Measurements":
        """Each run's event with the highest peak: the one that its label speaks of."""
        order = np.lexsort((-self.peaks.max(axis=1), self.runs))
        return self.rows(order[np.unique(self.runs[order], return_index=True)[1]])

    def columns(self, names: Sequence[str]) -> NDArray[np.int32]:
        return np.ascontiguousarray(self.features[:, [self.names.index(name) for name in names]])

    def log2(self, names: Sequence[str]) -> NDArray[np.float64]:
        """The named features as the SVMs take them."""
        return self.columns(names) / FEATURE_ONE
