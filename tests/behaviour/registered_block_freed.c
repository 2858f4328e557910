/*
 * The watch on a registered heap block, or on a part of one, ends with its free or realloc, before the allocator
 * writes to it.
 */
#include "expect.h"

static NOINLINE void release(volatile char *block)
{
    free((void *)block);
}

int main(void)
{
    const size_t sizes[] = {24, 200, 3 * PAGE, 1 << 20};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        volatile char *block = calloc(1, sizes[i]);
        watch(block + sizes[i] - 8, 8, "tail");
        block[sizes[i] - 1] = 1;
        release(block);
        EXPECT("watch tail");
        EXPECT("write tail offset=7");
        EXPECT("unwatch tail stack=release,main");

        block = calloc(1, sizes[i]);
        block[sizes[i] - 1] = 2;
        watch(block, sizes[i], "whole");
        block = realloc((void *)block, 2 * sizes[i]);
        block[0] = 3;
        release(block);
        EXPECT("watch whole");
        EXPECT("unwatch whole stack=main");
    }
    return 0;
}
