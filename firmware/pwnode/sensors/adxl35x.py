"""Analog Devices ADXL355 and ADXL357. They share registers and ids, and differ only in scale."""

from ..viper import const, micropython, ptr8, ptr32
from .device import LOST, Accelerometer, SensorError, setting_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from machine import SPI, Pin

_IDS = const(0x00)
_STATUS = const(0x04)
_FIFO_ENTRIES = const(0x05)
_FIFO_DATA = const(0x11)
_FILTER = const(0x28)
_RANGE = const(0x2C)
_POWER_CTL = const(0x2D)
_SELF_TEST = const(0x2E)
_RESET = const(0x2F)
_SHADOW = const(0x50)

_OVERRUN = const(0x04)
_NVM_BUSY = const(0x10)
_X_MARK = const(1)
_EMPTY_MARK = const(2)
_FIFO_WORDS = const(96)

_RATE_CODES = {250: 4, 125: 5, 62.5: 6}
_SELF_TEST_LIMITS_G = ((0.1, 0.6), (0.1, 0.6), (0.5, 3.0))


@micropython.viper
def _decode(burst: ptr8, samples: ptr32, count: int) -> bool:
    at = 0
    for sample in range(count):
        for axis in range(3):
            last = burst[at + 2]
            if last & (_X_MARK | _EMPTY_MARK) != (0 if axis else _X_MARK):
                return False
            samples[3 * sample + axis] = ((burst[at] << 12) | (burst[at + 1] << 4) | (last >> 4)) ^ 0x80000
            at += 3
    return True


class ADXL355(Accelerometer):
    RANGES_G = (2, 4, 8)
    FINEST_COUNTS_PER_G = 256_000

    def __init__(self, spi: "SPI", select: "Pin", range_g: int, rate_hz: int) -> None:
        super().__init__(spi, select, _FIFO_WORDS // 3, 9)
        self._range_code = setting_code(dict(zip(self.RANGES_G, (1, 2, 3))), range_g, "range")
        self._rate_code = setting_code(_RATE_CODES, rate_hz, "rate")
        self._calibration = None
        self.counts_per_g = self.FINEST_COUNTS_PER_G >> (self._range_code - 1)

    def start(self) -> None:
        self._start(self._range_code, self._rate_code)

    def waiting(self) -> int:
        self._read(_STATUS, self._pair)  # and FIFO_ENTRIES, which follows it
        if self._pair[0] & _OVERRUN or self._pair[1] > _FIFO_WORDS:
            return LOST
        return self._pair[1] // 3

    def fetch(self, count: int) -> bool:
        self._read(_FIFO_DATA, self._bursts[count])
        return _decode(self._bursts[count], self.samples, count)

    def flush(self) -> None:
        # An overrun drops single words. Read on to an X word, and drop the rest of its sample.
        word = self._bursts[1][:3]
        for _ in range(3):
            self._read(_FIFO_DATA, word)
            if word[2] & _X_MARK:
                self._read(_FIFO_DATA, self._bursts[1][:6])
                break
        count = min(self._get(_FIFO_ENTRIES), _FIFO_WORDS) // 3
        if count:
            self.fetch(count)
        self._get(_STATUS)  # clears the overrun flag

    def self_test(self) -> "list[tuple[float, float, float]]":
        self._start(3, _RATE_CODES[125])  # the widest range: gravity plus the force would clip the finest
        means = []
        for mode in (1, 3):  # test mode, then the force too
            self._configure(_SELF_TEST, mode)
            means.append(self._settled_mean_g(self.FINEST_COUNTS_PER_G / 4))
        self._configure(_SELF_TEST, 0)
        return [(means[1][axis] - means[0][axis],) + _SELF_TEST_LIMITS_G[axis] for axis in range(3)]

    def _start(self, range_code: int, rate_code: int) -> None:
        ids = bytearray(3)
        self._read(_IDS, ids)
        if ids != b"\xad\x1d\xed":
            raise SensorError(f"no ADXL355 or ADXL357 answers (id {ids.hex()})")
        self._calibration = self._calibration or self._shadow()
        self._set(_RESET, 0x52)
        self._await_clear(_STATUS, _NVM_BUSY)
        if self._shadow() != self._calibration:
            raise SensorError("its calibration did not load after a reset")
        self._configure(_RANGE, 0x80 | range_code)
        self._configure(_FILTER, rate_code)  # and no high-pass
        self._configure(_POWER_CTL, 0)

    def _shadow(self) -> bytearray:
        shadow = bytearray(5)
        self._read(_SHADOW, shadow)
        return shadow

    def _address(self, register: int, reading: bool) -> int:
        return register << 1 | reading


class ADXL357(ADXL355):
    RANGES_G = (10, 20, 40)
    FINEST_COUNTS_PER_G = 51_200
