/* Arm's MPS2 board with a Cortex-M3, M4, M7 or M33 image (AN385, AN386, AN500, AN505): the parts used here. */
#ifndef MPS2_H
#define MPS2_H

#include <stdint.h>

#if defined(__ARM_ARCH_8M_MAIN__)
#define MPS2_CLOCK_HZ 20000000u
#define MPS2_TIMER1_IRQ 4u
#define MPS2_UART0 ((mps2_uart *)0x40200000u)
#else
#define MPS2_CLOCK_HZ 25000000u
#define MPS2_TIMER1_IRQ 9u
#define MPS2_UART0 ((mps2_uart *)0x40004000u)
#endif

typedef struct {
    volatile uint32_t control;
    volatile uint32_t value; /* counts down */
    volatile uint32_t reload;
    volatile uint32_t interrupt; /* write 1 to clear */
} mps2_timer;

typedef struct {
    volatile uint32_t data;
    volatile uint32_t state;
    volatile uint32_t control;
    volatile uint32_t interrupt;
    volatile uint32_t baud_divider;
} mps2_uart;

#define MPS2_TIMER0 ((mps2_timer *)0x40000000u)
#define MPS2_TIMER1 ((mps2_timer *)0x40001000u)
#define MPS2_TIMER_ENABLE 0x1u
#define MPS2_TIMER_INTERRUPT_ENABLE 0x8u

#define MPS2_NVIC_ENABLE (*(volatile uint32_t *)0xE000E100u)

/* A program that enables timer 1's interrupt defines this. */
void mps2_timer1_handler(void);

/* Ends the run under an emulator or debugger: status 0 is success. */
void mps2_exit(int status);

#endif
