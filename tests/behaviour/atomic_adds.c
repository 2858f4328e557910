/*
 * Four threads' atomic adds give the exact count, in one unbroken chain from old to new.
 *
 * record: -w counter --depth 2
 * varies: order
 */
#include "expect.h"

enum { THREADS = 4, ADDS = 3000 };

long counter;

THREAD(add)
{
    for (int i = 0; i < ADDS; i++)
        __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
    EXPECT_TOTAL(ADDS, "update counter atomic=true tid=%d stack=add", gettid());
    return NULL;
}

int main(void)
{
    run_threads(THREADS, add);
    CHECK(counter == (long)THREADS * ADDS);
    EXPECT("read counter value=%d", THREADS * ADDS);
    return 0;
}
