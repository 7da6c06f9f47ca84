/* A static Linux program with no C library, for QEMU's user mode: Arm, AArch64, 32-bit PowerPC or RISC-V. */
#include "board.h"

#if defined(__aarch64__)
enum { CALL_OPENAT = 56, CALL_READ = 63, CALL_WRITE = 64, CALL_EXIT = 93 };
#define ENTER "b start_program\n"
#define SYSTEM_CALL "mov x8, x4\n svc 0\n ret\n"
#define STACK_POINTER "mov x0, sp\n ret\n"
#elif defined(__thumb2__)
enum { CALL_OPENAT = 322, CALL_READ = 3, CALL_WRITE = 4, CALL_EXIT = 1 };
#define MARK_AS_CODE ".thumb_func\n"
#define ENTER "b start_program\n"
/* The fifth argument is on the stack. */
#define SYSTEM_CALL "push {r7, lr}\n ldr r7, [sp, #8]\n svc 0\n pop {r7, pc}\n"
#define STACK_POINTER "mov r0, sp\n bx lr\n"
#elif defined(__riscv)
enum { CALL_OPENAT = 56, CALL_READ = 63, CALL_WRITE = 64, CALL_EXIT = 93 };
#define ENTER ".option push\n .option norelax\n la gp, __global_pointer$\n .option pop\n tail start_program\n"
#define SYSTEM_CALL "mv a7, a4\n ecall\n ret\n"
#define STACK_POINTER "mv a0, sp\n ret\n"
#elif defined(__powerpc__)
enum { CALL_OPENAT = 286, CALL_READ = 3, CALL_WRITE = 4, CALL_EXIT = 1 };
#define ENTER "clrrwi 1, 1, 4\n stwu 1, -16(1)\n b start_program\n"
/* PowerPC reports failure in a flag, where the others return a negative number. */
#define SYSTEM_CALL "mr 0, 7\n sc\n bnslr\n neg 3, 3\n blr\n"
#define STACK_POINTER "mr 3, 1\n blr\n"
#else
#error "This board knows the system calls of Arm, AArch64, PowerPC and RISC-V only."
#endif

#ifndef MARK_AS_CODE
#define MARK_AS_CODE ""
#endif

enum { CURRENT_FOLDER = -100, READ_ONLY = 0, WRITE_NEW = 01101, PERMISSIONS = 0644 };

int main(void);
void start_program(void);
long system_call(long first, long second, long third, long fourth, long number);

#define ROUTINE(name, body) __asm__(".text\n .balign 4\n .globl " #name "\n" MARK_AS_CODE #name ":\n" body)
ROUTINE(_start, ENTER);
ROUTINE(system_call, SYSTEM_CALL);
ROUTINE(board_stack_pointer, STACK_POINTER);

static long checked(long result)
{
    if (result < 0) {
        (void)system_call(1, 0, 0, 0, CALL_EXIT);
    }
    return result;
}

static long opened(long *file, const char *name, long mode)
{
    if (*file < 0) {
        *file = checked(system_call(CURRENT_FOLDER, (long)name, mode, PERMISSIONS, CALL_OPENAT));
    }
    return *file;
}

void start_program(void)
{
    (void)system_call(main(), 0, 0, 0, CALL_EXIT);
}

size_t board_read(uint8_t *bytes, size_t count)
{
    static long input = -1;
    const long file = opened(&input, "input.bin", READ_ONLY);
    return (size_t)checked(system_call(file, (long)bytes, (long)count, 0, CALL_READ));
}

void board_write(const uint8_t *bytes, size_t count)
{
    static long output = -1;
    const long file = opened(&output, "output.bin", WRITE_NEW);
    size_t done = 0u;
    while (done < count) {
        done += (size_t)checked(system_call(file, (long)&bytes[done], (long)(count - done), 0, CALL_WRITE));
    }
}

/* User mode has no instruction counter. These two only mark the emulator's trace. */
void board_count_start(void)
{
}

uint32_t board_count_stop(void)
{
    return 0u;
}
