/* Wires the chain together: samples go in, events come out. */
#include <string.h>

#include "chain.h"

#define POSITION_MASK ((UINT32_C(1) << 29) - 1)

void pw_init(pw_monitor *monitor, const pw_model *model)
{
    memset(monitor, 0, sizeof *monitor);
    monitor->model = model;
}

uint32_t pw_event_samples(const pw_monitor *monitor)
{
    return (uint32_t)monitor->window.event_steps * PW_STEP_SAMPLES;
}

void pw_flag(pw_monitor *monitor, uint32_t flags)
{
    monitor->flags |= flags;
    monitor->flagged_at = monitor->position;
}

PW_OUT_OF_LINE void close_event(pw_monitor *monitor, pw_event *event)
{
    const pw_model *model = monitor->model;
    memset(event, 0, sizeof *event);
    event->samples = pw_event_samples(monitor);
    event->start_sample = (monitor->position - event->samples) & POSITION_MASK;
    event->flags =
        monitor->flags | pw_health_report(&monitor->health, &model->health, &monitor->window, event->peaks);
    event->flags |= pw_window_rearm(&monitor->window);
    monitor->flags = 0;
    pw_intensity_report(&monitor->intensity, model, event->features);
    pw_drift_report(&monitor->drift, model, event->features + 4 * model->eta_count);
    pw_assess(model, event);
}

/* Run the step that the monitor has gathered. Returns true if it ended an event. */
PW_OUT_OF_LINE bool run_step(pw_monitor *monitor, pw_event *event)
{
    const pw_model *model = monitor->model;
    int32_t means[PW_CHANNELS];
    const pw_phase phase = pw_window_follow(&monitor->window, &model->window, monitor->step, means);
    pw_drift_follow(&monitor->drift, &model->drift, monitor->step, means, phase);
    if (phase == PW_IDLE) {
        if (monitor->position - monitor->flagged_at > PW_SETTLING_STEPS * PW_STEP_SAMPLES) {
            monitor->flags = 0;
        }
        return false;
    }
    pw_intensity_accumulate(&monitor->intensity, &monitor->window, monitor->step);
    pw_health_watch(&monitor->health, monitor->step, phase == PW_LOUD);
    if (phase == PW_ENDED) {
        close_event(monitor, event);
    }
    return phase == PW_ENDED;
}

bool pw_push(pw_monitor *monitor, const int32_t sample[PW_CHANNELS], pw_event *event)
{
    int32_t *slot = monitor->step + monitor->position % PW_STEP_SAMPLES * PW_CHANNELS;
    uint32_t biased_bits = 0;
    PW_UNROLLED
    for (int channel = 0; channel < PW_CHANNELS; channel++) {
        const int32_t count = sample[channel];
        slot[channel] = count;
        biased_bits |= (uint32_t)count + PW_HALF_RANGE_COUNTS;
    }
    if (biased_bits >> 20) {
        /* No sensor gives this, so the caller's scaling is wrong; and it would overflow the sums. */
        for (int channel = 0; channel < PW_CHANNELS; channel++) {
            slot[channel] = pw_clamp(slot[channel], PW_HALF_RANGE_COUNTS - 1);
        }
        pw_flag(monitor, PW_SENSOR_FAULT);
    }
    return ++monitor->position % PW_STEP_SAMPLES == 0 && run_step(monitor, event);
}
