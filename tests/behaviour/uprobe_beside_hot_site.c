/*
 * A uprobe right behind a short, hot store can go away again without breaking the store's patch.
 *
 * record: -w counter
 * compile: -no-pie
 */
#include "uprobes.h"

volatile int counter;

extern const char probed[];

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes there
OPAQUE static int store(volatile int *to, int value)
{
    __asm__ volatile("mov %%esi, (%%rdi); probed: nop" : "=m"(*to) : "D"(to), "S"(value));
    return 3 * value + 1;
}

int main(int count, char **arguments)
{
    const int probe = open_uprobe(arguments[count - 1], (uintptr_t)probed, AT_ENTRY);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(store(&counter, i) == 3 * i + 1);
    uint64_t hits = 0;
    CHECK(read(probe, &hits, sizeof hits) == sizeof hits && hits == ROUNDS && close(probe) == 0);
    for (int i = 0; i < ROUNDS; i++)
        CHECK(store(&counter, i) == 3 * i + 1);
    EXPECT_TOTAL(2 * ROUNDS, "write counter");
    return 0;
}
