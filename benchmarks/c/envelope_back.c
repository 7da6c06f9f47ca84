/*
 * The rest of the monitor for a peer: our own sensor checks, gauges, search for lines, network and history, built as
 * ours are. Only the stage's signal processing is replaced, by front_run.
 */
#include "bw_internal.h"

#define bw_envelope_finish our_finish
#include "our_envelope.h"
#undef bw_envelope_finish

#include "envelope_front.h"
#include "workload.h"

static bw_state monitor;
static bw_history history;
static envelope_front front;

void workload_init(void)
{
    front_init();
    bw_window_init(&monitor);
    (void)bw_history_init(&history);
}

bool bw_envelope_finish(bw_envelope_state *state, uint32_t channel, float *features, float *level)
{
    float low = 0.0f, high = 0.0f, total = 0.0f;

    state->step_scale[0] = front.step_scale;
    state->least_step = (uint32_t)(front.least_step * WHOLE);
    state->most_step = (uint32_t)(front.most_step * WHOLE);
    state->last_cells = front.cells;
    state->cells[0][BINS] = NOISE;
    for (uint32_t band = 0u; band < BANDS; band++) {
        float *most = (band < LOW_BANDS) ? &low : &high;

        state->cells[band][0] = NOISE;
        *most = envelope_larger(*most, front.impulsiveness[band]);
        total += front.impulsiveness[band];
    }
    state->task = BEARING_TASKS;
    while (!our_finish(state, channel, features, level)) {
    }
    features[LOW_SLOT] = low;
    features[HIGH_SLOT] = high;
    features[ACROSS_SLOT] = total / BANDS;
    features[BURST_SLOT] = front.burstiness;
    bw_copy_floats(front.levels, &features[LEVEL_SLOT], LEVELS);
    *level = front.level;
    return true;
}

static void gauge(const float *input, float rpm)
{
    for (uint32_t done = 0u; done < BW_WINDOW;) {
        const uint32_t room = bw_gauges_room(&monitor.window.gauges[0]);
        const uint32_t size = BW_LEAST(room, BW_WINDOW - done);

        if (size == 0u) {
            bw_gauges_work(&monitor.window.gauges[0], 0u);
        } else {
            bw_gauges_push(&monitor.window.gauges[0], &input[done], size, rpm);
        }
        done += size;
    }
}

void workload(const float *input, float *answer)
{
    bw_window_begin(&monitor);
    bw_sensor_start(&monitor.window.sensor[0], input[0]);
    bw_sensor_push(&monitor.window.sensor[0], input, BW_WINDOW, 0u);
    const float rpm = bw_speed_push(&monitor.window, RPM);

    gauge(input, rpm);
    front_run(input, rpm, &front, monitor.envelope[0].cells[0], sizeof monitor.envelope[0].cells[0]);
    monitor.window.position = BW_WINDOW;
    while (!bw_window_work(&monitor)) {
    }
    (void)bw_history_update(&history, &monitor.window.result);
    answer[0] = (float)monitor.window.result.verdict;
    bw_copy_floats(monitor.window.result.features, &answer[1], BW_FEATURES);
}
