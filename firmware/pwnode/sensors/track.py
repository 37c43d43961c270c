"""One sensor: keeps it running, judges its health and follows its clock."""

from array import array

from micropython import const

from ..event import LOST_SAMPLES, SENSOR_FAULT
from . import history
from .device import LOST, ZERO, Accelerometer, SensorError
from .history import ONE

_SPIKE_FLOOR_G = 0.05
_SETTLING_SAMPLES = const(16)  # the sensor's filter starts from zero
_SURVEY_SAMPLES = const(128)
_SILENT_SAMPLES = const(24)
_RETRY_SAMPLES = const(512)
_SLIP_LIMIT = 3 * ONE  # a jump beyond this is no error of the estimate: samples went missing
_RATE_LIMIT = ONE // 12
_RATE_TOLERANCE = ONE // 16
_SHORTEST_SPAN = const(64)
_LONGEST_SPAN = const(2048)


class Track:
    """Times are in the node's samples; positions in the sensor's, times ONE.

    The FIFO's count says only that the sensor's clock stands between its newest sample and the next.
    The estimate moves when it breaks that bound, and by no more than it must, so it settles without jitter.
    """

    def __init__(self, name: str, sensor: Accelerometer, axes: "list[tuple[int, bool]]", one_g: int) -> None:
        self.name = name
        self._sensor = sensor
        self.fault: str | None = "starting"
        self._losses = 0
        self._step = ONE  # the sensor's samples for each of the node's
        self._gravity = array("i", (0, 0, 0))  # counts along x, y and up, at the last survey
        self._one_g = one_g
        self.restarted = False  # the offsets have changed; the caller clears it
        self._history = array("i", bytes(4 * history.WORDS))
        for at, (source, flipped) in enumerate(axes):
            self._history[history.SOURCES + at] = source
            self._history[history.FLIPS + at] = 0xFFFFF * flipped
        self._history[history.SPIKE_FLOOR] = round(_SPIKE_FLOOR_G * one_g)
        history.fill(self._history, array("i", (ZERO, ZERO, ZERO)), 0)
        self._running = self._locked = False
        self._unsettled = self._silence = self._age = self._surveyed = 0
        self._retry_in = 0
        self._behind = 0  # how far the next sample to give lies before the newest one held

    def collect(self, elapsed: int, lag_q8: int, at_rest: bool) -> int:
        """Empty the FIFO, and return flags for the events that this touches.

        The next sample to give lies `lag_q8` / 256 samples in the past. `elapsed` have newly come due.
        """
        if not self._running:
            self._retry_in -= elapsed
            if self._retry_in <= 0:
                self._start()
            return SENSOR_FAULT
        count = self._fetch()
        self._silence = 0 if count > 0 else self._silence + min(elapsed, 4)
        if self._silence > _SILENT_SAMPLES:
            self._stop("gives no samples")
        elif count == LOST:
            self._lose_lock()
        elif self._unsettled > 0:
            self._unsettled -= count
        elif self._locked:
            flags = history.append(self._history, self._sensor.samples, count)
            self._follow_clock(count, elapsed, lag_q8)
            self._survey(count, at_rest)
            return flags | (SENSOR_FAULT if self.fault else 0) | (0 if self._locked else LOST_SAMPLES)
        elif count:
            history.fill(self._history, self._sensor.samples, count - 1)
            self._behind = lag_q8 * (self._step >> 8) - ONE // 2
            self._locked = True
            self.restarted = self._age == 0
        return SENSOR_FAULT if self.fault else LOST_SAMPLES

    def give(self, block: array, channel: int, count: int) -> None:
        """Write the next `count` samples into two channels of `block`."""
        if self._locked:
            history.resample(self._history, self._behind, self._step, count, block, channel)
            self._behind -= count * self._step
        else:
            history.resample(self._history, 2 * ONE, 0, count, block, channel)

    def status(self) -> "dict[str, object]":
        return {
            "fault": self.fault,
            "gravity_g": [counts / self._one_g for counts in self._gravity],
            "clock_error": (self._step - ONE) / ONE,
            "losses": self._losses,
        }

    def self_test(self) -> "dict[str, object]":
        """Blocks for half a second, after which the sensor starts afresh."""
        self._stop("starting", 0)
        try:
            return {"axes": self._sensor.self_test(), "fault": None}
        except SensorError as error:
            return {"axes": [], "fault": str(error)}

    def _fetch(self) -> int:
        """The number of samples moved from the FIFO to the driver's `samples`, or LOST."""
        try:
            count = self._sensor.waiting()
            if count != LOST and (not count or self._sensor.fetch(count)):
                return count
            self._sensor.flush()
        except OSError:
            pass  # an RP2's SPI raises EIO if its DMA falls behind
        return LOST

    def _stop(self, fault: str, retry_in: int = _RETRY_SAMPLES) -> None:
        """Hold the last value, and start the sensor again later."""
        self.fault = fault
        self._running = self._locked = False
        self._retry_in = retry_in

    def _start(self) -> None:
        try:
            self._sensor.start()
        except (SensorError, OSError) as error:
            self._stop(str(error))
            return
        self._running = True
        self._unsettled = _SETTLING_SAMPLES
        self._silence = self._age = 0
        self._begin_survey()

    def _lose_lock(self) -> None:
        if self._locked:
            self._losses += 1
            self._locked = False

    def _follow_clock(self, count: int, elapsed: int, lag_q8: int) -> None:
        self._behind += count * ONE
        self._age = min(self._age + elapsed, 3 * _LONGEST_SPAN)
        since_newest = lag_q8 * (self._step >> 8) - self._behind
        slip = since_newest - min(max(since_newest, 0), ONE)
        if abs(slip) > _SLIP_LIMIT:
            self._lose_lock()
        elif slip:
            self._behind += slip
            step = self._step - slip // max(self._age // 3, _SHORTEST_SPAN)
            self._step = min(max(step, ONE - _RATE_LIMIT), ONE + _RATE_LIMIT)

    def _begin_survey(self) -> None:
        self._surveyed = 0
        for at in range(history.SUMS, history.CHANGES + 2):
            self._history[at] = 0

    def _survey(self, count: int, at_rest: bool) -> None:
        """Judge each second of rest. Fixed texts only: this runs while nothing may allocate."""
        self._surveyed += count
        if self._surveyed < _SURVEY_SAMPLES:
            return
        if at_rest:
            for axis in range(3):
                self._gravity[axis] = self._history[history.SUMS + axis] // self._surveyed - ZERO
            self.fault = self._diagnose()
        self._begin_survey()

    def _diagnose(self) -> "str | None":
        if not (self._history[history.CHANGES] and self._history[history.CHANGES + 1]):
            return "an axis is stuck"
        x, y, up = self._gravity[0], self._gravity[1], self._gravity[2]
        x, y, up = 100 * x // self._one_g, 100 * y // self._one_g, 100 * up // self._one_g
        if not 85 * 85 < x * x + y * y + up * up < 115 * 115:
            return "gravity does not read 1 g: is it the sensor that the config names?"
        if up < 0 or x * x + y * y > 30 * 30:
            return "it is not level: are the config's axes right?"
        if abs(self._step - ONE) > _RATE_TOLERANCE:
            return "its clock is over 6 % off"
        return None
