"""Stands in for `time`. It moves only when the firmware waits, and its ticks wrap as a board's do."""

_PERIOD = 1 << 30

now_us = 0


def ticks_us() -> int:
    return now_us % _PERIOD


def ticks_ms() -> int:
    return now_us // 1000 % _PERIOD


def ticks_add(ticks: int, delta: int) -> int:
    return (ticks + delta) % _PERIOD


def ticks_diff(later: int, earlier: int) -> int:
    return (later - earlier + _PERIOD // 2) % _PERIOD - _PERIOD // 2


def sleep_us(duration_us: int) -> None:
    global now_us
    now_us += duration_us


def sleep_ms(duration_ms: int) -> None:
    sleep_us(1000 * duration_ms)
