/*
 * A watched block stays watched, with its contents, whoever resizes it; one that the site resizes becomes watched. A
 * realloc that fails changes nothing.
 *
 * record: --alloc site
 * varies: values
 * glibc: musl's realloc does not free a block that shrinks to nothing
 */
#include "expect.h"

static NOINLINE volatile char *site(volatile char *old, size_t size)
{
    return realloc((void *)old, size);
}

int main(void)
{
    volatile char *block = malloc(1);
    block[0] = 42;
    block = site(block, 10);
    for (size_t size = 30; size < (size_t)4 << 20; size *= 3) {
        block = realloc((void *)block, size);
        CHECK(block[0] == 42);
        EXPECT("read site offset=0 value=42 address=%p", (void *)block);
        block[size - 1] = 1;
        EXPECT("write site offset=%zu freed=none", size - 1);
        EXPECT_TOTAL(1, "watch site size=%zu", size);
        EXPECT_TOTAL(1, "unwatch site size=%zu", size);
    }
    block = realloc((void *)block, 5);
    volatile size_t too_much = SIZE_MAX / 2;
    CHECK(realloc((void *)block, too_much) == NULL);
    /* The kernel finds this size valid, and then has no room. */
    CHECK(realloc((void *)block, (size_t)127 << 40) == NULL);
    errno = 0;
    CHECK(site(NULL, too_much) == NULL && errno == ENOMEM);
    CHECK(block[0] == 42);
    EXPECT("read site value=42 freed=none");
    volatile size_t nothing = 0;
    CHECK(realloc((void *)block, nothing) == NULL);
    EXPECT_SOME("unwatch site size=5 stack=main");
    return 0;
}
