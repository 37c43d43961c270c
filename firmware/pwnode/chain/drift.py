"""Peak displacement of the top against the ground, in several frequency bands, and the noise level.

A band integrates top minus ground twice through a third-order Butterworth high-pass, which ignores the
offset that a tilt leaves. Such a filter leads in phase and so misses peaks. Each band therefore works on
a delayed input, less a triangular sum of the steps since, which cancels most of the lead.
"""

from ..viper import const, micropython, ptr32, uint
from .curves import log2_q16

_BANDS = const(5)
FEATURES = const(_BANDS + 3)  # each band's resultant; x and y in the first band; the noise

# Settings, then state, in one array.
_LOG_LENGTH_UNIT = const(0)  # log2, Q16
_LOG_NOISE_UNIT = const(1)
_NOISE_FLOOR = const(2)  # in counts
_SETTINGS = const(3)  # for each band: corner (2**-n radians a step), delay, look-ahead gain, look-ahead shift
_NOISE = const(_SETTINGS + 4 * _BANDS)
_NEWEST = const(_NOISE + 1)
_SQUARED_PEAKS = const(_NEWEST + 1)
_FILTERS = const(_SQUARED_PEAKS + _BANDS + 2)  # for each band and axis: sum, triangle, speed, place, offset
_HISTORY = const(_FILTERS + 10 * _BANDS)  # x and y of the last steps, in pairs of counts
_HISTORY_STEPS = const(64)
WORDS = const(_HISTORY + 2 * _HISTORY_STEPS)

_MEANS = const(32)
_LOUD = const(1)
_LARGEST_INPUT = const(0x3FFFF)  # the sensor's full scale; it keeps a triangle under 2**29
_LARGEST_PLACE = const(0x8000000)  # about 10 m
_PLACE_SHIFT = const(13)
_HALF = const(0x20000000)
_MASK = const(0x3FFFFFFF)


@micropython.viper
def follow(drift: ptr32, step: ptr32, phase: int) -> object:
    """Advance the filters by a step. They run between events too, so that an event has no start-up error."""
    newest = (drift[_NEWEST] + 1) & (_HISTORY_STEPS - 1)
    drift[_NEWEST] = newest
    x = (step[_MEANS + 2] - step[_MEANS] + 8) >> 4
    y = (step[_MEANS + 3] - step[_MEANS + 1] + 8) >> 4
    if x > _LARGEST_INPUT or x + _LARGEST_INPUT < 0:
        x = _LARGEST_INPUT if x > 0 else 0 - _LARGEST_INPUT
    if y > _LARGEST_INPUT or y + _LARGEST_INPUT < 0:
        y = _LARGEST_INPUT if y > 0 else 0 - _LARGEST_INPUT

    for band in range(_BANDS):
        setting = ptr32(uint(drift) + ((_SETTINGS + (band << 2)) << 2))
        corner = setting[0]
        delay = setting[1]
        squared = 0
        for axis in range(2):
            state = ptr32(uint(drift) + ((_FILTERS + 10 * band + 5 * axis) << 2))
            delayed = drift[_HISTORY + (((newest - delay) & (_HISTORY_STEPS - 1)) << 1) + axis]
            delayed = ((delayed + _HALF) & _MASK) - _HALF
            total = ((state[0] + _HALF) & _MASK) - _HALF
            triangle = ((state[1] + _HALF) & _MASK) - _HALF + total - delay * delayed
            state[0] = total + (y if axis else x) - delayed
            state[1] = triangle

            speed = ((state[2] + _HALF) & _MASK) - _HALF
            place = ((state[3] + _HALF) & _MASK) - _HALF
            offset = ((state[4] + _HALF) & _MASK) - _HALF
            pull = ((((place << 1) + offset) >> corner) + (speed << 1)) >> corner
            speed += (delayed << 4) - (((triangle >> 2) * setting[2]) >> setting[3]) - pull
            place += speed
            offset += place >> corner
            if ((place + _LARGEST_PLACE) | ((offset >> 1) + _LARGEST_PLACE)) >> 28:
                # No column moves so far. Record the largest peak, which no model accepts, and start afresh.
                speed = 0
                place = _LARGEST_PLACE - 1
                offset = 0
                state[3] = 0
            else:
                state[3] = place
            state[2] = speed
            state[4] = offset

            place >>= _PLACE_SHIFT
            place *= place
            squared += place
            if band == 0 and phase != 0 and place > drift[_SQUARED_PEAKS + _BANDS + axis]:
                drift[_SQUARED_PEAKS + _BANDS + axis] = place
        if phase != 0 and squared > drift[_SQUARED_PEAKS + band]:
            drift[_SQUARED_PEAKS + band] = squared
    drift[_HISTORY + (newest << 1)] = x
    drift[_HISTORY + (newest << 1) + 1] = y

    if phase == _LOUD:
        # A running median of the top's fourth difference, in which little of a column's motion survives.
        x = step[2] + step[3] + step[18] + step[19] + 6 * (step[10] + step[11])
        x -= (step[6] + step[7] + step[14] + step[15]) << 2
        noise = drift[_NOISE]
        change = (noise + drift[_NOISE_FLOOR]) >> 4
        if x > noise or x + noise < 0:
            drift[_NOISE] = noise + change
        else:
            drift[_NOISE] = noise - change if noise > change else 0


@micropython.viper
def report(drift: ptr32, curves: object, features: ptr32, first: int) -> object:
    """Write log2 (Q12) of the peaks in metres and of the noise in m/s^2, then clear the state."""
    unit = ((drift[_LOG_LENGTH_UNIT] + _HALF) & _MASK) - _HALF
    for at in range(_BANDS + 2):
        features[first + at] = ((int(log2_q16(curves, drift[_SQUARED_PEAKS + at] + 1)) >> 1) + unit + 8) >> 4
    unit = ((drift[_LOG_NOISE_UNIT] + _HALF) & _MASK) - _HALF
    features[first + _BANDS + 2] = (int(log2_q16(curves, drift[_NOISE] + drift[_NOISE_FLOOR])) + unit + 8) >> 4
    for at in range(_NOISE, WORDS):
        drift[at] = 0
