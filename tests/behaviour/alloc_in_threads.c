/*
 * Threads allocate and free watched blocks at once, and a child of fork inherits those that are live.
 *
 * record: --alloc site
 * varies: order values
 */
#include "expect.h"

enum { THREADS = 4, BLOCKS = 200 };

static NOINLINE volatile long *site(size_t count)
{
    return calloc(count, sizeof(long));
}

THREAD(churn)
{
    for (long i = 0; i < BLOCKS; i++) {
        volatile long *block = site(1 + (size_t)i % 9);
        block[0] = i;
        CHECK(block[0] == i);
        free((void *)block);
    }
    return NULL;
}

int main(void)
{
    static volatile long *inherited;
    inherited = site(100);
    run_threads(THREADS, churn);
    const pid_t child = fork();
    if (child == 0) {
        inherited[99] = 1;
        free((void *)inherited);
        churn(NULL);
        _exit(0);
    }
    CHECK(wait_for(child) == 0 && inherited[99] == 0);
    EXPECT_TOTAL((THREADS + 1) * BLOCKS, "write site offset=0 old=0");
    EXPECT_TOTAL((THREADS + 1) * BLOCKS, "read site offset=0");
    EXPECT("write site offset=792 pid=%d", child);
    EXPECT("read site offset=792 value=0 freed=none");
    return 0;
}
