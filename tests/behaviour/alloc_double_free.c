/*
 * Freeing a moved block twice ends the program as it does natively.
 *
 * record: --alloc site
 * status: 134
 * summary: freed twice
 * glibc: musl ends a double free by SIGSEGV
 */
#include "expect.h"

static NOINLINE void *site(void)
{
    return malloc(40);
}

int main(void)
{
    void *volatile block = site();
    EXPECT("watch site");
    EXPECT("unwatch site cause=free stack=main");
    EXPECT("unwatch site cause=double?free stack=main");
    free(block);
    free(block); /* NOLINT(clang-analyzer-unix.Malloc): the bug under test */
    return 0;
}
