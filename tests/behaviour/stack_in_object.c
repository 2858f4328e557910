/*
 * push, pop, call and ret are recorded when the stack itself is a watched object.
 *
 * record: --depth 1
 * varies: values
 */
#include "expect.h"

int main(void)
{
    char *top = (char *)map_pages(16) + 16 * PAGE - 64;
    watch(top - 16, 16, "stack");
    for (long i = 0; i < ROUNDS; i++) {
        long value = i;
        void *resumed = NULL;
        __asm__ volatile(
            "xchg %2, %%rsp\npush %0\ncall 2f\n1: jmp 3f\n2: ret\n3: pop %0\nxchg %2, %%rsp\nlea 1b(%%rip), %1"
            : "+r"(value), "=r"(resumed), "+r"(top)
            :
            : "memory");
        CHECK(value == i);
        EXPECT("write stack offset=8 size=8 new=%ld", i);
        EXPECT("write stack offset=0 size=8 new=%p", resumed);
        EXPECT("read stack offset=0 size=8 value=%p", resumed);
        EXPECT("read stack offset=8 size=8 value=%ld", i);
    }
    return 0;
}
