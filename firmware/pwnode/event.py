"""What the node knows of one event."""

VERDICTS = ("no_damage", "damaged", "collapse", "cannot_assess")
NO_DAMAGE, DAMAGED, COLLAPSE, CANNOT_ASSESS = range(4)

# Mildest first. A doubt outranks no_damage, but must not hide damage that another event showed.
BY_SEVERITY = (NO_DAMAGE, CANNOT_ASSESS, DAMAGED, COLLAPSE)

# Reason n is bit n of an event's flags. Any flag makes the verdict cannot_assess.
REASONS = (
    "clipped",
    "stuck",
    "dead",
    "spike",
    "out_of_range",
    "missed_start",
    "too_long",
    "lost_samples",
    "reset",
    "sensor_fault",
)
OUT_OF_RANGE, MISSED_START, TOO_LONG, LOST_SAMPLES, RESET, SENSOR_FAULT = (1 << bit for bit in range(4, 10))


class Event:
    """Integers as the chain gives them; the model says what they mean in physical units."""

    def __init__(
        self,
        verdict: int,
        flags: int,
        start_sample: int,
        samples: int,
        peaks: "tuple[int, ...]",
        features: "tuple[int, ...]",
        decisions: "tuple[int, ...]",
        probabilities: "tuple[int, ...]",
    ) -> None:
        self.verdict = verdict
        self.flags = flags
        self.start_sample = start_sample  # since the monitor started, modulo 2**29
        self.samples = samples
        self.peaks = peaks  # 4 channels, in eighths of a count
        self.features = features  # log2, Q12
        self.decisions = decisions  # 3 SVMs, then log2 of drift over the damage threshold; Q12
        self.probabilities = probabilities  # 3 classes, Q14
