"""Sums of Gaussian kernels: the SVMs' decision values and the drift estimate."""

from ..viper import const, micropython, ptr16, ptr32

# A row of the BANKS table. A bank is a set of centres with one kernel width, feeding some of the heads.
_CENTRE_COUNT = const(0)
_FIRST_HEAD = const(1)
_HEAD_COUNT = const(2)
_DISTANCE_SHIFT = const(3)
_PRODUCT_SHIFT = const(4)
_GAINS = const(5)  # one for each input

GAIN_BITS = const(14)
HEADS = const(4)

# The scratch array: the heads' sums, the inputs above their floors, then the inputs as one bank scales them.
_INPUTS = const(HEADS)



@micropython.viper
def add_bank(
    scratch: ptr32,
    centres: ptr16,
    weights: ptr16,
    curves: ptr32,
    banks: ptr32,
    row: int,
    inputs: int,
    centre_at: int,
    weight_at: int,
) -> object:
    """Add one bank's kernels to its heads' sums (Q12, biased). `inputs` is even."""
    first = _INPUTS + inputs
    last = first + inputs
    for at in range(inputs):
        scratch[first + at] = (scratch[_INPUTS + at] * banks[row + _GAINS + at]) >> GAIN_BITS
    first_head = banks[row + _FIRST_HEAD]
    last_head = first_head + banks[row + _HEAD_COUNT]
    distance_shift = banks[row + _DISTANCE_SHIFT]
    product_shift = banks[row + _PRODUCT_SHIFT]
    half = (1 << product_shift) >> 1
    centre_end = centre_at + inputs * banks[row + _CENTRE_COUNT]
    while centre_at < centre_end:
        squared = 0
        at = first
        while at < last:
            one = scratch[at] - centres[centre_at]
            other = scratch[at + 1] - centres[centre_at + 1]
            squared += one * one + other * other
            at += 2
            centre_at += 2
        squared >>= distance_shift
        if squared < 16 << 16:
            # curves.halved_q20 in line, and cut to Q15: a call would cost as much as the distance.
            at = (squared >> 10) & 63
            kernel = curves[at]
            kernel = (kernel - (((kernel - curves[at + 1]) * (squared & 1023)) >> 10)) >> ((squared >> 16) + 5)
            at = first_head
            while at < last_head:
                weight = ((weights[weight_at] + 0x8000) & 0xFFFF) - 0x8000
                scratch[at] += (kernel * weight + half) >> product_shift
                at += 1
                weight_at += 1
        else:
            weight_at += last_head - first_head


@micropython.viper
def add_banks(
    scratch: object, centres: object, weights: object, curves: object, banks: object, count: int, inputs: int
) -> object:
    """Add every bank's kernels to the heads' sums."""
    table = ptr32(banks)
    centre_at = 0
    weight_at = 0
    for bank in range(count):
        row = bank * (_GAINS + inputs)
        add_bank(scratch, centres, weights, curves, banks, row, inputs, centre_at, weight_at)
        centre_at += table[row + _CENTRE_COUNT] * inputs
        weight_at += table[row + _CENTRE_COUNT] * table[row + _HEAD_COUNT]
