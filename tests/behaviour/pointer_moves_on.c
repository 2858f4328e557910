/*
 * '*p' is the whole block from the store of the pointer on, ends with its free, and is a new object at a reused
 * address. Where no block starts, it has the type's size.
 *
 * record: -w '*current'
 */
#include "expect.h"

static volatile int table[4];
volatile int *volatile current = table;

static NOINLINE void release(volatile int *block)
{
    free((void *)block);
}

int main(void)
{
    EXPECT("watch *current size=4 address=%p", (void *)table);
    table[0] = table[1] = 1;
    EXPECT("write *current new=1");

    volatile int *kept = calloc(100, sizeof *kept);
    kept[0] = 2;
    current = kept;
    EXPECT("unwatch *current size=4");
    EXPECT("watch *current size=400 stack=main");
    table[0] = 3;
    kept[99] = 4;
    EXPECT("write *current offset=396 old=0 new=4");
    current = kept;
    current = kept + 1;
    EXPECT("unwatch *current size=400");
    EXPECT("watch *current size=4 address=%p", (void *)(kept + 1));
    current = (int *)8;
    EXPECT("unwatch *current");
    current = (int *)((uintptr_t)1 << 46);
    kept[1] = 5;

    for (int i = 0; i < ROUNDS; i++) {
        current = malloc(24);
        EXPECT("watch *current size=24");
        current[5] = i;
        EXPECT("write *current offset=20 size=4 new=%d", i);
        release(current);
        EXPECT("unwatch *current stack=release,main");
    }
    release(kept);
    return 0;
}
