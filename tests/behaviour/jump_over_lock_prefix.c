/*
 * glibc skips a lock prefix while there is one thread, so one instruction has two starts. Both keep working.
 *
 * record: -w first -w second
 */
#include "expect.h"

long first, second;

#define INCREMENT(counter, alone)                                                                                      \
    __asm__ volatile("cmpl $0, %1; jne 1f; lock; 1: incq %0" : "+m"(counter) : "r"(alone) : "cc")

static OPAQUE void increment_first(int alone)
{
    INCREMENT(first, alone);
}

static OPAQUE void increment_second(int alone)
{
    INCREMENT(second, alone);
}

int main(void)
{
    for (int i = 0; i < 2 * ROUNDS; i++) {
        increment_first(i < ROUNDS);
        increment_second(i >= ROUNDS);
        EXPECT("update first new=%d atomic=%s", i + 1, i < ROUNDS ? "none" : "true");
        EXPECT("update second new=%d atomic=%s", i + 1, i < ROUNDS ? "true" : "none");
    }
    return 0;
}
