/* One whole window through the public calls, CHUNK frames at a time, as floats or as 16-bit counts. */
#include "bw.h"
#include "settings.h"
#include "workload.h"

static bw_state state;
static bw_result result;

void workload_init(void)
{
    (void)bw_init(&state);
}

void workload(const float *input, float *answer)
{
    uint32_t taken;

    for (uint32_t done = 0u; done < BW_WINDOW; done += CHUNK) {
#if COUNTS
        (void)bw_push_i16(&state, &((const int16_t *)input)[done * BW_CHANNELS], CHUNK, SCALE, RPM, &taken, &result);
#else
        (void)bw_push(&state, &input[done * BW_CHANNELS], CHUNK, RPM, &taken, &result);
#endif
    }
    for (uint32_t i = 0u; i < BW_OUTPUTS; i++) {
        answer[i] = result.outputs[i];
    }
}
