/*
 * A program that opens every key is reported, although a patched site closes ours again before any system call.
 *
 * record: -w first -w second
 * needs: pkeys
 * reason: key
 * varies: count
 */
#include "expect.h"

volatile int first, second;

static OPAQUE void store(int value)
{
    first = value;
}

int main(void)
{
    skip_unless(syscall(SYS_pkey_alloc, 0, 0) > 0, "no memory protection keys");
    EXPECT_SOME("write first");
    for (int i = 0; i < ROUNDS; i++)
        store(i);
    __asm__ volatile("wrpkru" : : "a"(0), "c"(0), "d"(0) : "memory");
    int unseen = second;
    store(unseen);
    /* Without a patch, that store passes the open key. */
    ALLOW("unseen first new=0");
    return 0;
}
