"""Peak displacement of the top against the ground, through a bank of high-pass filters."""

from ..viper import const, micropython, ptr32
from .curves import log2_q16

_FILTERS = const(4)
FEATURES = const(_FILTERS)

# Settings, then state, in one array.
_LOG_UNIT_Q16 = const(0)
_STATE = const(1)
_PEAKS = const(_STATE + 4 * _FILTERS)
WORDS = const(_PEAKS + _FILTERS)

_MEANS = const(32)
_HALF = const(0x20000000)
_MASK = const(0x3FFFFFFF)


@micropython.viper
def follow(drift: ptr32, step: ptr32, in_event: int) -> object:
    """Advance the filters by a step. They run between events too, so that an event has no start-up error."""
    for band in range(_FILTERS):
        shift = band + 2
        larger = 0
        smaller = 0
        for axis in range(2):
            at = _STATE + 4 * band + 2 * axis
            speed = ((drift[at] + _HALF) & _MASK) - _HALF
            place = ((drift[at + 1] + _HALF) & _MASK) - _HALF
            speed += (step[_MEANS + 2 + axis] - step[_MEANS + axis] - place - speed - (speed >> 1)) >> shift
            place += speed >> shift
            drift[at] = speed
            drift[at + 1] = place
            smaller = 0 - place if place < 0 else place
            if smaller > larger:
                place = larger
                larger = smaller
                smaller = place
        larger += smaller >> 2
        if in_event and larger > drift[_PEAKS + band]:
            drift[_PEAKS + band] = larger


@micropython.viper
def report(drift: ptr32, curves: object, features: ptr32, first: int) -> object:
    """Write log2 (Q12) of the peaks in metres, then clear the state."""
    unit = ((drift[_LOG_UNIT_Q16] + _HALF) & _MASK) - _HALF
    for band in range(_FILTERS):
        features[first + band] = (int(log2_q16(curves, drift[_PEAKS + band] + 1)) + ((band + 2) << 17) + unit + 8) >> 4
    for at in range(_STATE, WORDS):
        drift[at] = 0
