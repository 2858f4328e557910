/*
 * An FS-relative operand is recorded, on the page that also holds errno, the stack's canary and the rseq area.
 *
 * compile: -fstack-protector-all
 */
#include "expect.h"

#include <sched.h>

static __thread volatile int local;

int main(void)
{
    watch(&local, sizeof local, "local");
    for (int i = 1; i <= ROUNDS; i++) {
        __asm__ volatile("mov %0, %%fs:local@tpoff" : : "r"(i) : "memory");
        EXPECT("write local old=%d new=%d address=%p", i - 1, i, (void *)&local);
        /* Leaving the processor makes the kernel update the rseq area. */
        usleep(200);
        CHECK(sched_getcpu() >= 0 && close(-1) == -1 && errno == EBADF);
    }
    return 0;
}
