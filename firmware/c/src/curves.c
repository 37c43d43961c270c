/* Logarithms and powers of two, interpolated from the model's CURVES table. */
#include "chain.h"

const uint8_t pw_top_bits[64] = {
    0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4,
    5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5,
};

int32_t pw_log2_q16(const pw_curves *curves, int32_t value)
{
    const int whole = value >> 12 ? 12 + pw_top_bit((uint32_t)value >> 12) : pw_top_bit((uint32_t)value);
    const int32_t scaled = value << (29 - whole);
    const int32_t *point = curves->log_q20 + ((scaled >> 23) & 63);
    const int32_t fraction = point[0] + (((point[1] - point[0]) * ((scaled >> 11) & 4095)) >> 12);
    return ((int32_t)whole << 16) + ((fraction + 8) >> 4);
}

int32_t pw_halved_q20(const pw_curves *curves, int32_t times_q16)
{
    if (times_q16 >= INT32_C(20) << 16) {
        return 0;
    }
    return (int32_t)(pw_halved_fraction_q20(curves, (uint32_t)times_q16) >> (times_q16 >> 16));
}
