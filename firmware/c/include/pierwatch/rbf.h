/* Sums of Gaussian kernels. A model module calls pw_add_bank with constant banks, so the compiler unrolls the
 * loops over inputs and heads, and turns the shifts into immediates. */
#ifndef PW_RBF_H
#define PW_RBF_H

#include "pierwatch/model.h"

#if defined(__GNUC__)
#define PW_INLINE static inline __attribute__((always_inline))
#define PW_OUT_OF_LINE static __attribute__((noinline))
#define PW_UNROLLED _Pragma("GCC unroll 64")
#else
#define PW_INLINE static inline
#define PW_OUT_OF_LINE static
#define PW_UNROLLED
#endif

#if defined(__ARM_FEATURE_SIMD32)
#include <arm_acle.h>
#endif

#define PW_GAIN_BITS 14

/* Two coordinates, each from 0 to 32767, in one word. */
typedef union {
    uint16_t halves[2];
    int32_t word;
} pw_pair;

#define PW_PAIR(one, other) {{one, other}}

/* Centres that share a kernel width, and feed consecutive heads. */
typedef struct {
    int centre_count;
    int pair_count;
    int first_head;
    int head_count;
    int distance_shift;
    int product_shift;
    const int32_t *gains;   /* one for each input */
    const pw_pair *centres; /* for each centre, its pairs and then, as a word, its squared length */
    const int16_t *weights; /* for each centre, one for each head */
} pw_bank;

/* 2^-fraction in Q20, for the low 16 bits of `times_q16`. */
PW_INLINE uint32_t pw_halved_fraction_q20(const pw_curves *curves, uint32_t times_q16)
{
    const int32_t *point = curves->power_q20 + ((times_q16 >> 10) & 63);
    return (uint32_t)point[0] - (((uint32_t)(point[0] - point[1]) * (times_q16 & 1023)) >> 10);
}

/* The dot product, modulo 2^32, of a centre and a point that is given both ways. */
PW_INLINE uint32_t pw_dot(const pw_pair *centre, const pw_pair *pairs, const uint32_t *point, int pair_count)
{
#if defined(__ARM_FEATURE_SIMD32)
    int32_t dot = __smuad(centre[0].word, pairs[0].word);
    (void)point;
    PW_UNROLLED
    for (int at = 1; at < pair_count; at++) {
        dot = __smlad(centre[at].word, pairs[at].word, dot);
    }
    return (uint32_t)dot;
#else
    uint32_t dot = 0;
    (void)pairs;
    PW_UNROLLED
    for (int at = 0; at < pair_count; at++) {
        dot += centre[at].halves[0] * point[2 * at] + centre[at].halves[1] * point[2 * at + 1];
    }
    return dot;
#endif
}

/* Add one bank's kernels to its heads' sums (Q12). `inputs` are the features above their floors. */
PW_INLINE void pw_add_bank(const pw_bank *bank, const pw_curves *curves, const int32_t *inputs, int32_t *heads)
{
    uint32_t point[PW_MAX_FEATURES];
    pw_pair pairs[PW_MAX_FEATURES / 2];
    uint32_t squared_length = 0;
    PW_UNROLLED
    for (int at = 0; at < 2 * bank->pair_count; at++) {
        point[at] = (uint32_t)(inputs[at] * bank->gains[at]) >> PW_GAIN_BITS;
        pairs[at / 2].halves[at % 2] = (uint16_t)point[at];
        squared_length += point[at] * point[at];
    }

    const int32_t half = (INT32_C(1) << bank->product_shift) >> 1;
    int32_t sums[PW_HEADS] = {0};
    const pw_pair *centre = bank->centres;
    const int16_t *weights = bank->weights;
    for (int left = bank->centre_count; left; left--) {
        /* |x - c|^2 = |x|^2 + |c|^2 - 2 x.c, exactly, and with no subtraction for each input. */
        uint32_t squared = squared_length + (uint32_t)centre[bank->pair_count].word;
        squared = (squared - 2 * pw_dot(centre, pairs, point, bank->pair_count)) >> bank->distance_shift;
        if (squared < UINT32_C(16) << 16) {
            const int32_t kernel_q15 = (int32_t)(pw_halved_fraction_q20(curves, squared) >> 5 >> (squared >> 16));
            PW_UNROLLED
            for (int head = 0; head < bank->head_count; head++) {
                sums[head] += (kernel_q15 * weights[head] + half) >> bank->product_shift;
            }
        }
        centre += bank->pair_count + 1;
        weights += bank->head_count;
    }
    PW_UNROLLED
    for (int head = 0; head < bank->head_count; head++) {
        heads[bank->first_head + head] += sums[head];
    }
}

#endif
