/* From an event's features to its decision values, class probabilities and verdict. */
#include "chain.h"

#define CERTAIN_Q14 (INT32_C(1) << 14)

static void find_probabilities(const pw_model *model, pw_event *event)
{
    const pw_rule *rule = &model->rule;
    int32_t logits[PW_CLASSES];
    for (int label = 0; label < PW_CLASSES; label++) {
        logits[label] = rule->logits[label][0];
    }
    for (int head = 0; head < PW_HEADS; head++) {
        const int32_t value = pw_clamp(event->decisions[head], rule->head_limit_q12);
        PW_UNROLLED
        for (int label = 0; label < PW_CLASSES; label++) {
            logits[label] += (value * rule->logits[label][1 + head]) >> 8;
        }
    }
    int32_t largest = logits[0];
    for (int label = 1; label < PW_CLASSES; label++) {
        largest = logits[label] > largest ? logits[label] : largest;
    }
    uint32_t odds[PW_CLASSES];
    uint32_t total = 0;
    for (int label = 0; label < PW_CLASSES; label++) {
        odds[label] = (uint32_t)pw_halved_q20(model->curves, (largest - logits[label]) << 4) >> 5;
        total += odds[label];
    }
    for (int label = 0; label < PW_CLASSES; label++) {
        event->probabilities[label] = (int32_t)((odds[label] << 14) / total);
    }
}

static bool is_harmless(const pw_rule *rule, const int32_t peaks[PW_CHANNELS])
{
    for (int channel = 0; channel < PW_CHANNELS; channel++) {
        if (peaks[channel] >= rule->harmless_peaks[channel >> 1]) {
            return false;
        }
    }
    return true;
}

static bool is_too_stiff(const pw_model *model, const pw_event *event)
{
    const int32_t top_peak = event->peaks[2] > event->peaks[3] ? event->peaks[2] : event->peaks[3];
    const int32_t sway = event->features[model->rule.sway_feature];
    return sway - (pw_log2_q16(model->curves, top_peak + 1) >> 4) < model->rule.least_sway_q12;
}

/* The class, or PW_CANNOT_ASSESS if the features lie outside the trained range. */
static pw_verdict decide(const pw_model *model, pw_event *event)
{
    const pw_rule *rule = &model->rule;
    int32_t inputs[PW_MAX_FEATURES];
    bool outside = false;
    bool outside_undamaged = false;
    for (int at = 0; at < model->input_count; at++) {
        const pw_range *range = &model->ranges[at];
        int32_t value = event->features[range->feature] - range->floor;
        outside_undamaged |= value > range->undamaged_span;
        if ((uint32_t)value > (uint32_t)range->span) {
            outside = true;
            value = value < 0 ? 0 : range->span;
        }
        inputs[at] = value;
    }
    for (int head = 0; head < PW_HEADS; head++) {
        event->decisions[head] = rule->head_biases_q12[head];
    }
    model->add_banks(inputs, event->decisions);
    find_probabilities(model, event);

    int32_t *probabilities = event->probabilities;
    if (is_harmless(rule, event->peaks)) {
        probabilities[PW_NO_DAMAGE] = CERTAIN_Q14;
        probabilities[PW_DAMAGED] = probabilities[PW_COLLAPSE] = 0;
        return PW_NO_DAMAGE;
    }
    if (outside || is_too_stiff(model, event)) {
        return PW_CANNOT_ASSESS;
    }
    if (probabilities[PW_NO_DAMAGE] >= rule->clear_probability_q14) {
        return outside_undamaged ? PW_CANNOT_ASSESS : PW_NO_DAMAGE;
    }
    return probabilities[PW_COLLAPSE] >= probabilities[PW_DAMAGED] ? PW_COLLAPSE : PW_DAMAGED;
}

void pw_assess(const pw_model *model, pw_event *event)
{
    const pw_verdict label = decide(model, event);
    event->flags &= ~(uint32_t)PW_OUT_OF_RANGE;
    if (label == PW_CANNOT_ASSESS) {
        event->flags |= PW_OUT_OF_RANGE;
    }
    event->verdict = event->flags ? PW_CANNOT_ASSESS : label;
}
