/*
 * Seeded random use of every call, for the sanitizers: random chunks, bit patterns, speeds, scales and records,
 * and then damaged memory.
 * Each chunk has a heap block of its exact size, so that reading one sample too far shows.
 * Writes the number of windows, and how many of them were not invalid.
 */
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "bw.h"

#define WINDOWS 60u
#define DAMAGED_ROUNDS 4000u
#define SCRAMBLED_ROUNDS 500u
#define SNAPSHOTS 3u

static uint32_t random_bits(void)
{
    static uint32_t seed = 1u;

    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    return seed;
}

static float random_float(int wild)
{
    const uint32_t bits = random_bits();
    float value = (float)(bits >> 8) * 0x1p-23f - 1.0f;

    if (wild) {
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

static float random_speed(int wild)
{
#if BW_USES_SPEED
    return wild ? random_float(1) : (bw_lowest_rpm() + bw_highest_rpm()) / 2.0f + random_float(0);
#else
    return random_float(wild);
#endif
}

enum { PUSHED, FED_IN_PACE, FED_ANYHOW };

static bw_status give_random_chunk(bw_state *state, bw_result *result, int fed, int wild_samples, int wild_speed)
{
    const uint32_t wanted = random_bits() % (2u << (random_bits() % 10u));
    /* Most feeds fit the queue, or else every fed window would be lost to an overrun. */
    const uint32_t frames = (fed == FED_IN_PACE && random_bits() % 1024u != 0u) ? wanted % (BW_FEED_FRAMES + 1u) : wanted;
    const size_t samples = (size_t)frames * BW_CHANNELS;
    const uint32_t format = random_bits() % 3u;
    void *chunk = malloc(samples * (format == 1u ? 2u : 4u));
    const float rpm = random_speed(wild_speed);
    const float scale = wild_samples ? random_float(1) : (format == 1u ? 0x1p-15f : 0x1p-31f);
    uint32_t taken;
    bw_status status;

    for (size_t i = 0u; i < samples; i++) {
        if (format == 0u) {
            ((float *)chunk)[i] = random_float(wild_samples);
        } else if (format == 1u) {
            ((uint16_t *)chunk)[i] = (uint16_t)random_bits();
        } else {
            ((uint32_t *)chunk)[i] = random_bits();
        }
    }
    if (fed) {
        status = format == 0u   ? bw_feed(state, chunk, frames, rpm)
                 : format == 1u ? bw_feed_i16(state, chunk, frames, scale, rpm)
                                : bw_feed_i32(state, chunk, frames, scale, rpm);
        free(chunk);
        return (status == BW_OVERRUN) ? BW_OK : status;
    }
    status = format == 0u   ? bw_push(state, chunk, frames, rpm, &taken, result)
             : format == 1u ? bw_push_i16(state, chunk, frames, scale, rpm, &taken, result)
                            : bw_push_i32(state, chunk, frames, scale, rpm, &taken, result);
    free(chunk);
    return status;
}

/* Overwrites a word that looks like a counter, as a stray write might. */
static void damage(void *memory, size_t size)
{
    uint32_t *words = memory;
    uint32_t *word = &words[random_bits() % (size / 4u)];

    for (uint32_t tries = 0u; tries < 999u && *word > 0xFFFFu; tries++) {
        word = &words[random_bits() % (size / 4u)];
    }
    *word = random_bits() >> (random_bits() % 32u);
}

/* The proof says that no content of the caller's memory can make a call overrun it. */
static void use_damaged_memory(bw_state *state, bw_result *result, bw_history *history, uint8_t *record)
{
    for (uint32_t round = 0u; round < DAMAGED_ROUNDS; round++) {
        if (round % 64u == 0u) {
            memset(state, 0x3F, sizeof *state);
            (void)bw_init(state);
            (void)bw_history_init(history);
        }
        damage(state, sizeof *state);
        (void)give_random_chunk(state, result, FED_ANYHOW, 0, 0);
        for (uint32_t steps = random_bits() % 16u; steps > 0u; steps--) {
            (void)bw_step(state, result);
        }
        damage(history, sizeof *history);
        damage(result, sizeof *result);
        (void)bw_history_update(history, result);
        (void)bw_reading_save(history, result, 0u, record);
        (void)bw_history_save(history, record);
    }
    /* Again with a history that is all small numbers, which pass for indexes, flags and links. */
    for (uint32_t round = 0u; round < SCRAMBLED_ROUNDS; round++) {
        const uint32_t started = (bw_history_init(history), history->started);
        const uint32_t most = 2u + random_bits() % (2u * BW_SIGNS);
        bw_cursor cursor = {random_bits() % BW_HISTORY_STEPS, 0u, 0u};

        for (size_t i = 0u; i < sizeof *history / 4u; i++) {
            ((uint32_t *)history)[i] = (random_bits() % most) * ((random_bits() & 1u) ? 1u : 0x10001u);
        }
        history->started = started;
        (void)bw_reading_save(history, result, 0u, record);
        (void)bw_history_step(history, result, round & 1u, &cursor);
        (void)bw_history_maintain(history, round % BW_PARTS, 0u);
    }
}

#if BW_TAKES_TURNS
static bw_status push_in_turn(bw_turns *turns, const float *samples, uint32_t most, uint32_t *taken, bw_result *result)
{
    const uint32_t count = random_bits() % (1u + most) % (2u << (random_bits() % 10u));
    float *chunk = memcpy(malloc(count * sizeof *chunk), samples, count * sizeof *chunk);
    const bw_status status = bw_turns_push(turns, chunk, count, taken, result);

    free(chunk);
    return status;
}

/* Snapshots in random chunks, each against the same window at once and then with damaged memory. */
static int turns_differ(bw_state *state, bw_result *result)
{
    enum { SAMPLES = BW_WINDOW * BW_CHANNELS };
    static float frames[SAMPLES], channels[SAMPLES];
    bw_turns *turns = malloc(sizeof *turns);
    bw_result *in_turns = malloc(sizeof *in_turns);
    int differ = 0;

    for (uint32_t snapshot = 0u; snapshot < SNAPSHOTS; snapshot++) {
        const float rpm = random_speed(0);
        bw_status status = bw_turns_start(turns, rpm, 0u);
        uint32_t taken;

        for (uint32_t i = 0u; i < SAMPLES; i++) {
            frames[i] = channels[i % BW_CHANNELS * BW_WINDOW + i / BW_CHANNELS] = random_float(snapshot == 1u);
        }
        for (uint32_t done = 0u; status == BW_OK && done < SAMPLES; done += taken) {
            status = push_in_turn(turns, &channels[done], SAMPLES - done, &taken, in_turns);
        }
        (void)bw_init(state);
        differ |= status != BW_READY || bw_diagnose(state, frames, rpm, result) != BW_OK ||
                  memcmp(result, in_turns, sizeof *result) != 0;
        for (uint32_t round = 0u; round < DAMAGED_ROUNDS / SNAPSHOTS; round++) {
            if (status != BW_OK || round % 64u == 0u) {
                (void)bw_turns_start(turns, rpm, 0u);
            }
            damage(turns, sizeof *turns);
            turns->channel += round % 97u == 0u;
            turns->window.room += (round % 89u == 0u) * BW_WINDOW;
            status = push_in_turn(turns, channels, SAMPLES, &taken, in_turns);
        }
    }
    free(turns);
    free(in_turns);
    return differ;
}
#endif

/* A regime that is out of range is not believed, even if its seal agrees. */
static int believes_a_false_regime(bw_state *state, bw_result *result)
{
    int believes = 0;
#if BW_REGIMES > 1
    float *window = calloc((size_t)BW_WINDOW * BW_CHANNELS, sizeof *window);

    (void)bw_init(state);
    (void)bw_set_regime(state, 0u);
    state->queue.regime = BW_REGIMES;
    state->regime_seal ^= BW_REGIMES;
    believes = bw_diagnose(state, window, random_speed(0), result) != BW_OK || result->regime != 0u;
    free(window);
#else
    (void)state;
    (void)result;
#endif
    return believes;
}

int main(void)
{
    bw_state *state = malloc(sizeof *state);
    bw_result *result = malloc(sizeof *result);
    bw_history *history = malloc(sizeof *history);
    uint8_t *record = malloc(BW_HISTORY_BYTES);
    uint32_t counts[2] = {0u, 0u};
    int failed = bw_self_test(state) != BW_OK || bw_history_init(history) != BW_OK;

    while (!failed && counts[0] < WINDOWS) {
        const int fed = (counts[0] % 5u >= 3u) ? FED_IN_PACE : PUSHED;
        const bw_status status = (fed && bw_pending(state) == BW_BUSY && random_bits() % 64u != 0u)
                                     ? bw_step(state, result)
                                     : give_random_chunk(state, result, fed, counts[0] % 3u == 1u, counts[0] % 4u == 2u);

        failed = status != BW_OK && status != BW_READY;
        if (status == BW_READY) {
            counts[0]++;
            counts[1] += result->verdict != BW_INVALID;
            failed = bw_history_update(history, result) != BW_OK || bw_history_save(history, record) != BW_OK;
            record[random_bits() % BW_HISTORY_BYTES] ^= (uint8_t)(random_bits() & 1u);
            (void)bw_history_restore(history, record);
            failed |= strlen(bw_verdict_name(random_bits() % (2u * BW_VERDICTS))) == 0u;
        }
    }
    use_damaged_memory(state, result, history, record);
    failed |= believes_a_false_regime(state, result);
#if BW_TAKES_TURNS
    failed |= turns_differ(state, result);
#endif
    board_write((const uint8_t *)counts, sizeof counts);
    free(state);
    free(result);
    free(history);
    free(record);
    return failed;
}
