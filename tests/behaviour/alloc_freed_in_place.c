/*
 * In place, a use after free keeps its symptom and is reported too, until any allocation takes the bytes again.
 *
 * record: --alloc site --in-place
 * compile: -fno-builtin -Wno-use-after-free
 * summary: uses of a freed block
 * glibc: musl's malloc unmaps or checks what this program misuses, so it crashes natively
 */
#include "expect.h"

#include <fcntl.h>

enum { SIZE = 64, AT = 40 };

static OPAQUE volatile char *site(void)
{
    return malloc(SIZE);
}

static OPAQUE void release(volatile char *block)
{
    free((void *)block);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the bug under test */
static void reuse_by_another_site(int round)
{
    volatile char *dangling = site();
    release(dangling);
    dangling[AT] = (char)round;
    EXPECT("watch site");
    EXPECT("unwatch site stack=release,...,main");
    EXPECT("write site offset=%d new=%d freed=true", AT, round);

    volatile char *other = malloc(SIZE);
    CHECK(other == dangling && other[AT] == round);
    dangling[AT] = 0;
    CHECK(other[AT] == 0);
    free((void *)other);
}

static void reuse_by_the_site(void)
{
    volatile char *dangling = site();
    release(dangling);
    CHECK(site() == dangling);
    dangling[AT] = 1;
    release(dangling);
    EXPECT("watch site");
    EXPECT("unwatch site");
    EXPECT("watch site");
    EXPECT("write site new=1 freed=none");
    EXPECT("unwatch site");
}

static OPAQUE void use_through_libc_and_the_kernel(void)
{
    const int sink = open("/dev/zero", O_RDONLY);
    char *dangling = (char *)site();
    release(dangling);
    EXPECT("watch site");
    EXPECT("unwatch site");
    CHECK(read(sink, dangling + AT, 4) == 4);
    EXPECT("write site offset=%d size=4 via=syscall:read freed=true", AT);
    CHECK(strlen(dangling + AT) == 0);
    EXPECT_SOME("read site freed=true stack=...,use_through_libc*,main");
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

int main(void)
{
    /* The statements allocate too, but nothing of this size. */
    for (int round = 1; round <= ROUNDS; round++) {
        reuse_by_another_site(round);
        reuse_by_the_site();
    }
    use_through_libc_and_the_kernel();
    return 0;
}
