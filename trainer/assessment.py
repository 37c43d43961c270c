"""A node's events in physical units, and the one verdict that they give."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ..firmware.pwnode.event import BY_SEVERITY, REASONS, VERDICTS, Event
from .datasets.runs import CLASS_NAMES
from .features.chain import FEATURE_ONE, intensity_features
from .features.stream import LEAD_IN_SAMPLES
from .model.classifier import HEAD_NAMES, HEAD_ONE, PROBABILITY_ONE
from .model.legend import Legend
from .model.novelty import UndamagedDensity
from .records.record import CHANNEL_NAMES

NO_EVENT = "no_event"

ACTIONS = {
    "no_event": "The shaking stayed below the trigger level. Routine checks apply.",
    "no_damage": "No sign of column damage. Routine post-earthquake checks still apply.",
    "damaged": "Restrict traffic and inspect this column first.",
    "collapse": "Close the bridge.",
    "cannot_assess": "Inspect this column: the node cannot vouch for it.",
}

EXPLANATIONS = {
    "clipped": "a channel reached the end of the sensor's range",
    "stuck": "a channel held one value during the shaking",
    "dead": "a channel barely moved while the others shook",
    "spike": "a channel has a lone spike that no shaking could cause",
    "out_of_range": "the features lie outside the range that the model was trained on",
    "missed_start": "the shaking was under way before the offsets were known",
    "too_long": "the event outlasted the longest that the node can follow",
    "lost_samples": "samples were lost",
    "reset": "the node restarted during the event",
    "sensor_fault": "a sensor reported a fault",
}


@dataclass(frozen=True)
class EventAssessment:
    """One event. Times count from the start of the record."""

    verdict: str
    reasons: list[str]
    start_s: float
    duration_s: float
    peaks_m_s2: dict[str, float]
    features: dict[str, float]
    decision_values: dict[str, float]
    probabilities: dict[str, float] | None
    drift_estimate: float | None  # a ratio
    novelty: float | None


@dataclass(frozen=True)
class Assessment:
    """All events of one record."""

    name: str
    model_hash: str
    events: list[EventAssessment]

    @property
    def worst(self) -> EventAssessment | None:
        def severity(event: EventAssessment) -> tuple[int, float]:
            return BY_SEVERITY.index(VERDICTS.index(event.verdict)), max(event.peaks_m_s2.values(), default=0)

        return max(self.events, key=severity, default=None)

    @property
    def verdict(self) -> str:
        return self.worst.verdict if self.worst else NO_EVENT

    @property
    def reasons(self) -> list[str]:
        """Why any of the events could not be assessed."""
        return [reason for reason in REASONS if any(reason in event.reasons for event in self.events)]

    def to_json(self) -> dict[str, Any]:
        """The worst event's fields, with all events under `events`."""
        overall = {"record": self.name, "verdict": self.verdict, "model_hash": self.model_hash}
        worst = asdict(self.worst) if self.worst else {}
        return overall | worst | {"reasons": self.reasons, "events": [asdict(event) for event in self.events]}


def assess(name: str, events: Sequence[Event], legend: Legend, undamaged: UndamagedDensity | None = None) -> Assessment:
    """Interpret a node's events. Novelty needs the model's undamaged density, which stays on the host."""
    return Assessment(name, legend.model_hash, [_interpret(event, legend, undamaged) for event in events])


def _interpret(event: Event, legend: Legend, undamaged: UndamagedDensity | None) -> EventAssessment:
    chain = legend.chain
    # An event that a reset cut short has no features.
    features = dict(zip(chain.feature_names, (2 ** (log / FEATURE_ONE) for log in event.features), strict=False))
    decisions = dict(zip(HEAD_NAMES, (value / HEAD_ONE for value in event.decisions), strict=False))
    log2_drift = decisions.pop("log2_drift", None)
    if not legend.calibrated:
        decisions = {f"svc_{at}": value for at, value in enumerate(decisions.values())}
    probabilities = drift = novelty = None
    if not event.flags:  # estimates from spoilt features would only lend false comfort
        if legend.calibrated and log2_drift is not None:
            shares = (share / PROBABILITY_ONE for share in event.probabilities)
            probabilities = dict(zip(CLASS_NAMES, shares, strict=True))
            drift = legend.thresholds.damage * 2**log2_drift
        if undamaged is not None:
            ratios = [features[name] for name in intensity_features(undamaged.eta)[2:]]
            novelty = float(undamaged.novelty(np.array([ratios]))[0])
    return EventAssessment(
        verdict=VERDICTS[event.verdict],
        reasons=[reason for bit, reason in enumerate(REASONS) if event.flags >> bit & 1],
        start_s=(event.start_sample - LEAD_IN_SAMPLES) / legend.profile.rate_hz,
        duration_s=event.samples / legend.profile.rate_hz,
        peaks_m_s2={
            channel: peak / chain.levels_per_m_s2 for channel, peak in zip(CHANNEL_NAMES, event.peaks, strict=False)
        },
        features=features,
        decision_values=decisions,
        probabilities=probabilities,
        drift_estimate=drift,
        novelty=novelty,
    )
