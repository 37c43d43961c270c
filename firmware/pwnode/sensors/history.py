"""A sensor's recent samples: stored along the bridge's axes, checked raw, and read between samples.

Interpolation smears a lone spike or a clipped peak until the chain would miss it, so both are caught here.
"""

from ..viper import const, micropython, ptr32

SAMPLES = const(128)
ONE = const(1 << 20)  # a sample, in the unit of positions and steps

# Settings, then state, then the ring of x and y, in one array. Axes are x, y and up.
SOURCES = const(0)  # the sensor's axis
FLIPS = const(3)  # 0xFFFFF turns an axis over
SPIKE_FLOOR = const(6)
_NEWEST = const(7)
_ROUGHNESS = const(8)  # a slowly falling peak of the change from sample to sample
SUMS = const(10)
CHANGES = const(13)  # how many samples differed from the one before
_RING = const(15)
WORDS = const(_RING + 2 * SAMPLES)

_ZERO = const(0x80000)
_CLIP_MARGIN = const(0x80000 // 50)
# As in event.py.
_CLIPPED = const(1)
_SPIKE = const(8)


@micropython.viper
def fill(history: ptr32, samples: ptr32, index: int) -> object:
    """Forget the past: act as if a driver's sample `index` had always held."""
    for axis in range(2):
        value = samples[3 * index + history[SOURCES + axis]] ^ history[FLIPS + axis]
        for at in range(SAMPLES):
            history[_RING + 2 * at + axis] = value


@micropython.viper
def append(history: ptr32, samples: ptr32, count: int) -> int:
    """Take a driver's samples, and return the flags that they earn."""
    flags = 0
    newest = history[_NEWEST]
    for axis in range(3):
        source = history[SOURCES + axis]
        flip = history[FLIPS + axis]
        for index in range(count):
            value = samples[3 * index + source] ^ flip
            history[SUMS + axis] += value
            if axis == 2:
                continue
            if value < _CLIP_MARGIN or value > 2 * _ZERO - _CLIP_MARGIN:
                flags |= _CLIPPED
            at = newest + index + SAMPLES
            ring = _RING + axis
            history[ring + 2 * ((at + 1) & (SAMPLES - 1))] = value
            after = history[ring + 2 * (at & (SAMPLES - 1))]
            suspect = history[ring + 2 * ((at - 1) & (SAMPLES - 1))]
            before = history[ring + 2 * ((at - 2) & (SAMPLES - 1))]
            if value != after:
                history[CHANGES + axis] += 1
            rise = suspect - before
            fall = suspect - after
            onward = value - after if value > after else after - value
            if rise < 0:
                rise = 0 - rise
                fall = 0 - fall
            roughness = history[_ROUGHNESS + axis]
            limit = history[SPIKE_FLOOR] + 4 * (roughness if roughness > onward else onward)
            if rise > limit and fall > limit:
                flags |= _SPIKE
            history[_ROUGHNESS + axis] = rise if rise > roughness else roughness - ((roughness + 127) >> 7)
    history[_NEWEST] = (newest + count) & (SAMPLES - 1)
    return flags


@micropython.viper
def resample(history: ptr32, behind: int, step: int, count: int, block: ptr32, channel: int) -> object:
    """Write `count` samples into two channels of `block`, starting `behind` the newest one.

    Catmull-Rom interpolation, which needs two more samples after the last position.
    """
    position = ((history[_NEWEST] + SAMPLES) << 20) - behind
    for index in range(count):
        at = position >> 20
        fraction = (position >> 12) & 255
        for axis in range(2):
            ring = _RING + axis
            here = history[ring + 2 * (at & (SAMPLES - 1))]
            back = history[ring + 2 * ((at - 1) & (SAMPLES - 1))] - here
            ahead = history[ring + 2 * ((at + 1) & (SAMPLES - 1))] - here
            far = history[ring + 2 * ((at + 2) & (SAMPLES - 1))] - here
            value = ((far - back - 3 * ahead) * fraction) >> 8
            value = ((value + 2 * back + 4 * ahead - far) * fraction) >> 8
            value = here + (((value + ahead - back) * fraction + 256) >> 9)
            if value < 0 or value >= 2 * _ZERO:
                value = 0 if value < 0 else 2 * _ZERO - 1
            block[4 * index + channel + axis] = value - _ZERO
        position += step
