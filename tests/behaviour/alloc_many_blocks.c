/*
 * Many blocks are live at once, packed about as tightly as natively, and each is told from the others.
 *
 * record: --alloc site --depth 2
 * varies: values
 * glibc: it relies on how glibc lays out blocks
 */
#include "expect.h"

#ifndef BLOCKS
#define BLOCKS 10000
#endif

enum { SIZE = 24, NATIVE_ROOM = 32, SAMPLES = 50 };

static NOINLINE volatile char *site(void)
{
    return malloc(SIZE);
}

static volatile char *blocks[BLOCKS];

int main(void)
{
    size_t pages = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        blocks[i] = site();
        pages += i == 0 || (uintptr_t)blocks[i] / PAGE != (uintptr_t)blocks[i - 1] / PAGE;
    }
    CHECK(pages <= 2 + (size_t)BLOCKS * NATIVE_ROOM / PAGE);
    for (size_t i = 0; i < BLOCKS; i += BLOCKS / SAMPLES) {
        blocks[i][SIZE - 1] = 1;
        EXPECT("write site id=%zu offset=%d address=%p", i + 1, SIZE - 1, (void *)(blocks[i] + SIZE - 1));
    }
    return 0;
}
