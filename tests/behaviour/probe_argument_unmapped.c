/*
 * An argument in unmapped memory is reported and harms nothing. One in a watched object is no access of the program's.
 *
 * record: -w object --probe test:peek
 * summary: Argument 1 of the probe .* unmapped memory
 */
#include "expect.h"

#include <sys/sdt.h>

volatile int object = -7;

static NOINLINE void peek(const volatile int *place)
{
    // clang-format off
    __asm__ volatile(STAP_PROBE_ASM(test, peek, -4@(%%rdi) 4@$3)::"D"(place));
    // clang-format on
}

int main(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        peek(&object);
        EXPECT("probe name=test:peek args=?-7,?3?");
        peek((const int *)(i % 2 != 0 ? 16 : UINTPTR_MAX / 2));
        EXPECT("probe name=test:peek args=?null,?3?");
    }
    return 0;
}
