/* Peak displacement of the top against the ground, through a bank of high-pass filters. */
#include <string.h>

#include "chain.h"

void pw_drift_follow(pw_drift *drift, const pw_model *model, const int32_t means[PW_CHANNELS], bool in_event)
{
    (void)model;
    for (int band = 0; band < 4; band++) {
        int32_t sizes[2];
        for (int axis = 0; axis < 2; axis++) {
            int32_t *speed = &drift->speeds[band][axis], *place = &drift->places[band][axis];
            *speed += (means[2 + axis] - means[axis] - *place - *speed - (*speed >> 1)) >> (band + 2);
            *place += *speed >> (band + 2);
            sizes[axis] = pw_abs(*place);
        }
        const int32_t size = sizes[0] > sizes[1] ? sizes[0] + (sizes[1] >> 2) : sizes[1] + (sizes[0] >> 2);
        if (in_event && size > drift->peaks[band]) {
            drift->peaks[band] = size;
        }
    }
}

void pw_drift_report(pw_drift *drift, const pw_model *model, int32_t *features)
{
    for (int band = 0; band < 4; band++) {
        features[band] = (pw_log2_q16(model->curves, drift->peaks[band] + 1) + ((band + 2) << 17) + model->drift[0] + 8) >> 4;
    }
    memset(drift, 0, sizeof *drift);
}
