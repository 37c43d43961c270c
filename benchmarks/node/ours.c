/* Entry points into the C runtime, for the instruction counter. */
#include <string.h>

#include "runtime/src/chain.h"

extern const pw_model NODE_MODEL;

static pw_monitor monitor;
static pw_event event;

void intensity(int32_t *counts, int samples, const pw_eta *etas, int eta_count, int32_t *features)
{
    pw_model model = NODE_MODEL;
    model.etas = etas;
    model.eta_count = eta_count;
    pw_init(&monitor, &model);
    for (int channel = 0; channel < PW_CHANNELS; channel++) {
        monitor.window.offset_sums[channel] = 8 * PW_HALF_RANGE_COUNTS << 7;
    }
    for (; samples; samples -= PW_STEP_SAMPLES, counts += PW_STEP_WORDS) {
        pw_intensity_accumulate(&monitor.intensity, &monitor.window, counts);
    }
    pw_intensity_report(&monitor.intensity, &model, features);
}

void start(void)
{
    pw_init(&monitor, &NODE_MODEL);
}

/* Returns how many events ended. */
int push(const int32_t *counts, int samples)
{
    int events = 0;
    for (; samples; samples--, counts += PW_CHANNELS) {
        events += pw_push(&monitor, counts, &event);
    }
    return events;
}

void load_event(const int32_t *peaks, const int32_t *features, size_t feature_bytes)
{
    memcpy(event.peaks, peaks, sizeof event.peaks);
    memcpy(event.features, features, feature_bytes);
}

const int32_t *assess(void)
{
    pw_assess(&NODE_MODEL, &event);
    return event.decisions;
}
