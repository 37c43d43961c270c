/* What an engineer would write with libm and CMSIS-DSP. */
#include <math.h>

#include "dsp/svm_functions.h"

void intensity(const float *accelerations, int samples, const float *etas, float *sums)
{
    for (; samples; samples--) {
        for (int channel = 0; channel < 4; channel++) {
            const float logarithm = logf(fabsf(*accelerations++));
            for (int eta = 0; eta < 3; eta++) {
                sums[3 * channel + eta] += expf(etas[eta] * logarithm);
            }
        }
    }
}

/* `numbers` holds the intercept, gamma, the dual coefficients and the support vectors. Returns 0 or 1. */
int32_t classify(const float *inputs, uint32_t input_count, const float *numbers, uint32_t vector_count)
{
    static const int32_t CLASSES[] = {0, 1};
    arm_svm_rbf_instance_f32 svm;
    int32_t label;
    arm_svm_rbf_init_f32(&svm, vector_count, input_count, numbers[0], numbers + 2, numbers + 2 + vector_count,
                         CLASSES, numbers[1]);
    arm_svm_rbf_predict_f32(&svm, inputs, &label);
    return label;
}
