"""Offset removal and the trigger: decides, a step of 8 samples at a time, what belongs to an event.

Levels are in eighths of a count, which is also the unit of a step's sum.
"""

from ..viper import const, micropython, ptr32

# Settings, then state, in one array.
_GROUND_TRIGGER = const(0)
_TOP_TRIGGER = const(1)
_HOLD_STEPS = const(2)
_AGE = const(3)  # steps that the offsets rest on, up to 128
_QUIET_STEPS = const(4)
EVENT_STEPS = const(5)  # 0 between events
STARTED_UNSETTLED = const(6)
OFFSET_SUMS = const(7)  # 128 times each channel's offset, from the bottom of the range
_BASELINE_SUMS = const(11)  # 16 times a faster average, which follows tilt during an event
WORDS = const(15)

# A step holds 8 samples of 4 channels, then each channel's mean.
STEP_SAMPLES = const(8)
STEP_WORDS = const(36)
_MEANS = const(32)
_BIAS = const(0x20000000)

SETTLING_STEPS = const(16)
LONGEST_EVENT_STEPS = const(8191)  # keeps every sum over an event under 2**30

IDLE = const(0)
LOUD = const(1)
QUIET = const(2)
ENDED = const(3)


@micropython.viper
def condition(window: ptr32, step: ptr32) -> int:
    """Turn a step's raw counts into magnitudes and biased means, without offsets. Returns the phase."""
    loud = 0
    age = window[_AGE]
    for channel in range(4):
        offset = window[OFFSET_SUMS + channel] >> 7
        total = 0
        at = channel
        while at < _MEANS:
            value = (step[at] + 0x80000) & 0xFFFFF
            total += value
            value = (value << 3) - offset
            sign = value >> 31
            step[at] = (value ^ sign) - sign
            at += 4
        if age == 0:
            offset = total
            window[OFFSET_SUMS + channel] = total << 7
            window[_BASELINE_SUMS + channel] = total << 4
        step[_MEANS + channel] = total - offset + _BIAS
        value = total - (window[_BASELINE_SUMS + channel] >> 4)
        window[_BASELINE_SUMS + channel] += value
        level = window[_GROUND_TRIGGER + (channel >> 1)]
        if value > level or value + level < 0:
            loud = 1

    steps = window[EVENT_STEPS]
    if steps == 0:
        if loud == 0:
            # A plain mean at first, then an average over 128 steps; the sums keep the rounding error.
            age += 1
            gain = 7
            while gain > 0 and (age >> (8 - gain)) > 0:
                gain -= 1
            for channel in range(4):
                window[OFFSET_SUMS + channel] += (step[_MEANS + channel] - _BIAS) << gain
            if age <= 128:
                window[_AGE] = age
            return IDLE
        window[STARTED_UNSETTLED] = 1 if age < SETTLING_STEPS else 0

    window[EVENT_STEPS] = steps + 1
    quiet_steps = 0 if loud else window[_QUIET_STEPS] + 1
    window[_QUIET_STEPS] = quiet_steps
    if quiet_steps >= window[_HOLD_STEPS] or steps + 1 >= LONGEST_EVENT_STEPS:
        return ENDED
    return LOUD if loud else QUIET


@micropython.viper
def rearm(window: ptr32) -> object:
    """Wait for the next event, from the offsets that this one left: a column may now lean."""
    for channel in range(4):
        window[OFFSET_SUMS + channel] = window[_BASELINE_SUMS + channel] << 3
    window[_AGE] = 1 if window[EVENT_STEPS] >= LONGEST_EVENT_STEPS else SETTLING_STEPS
    window[EVENT_STEPS] = 0
