/*
 * Uses every name that release 0.1.0 documented, as its docs did, and holds each number to its released value.
 * Returns the line of the first thing that no longer holds, or 0.
 */
#include <string.h>

#include "bw.h"

#define EXPECT(condition) do { if (!(condition)) { return __LINE__; } } while (0)

static bw_state state;
static bw_history history, restored;
static bw_result whole, streamed;
static float window[BW_WINDOW * BW_CHANNELS];
static int16_t shorts[BW_WINDOW * BW_CHANNELS];
static int32_t longs[BW_WINDOW * BW_CHANNELS];
static uint8_t record[BW_HISTORY_BYTES];

static int same(void)
{
    return (whole.verdict == streamed.verdict) && (whole.reason == streamed.reason) &&
           (whole.health == streamed.health) &&
           (memcmp(whole.features, streamed.features, BW_FEATURES * sizeof(float)) == 0) &&
           (memcmp(whole.outputs, streamed.outputs, BW_OUTPUTS * sizeof(float)) == 0);
}

int main(void)
{
#if BW_USES_SPEED
    const float rpm = (bw_lowest_rpm() + bw_highest_rpm()) / 2.0f;
#else
    const float rpm = 0.0f;
#endif
    const float scale = 0x1p-14f;
    uint32_t seed = 1u, taken = 0u;
    bw_status status = BW_OK;

    EXPECT(BW_OK == 0 && BW_READY == 1 && BW_BAD_ARGUMENT == 2 && BW_NOT_STARTED == 3 && BW_BAD_RECORD == 4);
    EXPECT(BW_BAD_PARAMETERS == 5 && BW_BAD_ARITHMETIC == 6);
    EXPECT(BW_INVALID == 0 && BW_UNKNOWN == 1 && BW_VERDICTS > 2 && BW_BEARINGS > 0);
    EXPECT(BW_CONDITION_STARTING == 0 && BW_CONDITION_NORMAL == 1 && BW_CONDITION_UNFAMILIAR == 2);
    EXPECT(BW_CONDITION_UNMONITORED == 3 && BW_CONDITION_ALARM == 4);
    EXPECT(BW_REASON_NONE == 0 && BW_REASON_DROPPED == 1 && BW_REASON_SPEED_MISSING == 2);
    EXPECT(BW_REASON_SPEED_RANGE == 3 && BW_REASON_SPEED_DRIFT == 4 && BW_REASON_NOT_FINITE == 5);
    EXPECT(BW_REASON_FLAT == 6 && BW_REASON_CLIPPED == 7 && BW_REASON_UNFAMILIAR == 8);
    EXPECT(BW_REASON_TOO_LOUD == 9);
    EXPECT(BW_SAMPLE_RATE_HZ > 0.0f && sizeof BW_UNITS > 0u && bw_model_hash()[7] != 0u);
    EXPECT(strcmp(bw_verdict_name(BW_UNKNOWN), "unknown") == 0);

    for (uint32_t i = 0u; i < BW_WINDOW * BW_CHANNELS; i++) {
        seed = (seed * 1664525u) + 1013904223u;
        longs[i] = shorts[i] = (int16_t)((int32_t)(seed >> 16u) - 32768);
        window[i] = (float)shorts[i] * scale;
    }
    EXPECT(bw_self_test(&state) == BW_OK && bw_history_init(&history) == BW_OK);
    EXPECT(history.condition == BW_CONDITION_STARTING);
    EXPECT(bw_diagnose(&state, window, rpm, &whole) == BW_OK && whole.verdict != BW_INVALID);

    for (uint32_t done = 0u; status == BW_OK; done += taken) {
        status = bw_push(&state, &window[done * BW_CHANNELS], (BW_WINDOW - done < 50u) ? BW_WINDOW - done : 50u, rpm,
                         &taken, &streamed);
    }
    EXPECT(status == BW_READY && same() && bw_init(&state) == BW_OK);
    EXPECT(bw_push_i16(&state, shorts, BW_WINDOW, scale, rpm, &taken, &streamed) == BW_READY && same());
    EXPECT(bw_init(&state) == BW_OK);
    EXPECT(bw_push_i32(&state, longs, BW_WINDOW, scale, rpm, &taken, &streamed) == BW_READY && same());
    EXPECT(bw_dropped(&state) == BW_OK && bw_push(&state, window, BW_WINDOW, rpm, &taken, &streamed) == BW_READY);
    EXPECT(streamed.verdict == BW_INVALID && streamed.reason == BW_REASON_DROPPED);

    for (uint32_t i = 0u; i < 40u; i++) {
        EXPECT(bw_history_update(&history, &streamed) == BW_OK);
    }
    EXPECT(history.condition == BW_CONDITION_UNMONITORED);
    EXPECT(bw_history_save(&history, record) == BW_OK && bw_history_restore(&restored, record) == BW_OK);
    EXPECT(restored.condition == history.condition && restored.fault == history.fault);
    EXPECT(restored.trend == history.trend);
    record[9] ^= 1u;
    EXPECT(bw_history_restore(&restored, record) == BW_BAD_RECORD);
    return 0;
}
