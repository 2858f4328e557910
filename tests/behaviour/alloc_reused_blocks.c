/*
 * A small block that has left the quarantine stays watched as freed. When it is reused it is a new object, with the
 * name and the size that it has then.
 *
 * record: --alloc first_site --alloc second_site
 * compile: -Wno-use-after-free
 * summary: made 3 uses of a freed block
 * varies: values
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "expect.h"

/* The fillers have another size, so they push the blocks out of the quarantine and do not reuse them. */
enum { SIZE = 40, FILLER_SIZE = 1 << 20, MORE_THAN_THE_QUARANTINE = 40 };

static OPAQUE volatile char *first_site(size_t size)
{
    volatile char *volatile block = calloc(1, size);
    return block;
}

static OPAQUE volatile char *second_site(size_t size)
{
    volatile char *volatile block = calloc(1, size);
    return block;
}

/* Frees the block, which `name` watches, and has it handed out again. */
static volatile char *reuse(volatile char *block, const char *name, volatile char *(*site)(size_t), size_t size)
{
    free((void *)block);
    for (int i = 0; i < MORE_THAN_THE_QUARANTINE; i++)
        free((void *)first_site(FILLER_SIZE));
    block[SIZE - 10] = 1; /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
    EXPECT("write %s new=1 freed=true", name);
    return site(size);
}

int main(void)
{
    volatile char *block = first_site(SIZE);
    block = reuse(block, "first_site", first_site, SIZE);
    block[SIZE - 10] = 2;
    EXPECT("write first_site old=0 new=2 freed=none");

    block = reuse(block, "first_site", second_site, SIZE);
    block[SIZE - 1] = 3;
    EXPECT("write second_site old=0 new=3 freed=none");

    block = reuse(block, "second_site", second_site, SIZE - 1);
    block[SIZE - 1] = 4;
    block[SIZE - 2] = 5;
    EXPECT("write second_site new=4 outside=true freed=none");
    EXPECT("write second_site old=0 new=5 freed=none");
    EXPECT_TOTAL(4, "watch * address=%p", (void *)block);
    return 0;
}
