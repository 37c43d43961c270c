"""Wires the chain together: samples go in, events come out."""

from array import array

from ..event import CANNOT_ASSESS, MISSED_START, OUT_OF_RANGE, TOO_LONG, Event
from ..viper import const, micropython, ptr32, uint
from . import drift, health, intensity, verdict, window
from .drift import follow
from .health import watch
from .intensity import accumulate
from .rbf import HEADS, add_banks, measure_centres
from .window import condition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A model's tables suit a runtime of the same version only.
RUNTIME_VERSION = const(1)

_POSITION_MASK = const(0x1FFFFFFF)
_HALF_RANGE = const(0x80000)
_RANGE_MASK = const(0xFFFFF)
_LOUD = const(1)
_ENDED = const(3)
_LENGTHS = intensity.bit_lengths()


@micropython.viper
def _advance(
    samples: ptr32,
    start: int,
    stop: int,
    filled: int,
    step: object,
    windows: object,
    drifts: object,
    healths: object,
    moments: object,
    lengths: object,
) -> int:
    """Run samples `start` to `stop`, after `filled` others of the same step. Negated if an event ends."""
    first_slot = uint(ptr32(step))
    while start < stop:
        sample = ptr32(uint(samples) + (start << 4))
        slot = ptr32(first_slot + (filled << 4))
        slot[0] = (sample[0] + _HALF_RANGE) & _RANGE_MASK
        slot[1] = (sample[1] + _HALF_RANGE) & _RANGE_MASK
        slot[2] = (sample[2] + _HALF_RANGE) & _RANGE_MASK
        slot[3] = (sample[3] + _HALF_RANGE) & _RANGE_MASK
        start += 1
        filled = (filled + 1) & 7
        if filled == 0:
            phase = int(condition(windows, step))
            follow(drifts, step, phase)
            if phase:
                accumulate(moments, step, lengths)
                watch(healths, step, 1 if phase == _LOUD else 0)
                if phase == _ENDED:
                    return 0 - start
    return start


def _words(count: int, settings: "Any" = ()) -> array:
    words = array("i", bytes(4 * count))
    for at, value in enumerate(settings):
        words[at] = value
    return words


class Monitor:
    """One column's chain. `model` is a generated model module, or anything with its tables."""

    def __init__(self, model: "Any") -> None:
        if model.RUNTIME_VERSION != RUNTIME_VERSION:
            raise ValueError("the model was exported for another runtime version: export it again")
        self.model = model
        self.position = 0  # samples taken, modulo 2**29
        self.event: Event | None = None  # set by push() when an event ends; the caller clears it
        self._flags = 0
        self._flagged_at = 0
        self._eta_count = len(model.ETAS) // intensity.ETA_WORDS
        self._step = _words(window.STEP_WORDS)
        self._window = _words(window.WORDS, model.WINDOW)
        self._health = _words(health.WORDS, model.HEALTH)
        self._drift = _words(drift.WORDS, model.DRIFT)
        self._moments = _words(intensity.WORDS)
        self._peaks = _words(4)
        self._features = _words(4 * self._eta_count + drift.FEATURES)
        inputs = model.RULE[verdict.INPUT_COUNT]
        centre_count = len(model.CENTRES) // inputs if inputs else 0
        self._scratch = _words(HEADS + 2 * inputs + centre_count)
        if centre_count:
            measure_centres(self._scratch, model.CENTRES, centre_count, inputs)
        if len(model.WIDE):
            from .wide import add_banks as add_wide_banks  # other models save its memory

            self._add_wide_banks = add_wide_banks
        self._outcome = _words(verdict.OUTCOME_WORDS)

    def push(self, samples: "Any", start: int, stop: int) -> int:
        """Take samples `start` to `stop` of an array('i') of signed 20-bit counts, 4 channels a sample.

        Returns how far it got, which is short of `stop` only if an event ended. Allocates only then.
        """
        reached = _advance(
            samples,
            start,
            stop,
            self.position & 7,
            self._step,
            self._window,
            self._drift,
            self._health,
            self._moments,
            _LENGTHS,
        )
        self.position = (self.position + abs(reached) - start) & _POSITION_MASK
        if self._flags:
            age = (self.position - self._flagged_at) & _POSITION_MASK
            if age - (self.position & 7) - self.event_samples() > window.SETTLING_STEPS * window.STEP_SAMPLES:
                self._flags = 0
        if reached < 0:
            self.event = self._close()
        return abs(reached)

    def event_samples(self) -> int:
        """The length so far of the event in progress, or 0."""
        return self._window[window.EVENT_STEPS] * window.STEP_SAMPLES

    def flag(self, flags: int) -> None:
        """Spoil the event in progress, or one that starts within 128 samples, with reasons from event.py."""
        self._flags |= flags
        self._flagged_at = self.position

    def assess(self, features: "Any", peaks: "Any") -> "tuple[int, array]":
        """The verdict that features alone give, and the decision values and probabilities behind it."""
        model = self.model
        rule, scratch = model.RULE, self._scratch
        outside = verdict.read_inputs(features, rule, scratch)
        bank_count, inputs = rule[verdict.BANK_COUNT], rule[verdict.INPUT_COUNT]
        if bank_count:
            add_banks(scratch, model.CENTRES, model.WEIGHTS, model.CURVES, model.BANKS, bank_count, inputs)
        if len(model.WIDE):
            self._add_wide_banks(model.WIDE, scratch)
        label = verdict.decide(features, peaks, rule, model.CURVES, scratch, outside, self._outcome)
        return label, self._outcome

    def _close(self) -> Event:
        model = self.model
        samples = self.event_samples()
        flags = self._flags | health.report(self._health, self._window, window.OFFSET_SUMS, self._peaks)
        if self._window[window.STARTED_UNSETTLED]:
            flags |= MISSED_START
        if self._window[window.EVENT_STEPS] >= window.LONGEST_EVENT_STEPS:
            flags |= TOO_LONG
        intensity.report(self._moments, model.ETAS, self._eta_count, model.CURVES, self._features)
        drift.report(self._drift, model.CURVES, self._features, 4 * self._eta_count)
        window.rearm(self._window)
        self._flags = 0
        label, outcome = self.assess(self._features, self._peaks)
        if label == CANNOT_ASSESS:
            flags |= OUT_OF_RANGE
        return Event(
            CANNOT_ASSESS if flags else label,
            flags,
            (self.position - samples) & _POSITION_MASK,
            samples,
            tuple(self._peaks),
            tuple(self._features),
            tuple(outcome[:HEADS]),
            tuple(outcome[HEADS:]),
        )
