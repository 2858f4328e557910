/*
 * --writes keeps writes and updates, the kernel's too. Plain reads take no trap.
 *
 * record: -w counter --writes
 * traps: 100
 */
#include "expect.h"

volatile int counter ICHNAEA_ISOLATE_GLOBAL;

int main(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int i = 1; i <= ROUNDS; i++) {
        counter = i;
        EXPECT("write counter new=%d via=cpu", i);
        __asm__ volatile(".rept 200\ncmpl $0, %0\n.endr\nnegl %0" : "+m"(counter) : : "cc");
        EXPECT("update counter old=%d new=%d", i, -i);
        CHECK(write(ends[1], (int *)&counter, 4) == 4 && read(ends[0], (int *)&counter, 4) == 4);
        EXPECT("write counter new=%d via=syscall:read", -i);
    }
    return 0;
}
