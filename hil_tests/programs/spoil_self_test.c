/*
 * Runs the self-test with parameter bits flipped one at a time, then in each rounding mode, the right one last.
 * Reads how many bits to step by. Writes: bits in the table, flips, flips caught, and the statuses.
 */
#define _DEFAULT_SOURCE
#include <fenv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "board.h"
#include "bw_internal.h"

static bw_state state;

/* The status on which every form of the self-test agrees, or no status at all. */
static uint32_t self_test(void)
{
    const bw_status status = bw_self_test(&state);
#if BW_TAKES_TURNS
    static bw_turns turns;

    return (bw_turns_self_test(&turns) == status) ? status : UINT32_MAX;
#else
    return status;
#endif
}

static void tell(uint32_t word)
{
    board_write((const uint8_t *)&word, sizeof word);
}

int main(void)
{
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    const uintptr_t start = (uintptr_t)&bw_parameters;
    const uintptr_t page = start - start % (uintptr_t)sysconf(_SC_PAGESIZE);
    volatile uint8_t *bytes = (volatile uint8_t *)start;
    uint32_t step = 1u, flips = 0u, caught = 0u;

    board_read((uint8_t *)&step, sizeof step);
    if (mprotect((void *)page, start + sizeof bw_parameters - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
        return 1;
    }
    for (uint32_t bit = 0u; bit < 8u * sizeof bw_parameters; bit += step) {
        bytes[bit / 8u] ^= (uint8_t)(1u << bit % 8u);
        flips++;
        caught += self_test() == BW_BAD_PARAMETERS;
        bytes[bit / 8u] ^= (uint8_t)(1u << bit % 8u);
    }
    tell(8u * sizeof bw_parameters);
    tell(flips);
    tell(caught);
    for (size_t mode = 0u; mode < 4u; mode++) {
        fesetround(modes[mode]);
        tell(self_test());
    }
    return 0;
}
