/*
 * An access to a freed block is logged as one. The quarantine is bounded, and a reused address is a new object, which
 * calloc has cleared.
 *
 * record: --alloc site
 * compile: -Wno-use-after-free
 * summary: made 10 uses of a freed block
 * varies: values
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "expect.h"

enum { SIZE = 8000, MORE_THAN_THE_QUARANTINE = 5000 };

static NOINLINE volatile char *site(void)
{
    return calloc(1, SIZE);
}

static NOINLINE void release(volatile char *block)
{
    free((void *)block);
}

int main(void)
{
    volatile char *volatile dangling = site();
    dangling[100] = 1;
    EXPECT("write site old=0 new=1 freed=none");
    release(dangling);
    for (int i = 2; i < ROUNDS; i++) {
        dangling[100] = (char)i; /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
        EXPECT("write site old=%d new=%d freed=true", i - 1, i);
    }

    volatile char *block = site();
    for (int i = 0; i < MORE_THAN_THE_QUARANTINE && block != dangling; i++) {
        release(block);
        block = site();
    }
    CHECK(block == dangling && block[100] == 0);
    EXPECT("read site value=0 freed=none");
    EXPECT_TOTAL(2, "watch site address=%p", (void *)block);
    return 0;
}
