/* Cumulative intensity I_eta, the integral of |a|^eta, for any eta up to 2.
 *
 * Each magnitude is 2^octave * (1 + u). An octave keeps the sums of 1, u, u^2 and u^3, and a cubic in u
 * stands for (1 + u)^eta when the event ends. So a sample costs the same for any number of etas.
 */
#include <string.h>

#include "chain.h"

void pw_intensity_accumulate(pw_intensity *intensity, const pw_window *window, int32_t *step)
{
    for (int channel = 0; channel < PW_CHANNELS; channel++) {
        pw_octave *octaves = intensity->octaves[channel];
        const int32_t offset = pw_offset(window, channel);
        int32_t *column = step + channel;
        PW_UNROLLED
        for (int at = 0; at < PW_STEP_WORDS; at += PW_CHANNELS) {
            const uint32_t magnitude = (uint32_t)pw_abs(8 * column[at] - offset);
            column[at] = (int32_t)magnitude;
            if (magnitude) {
                const int octave = pw_top_bit(magnitude);
                const int32_t u = (int32_t)(magnitude << (31 - octave) << 1 >> 18);
                const int32_t square = (u * u) >> 14;
                int32_t *sums = octaves[octave].sums;
                sums[0] += 1;
                sums[1] += u;
                sums[2] += square;
                sums[3] += (square * u) >> 14;
            }
        }
    }
}

/* log2 of one octave's share of I_eta, in the cubic's Q26; 0 for an empty octave. */
static int32_t log_term_q16(const int32_t *sums, int octave, const pw_eta *eta, const pw_curves *curves)
{
    const int32_t count = sums[0];
    if (count == 0) {
        return 0;
    }
    const int shift = pw_top_bit((uint32_t)count);
    const int32_t half = (INT32_C(1) << shift) >> 1;
    int32_t cubic = (((count << 14) + half) >> shift) * eta->cubic_q13[0];
    PW_UNROLLED
    for (int power = 1; power < 4; power++) {
        cubic += ((sums[power] + half) >> shift) * eta->cubic_q13[power];
    }
    return pw_log2_q16(curves, cubic >> 1) + ((int32_t)shift << 16) + eta->eta_q16 * octave;
}

static int32_t log_intensity_q16(const pw_octave *octaves, const pw_eta *eta, const pw_curves *curves)
{
    int32_t terms[PW_OCTAVES];
    int32_t largest = 0;
    for (int octave = 0; octave < PW_OCTAVES; octave++) {
        terms[octave] = log_term_q16(octaves[octave].sums, octave, eta, curves);
        largest = terms[octave] > largest ? terms[octave] : largest;
    }
    int32_t total = 1; /* an all-zero channel still needs a logarithm */
    for (int octave = 0; octave < PW_OCTAVES; octave++) {
        if (terms[octave]) {
            total += pw_halved_q20(curves, largest - terms[octave]);
        }
    }
    /* The cubic was Q26, the total Q20. */
    return largest + pw_log2_q16(curves, total) - (INT32_C(46) << 16) + eta->log_unit_q16;
}

/* For each eta: log2 (Q12) of I ground x, I ground y, R x and R y. */
void pw_intensity_report(pw_intensity *intensity, const pw_model *model, int32_t *features)
{
    for (const pw_eta *eta = model->etas; eta < model->etas + model->eta_count; eta++, features += 4) {
        for (int axis = 0; axis < 2; axis++) {
            const int32_t ground = log_intensity_q16(intensity->octaves[axis], eta, model->curves);
            const int32_t top = log_intensity_q16(intensity->octaves[axis + 2], eta, model->curves);
            features[axis] = (ground + 8) >> 4;
            features[axis + 2] = (top - ground + 8) >> 4;
        }
    }
    memset(intensity, 0, sizeof *intensity);
}
