"""The harness catches each way in which the unix port hides a fault."""

from array import array

import pytest

from pierwatch.firmware.pwnode.viper import ptr8, ptr32
from tests.word_size.strict_viper import BoardFault, uint, viper


def wraps(words: ptr32) -> int:
    words[0] *= 1 << 12
    return 0


def extends_the_sign_by_shifts(words: ptr32) -> int:
    return ((words[0] | 0x8000) << 16) >> 16


def shifts_too_far(words: ptr32) -> int:
    return words[0] >> (words[1] + 37)


def has_a_large_literal(words: ptr32) -> int:
    return words[0] & (1 << 30)


def returns_a_large_int(words: ptr32) -> int:
    return words[0] << 10


def uses_a_float(words: ptr32) -> int:
    return int(words[0] * 0.5)


def is_unaligned(words: ptr32) -> int:
    return ptr32(uint(words) + 2)[0]


def reads_before_the_start(words: ptr32) -> int:
    return words[-1]


def writes_past_the_end(octets: ptr8) -> int:
    octets[8] = 0
    return 0


@pytest.mark.parametrize(
    ("kernel", "cause"),
    [
        (wraps, "wraps"),
        (extends_the_sign_by_shifts, "wraps"),
        (shifts_too_far, "shift by 32"),
        (has_a_large_literal, "small int"),
        (returns_a_large_int, "small int"),
        (uses_a_float, "small int"),
        (is_unaligned, "unaligned"),
        (reads_before_the_start, "outside"),
        (writes_past_the_end, "outside"),
    ],
)
def test_faults_are_caught(kernel, cause):
    with pytest.raises(BoardFault, match=cause):
        viper(kernel)(array("i", [1 << 20, -5]))


def test_only_words_load_signed():
    def loads(words: ptr32) -> int:
        return words[0] * 1000 + ptr8(words)[0]

    assert viper(loads)(array("i", [-5])) == -5000 + 251
