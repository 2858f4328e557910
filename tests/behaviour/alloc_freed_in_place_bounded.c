/*
 * Only the newest 16,384 freed blocks that wait for reuse stay watched. Blocks that are reused do not count.
 *
 * record: --alloc site --in-place
 * compile: -fno-builtin -Wno-use-after-free
 * summary: More than 16384 freed blocks
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "expect.h"

enum { BOUND = 16384, SIZE = 40, AT = 32 };

static volatile char *blocks[BOUND + 1];

static OPAQUE volatile char *site(size_t size)
{
    return malloc(size);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the bug under test */
int main(void)
{
    for (int i = 0; i <= BOUND; i++)
        blocks[i] = site(SIZE);
    free((void *)blocks[0]);
    for (int i = 0; i < 3 * BOUND; i++)
        free((void *)site(100));
    blocks[0][AT] = 1;

    for (int i = 1; i <= BOUND; i++)
        free((void *)blocks[i]);
    blocks[0][AT] = 2;
    blocks[1][AT] = 3;
    EXPECT("write site new=1 freed=true");
    EXPECT("write site new=3 freed=true");
    return 0;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
