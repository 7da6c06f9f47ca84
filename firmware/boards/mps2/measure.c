/* Instruction counts and the stack pointer. */
#include "board.h"
#include "mps2.h"

/* Under QEMU's `-icount shift=8` an instruction lasts 256 ns. At 25 MHz the 32-bit timer therefore spans
 * 671 million instructions. */
#define INSTRUCTION_NS 256u
#define TICK_NS (1000000000u / MPS2_CLOCK_HZ)

void board_count_start(void)
{
    MPS2_TIMER0->control = 0u;
    MPS2_TIMER0->reload = UINT32_MAX; /* restarts the count */
    MPS2_TIMER0->control = MPS2_TIMER_ENABLE | MPS2_TIMER_INTERRUPT_ENABLE; /* only to flag a wrap */
}

uint32_t board_count_stop(void)
{
    const uint32_t ticks = UINT32_MAX - MPS2_TIMER0->value;

    if (MPS2_TIMER0->interrupt != 0u) {
        MPS2_TIMER0->interrupt = 1u;
        return UINT32_MAX;
    }
    return (uint32_t)((((uint64_t)ticks * TICK_NS) + (INSTRUCTION_NS / 2u)) / INSTRUCTION_NS);
}

__attribute__((naked)) uint32_t *board_stack_pointer(void)
{
    __asm__("mov r0, sp\n bx lr");
}
